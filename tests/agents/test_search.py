"""The search agent."""

import numpy as np
import pytest

import dinocards
from dinocards import agents
from tests.helpers import played


def search(game, seed=0, **options):
    return agents.load("search", game, seed, **{"budget": 32} | options)


def test_hidden_cards_change_nothing(name):
    game = dinocards.make(name)
    batch = game.batch(24)
    step = played(batch, 25)
    twins = batch.resample(step.seat, seed=5)
    assert not np.array_equal(batch.state(), twins.state())
    before = batch.state()
    actions = search(game).act(batch.view())
    assert np.array_equal(actions, search(game).act(twins.view()))
    assert np.array_equal(before, batch.state())
    assert step.action_mask[np.arange(24), actions].all()
    assert not np.array_equal(actions, search(game, seed=1).act(batch.view()))


def test_the_backends_agree(name):
    game, answers = dinocards.make(name), []
    for backend in "numpy", "numba":
        batch = game.batch(4, backend=backend)
        played(batch, 20)
        answers.append(search(game).act(batch.view()).tolist())
    assert answers[0] == answers[1]


def test_a_win_is_found_with_random_rollouts_in_every_seat_and_group():
    game = dinocards.make("super_tooth")
    setups = [
        {
            "active": seat,
            "hands": [["stegosaurus"] * 4 * (each == seat) for each in range(4)],
            "landscape": ["stegosaurus", "apatosaurus", "ankylosaurus"],
        }
        for seat in range(4)
    ]
    batch = game.batch(4)
    batch.reset(seed=0, setup=setups)
    batch.step(["collect stegosaurus 1"] * 4)
    step = batch.step(search(game, budget=2800, rollout="random").act(batch.view()))
    assert np.array_equal(step.winners, np.eye(4))


@pytest.mark.slow
def test_search_improves_on_its_rollout_policy():
    game = dinocards.make("very_bad_lands")
    pair = [search(game, budget=128), "heuristic"]
    assert agents.arena(game, pair, 300, one_way=True).matchups[0].verdict == "above par"


def test_the_budget_bounds_the_games_played_out():
    game = dinocards.make("very_bad_lands")
    sizes = []

    def first_legal(observation, mask):
        sizes.append(len(mask))
        return mask.argmax(axis=1)

    batch = game.batch(1)
    played(batch, 4)
    search(game, budget=100, rollout=agents.from_function(first_legal)).act(batch.view())
    assert 90 < max(sizes) <= 100


def test_forced_moves_finished_games_and_truncation(name):
    game = dinocards.make(name, max_steps=12)
    agent, batch = search(game, budget=1), game.batch(6, autoreset=False)
    batch.reset(seed=0)
    assert agent.act(batch.view(np.zeros(6, bool))).shape == (0,)
    for _ in range(12):
        step = batch.step(agent.act(batch.view()))
    assert step.truncated.all()
    assert agent.act(batch.view()).shape == (6,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "budget .* from 1 to 100,000"),
        ({"budget": 0.05}, "whole number"),
        ({"budgets": 5}, "did you mean 'budget'"),
        ({"Budget": 5}, "is spelt 'budget'"),
        ({"rollout": "heuristc"}, "did you mean 'heuristic'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        search(dinocards.make("super_tooth"), **options)


def test_a_faulty_rollout_policy_is_named():
    game = dinocards.make("super_tooth")
    batch = game.batch(2)
    batch.reset(seed=0)
    faulty = agents.from_function(lambda observation, mask: mask.argmin(axis=1), name="clumsy")
    with pytest.raises(dinocards.IllegalActionError, match="'clumsy'"):
        search(game, rollout=faulty).act(batch.view())


def test_action_values_are_expected_final_rewards():
    game = dinocards.make("super_tooth")
    hands = [[], ["stegosaurus"] * 4, [], []]
    landscape = ["stegosaurus", "apatosaurus", "ankylosaurus"]
    batch = game.batch(1, autoreset=False)
    batch.reset(seed=0, setup={"active": 1, "hands": hands, "landscape": landscape})
    step = batch.step(["collect stegosaurus 1"])
    agent = search(game, budget=2000, rollout="random")
    (values,) = agent.action_values(batch.view())
    assert np.array_equal(np.isnan(values), ~step.action_mask[0])
    for action in step.action_mask[0].nonzero()[0]:
        trials = batch.view().resample(2000, seed=1)
        earned = trials.step(np.full(2000, action)).reward + trials.play_out("random")
        assert values[action] == pytest.approx(earned[:, 1].mean(), abs=0.15)
    assert np.nanmin(values) < np.nanmax(values) == 1

    batch.step([np.nanargmax(values)])
    assert np.isnan(agent.action_values(batch.view())).all()


def test_action_values_give_no_hidden_card_away(name):
    game = dinocards.make(name)
    batch = game.batch(12)
    twins = batch.resample(played(batch, 25).seat, seed=5)
    np.testing.assert_equal(*(search(game).action_values(each.view()) for each in (batch, twins)))
