"""The heuristic of each game."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dinocards
from dinocards import agents
from tests import generated
from tests.helpers import every_seating, played, random_actions


def assert_legal_everywhere(game, steps):
    """Half of the moves are random, to reach positions that the heuristic would avoid."""
    agent, batch, rng = agents.load("heuristic", game), game.batch(32), np.random.default_rng(0)
    step = batch.reset(seed=0)
    for _ in range(steps):
        actions = agent.act(batch.view())
        assert step.action_mask[np.arange(32), actions].all()
        others = random_actions(step.action_mask, rng)
        step = batch.step(np.where(rng.random(32) < 0.5, actions, others))


@pytest.mark.slow
@every_seating
def test_actions_are_legal_for_any_number_of_players(name, players):
    assert_legal_everywhere(dinocards.make(name, players), 150)


@pytest.mark.slow
@settings(max_examples=25)
@given(data=st.data())
def test_actions_are_legal_under_any_ruleset(name, data):
    assert_legal_everywhere(data.draw(generated.games(name)), 60)


@pytest.mark.parametrize("extreme", generated.EXTREMES)
def test_actions_are_legal_at_the_limits(extreme):
    assert_legal_everywhere(generated.EXTREMES[extreme](), 60)


def test_observation_and_mask_alone_decide(name):
    game = dinocards.make(name)
    batch = game.batch(200)
    step = played(batch, 30)
    expected = agents.load("heuristic", game).act(batch.view())
    bare = SimpleNamespace(observation=step.observation[::-1], action_mask=step.action_mask[::-1])
    other = agents.load("heuristic", game, seed=9)
    assert np.array_equal(other.act(bare), expected[::-1])
    assert np.array_equal(other.probabilities(bare), np.eye(len(game.actions))[expected[::-1]])


def test_finished_games_and_empty_views_are_harmless(name):
    game = dinocards.make(name)
    agent, batch = agents.load("heuristic", game), game.batch(8, autoreset=False)
    step = batch.reset(seed=0)
    assert agent.act(batch.view(np.zeros(8, bool))).shape == (0,)
    while step.action_mask.any():
        step = batch.step(agent.act(batch.view()))
    assert agent.act(batch.view()).tolist() == [0] * 8
    assert not agent.probabilities(batch.view()).any()


def choice(game, setup, before):
    batch = game.batch(1)
    batch.reset(seed=0, setup=setup)
    for action in before:
        batch.step([action])
    return game.actions[agents.load("heuristic", game).act(batch.view())[0]]


@pytest.mark.parametrize(
    ("dinosaur", "deck", "before", "expected"),
    [
        pytest.param(None, [10, 6, 7, 9, 2], [], "keep", id="keeps a high card"),
        pytest.param(None, [2, 6, 7, 9, 10], [], "swap river 10", id="takes a high River card"),
        pytest.param(None, [2, 6, 7, 9, 1], [], "swap left", id="passes a low card on"),
        pytest.param(None, [2, 9, 3, 6, 4], [], "swap left", id="goes for a card that knocked"),
        pytest.param(None, [6, 2, 9, 10, 4], [], "keep", id="avoids a card that did not knock"),
        pytest.param(None, [5, 2, 9, 10, 8], [], "keep", id="shelters under an Earthquake"),
        pytest.param(None, [6, 7, 9, 2, 1], ["keep"] * 3, "swap deck", id="last tries the deck"),
        pytest.param("protoceratops", [6, 7, 9, 10, 2], [], "show", id="shows for +4"),
        pytest.param("iguanodon", [6, 7, 9, 10, 3], [], "swap river 3", id="knows its bonus"),
        pytest.param("injured_edmontosaurus", [9, 2, 6, 7, 1], ["swap left"], "take back"),
        pytest.param("injured_edmontosaurus", [2, 9, 6, 7, 1], ["swap left"], "accept"),
        pytest.param("injured_edmontosaurus", [9, 1, 6, 7, 2], ["swap river 2"], "take back"),
        pytest.param("injured_edmontosaurus", [2, 1, 6, 7, 9], ["swap river 9"], "accept"),
    ],
)
def test_very_bad_lands_choices(dinosaur, deck, before, expected):
    game = dinocards.make("very_bad_lands", dinosaurs=[dinosaur, None, None, None])
    assert choice(game, {"deck": deck}, before) == expected


A, B, C = "ankylosaurus", "apatosaurus", "stegosaurus"


@pytest.mark.parametrize(
    ("hand", "tokens", "landscape", "before", "expected"),
    [
        pytest.param([], 0, [A, B, B], [], f"collect {B} 2", id="takes the most"),
        pytest.param([A] * 3, 0, [A, B, B], [], f"collect {A} 1", id="builds its set"),
        pytest.param([A] * 4, 0, [A, B, C], [f"collect {A} 1"], f"exchange {A} 5", id="wins"),
        pytest.param([A] * 2, 2, [A, B, C], [f"collect {A} 1"], f"exchange {A} 3", id="wins small"),
        pytest.param([A] * 2, 0, [A, B, C], [f"collect {A} 1"], "done", id="waits for more"),
        pytest.param([B] * 3, 0, ["allosaurus", B, C], [], f"feed allosaurus {C} landscape"),
        pytest.param([B] * 4, 0, ["giganotosaurus", A, C], [], "ignore", id="spares its set"),
    ],
)
def test_super_tooth_choices(hand, tokens, landscape, before, expected):
    others = [["parasaurolophus"] * 3] * 3
    setup = {"hands": [hand, *others], "tokens": [tokens, 0, 0, 0], "landscape": landscape}
    assert choice(dinocards.make("super_tooth"), setup, before) == expected


def test_a_full_set_is_exchanged_even_if_it_does_not_win():
    setup = {"hands": [[A] * 4, [B] * 9], "landscape": [A, B, C]}
    game = dinocards.make("super_tooth", 2)
    assert choice(game, setup, [f"collect {A} 1"]) == f"exchange {A} 5"


@pytest.mark.slow
def test_the_targets_against_random_are_met(name):
    result = agents.arena(name, ["heuristic", "random"], 20_000, one_way=True).matchups[0]
    if name == "super_tooth":
        assert result.win_rate.low > 0.89
    else:
        assert result.loss_rate.high < 0.12


@pytest.mark.parametrize("iguanodon", [{"bonus": 0}, {"cards": []}])
def test_an_iguanodon_with_an_idle_bonus_is_played_as_one_without_powers(iguanodon):
    def actions(**ruleset):
        game = dinocards.make("very_bad_lands", ruleset={"game": "very_bad_lands", **ruleset})
        batch = game.batch(64, autoreset=False, record=True, backend="numpy")
        batch.reset(seed=0)
        batch.play_out(agents.load("heuristic", game, seed=0))
        return [replay.actions for replay in batch.replays()]

    assert actions(iguanodon=iguanodon) == actions(powers={"iguanodon": {}})
