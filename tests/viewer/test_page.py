"""The replay viewer in a browser."""

import dataclasses
import io
import re
from collections import Counter

import pytest
from PIL import Image, ImageStat
from playwright.sync_api import expect

from dinocards._core.batch import table_for
from dinocards._kit.rulebook import SPECTATOR
from dinocards._util.checks import normal, printable
from dinocards._util.words import spoken
from dinocards._viewer.page import page
from dinocards.agents import Verdict
from tests import stories
from tests.stories import replay_of
from tests.viewer.screens import DESKTOP, SCREENS, SEEN, in_sight

pytestmark = pytest.mark.slow

NARROW_PHONE = {"width": 360, "height": 740}
USUAL_PHONE = {"width": 390, "height": 844}
# Steps through the whole game in one view, and reports what each frame shows.
WALK = """(key) => {
  const all = (selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent);
  const menu = document.getElementById("view"), frames = [];
  menu.value = key;
  menu.dispatchEvent(new Event("change"));
  document.getElementById("first").click();
  for (let n = 0; n <= document.getElementById("scrub").max; n++) {
    frames.push({
      place: all("#position")[0], title: all("#title")[0], tips: all("#board title"),
      choices: all("#choices .action"), chances: all(".chance"), verdict: all("#verdict")[0],
    });
    document.getElementById("next").click();
  }
  return frames;
}"""

LETTERING = """() => {
  const texts = [...document.querySelectorAll(".panels text")];
  return {
    texts: texts.map((text) => text.textContent),
    smallest: Math.min(...texts.map((e) => e.getAttribute("font-size") * e.getScreenCTM().a)),
  };
}"""
# Steps through the whole game, and reports the seats that are wholly in sight at each frame.
SEATS_IN_SIGHT = f"""async () => {{
  const frames = [];
  document.getElementById("first").click();
  for (let n = 0; n <= document.getElementById("scrub").max; n++) {{
    await new Promise(requestAnimationFrame);
    const titles = [...document.querySelectorAll("#board [data-place^=seat] title")];
    const seen = ({SEEN})(titles.map((title) => title.closest("svg")));
    frames.push([...seen.keys()].filter((seat) => seen[seat]));
    document.getElementById("next").click();
  }}
  return frames;
}}"""


def test_stepping_by_mouse_and_keyboard(opened):
    tab = opened(page(replay_of("super_tooth", 2, 12)))
    for act, step in [
        (lambda: tab.click("#next"), 1),
        (lambda: tab.keyboard.press("ArrowRight"), 2),
        (lambda: tab.click("#last"), 12),
        (lambda: tab.keyboard.press("ArrowRight"), 12),
        (lambda: tab.click("#back"), 11),
        (lambda: tab.click("#scrub"), 6),
        (lambda: tab.keyboard.press("ArrowLeft"), 5),
        (lambda: tab.click("#log li:nth-child(4)"), 3),
        (lambda: tab.keyboard.press("Home"), 0),
        (lambda: tab.keyboard.press("ArrowLeft"), 0),
        (lambda: tab.keyboard.press("End"), 12),
        (lambda: tab.click("#first"), 0),
    ]:
        act()
        assert tab.inner_text("#position") == f"Step {step} of 12"


def test_autoplay_pauses_and_stops_at_the_end(opened):
    tab = opened(page(replay_of("super_tooth", 2, 3)))
    tab.clock.install(time=0)
    tab.clock.pause_at(3600)
    tab.click("#play")
    tab.clock.run_for(1500)
    assert (tab.inner_text("#position"), tab.inner_text("#play")) == ("Step 1 of 3", "Pause")
    tab.keyboard.press("Space")
    tab.clock.run_for(9000)
    assert (tab.inner_text("#position"), tab.inner_text("#play")) == ("Step 1 of 3", "Play")
    tab.select_option("#speed", "4")
    tab.click("#play")
    tab.clock.run_for(800)
    assert (tab.inner_text("#position"), tab.inner_text("#play")) == ("Step 3 of 3", "Play")


def test_switching_views_keeps_the_step(opened):
    tab = opened(page(stories.venomous_reveal()), "#step=1&view=2")

    def face_up():
        tips = tab.locator("#board title").all_text_contents()
        return [int(found[1]) for tip in tips if (found := re.match(r"Card: (\d+)", tip))]

    assert face_up() == [8, 9]
    tab.select_option("#view", "spectator")
    assert face_up() == [8]
    for key, cards in (("v", [8, 2]), ("1", [8, 6]), ("a", [8, 2, 6, 9])):
        tab.keyboard.press(key)
        assert face_up() == cards
    assert (tab.inner_text("#position"), tab.input_value("#view")) == ("Step 1 of 3", "all")


def test_the_reveal_is_explained_before_the_next_deal(opened):
    tab = opened(page(stories.venomous_reveal(), seat=2), "#step=2")
    tab.click("#next")
    assert tab.inner_text("#status") == "player_0 and player_1 lose a life"
    seats = tab.locator("#board .narrow").all_text_contents()
    assert "Loses a life: lowest" in seats[0]
    assert "Protected: EarthquakeLoses a life: venom" in seats[1]
    assert "Unharmed" in seats[2]
    assert "loses a life to the Dilophosaurus's venom" in tab.inner_text("#log .now")
    tab.click("#next")
    assert tab.inner_text("#log .now .event").startswith("Round 2 is dealt")


def test_probabilities_stand_beside_the_move_made(opened):
    class Swapper:
        def act(self, view):
            raise AssertionError("only probabilities are wanted")

        def probabilities(self, view):
            return [[{"keep": 0.25, "swap left": 0.75}.get(name, 0) for name in actions]]

    replay = stories.scripted(
        "very_bad_lands", 4, {"deck": [2, 6, 9, 1, 8]}, ["keep"], dinosaurs="none"
    )
    actions = replay.batch(backend="numpy").game.actions
    tab = opened(page(replay, agent=Swapper(), agent_name="swapper"))
    rows = [text.split("\n")[:-1] for text in tab.locator("#choices li").all_inner_texts()]
    assert rows == [["swap left", "75%"], ["keep", "played", "25%"], ["swap river 8", "0%"]]
    assert "swapper" in tab.inner_text("#remark")


def cards_in_sight(table):
    """What a table allows a picture to name, and whether the picture shows it face up."""
    memory = table["remembered"]
    if "cards" in table:
        pairs = zip(table["cards"], memory["cards"], strict=True)
        held = [(bool(card), str(card or seen)) for card, seen in pairs if card or seen]
        return Counter(held + [(True, str(card)) for card in table["river"]])
    pairs = zip(table["hands"], memory["hands"], strict=True)
    return Counter(
        (None not in hand, spoken(card))
        for hand, seen in pairs
        for card in (seen if None in hand else hand)
    )


def cards_named(tips):
    named = Counter()
    for tip in tips:
        if found := re.match(r"Card: (face down, seen to be )?(\d+)", tip):
            named[not found[1], found[2]] += 1
        elif found := re.fullmatch(r"(In hand|Face down): (\d+) (?!unknown)(.+)", tip):
            named[found[1] == "In hand", found[3]] += int(found[2])
    return named


def test_a_view_shows_no_card_or_choice_that_it_could_not_see_at_any_step(opened, name):
    replay = replay_of(name, 3, 60, seed=4)
    tab = opened(page(replay, agent="random"))
    for key, viewer in (("spectator", SPECTATOR), ("0", 0), ("1", 1), ("2", 2)):
        frames = [frame for frame in tab.evaluate(WALK, key) if "Reveal" not in frame["title"]]
        batch = replay.batch(at=0, backend="numpy")
        for step, (frame, action) in enumerate(zip(frames, [*replay.actions, None], strict=True)):
            table = table_for(batch, 0, viewer)
            assert frame["place"].startswith(f"Step {step} ")
            assert cards_named(frame["tips"]) == cards_in_sight(table)
            own = table["to_play"] == viewer
            assert bool(frame["choices"]) == bool(frame["chances"]) == own
            assert own or not frame["verdict"]
            if action:
                batch.step([action])


def test_names_stay_text(opened):
    names = stories.UNRULY_PLAYERS
    replay = replay_of("super_tooth", 3, 9, names=names, ruleset=stories.UNRULY_RULESET)
    tab = opened(page(replay, agent="random", agent_name="<b>mine</b>"))
    for key in ("0", "1", "2", "all"):
        tab.evaluate(WALK, key)
    assert tab.evaluate("window.ran") is None
    assert (tab.locator("script").count(), tab.locator("img, b").count()) == (2, 0)
    assert "<b>mine</b>" in tab.inner_text("#remark")
    for place in ("#log", "#board", "#view"):
        assert all(printable(name) in tab.text_content(place) for name in names), place
    tab.click("#help")
    assert tab.locator("img, b").count() == 0
    for place in ("#log", "#board", "#cards", "#rules"):
        assert stories.UNRULY_CARD in tab.text_content(place), place


@pytest.mark.parametrize(("name", "players"), stories.EXTREMES)
def test_the_page_fits_a_phone_and_a_desktop(opened, name, players):
    names = ["W" * 200, *(f"player_{seat}" for seat in range(1, players))]
    tab = opened(page(replay_of(name, players, players + 1, names=names)), "#step=99")
    for size in (NARROW_PHONE, {"width": 768, "height": 1024}, DESKTOP):
        tab.set_viewport_size(size)
        assert tab.evaluate("document.documentElement.scrollWidth") == size["width"]
        for control in ("#view", "#back", "#play", "#next", "#scrub"):
            expect(tab.locator(control)).to_be_in_viewport(ratio=0.99)
        scales = tab.evaluate(
            "[...document.querySelectorAll('.panels svg')].map((svg) => svg.getScreenCTM().a)"
        )
        assert min(scales) > 0.75


@pytest.mark.parametrize(("name", "players"), stories.EXTREMES)
def test_a_phone_has_readable_words_and_the_acting_seat_in_sight(opened, name, players):
    tab = opened(page(replay_of(name, players, 2 * players)), size=USUAL_PHONE)
    for _ in range(2 * players):
        assert in_sight(tab, "#board .focal")
        found = tab.evaluate(LETTERING)
        assert found["smallest"] > 11.4
        assert not [text for text in found["texts"] if "..." in text]
        tab.keyboard.press("ArrowRight")


@pytest.mark.parametrize(
    ("name", "players", "setup"),
    [
        ("very_bad_lands", 10, {"deck": [9, 2, 10, 1, 6, 9, 10, 6, 4, 2, 7]}),  # a Hurricane
        ("very_bad_lands", 4, {"deck": [9, 2, 10, 1, 7]}),
        ("super_tooth", 4, None),
    ],
)
def test_the_acting_seat_and_the_losers_are_in_sight_on_every_screen(opened, name, players, setup):
    if setup:
        replay = stories.scripted(name, players, setup, ["keep"] * players, dinosaurs="none")
    else:
        replay = replay_of(name, players, 5)
    steps = range(len(replay.actions) + 1)
    tables = [replay.batch(step, backend="numpy").table(0) for step in steps]
    wanted = [{table["to_play"]} for table in tables]
    if setup:
        losers = {seat for seat, lost in enumerate(tables[-1]["last_reveal"]["lost"]) if lost}
        assert len(losers) == {4: 2, 10: 3}[players]
        wanted.insert(-1, losers)
    tab = opened(page(replay, agent="random"))
    for screen, size in SCREENS.items():
        tab.set_viewport_size(size)
        for seats, seen in zip(wanted, tab.evaluate(SEATS_IN_SIGHT), strict=True):
            assert seats <= set(seen), screen


def test_a_dark_theme_gives_a_dark_page_with_light_words(opened, name):
    tab = opened(page(replay_of(name, 3, 9)), "#step=9")
    for theme, is_dark in ("dark", True), ("light", False):
        tab.emulate_media(color_scheme=theme)
        picture = Image.open(io.BytesIO(tab.screenshot())).convert("L")
        assert (ImageStat.Stat(picture).median[0] < 80) == is_dark
        fills = tab.evaluate(
            "[...document.querySelectorAll('#board text')].map((e) => getComputedStyle(e).fill)"
        )
        assert all(max(map(int, re.findall(r"\d+", fill))) > 170 for fill in fills) == is_dark


def test_the_log_has_the_whole_game_and_a_move_leads_to_its_decision(opened):
    ruleset = {"game": "super_tooth", "target": {2: 50}}
    replay = replay_of("super_tooth", 2, 320, ruleset=ruleset)
    tab = opened(page(replay, seat=0))
    assert tab.locator("#log .move").count() == len(replay.actions) == 320
    exchanges = [step for step, action in enumerate(replay.actions) if "exchange" in action]
    assert tab.locator("#track .mark").count() == len(exchanges) > 1
    move = tab.locator("#log .move", has_text="player_0 exchanges").last
    move.click()
    step = int(tab.inner_text("#position").split()[1])
    assert step in exchanges
    assert normal(tab.inner_text("#choices .made .action")) == normal(replay.actions[step])
    assert not re.search(r"[a-z]_[a-z]|saurus x\d", tab.inner_text("main").replace("super_t", ""))


def test_the_address_keeps_the_moment_and_the_view(opened):
    tab = opened(page(stories.venomous_reveal()))
    for keys, title in (["End", "ArrowLeft", "1"], "the Reveal"), (["ArrowLeft", "v"], "round 1"):
        for key in keys:
            tab.keyboard.press(key)
        before = tab.inner_html("#board"), tab.input_value("#view"), tab.input_value("#scrub")
        tab.reload()
        assert tab.inner_text("#title").endswith(title)
        assert before == (tab.inner_html("#board"), *map(tab.input_value, ("#view", "#scrub")))
    for key in ["Home", "End"] * 20:  # more than a burst
        tab.keyboard.press(key)
    expect(tab).to_have_url(re.compile("#step=3&view=2$"))


def reviewed():
    """Seat 1 errs at step 1, and seat 2's loss at step 2 is within its noise."""
    replay = stories.venomous_reveal()
    review = [
        Verdict(step, step, "keep", best, loss, 0.05, {"keep": 0, "swap river 8": -0.5, best: loss})
        for step, best, loss in ((1, "swap left", 0.4), (2, "swap deck", 0.06))
    ]
    return page(replay, agent="random", review=review)


def test_marks_lead_to_reveals_and_mistakes(opened):
    tab = opened(reviewed())
    assert tab.locator(".band").all_text_contents() == ["32", "32", "3"]
    assert tab.input_value("#scrub") == "1"
    tab.keyboard.press("Home")
    for key, place in ("n", "1"), ("n", "3"), ("n", "3"), ("p", "1"), ("End", "4"), ("m", "1"):
        tab.keyboard.press(key)
        assert tab.input_value("#scrub") == place
    assert "Mistake 1 of 1: a loss of 0.400" in tab.inner_text("#verdict")
    assert "A mistake: swap left was worth 0.400" in tab.inner_text("#log .now")
    assert tab.locator("#choices li").first.inner_text().split("\n")[:4] == [
        *("swap left", "better", "33%", "+0.40")
    ]
    tab.click("#next")
    assert "within its noise" in tab.inner_text("#verdict")
    tab.get_by_label("Reveal, step 3").click()
    assert "Reveal" in tab.inner_text("#title")
    tab.keyboard.press("0")  # which could not know what seat 1 should have done
    assert tab.locator(".finding, #ranking li").count() == 0
    expect(tab.locator("#finding")).to_be_disabled()


def test_the_keyboard_alone_reaches_every_control(opened):
    tab, reached = opened(reviewed()), set()
    for _ in range(22):
        tab.keyboard.press("Tab")
        reached.add(tab.evaluate("document.activeElement.closest('[id]')?.id"))
    controls = tab.locator(":is(button[id], select, input):visible")
    assert reached >= {"log", "choices", "ranking", *controls.evaluate_all("a => a.map(e => e.id)")}
    tab.keyboard.press("Home")
    tab.focus("#log .now button")
    for key in "ArrowDown", "ArrowDown", "v", "ArrowUp":
        tab.keyboard.press(key)
    assert tab.input_value("#scrub") == "1"
    expect(tab.locator("#log .now button")).to_be_focused()


def test_the_focus_stays_on_the_moves_through_a_reveal_and_a_change_of_view(opened):
    tab = opened(reviewed(), "#step=2")
    for place in "#choices", "#ranking button":
        tab.focus(place)
        for key in "ArrowRight", "ArrowRight", "v", "ArrowLeft", "ArrowLeft", "a":
            tab.keyboard.press(key)
            assert in_sight(tab, "#title")  # a browser drops the focus only as it draws
        assert tab.evaluate("document.activeElement.id") == place.split()[0][1:]


def test_a_full_stop_in_a_name_ends_no_line(opened):
    names = ["Dr. \u00c9milie", "J. R. Jr.", "Dr"]
    tab = opened(page(dataclasses.replace(stories.venomous_reveal(), players=names)))
    lines = tab.inner_text("#log").splitlines()
    for name in names:
        assert sum(line.startswith(f"{name} has ") for line in lines) == 1
    assert "Dr." not in lines


def test_a_click_on_a_card_shows_its_text(opened):
    tab = opened(page(stories.venomous_reveal()), size=SCREENS["small phone"])
    tab.click("[data-place='river 8']")
    assert "It acts from any hand, and from the River." in tab.inner_text("#note")
    assert in_sight(tab, "#note, [data-place='river 8']")
    tab.click("#next")
    expect(tab.locator("#note")).to_be_hidden()


def test_the_viewer_runs_in_a_notebooks_frame(opened):
    replay = stories.venomous_reveal()
    tab = opened(f'<link rel="icon" href="data:,">{replay._repr_html_()}')
    viewer = tab.frame_locator("iframe")
    viewer.locator("#last").click()
    expect(viewer.locator("#position")).to_have_text("Step 3 of 3")
