"""What a page makes of a review or of an agent's opinion, in a browser."""

import re
from itertools import product

import pytest
from playwright.sync_api import expect

from dinocards._core.batch import rulebook_of
from dinocards._viewer.page import page
from dinocards.agents import Verdict
from tests import stories
from tests.stories import replay_of
from tests.viewer.screens import DESKTOP, PHONE, SCREENS, in_sight

pytestmark = pytest.mark.slow

BOXES = """(elements) => elements.map((element) => {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { title: element.title, left, top, right: left + width, bottom: top + height };
})"""
# Brings a mark to the middle of the window, once the page has followed the last click.
AIM = """async (number) => {
  await new Promise(requestAnimationFrame);
  const mark = document.querySelectorAll("#track .mark")[number];
  mark.scrollIntoView({ block: "center", inline: "nearest" });
  const { left, top, width, height } = mark.getBoundingClientRect();
  return [mark.title, left + width / 2, top + height / 2];
}"""
STEP = "Number(document.getElementById('position').textContent.split(' ')[1])"


def made_up_review(replay, loss_at):
    """Each decision with a choice loses `loss_at(step, seat)` to the last other legal move."""
    batch, verdicts = replay.batch(at=0, backend="numpy"), []
    for step, action in enumerate(replay.actions):
        view = batch.view()
        legal = [batch.game.actions[a] for a in view.action_mask[0].nonzero()[0]]
        if others := [name for name in legal if name != action]:
            seat, best = int(view.seat[0]), others[-1]
            loss = loss_at(step, seat)
            values = dict.fromkeys(legal, loss / 2) | {action: 0, best: loss}
            verdicts.append(Verdict(step, seat, action, best, loss, 0.001, values))
        batch.step([action])
    return verdicts


def step_shown(tab):
    return tab.evaluate(STEP)


@pytest.fixture(scope="module")
def lost_game():
    """Everyone errs all the time, and the loser the least."""
    replay = replay_of("very_bad_lands", 4, 200)
    (loser,) = set(range(4)) - set(replay.winners)
    review = made_up_review(replay, lambda step, seat: step / 1000 + (0.76, 0.1)[seat == loser])
    ranked = sorted(review, key=lambda each: -each.loss)
    losers_worst = next(each for each in ranked if each.seat == loser)
    return page(replay, review=review, judge_name="expert"), ranked, losers_worst


@pytest.mark.parametrize("screen", ["desktop", "small phone", "sideways"])
def test_a_review_opens_with_the_costliest_decisions_and_the_losers(opened, lost_game, screen):
    text, ranked, losers_worst = lost_game
    tab = opened(text, size=SCREENS[screen])
    assert step_shown(tab) == losers_worst.step
    assert in_sight(tab, "#ranking button, #summary")
    listed = [*ranked[:4], losers_worst]
    assert tab.locator(".rank").all_inner_texts() == [str(ranked.index(v) + 1) for v in listed]
    assert tab.locator(".figure").all_inner_texts() == [f"{each.loss:.2f}" for each in listed]
    assert ["loser" in who for who in tab.locator(".who").all_inner_texts()] == [False] * 4 + [True]
    tab.locator("#ranking button").nth(2).click()
    assert step_shown(tab) == ranked[2].step
    assert in_sight(tab, "#board .focal")
    tab.click("#all")
    assert tab.locator("#ranking button").count() == len(ranked)


def test_the_button_goes_from_the_worst_down_and_marks_grow_with_the_loss(opened, lost_game):
    text, ranked, losers_worst = lost_game
    tab = opened(text)
    for verdict in ranked[:3]:
        tab.click("#finding")
        assert step_shown(tab) == verdict.step
    heights = [
        tab.get_by_label(re.compile(f"^Mistake.*, step {each.step}$")).evaluate(
            "(mark) => parseFloat(getComputedStyle(mark, '::before').height)"
        )
        for each in (ranked[0], losers_worst)
    ]
    assert heights[0] > 2 * heights[1]


@pytest.fixture(scope="module")
def long_game():
    """128 steps, with a mistake at each of the last 61 choices."""
    ruleset = {"game": "super_tooth", "target": {2: 50}}
    replay = replay_of("super_tooth", 2, 128, ruleset=ruleset)
    review = made_up_review(replay, lambda step, seat: 0.1 + step % 7 / 10 + step / 1000)[-61:]
    return replay, review, page(replay, review=review)


@pytest.mark.parametrize("screen", ["desktop", "small phone", "sideways"])
def test_the_move_the_better_one_and_the_loss_stand_by_the_button(opened, long_game, screen):
    replay, review, text = long_game
    label = rulebook_of(replay.make()).label
    most_moves = max(review, key=lambda each: len(each.values))
    tab = opened(text, f"#step={most_moves.step}", SCREENS[screen])
    for verdict in most_moves, max(review, key=lambda each: each.loss):
        played, better = tab.locator("#verdict strong").all_inner_texts()
        assert (played, better) == (label(verdict.action), label(verdict.best))
        assert f"a loss of {verdict.loss:.3f}" in tab.inner_text("#verdict")
        assert in_sight(tab, "#verdict, #finding, #board .focal")
        assert tab.locator("#choices .action").all_inner_texts()[:2] == [better, played]
        words, button = tab.locator("#verdict, #finding").evaluate_all(BOXES)
        assert max(button["left"] - words["right"], button["top"] - words["bottom"]) < 10
        tab.click("#finding")


@pytest.mark.parametrize(("size", "every"), [(DESKTOP, 4), (PHONE, 1)], ids=["desktop", "phone"])
def test_a_click_on_the_middle_of_any_mark_goes_to_its_step(opened, long_game, size, every):
    replay, review, text = long_game
    tab = opened(text, size=size)
    marks, steps = tab.locator("#track .mark"), {"Mistake": [], "Exchange": []}
    for number in range(0, marks.count(), every):
        title, x, y = tab.evaluate(AIM, number)
        tab.mouse.click(x, y)
        assert title.endswith(f", step {step_shown(tab)}")
    for box in marks.evaluate_all(BOXES):
        steps[box["title"].split()[0]].append(int(box["title"].split()[-1]))
    exchanges = [step for step, action in enumerate(replay.actions) if "exchange" in action]
    assert sorted(steps["Exchange"]) == exchanges != []
    assert sorted(steps["Mistake"]) == [each.step for each in review]
    assert len(review) == 61
    for score, mark in product(
        tab.locator(".score").evaluate_all(BOXES), marks.evaluate_all(BOXES)
    ):
        assert score["bottom"] <= mark["top"] or mark["bottom"] <= score["top"]


def test_the_page_says_who_judged_and_what_a_loss_means(opened, lost_game):
    text, ranked, _ = lost_game
    tab = opened(text, f"#step={ranked[0].step}")
    assert tab.title().startswith("Review of Very Bad Lands: T-Rex, with player_0, player_1")
    assert tab.inner_text("#summary").startswith(f"{len(ranked)} decisions judged by expert.")
    assert "0.02 is about a point of the chance to win" in tab.inner_text("#summary")
    assert f"about {50 * ranked[0].loss:.0f} points of the chance" in tab.inner_text("#verdict")
    tab.select_option("#view", "spectator")
    assert tab.inner_text("#found") == "No opinions in this view"


@pytest.mark.parametrize("judged", [0, 3])
def test_a_review_that_found_nothing_says_so(opened, judged):
    replay = stories.venomous_reveal()
    review = made_up_review(replay, lambda step, seat: 0.01)[:judged]
    tab = opened(page(replay, review=review, judge_name="search"))
    assert tab.inner_text("#found") == "No mistake was found"
    assert tab.inner_text("#summary").startswith(f"{judged} decisions judged by search. None")
    assert "mistake" not in tab.inner_text("footer")


def test_a_loser_who_made_no_mistake_is_named(opened):
    replay = replay_of("very_bad_lands", 2, 200)
    review = made_up_review(replay, lambda step, seat: 0.3 * (seat in replay.winners))
    tab = opened(page(replay, review=review))
    assert f"player_{1 - replay.winners[0]} lost without a mistake" in tab.inner_text("#summary")


class Keeper:
    def act(self, view):
        return ["keep"]


class MostlyKeeper(Keeper):
    def probabilities(self, view):
        actions, mask = view.game.actions, view.action_mask
        weights = mask * [{"keep": 20, "swap left": 5}.get(name, 1) for name in actions]
        return weights / weights.sum()


@pytest.mark.parametrize(("agent", "unlikely"), [(MostlyKeeper(), [2]), (Keeper(), [1, 2])])
def test_moves_that_an_agent_finds_unlikely_are_marked(opened, agent, unlikely):
    moves = ["keep", "swap left", "swap river 8"]
    replay = stories.scripted(
        "very_bad_lands", 4, {"deck": [2, 6, 9, 1, 8]}, moves, dinosaurs="none"
    )
    tab = opened(page(replay, agent=agent, agent_name="keeper"))
    titles = [box["title"] for box in tab.locator("#track .mark").evaluate_all(BOXES)]
    assert titles == [f"Unlikely move by player_{step}, step {step}" for step in unlikely]
    assert "M next unlikely move" in tab.inner_text("footer")
    tab.keyboard.press("m")
    assert step_shown(tab) == unlikely[0]
    assert tab.locator("#verdict strong").all_inner_texts() == [moves[unlikely[0]], "keep"]


def test_no_key_or_button_is_offered_that_does_nothing(opened):
    tab = opened(page(replay_of("super_tooth", 2, 2), seat=0))
    keys = tab.locator("footer kbd:visible").all_inner_texts()
    assert keys == ["\u2190", "\u2192", "Home", "End", "Space", "C"]
    for hidden in "#finding", "#findings", "#view", "#return", "#hint":
        expect(tab.locator(hidden)).to_be_hidden()
