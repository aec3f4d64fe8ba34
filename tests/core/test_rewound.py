"""Guesses taken back to the deal, and games whose luck to come is drawn afresh."""

import numpy as np
import pytest

import dinocards
from dinocards import agents, toolkit

TRICKY = ["oviraptor", "injured_edmontosaurus", "dimetrodon", "protoceratops"]


def under_way(game, size, **options):
    """Games of random play, stopped after different numbers of steps."""
    batch, player = game.batch(size, **options), agents.load("random", game, 0)
    batch.reset(seed=1)
    for step in range(5 * game.num_players):
        batch.step(batch.ask(player), np.arange(size) % (5 * game.num_players) > step)
    return batch


def replayed(rewound):
    guesses, actions, played = rewound
    for step, seen in enumerate(actions.T):
        first_offer = guesses.view().action_mask.argmax(axis=1)
        guesses.step(np.where(seen < 0, first_offer, seen), step < played)
    return guesses


@pytest.mark.parametrize("backend", ["auto", "numpy"])
@pytest.mark.parametrize(
    ("players", "dinosaurs"),
    [(2, "none"), (4, "draft"), (4, TRICKY), (4, TRICKY[::-1]), (10, TRICKY[1:3] * 5)],
)
def test_a_rounds_actions_lead_back_to_what_the_seat_knows(players, dinosaurs, backend):
    game = dinocards.make("very_bad_lands", players, dinosaurs=dinosaurs)
    batch = under_way(game, 600, backend=backend, history=4, history_scope="round")
    counts = 1 + np.arange(600) % 3
    guesses = replayed(toolkit.rewound(batch.view(), counts, seed=2))
    truth = batch.clone(np.arange(600).repeat(counts))
    assert np.array_equal(guesses.view().observation, truth.view().observation)
    assert np.array_equal(guesses.view().history.key, truth.view().history.key)
    assert np.array_equal(guesses.steps, truth.steps)
    assert (guesses.state() != truth.state()).any(axis=1).mean() > 0.9


def test_rewound_guesses_do_not_depend_on_the_hidden_cards():
    batch = under_way(dinocards.make("very_bad_lands"), 200, history=1)
    other = batch.view().resample(1, seed=3)
    ours, theirs = (toolkit.rewound(each.view(), 2, seed=4) for each in (batch, other))
    assert np.array_equal(ours.guesses.state(), theirs.guesses.state())
    assert np.array_equal(ours.actions, theirs.actions)


def test_what_cannot_be_rewound_is_refused():
    lands = dinocards.make("very_bad_lands")
    batch = under_way(lands, 3, history=1)
    with pytest.raises(ValueError, match="super_tooth has no rounds"):
        toolkit.rewound(under_way(dinocards.make("super_tooth"), 3, history=1).view(), 1)
    with pytest.raises(ValueError, match="no history is kept"):
        toolkit.rewound(under_way(lands, 3).view(), 1)
    for bad in (0, 1.5, [1, 2]):
        with pytest.raises(ValueError, match="n must be"):
            toolkit.rewound(batch.view(), bad)
    batch.play_out("random")
    with pytest.raises(ValueError, match="none that has ended"):
        toolkit.rewound(batch.view(), 1)


@pytest.mark.parametrize("backend", ["auto", "numpy"])
@pytest.mark.parametrize("name", ["very_bad_lands", "super_tooth"])
def test_a_reshuffled_game_looks_the_same_to_all_and_goes_another_way(name, backend):
    batch = under_way(dinocards.make(name, 3), 100, backend=backend, history=8)
    seeds, copy, again = batch.seeds, toolkit.reshuffled(batch, 5), toolkit.reshuffled(batch, 5)
    assert np.array_equal(batch.seeds, seeds)
    for seat in range(3):
        assert np.array_equal(copy.observe(seat), batch.observe(seat))
        assert np.array_equal(copy.history(seat).key, batch.history(seat).key)
    own, other, repeated = (each.play_out("heuristic") for each in (batch, copy, again))
    assert np.array_equal(other, repeated)
    assert (own != other).any(axis=1).mean() > 0.2
