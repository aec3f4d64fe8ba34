"""Judged positions for training language models."""

import json

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards.envs import text
from tests.learners import SPRINT

ONE_LIFE = {"game": "very_bad_lands", "lives": 1}
SMALL = dinocards.make("very_bad_lands", 3, dinosaurs="none", ruleset=ONE_LIFE)


class Flat:
    """A judge that costs nothing, and likes the first two legal actions alike."""

    def act(self, view):
        return view.random_actions(int(view.observation.sum()))

    def action_values(self, view):
        return np.where(view.action_mask, view.action_mask.cumsum(axis=1) <= 2, np.nan)


def position_of(game, row):
    batch = game.batch(1, history=128)
    batch.reset(seed=[row["seed"]])
    for action in row["actions"]:
        batch.step([action])
    return batch


def test_a_row_is_a_real_decision_with_the_judges_values_and_probabilities(name):
    game = dinocards.make(name, 2)
    rows, champion = text.dataset(game, 12), agents.load("champion", game)
    expert = agents.load("expert", game)
    assert json.loads(json.dumps(rows)) == rows
    assert len({row["seed"] for row in rows}) == 12
    for row in rows:
        view = position_of(game, row).view()
        (legal,) = view.action_mask
        assert [row["prompt"]] == text.messages(view)
        assert row["moves"] == [game.actions[action] for action in legal.nonzero()[0]]
        assert len(row["moves"]) > 1
        assert row["probabilities"] == pytest.approx(
            champion.probabilities(view)[0, legal], abs=1e-4
        )
        assert row["values"] == pytest.approx(expert.action_values(view)[0, legal], abs=0.1)
        assert text.read_move(row["completion"][0]["content"], view) in row["moves"]


def test_a_seed_repeats_it_and_the_judge_is_that_of_the_environment():
    rows = text.dataset(SMALL, 20, seed=1)
    assert rows == text.dataset(SMALL, 20, seed=1)
    assert not {row["seed"] for row in rows} & {row["seed"] for row in text.dataset(SMALL, 20)}
    row = next(row for row in rows if not row["actions"])
    env = text.single_env(SMALL, seat=0, step_reward="regret")
    for move, value in zip(row["moves"], row["values"], strict=True):
        env.reset(seed=row["seed"])
        assert env.step(move)[1] == pytest.approx(value - max(row["values"]), abs=0.08)


@pytest.mark.parametrize("game", [SMALL, dinocards.make("super_tooth", 2, ruleset=SPRINT)], ids=str)
def test_training_deals_are_even_and_test_deals_odd(game):
    for parity, split in enumerate(("train", "test")):
        seeds = [row["seed"] for row in text.dataset(game, 300, split=split, judge=Flat())]
        assert len(set(seeds)) == 300
        assert {seed % 2 for seed in seeds} == {parity}


def test_decisions_are_drawn_evenly_and_completions_by_the_probabilities():
    rows = text.dataset(SMALL.replace(max_steps=3), 600, judge=Flat(), history=0)
    assert np.bincount([len(row["actions"]) for row in rows]) == pytest.approx([200] * 3, abs=45)
    assert {tuple(row["probabilities"][:3]) for row in rows} == {(0.5, 0.5, 0)}
    drawn = [row["moves"].index(row["completion"][0]["content"][1:-1]) for row in rows]
    assert np.bincount(drawn) == pytest.approx([300] * 2, abs=45)
    assert not any("Recent events" in row["prompt"][1]["content"] for row in rows)


def test_the_player_plays_the_games():
    keeper = agents.from_function(lambda observation, mask: mask.argmax(axis=1))
    rows = text.dataset(SMALL, 30, judge=Flat(), player=keeper)
    assert {action for row in rows for action in row["actions"]} == {"keep"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"size": 0}, "size"),
        ({"size": 10**6 + 1}, "1,000,000"),
        ({"size": 1, "split": "validation"}, "train, test"),
        ({"size": 1, "seed": -1}, "seed"),
        ({"size": 1, "num_players": 2}, "a Game has its options"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        text.dataset(SMALL, **options)
