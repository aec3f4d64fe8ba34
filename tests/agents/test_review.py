"""Reviews of recorded games, in Python and on the command line."""

import dataclasses
import json

import numpy as np
import pytest

import dinocards
from dinocards import agents, replays
from dinocards._cli import main
from dinocards.agents._review import BUDGET
from tests.stories import data_in, replay_of, scripted


def blundered(name, sound_moves=6):
    """A game that `champion` plays on after a blunder, with the blunder's step."""
    if name == "very_bad_lands":  # all are on their last life, and seat 1 gives an 11 for a 2
        setup = {"lives": [1] * 4, "deck": [9, 11, 10, 6, 2], "dinosaurs": [None] * 4}
        opening = ["keep", "swap river 2"]
    else:  # seat 0 holds a winning set, and ends its turn
        setup = {"hands": [["stegosaurus"] * 4, [], [], []], "tokens": [0, 2, 2, 2]}
        setup["landscape"] = ["stegosaurus", "apatosaurus", "ankylosaurus"]
        opening = ["collect stegosaurus 1", "done"]
    batch = scripted(name, 4, setup, opening).batch()
    champion = agents.load("champion", batch.game)
    for _ in range(sound_moves):
        batch.step(champion.act(batch.view()))
    return dataclasses.replace(batch.replay(0), players=["ann", "bo\x1b", "ann", "cy"]), 1


@pytest.mark.parametrize("agent", [None, "search", "heuristic"])
def test_a_planted_blunder_comes_first(name, agent):
    replay, step = blundered(name)
    worst, second, *_ = sorted(agents.review(replay, agent), key=lambda each: -each.loss)
    assert (worst.step, worst.action, worst.clear) == (step, replay.actions[step], True)
    assert worst.loss > max(0.3, 2 * second.loss)
    assert worst.loss == pytest.approx(worst.values[worst.best] - worst.values[worst.action])


def test_there_is_a_record_for_each_decision_that_had_a_choice():
    replay = replay_of("super_tooth", 3, 40)
    views = [replay.batch(at=step).view() for step in range(40)]
    wanted = [(s, v.seat[0]) for s, v in enumerate(views) if v.action_mask.sum() > 1]
    found = agents.review(replay, "search")
    assert [(each.step, each.seat) for each in found] == wanted
    assert 16 < len(wanted) < 40
    for each in found:
        legal = np.array(views[0].game.actions)[views[each.step].action_mask[0]]
        assert (each.action, [*each.values]) == (replay.actions[each.step], [*legal])
        assert each.best in legal
        assert min(each.loss, each.error) >= 0
    one_seat = agents.review(replay, "search", seat=2, seed=1)
    assert [each.step for each in one_seat] == [step for step, seat in wanted if seat == 2]
    assert one_seat == agents.review(replay, "search", seat=2, seed=1)


class Noisy:
    """All actions are worth the same."""

    history_window = 4

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def act(self, view):
        raise AssertionError("only values are wanted")

    def action_values(self, view):
        assert view.history.events.shape[1] == 4
        return np.where(view.action_mask, self.rng.normal(size=view.action_mask.shape), np.nan)


def test_noise_does_not_pass_for_mistakes():
    ruleset = {"game": "very_bad_lands", "lives": 200, "max_lives": 200}
    found = agents.review(replay_of("very_bad_lands", 4, 400, ruleset=ruleset), Noisy())
    assert np.mean([each.best != each.action for each in found]) > 0.5
    assert np.mean([each.clear for each in found]) < 0.04
    assert np.median([each.error for each in found if each.error]) == pytest.approx(0.35, abs=0.03)


def test_a_game_without_an_expert_is_reviewed_by_search():
    ruleset = {"game": "very_bad_lands", "lives": 2}
    replay = replay_of("very_bad_lands", 3, 5, ruleset=ruleset)
    assert agents.review(replay) == agents.review(replay, "search") != []


def test_what_cannot_be_reviewed_is_refused():
    replay, broken = replay_of("very_bad_lands", 3, 5), Noisy()
    broken.action_values = lambda view: np.full(view.action_mask.shape, np.nan)
    for given, message in (
        (["games.jsonl"], "takes a Replay"),
        ([replay, None, 3], "seat must be"),
        ([dataclasses.replace(replay, digest="0" * 16)], "goes another way"),
        ([replay, broken], "action_values of agent 'Noisy'"),
    ):
        with pytest.raises(ValueError, match=message):
            agents.review(*given)


@pytest.fixture
def reviewed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")  # so that no line is folded
    replays.write(
        "games.jsonl", [blundered(name, 2)[0] for name in ("very_bad_lands", "super_tooth")]
    )

    def run(flags, status=0):
        assert main(["review", "games.jsonl", *flags.split()]) == status
        said = capsys.readouterr()
        return said.err if status else said.out

    return run


def test_the_command_lists_a_games_costliest_decisions(reviewed):
    heading, first, *_ = reviewed("--game last").splitlines()
    assert "judged by expert" in heading
    assert "step 1, ann#0" in first
    assert "done, where exchange Stegosaurus 5 was better" in first
    report = json.loads(reviewed("--game 0 --seat 1 --json --html page.html"))
    (decision,) = report["decisions"]
    assert (decision["step"], decision["action"], decision["clear"]) == (1, "swap river 2", True)
    with open("page.html", encoding="utf-8") as page:
        data = data_in(page.read())
    entry = data["decisions"][1]
    assert (data["agent"], len(data["observers"])) == ("champion", 1)
    assert len(entry["probabilities"]) == len(entry["review"]["values"]) == 3
    assert "exists" in reviewed("--game 0 --html page.html", 2)


def test_the_command_sums_up_many_games_by_player(reviewed):
    said = reviewed("--agent search")
    assert "2 games reviewed" in said
    assert "done instead of exchange" in said
    assert "bo\\x1b: a mean loss of" in said
    report = json.loads(reviewed("--lost 1 --limit 1 --json"))
    assert (report["games"], report["players"]["ann"]["games"]) == (1, 2)
    blunderer = report["players"]["bo\x1b"]
    assert blunderer["mean_loss"] == blunderer["kinds"][0]["loss"] > 0.3
    assert blunderer["kinds"][0]["kind"].startswith("swap river instead of")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--html page.html", "needs --game"),
        ("--game 0 --lost ann", "does not go with --game"),
        ("--game 0 --seat 4", "--seat must be"),
        ("--seat 4", "--seat, in game 0, must be"),
        ("--player nobody", "unknown player"),
        ("--game 0 --agent champ", "did you mean 'champion'"),
        ("--game 0 --html games.jsonl --force", "the file being read"),
    ],
)
def test_the_command_refuses_with_the_cause(reviewed, flags, message):
    assert message in reviewed(flags, 2)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "move"), [(6, "pick spinosaurus"), (9, "pick plesiosaurus")])
def test_a_loss_is_what_whole_games_give(seed, move):
    game, count = dinocards.make("very_bad_lands"), 60_000
    batch, guide = game.batch(1, autoreset=False, record=True), agents.load("champion", game)
    batch.reset(seed=[seed])
    worlds = batch.view().resample(count, seed=0)  # fair ones, as nobody has moved
    batch.step([move])
    (verdict,) = agents.review(batch.replay(0))
    rewards = []
    for action in verdict.best, move:
        games = worlds.clone()
        rewards.append((games.step([action] * count).reward + games.play_out(guide))[:, 0])
    leads = np.subtract(*rewards)
    assert verdict.best != move
    assert abs(verdict.loss - leads.mean()) < 3 * np.hypot(verdict.error, leads.std() / count**0.5)


def test_longer_games_take_no_more_play_for_each_decision():
    class Counting:
        decisions = 0

        def act(self, view):
            self.decisions += len(view)
            return view.action_mask.argmax(axis=1)

    def work(lives):
        ruleset = {"game": "very_bad_lands", "lives": lives, "max_lives": lives}
        replay, guide = replay_of("very_bad_lands", 3, 9, ruleset=ruleset), Counting()
        found = agents.review(replay, guide)
        assert all(each.error > 0 for each in found if each.best != each.action)
        return guide.decisions / (len(found) + 4 * sum(each.error > 0 for each in found))

    assert work(30) < 1.5 * work(3)


@pytest.mark.slow
def test_an_equilibrium_s_moves_are_seldom_called_mistakes():
    """`nash` gives nothing up, so each clear loss in its games is a false alarm."""
    duel = dinocards.make("very_bad_lands", 2, dinosaurs="none", reward="zero_sum")
    judge = agents.load("expert", duel, budget=BUDGET, rollout="nash")
    batch = duel.batch(20, record=True)
    batch.reset(seed=0)
    batch.play_out("nash")
    alarms = [each.clear for i in range(20) for each in agents.review(batch.replay(i), judge)]
    assert len(alarms) > 100
    assert sum(alarms) <= 0.04 * len(alarms)
