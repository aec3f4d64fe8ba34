"""Playing at the table of `dinocards play --web`, in a browser."""

import sys
import types
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from dinocards import replays
from tests import stories
from tests.hosting import PATIENCE, hosted
from tests.viewer.screens import DESKTOP, PHONE, SCREENS, in_sight

pytestmark = pytest.mark.slow

READY = "#moves button[aria-disabled=false]"
# What others do is then shown until a button is pressed, however slow this machine is.
STANDSTILL = """addEventListener("DOMContentLoaded", () => {
  document.querySelector("#speed [selected]")?.setAttribute("value", 0.001);
})"""


@pytest.fixture
def table(browser, capsys, tmp_path, monkeypatch):
    """Opens a table in a tab. No script may fail, and no request may go anywhere else."""
    monkeypatch.chdir(tmp_path)

    @contextmanager
    def opened(words, size=DESKTOP):
        errors, requests = [], []
        words = words.split() if isinstance(words, str) else words
        with (
            hosted(capsys, [*words, "--record", "a.jsonl"]) as client,
            browser.new_context(viewport=size) as context,
        ):
            context.set_default_timeout(1000 * PATIENCE / 5)
            context.on("weberror", lambda error: errors.append(error.error))
            context.on("request", lambda request: requests.append(request.url))
            context.add_init_script(STANDSTILL)
            tab = context.new_page()
            tab.goto(client.address)
            yield tab
        assert errors == []
        assert all(url.startswith(client.address) for url in requests)
        assert client.result.status == 0

    return opened


def prompt(tab):
    tab.wait_for_selector(READY)
    return tab.inner_text("#prompt")


def go_on(tab):
    """Past the others' moves and each Reveal. Returns the prompts on the way, and the last."""
    prompts = [prompt(tab)]
    while not prompts[-1].startswith(("You", "Nobody wins")):
        tab.locator(READY).click()
        prompts.append(prompt(tab))
    return prompts


def games():
    return list(replays.read("a.jsonl"))


def from_position(name, players, setup, **options):
    replays.write("start.jsonl", [stories.scripted(name, players, setup, [], **options)])
    return "--from start.jsonl --seed 0"


SHORT_GAMES = {
    "very_bad_lands": "lives = 2",
    "super_tooth": "target = { 2 = 1 }",
}


def test_a_whole_game_is_played_to_its_review_and_on_to_another(table, tmp_path, name):
    (tmp_path / "short.toml").write_text(f'game = "{name}"\n{SHORT_GAMES[name]}')
    words = f"{name} --players 2 --ruleset short.toml --agents heuristic --seed 1"
    with table(words, PHONE if name == "super_tooth" else DESKTOP) as tab:
        prompts, played = go_on(tab), []
        while prompts[-1] == "Your move":
            assert in_sight(tab, "#board .focal")
            played.append(tab.locator(READY).first.get_attribute("data-move"))
            if len(played) % 2:
                tab.locator(READY).first.click()
            else:
                tab.keyboard.press("1")
            prompts += go_on(tab)
        (game,) = games()
        (steps,) = replays.transitions("a.jsonl")
        assert [game.actions[step] for step in (steps.seat == 0).nonzero()[0]] == played
        assert (game.end, prompts[-1]) == (
            "finished",
            "You win." if 0 in game.winners else "You lose.",
        )
        reveals = [e for e in game.batch().events(0) if e["kind"] == "reveal"]
        assert sum(each.endswith("a life") for each in prompts) == len(reveals)
        assert tab.locator("#log .move").count() == len(game.actions)

        tab.get_by_text("Review your moves").click()
        tab.wait_for_url("**/review/0#*")
        assert tab.title().startswith("Review of")
        assert " judged by " in tab.inner_text("#summary")
        assert in_sight(tab, "#found")
        tab.click("#return")
        tab.get_by_text("Play again").click()
        assert go_on(tab)[-1] == "Your move"
        assert [each.end for each in games()] == ["finished", "open"]


def test_a_click_reads_a_card_and_a_second_plays_it(table):
    setup = {"deck": [2, 6, 9, 8], "dinosaurs": ["dimetrodon", None, None]}
    with table(from_position("very_bad_lands", 3, setup)) as tab:
        prompt(tab)
        assert tab.locator(".playable").count() == 3
        tab.click("[data-card=Dimetrodon]")
        assert "burying a River card" in tab.inner_text("#note")
        tab.dblclick("[data-place='river 8']")  # which has two moves, and so plays neither
        tab.click("[data-place='card 0']")
        tab.click("[data-place='river 8']")
        assert "protects the values 5, 6 and 7" in tab.inner_text("#note")
        assert tab.locator("#note .action").all_inner_texts() == ["swap river 8", "bury 8"]
        tab.keyboard.press("Escape")
        expect(tab.locator("#note")).to_be_hidden()
        assert games()[0].actions == []
        tab.dblclick("[data-place='card 1']")
        assert prompt(tab) == "The others are playing"
        assert games()[0].actions[0] == "swap left"
        assert tab.locator(".playable").count() == 0
        assert tab.locator("#log .move").count() == 1  # the log does not run ahead of the table


def test_a_double_click_a_reload_and_a_second_tab_play_no_move_twice(table):
    """After collecting, the person decides again at once, with a new button under the mouse."""
    setup = {"hands": [["apatosaurus"] * 3, []], "landscape": ["stegosaurus"] * 3}
    with table(from_position("super_tooth", 2, setup)) as tab:
        other = tab.context.new_page()
        other.goto(tab.url)
        prompt(other)
        prompt(tab)
        box = tab.locator(READY).first.bounding_box()
        tab.mouse.move(box["x"] + 20, box["y"] + 20)
        for count in 1, 2:
            tab.mouse.down(click_count=count)
            tab.mouse.up(click_count=count)
            tab.wait_for_selector(f"{READY}[data-move^=exchange]")
        other.wait_for_selector(f"{READY}[data-move^=exchange]")
        before = tab.text_content("#board"), tab.inner_text("#log"), tab.inner_text("#moves")
        tab.reload()
        prompt(tab)
        for each in tab, other:
            assert (
                each.text_content("#board"),
                *map(each.inner_text, ("#log", "#moves")),
            ) == before
    assert games()[0].actions == ["collect stegosaurus 1"]


def test_the_keyboard_alone_plays_and_keeps_the_focus_through_a_reveal(table):
    with table("very-bad-lands --players 2 --dinosaurs none --seed 1 --hints random") as tab:
        prompt(tab)
        tab.keyboard.press("h")
        expect(tab.locator("#message")).to_contain_text("random would play", timeout=60_000)
        assert tab.locator("#moves .chance").all_inner_texts() == ["33%"] * 3
        for key in "c", "1", "Escape", "ArrowUp", "ArrowDown", "ArrowDown":
            tab.keyboard.press(key)
        seen = []
        while not any(each.endswith("a life") for each in seen[:-1]):
            tab.keyboard.press("Enter")
            seen.append(prompt(tab))
            assert tab.evaluate("document.activeElement.id") == "moves"
        assert games()[0].actions[0] == "swap left"
        tab.keyboard.press("ArrowLeft")
        assert (prompt(tab), "Reveal" in tab.inner_text("#title")) == ("Looking back", True)


def test_the_others_moves_are_shown_one_by_one(table):
    with table("very-bad-lands --dinosaurs none --seed 1") as tab:
        tab.evaluate("document.getElementById('speed').value = 4")
        prompt(tab)
        tab.evaluate("""() => {
          window.seen = [];
          const status = document.getElementById("status");
          const observer = new MutationObserver(() => seen.push(status.textContent));
          observer.observe(status, { childList: true });
        }""")
        tab.keyboard.press("1")
        tab.get_by_text("Continue").wait_for()
        *turns, reveal = dict.fromkeys(tab.evaluate("seen"))
        assert turns == [f"random#{seat} to play" for seat in (1, 2, 3)]
        assert reveal.endswith("a life")


def test_a_failing_agent_gets_a_message_and_names_stay_text(table, monkeypatch):
    answers = ["keep", "accept"]
    module = types.SimpleNamespace(agent=types.SimpleNamespace(act=lambda view: [answers.pop()]))
    monkeypatch.setitem(sys.modules, "mine", module)
    words = "very-bad-lands --players 2 --dinosaurs none --seat 1 --agents mine:agent --no-hints"
    with table([*words.split(), "--name", stories.UNRULY_PLAYERS[1]]) as tab:
        assert prompt(tab) == "The game is paused"
        assert tab.inner_text("#message").startswith("mine:agent failed to move.")
        tab.get_by_text("Ask again").click()
        assert go_on(tab)[-1] == "Your move"
        assert stories.UNRULY_PLAYERS[1] in tab.inner_text("#message")
        assert (tab.evaluate("window.ran"), tab.locator("img").count()) == (None, 0)
        expect(tab.locator("#hint")).to_be_hidden()


@pytest.mark.parametrize(("name", "players"), [("very_bad_lands", 10), ("super_tooth", 4)])
def test_the_persons_cards_and_moves_are_in_sight_on_every_screen(table, name, players):
    with table(f"{name} --players {players} --seat {players - 1} --seed 2") as tab:
        go_on(tab)
        for screen, size in SCREENS.items():
            tab.set_viewport_size(size)
            assert in_sight(tab, "#board .focal, #moves button, #prompt"), screen
            assert tab.evaluate("document.documentElement.scrollWidth") == size["width"]


def test_quitting_ends_the_command(table):
    with table("super-tooth --max-steps 1 --seat 1 --seed 0") as tab:
        assert go_on(tab)[-1] == "Nobody wins."
        tab.get_by_role("button", name="Quit").click()
        expect(tab.locator("#message")).to_have_text("You can close this tab.")
