"""One headless Chromium for all of these tests, found on PATH or named by the variable CHROMIUM."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.viewer.screens import DESKTOP

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="package")
def browser():
    names = (
        [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else ["chromium", "chromium-browser"]
    )
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Chromium is missing: put `chromium` on PATH, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a page. Afterwards, there must have been no message and no request but for it."""
    tab, file = browser.new_page(viewport=DESKTOP), tmp_path / "game.html"
    messages, requests = [], []
    tab.on("console", lambda message: messages.append(message.text))
    tab.on("pageerror", lambda error: messages.append(str(error)))
    tab.on("request", lambda request: requests.append(request.url.partition("#")[0]))

    def open_page(text, fragment="", size=DESKTOP):
        file.write_text(text, encoding="utf-8")
        tab.set_viewport_size(size)
        tab.goto(file.as_uri() + fragment)
        return tab

    yield open_page
    tab.close()
    assert messages == []
    assert set(requests) == {file.as_uri()}
