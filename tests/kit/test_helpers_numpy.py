"""The helpers of the NumPy backend, against the plain way to work out the same."""

import numpy as np
import pytest

from dinocards._kit import action_bits, chance, piles


@pytest.mark.parametrize("actions", [1, 43, 64, 65, 98, 300, 735])
def test_a_random_action_is_the_legal_one_at_the_rank_drawn(actions):
    rng = np.random.default_rng(actions)
    masks = rng.random((300, actions)) < rng.choice([0, 0.03, 0.5, 1], (300, 1))
    legal = action_bits.packed(masks)
    assert np.array_equal(action_bits.unpacked(legal, actions), masks)
    for row, action in enumerate(action_bits.random_actions(legal, key=7)):
        options = masks[row].nonzero()[0].tolist() or [0]
        assert action == options[chance.below(len(options), 7, chance.CHOICE_STREAM, row)]


@pytest.mark.parametrize("action", [-(2**63), -64, -1, 0, 63, 64, 97, 98, 128, 192, 2**62])
def test_only_the_number_of_a_legal_action_is_allowed(action):
    legal = action_bits.packed(np.ones((1, 98), bool))
    assert action_bits.allowed(legal, np.array([action])) == [0 <= action < 98]


@pytest.mark.parametrize("games", [1, 63, 64, 127, 128])
@pytest.mark.parametrize("width", [8, 16, 32])
def test_piles_are_summed_and_drawn_from_at_every_width_and_batch_size(games, width):
    rng = np.random.default_rng(0)
    counts = rng.multinomial(255, rng.dirichlet(np.full(width, 0.3)), games).astype(np.uint8)
    assert piles.size_of(counts).tolist() == [255] * games
    assert np.array_equal(piles.running_totals(counts), counts.cumsum(axis=1))
    assert np.array_equal(piles.present(counts), (counts > 0) @ (1 << np.arange(width)))
    ranks = np.array([[254], [0], [255], [100]], np.uint8).repeat(games, axis=1)
    for pile, left in zip(counts, piles.without(piles.running_totals(counts), ranks), strict=True):
        cards = np.arange(width).repeat(pile).tolist()[1:-1]
        del cards[100]
        assert np.array_equal(left, np.bincount(cards, minlength=width))


def test_numbers_drawn_in_turn_are_those_at_each_index():
    seeds, starts = np.array([0, 2**53 - 1], np.uint64), np.array([2**40, 3], np.uint64)
    drawn = chance.below_in_turn(np.full((255, 2), 255, np.uint8), seeds, 2, starts)
    pairs = list(zip(seeds.tolist(), starts.tolist(), strict=True))
    assert drawn.tolist() == [
        [chance.below(255, s, 2, i + k) for s, i in pairs] for k in range(255)
    ]
