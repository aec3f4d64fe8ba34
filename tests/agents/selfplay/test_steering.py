"""Warm starts, callbacks, several opponents, and which choices are learned from."""

import json
import math
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards._cli import main
from dinocards.agents._stored import UNSAVED_SETTINGS
from dinocards.agents.selfplay import Settings, train
from dinocards.agents.selfplay._folder import saved_state
from tests.helpers import played

torch = pytest.importorskip("torch")

from dinocards.agents.selfplay import _collector, _learner, _losses, _minibatch  # noqa: E402

GAME = dinocards.make("very_bad_lands", 3)
TINY = Settings(
    width=8, tables=16, rollout=8, minibatches=2, pool_after=0, pool_share=0.125, arena_games=0
)
UPDATE = TINY.tables * TINY.rollout
TRAIN = "train very-bad-lands --players 3 --tables 16 --rollout 8 --arena-games 0 --out run"
TRAIN += " --pool-after 0 --pool-share 0.125"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def probabilities(agent):
    batch = GAME.batch(32)
    played(batch, 12)
    return agents.load(agent, GAME).probabilities(batch.view())


def record():
    return json.loads(Path("run/run.json").read_text())


def test_without_a_value_the_critic_learns_alone_at_first():
    seen, settings = [], replace(TINY, tables=128, rollout=32)
    steps = (_learner.CRITIC_UPDATES + 1) * 128 * 32
    train(GAME, "run", steps=steps, settings=settings, init="pretrained", callback=seen.append)
    moved = [np.abs(probabilities(each.agent) - probabilities("pretrained")).max() for each in seen]
    assert max(moved[:-1]) < 1e-4 < 1e-3 < moved[-1]
    assert np.abs(seen[0].agent.weights()[1].weight).max() > 0
    assert (record()["init"], record()["settings"]["width"]) == ("pretrained", 128)


def test_a_checkpoint_hands_on_its_policy_value_and_size():
    old = train(GAME, "old", steps=3 * UPDATE, settings=replace(TINY, depth=3)).agent
    assert main(f"{TRAIN} --init old --steps 1 --learning-rate 0 --seed 9".split()) == 0
    new = agents.load("run", GAME)
    np.testing.assert_allclose(probabilities(new), probabilities(old), atol=1e-5)
    np.testing.assert_equal(new.weights()[1], old.weights()[1])
    assert record()["counters"]["critic_updates"] == 0
    assert main(f"{TRAIN} --init old --resume --steps {2 * UPDATE}".split()) == 0
    assert (record()["settings"]["width"], record()["settings"]["depth"]) == (8, 3)
    with pytest.raises(ValueError, match="did not start from 'pretrained'"):
        train(GAME, "run", steps=999, resume=True, init="pretrained")


def test_force_does_not_replace_the_starting_point(capsys):
    train(GAME, "run", steps=1, settings=TINY)
    assert main(f"{TRAIN} --steps 1 --force --init ./run".split()) == 2
    assert "is the file being read" in capsys.readouterr().err


@pytest.mark.parametrize("answer", [False, np.False_])
def test_a_callback_sees_each_update_and_can_end_the_run(answer):
    seen = []

    def watch(progress):
        seen.append(progress)
        return [None, 0, answer][len(seen) - 1]

    settings = replace(TINY, arena_games=3)
    result = train(GAME, "run", steps=9 * UPDATE, settings=settings, callback=watch)
    assert [each.steps for each in seen] == [UPDATE, 2 * UPDATE, 3 * UPDATE]
    assert 0 < seen[0].seconds < seen[1].seconds
    others = "choices", "decisions_per_second", "explained_variance", "learning_rate"
    assert {*_minibatch.METRICS, *others} == seen[0].metrics.keys()
    assert result.steps == record()["steps"] == result.arena[-1]["steps"] == 3 * UPDATE
    assert (probabilities(seen[2].agent) == probabilities("run")).all()
    assert (probabilities(seen[0].agent) != probabilities("run")).any()
    assert train(GAME, "run", resume=True).steps == 9 * UPDATE


def test_a_callback_that_fails_costs_no_training():
    with pytest.raises(ZeroDivisionError):
        train(GAME, "run", steps=999, settings=TINY, callback=lambda p: 1 / (p.steps - 2 * UPDATE))
    assert saved_state("run")[1]["steps"] == 2 * UPDATE


class Seated:
    def __init__(self):
        self.tables = set()

    def act(self, view):
        self.tables.update(view.index.tolist())
        return view.action_mask.argmax(axis=1)


def test_opponents_share_their_tables_evenly():
    opponents = [Seated() for _ in range(3)]
    train(GAME, steps=1, settings=replace(TINY, opponent_share=0.75), opponent=opponents)
    assert [len(each.tables) for each in opponents] == [4, 4, 4]
    assert len(set.union(*(each.tables for each in opponents))) == 12


@pytest.mark.parametrize(
    ("weights", "tables"), [([1, 3], [4, 12]), ((0.5, 0.25, 0.25), [8, 4, 4]), ([7], [16])]
)
def test_opponents_share_their_tables_by_weight(weights, tables):
    opponents = [Seated() for _ in weights]
    train(GAME, steps=1, settings=TINY, opponent=opponents, opponent_weights=weights)
    assert [len(each.tables) for each in opponents] == tables


def test_the_weights_of_opponents_are_resumed_with_the_same_opponents(capsys):
    assert (
        main(f"{TRAIN} --steps 1 --opponent random,heuristic --opponent-weights 1,x".split()) == 2
    )
    assert (
        main(f"{TRAIN} --steps 1 --opponent random,heuristic --opponent-weights 1,3".split()) == 0
    )
    assert main(f"{TRAIN} --resume --steps 999 --opponent heuristic,random".split()) == 2
    malformed, changed = (e for e in capsys.readouterr().err.splitlines() if "error" in e)
    assert "takes numbers, as in 1,3" in malformed
    assert "give new ones" in changed
    assert main(f"{TRAIN} --resume --steps {2 * UPDATE}".split()) == 0
    assert (record()["opponent_weights"], record()["steps"]) == ([1, 3], 2 * UPDATE)


def test_a_mix_of_options_shares_the_tables_and_is_resumed(monkeypatch):
    collect, played_at = _collector.Collector.collect, []

    def noted_collect(collector, *rest):
        played_at.append((collector._batch.game.options["dinosaurs"], len(collector._batch)))
        collect(collector, *rest)

    monkeypatch.setattr(_collector.Collector, "collect", noted_collect)
    mix = [{}, {"Dinosaurs": "None"}, {}, {}]
    assert train(GAME, "run", steps=1, settings=TINY, mix=mix).steps == UPDATE
    assert main(f"{TRAIN} --resume --steps {2 * UPDATE}".split()) == 0
    assert played_at == [("draft", 12), ("none", 4)] * 2
    assert record()["mix"] == [{}, {"dinosaurs": "none"}, {}, {}]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"mix": [{"num_players": 2}]}, "cannot change num_players"),
        ({"mix": [{"dinosaur": "none"}]}, "did you mean 'dinosaurs'"),
        ({"mix": {"dinosaurs": "none"}}, "mix must be a list"),
        ({"mix": [{}] * 17}, "tables must be at least"),
        ({"mix": [{}], "opponent": "random"}, "cannot go with opponent"),
    ],
)
def test_a_mix_that_one_network_cannot_learn_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        train(GAME, "run", steps=1, settings=TINY, **given)
    assert not Path("run/run.json").exists()


def test_a_list_of_opponents_is_resumed_from_the_command_line():
    train(GAME, "old", steps=1, settings=TINY)
    assert main([*TRAIN.split(), "--steps=1", "--opponent", "heuristic, old"]) == 0
    assert main(f"{TRAIN} --resume --steps {2 * UPDATE}".split()) == 0
    assert (record()["opponent"], record()["steps"]) == (["heuristic", "old"], 2 * UPDATE)


def test_a_share_of_the_choices_is_learned_from():
    seen = []
    for share in 1, 0.25:
        settings = replace(TINY, rollout=64, keep_share=share)
        train(GAME, steps=1, settings=settings, callback=seen.append)
    everything, some = (each.metrics["choices"] for each in seen)
    assert some == math.ceil(everything / 4) > 100


def test_a_sample_favours_large_gradients_and_its_weights_undo_that():
    rng = np.random.default_rng(0)
    advantages = np.repeat(np.float32([-3, 3, 3, 0]), 10)
    probability = np.repeat(np.float32([0.2, 0.2, 1, 0.2]), 10)
    times, weighed, draws = np.zeros(40), np.zeros(40), 4000
    for _ in range(draws):
        kept, weights = _learner.priority_sample(advantages, probability, 0.25, rng)
        assert len(set(kept)) == 10
        times[kept] += 1
        weighed[kept] += weights
    bad, good, sure, idle = times.reshape(4, 10).mean(axis=1)
    assert bad == pytest.approx(good, rel=0.05)
    assert good > 2 * sure > 4 * idle > 0
    np.testing.assert_allclose(weighed.reshape(4, 10).mean(axis=1) / draws, 0.25, rtol=0.05)


@pytest.mark.parametrize("size", [0, 1, 8])
def test_choices_without_any_advantage_can_be_sampled(size):
    zeros = np.zeros(size, np.float32)
    kept, weights = _learner.priority_sample(zeros, zeros + 1, 0.5, np.random.default_rng(0))
    assert len(kept) == math.ceil(size / 2)
    assert (np.isfinite(weights) & (weights > 0)).all()


def test_a_share_of_1_keeps_every_choice_unweighted():
    rng, ones = np.random.default_rng(0), np.ones(5, np.float32)
    kept, weights = _learner.priority_sample(ones, ones, 1, rng)
    assert (kept.tolist(), weights.tolist()) == ([0, 1, 2, 3, 4], [1] * 5)


def test_past_versions_take_their_seats_after_pool_after_updates():
    settings = replace(TINY, rollout=64, keep_share=1, pool_share=1, pool_after=2)
    shares = []

    def note(progress):
        shares.append(progress.metrics["choices"] / (16 * 64))

    train(GAME, steps=4 * 16 * 64, settings=settings, callback=note)
    assert [share > 0.5 for share in shares] == [True, True, False, False]
    assert min(shares) > 0.1


@pytest.mark.parametrize(
    ("changes", "rates", "weights"),
    [
        (UNSAVED_SETTINGS, [1, 0.75, 0.5, 0.25], [1, 0.75, 0.5, 0.25]),
        (UNSAVED_SETTINGS | {"warm_up": 99}, [0.01, 0.75, 0.5, 0.25], [1, 0.75, 0.5, 0.25]),
        (
            {"warm_up": 1, "rate_fade": 2, "entropy_fade": 3},
            [1 / 2, 9 / 16, 1 / 4, 1 / 16],
            [2, 27 / 32, 1 / 4, 1 / 32],
        ),
    ],
)
def test_the_learning_rate_and_the_entropy_weight_follow_the_budget(changes, rates, weights):
    settings, spent = Settings(learning_rate=1, entropy=1, **changes), [0, 0.25, 0.5, 0.75]
    assert [_learner.learning_rate(settings, *each) for each in enumerate(spent)] == pytest.approx(
        rates
    )
    assert [_losses.bonus_weight(settings, each) for each in spent] == pytest.approx(weights)


def test_the_weights_of_a_run_move_by_the_learning_rate_of_the_moment():
    seen = []
    settings = replace(TINY, minibatches=1, learning_rate=0.01, warm_up=0, rate_fade=4)
    train(GAME, steps=4 * UPDATE, settings=settings, callback=seen.append)
    biases = [0, *(each.agent.weights()[0][-1].bias for each in seen)]
    moves = [np.abs(after - before).max() for before, after in pairwise(biases)]
    # Adam moves a weight whose gradient is steady by about the learning rate.
    assert moves == pytest.approx([0.01 * left**4 for left in (1, 0.75, 0.5, 0.25)], rel=0.25)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"init": "heuristic"}, "init 'heuristic' is no network"),
        ({"init": "pretraind"}, "did you mean 'pretrained'"),
        ({"callback": 3}, "callback must be a function"),
        ({"opponent": []}, "opponent must"),
        ({"opponent": ["random"] * 65}, "64"),
        ({"opponent": ["random"] * 17}, "17 opponents need a table each"),
        ({"opponent_weights": [1]}, "a number for each of the 0 opponents"),
        ({"opponent": ["random"] * 2, "opponent_weights": [1]}, "each of the 2 opponents, not 1"),
        ({"opponent": ["random"] * 2, "opponent_weights": [1, 0]}, "each of opponent_weights"),
        ({"opponent": "random", "opponent_weights": [math.nan]}, "each of opponent_weights"),
        ({"opponent": ["random", "heuristic"], "opponent_weights": [99, 1]}, "'heuristic' would"),
    ],
)
def test_a_refusal_writes_nothing(arguments, message):
    with pytest.raises(ValueError, match=message):
        train(GAME, "run", steps=1, settings=TINY, **arguments)
    assert not list(Path().iterdir())


def test_precision_has_two_values():
    with pytest.raises(ValueError, match="precision must be 16 or 32, not 24"):
        Settings(precision=24)
