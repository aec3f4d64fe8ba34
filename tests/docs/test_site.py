"""The site shows the whole API, loads nothing from other hosts, and refuses broken links."""

import dataclasses
import html
import inspect
import json
import re
import shutil
from pathlib import Path

import pytest

from tests.helpers import python
from tests.project.test_public_surface import exported

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
# Members whose meaning Gymnasium and PettingZoo define.
STANDARD = {"action_space", "observation_space", "agent_iter", "metadata"}
STANDARD |= {"agents", "agent_selection", "rewards"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """`.ci/run` makes the strict build, so a broken link does not fail all these tests too."""
    folder = tmp_path_factory.mktemp("site")
    done = python("-m", "mkdocs", "build", "--no-strict", "--site-dir", folder, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return folder


def read(path):
    return path.read_text(encoding="utf-8")


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", markup)).split())


def test_the_reference_has_every_public_name_with_its_members_and_keywords(site):
    parts = re.split(r'<h[234] id="([\w.]+)"', read(site / "docs/api.html"))
    entries = dict(zip(parts[1::2], map(words, parts[2::2]), strict=True))
    assert set(exported()) <= set(entries)
    missing = []
    for name, value in exported().items():
        names = []
        if inspect.isclass(value):
            names = [each for each in vars(value) if each[0] != "_" and each not in STANDARD]
            if dataclasses.is_dataclass(value):
                names += [each.name for each in dataclasses.fields(value) if each.name[0] != "_"]
        elif inspect.isfunction(value) and not name.endswith(".raw_env"):
            names = list(inspect.signature(value).parameters)
        for each in names:
            if f"{name}.{each}" not in entries and not re.search(rf"\b{each}\b", entries[name]):
                missing.append(f"{name}: {each}")
    assert missing == []
    assert "max_steps: int | None = None" in entries["dinocards.make"]
    assert [name for name in entries if ".__" in name] == []
    assert "GameSpec" not in entries["dinocards.Game"]  # its constructor is private


def test_no_page_loads_anything_from_another_host(site):
    # The theme would fetch Mermaid for a diagram.
    loads = re.compile(r'<(?:script|link|img|iframe)[^>]*(?:src|href)="(?:\w+:)?//|class="mermaid"')
    assert [page.name for page in site.rglob("*.html") if loads.search(read(page))] == []


def test_the_readme_notebooks_and_linked_source_files_are_pages(site):
    assert 'href="docs/api.html"' in read(site / "index.html")
    notebook = read(site / "notebooks/what_memory_is_worth.html")
    assert "remembered: known high low buried" in notebook
    assert 'src="data:image/png;base64,' in notebook
    source = " ".join(read(ROOT / "recipes/jax_loop.py").split())
    assert source in words(read(site / "recipes/jax_loop.py.html"))
    indexed = [
        each["location"] for each in json.loads(read(site / "search/search_index.json"))["docs"]
    ]
    assert "docs/api.html#dinocards.Batch.step" in indexed
    assert not [location for location in indexed if ".py.html" in location]


@pytest.mark.parametrize(
    ("link", "is_sound"),
    [
        ("../README.md#a-heading", True),
        ("../recipes", True),
        ("../README.md#no-heading", False),
        ("../recipes/missing.py", False),
        ("../missing", False),
    ],
)
def test_a_broken_link_fails_the_build(link, is_sound, tmp_path):
    shutil.copytree(ROOT / "docs/site", tmp_path / "docs/site")
    (tmp_path / "recipes").mkdir()
    config = "nav: [README.md, CHANGELOG.md, docs/page.md]\nplugins: []\nwatch: []"
    files = {
        "mkdocs.yml": f"INHERIT: {ROOT / 'mkdocs.yml'}\n{config}",
        "README.md": "# A heading",
        "CHANGELOG.md": "# Changes",
        "recipes/script.py": "print(1)",
        "docs/page.md": f"[A link]({link})",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    done = python("-m", "mkdocs", "build", cwd=tmp_path)
    assert (done.returncode == 0) == is_sound, done.stderr
    assert (link in done.stderr) != is_sound
