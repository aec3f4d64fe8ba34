"""Shuffles, blind picks and resamples are fair. The seeds are fixed, so these never flicker."""

from collections import Counter
from itertools import permutations, product
from math import prod

import numpy as np
import pytest

import dinocards
from dinocards import agents
from tests.helpers import assert_fair, p_value, tables

GAMES = 12_000
PLANTS = ["ankylosaurus", "apatosaurus", "parasaurolophus", "stegosaurus", "triceratops"]
ANKY, APATO, PARA, STEGO, TRIKE = PLANTS


def dealt(name, players, setup=None, actions=(), size=GAMES, seed=0, **options):
    batch = dinocards.make(name, players, **options).batch(size, autoreset=False)
    batch.reset(seed=seed, setup=setup)
    return play(batch, actions)


def play(batch, actions):
    for action in actions:
        batch.step(np.full(len(batch), batch.game.actions.index(action)))
    return batch


def truth(batch, field):
    return batch.game.state_fields[field].of(batch.state()).astype(int)


def cards(batch):
    return truth(batch, "cards").argmax(axis=2) + 1


def joint(first, second, shape):
    return np.bincount(np.ravel_multi_index((first, second), shape), minlength=prod(shape))


def assert_even_over(outcomes, possible):
    """Each row of `outcomes` is one of `possible`, which are equally likely and may repeat."""
    found, weights = Counter(map(tuple, outcomes.tolist())), Counter(possible)
    assert set(found) == set(weights)
    assert_fair([found[each] for each in weights], list(weights.values()))


def test_the_statistical_test_notices_a_small_bias():
    counts = np.random.default_rng(0).multinomial(GAMES, [0.11, *[0.089] * 10])
    assert p_value(counts) < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, range(GAMES)], ids=["hashed", "consecutive"])
@pytest.mark.parametrize(("players", "boxes"), [(4, 1), (10, 2)])
def test_every_disaster_is_equally_likely_in_every_place(players, boxes, seed):
    batch = dealt("very_bad_lands", players, dinosaurs="none", seed=seed)
    hands, deck = cards(batch), truth(batch, "deck")
    pairs = list(permutations([*range(1, 12)] * boxes, 2))
    for seat in range(players - 1):
        assert_even_over(hands[:, seat : seat + 2], pairs)
    bottom = deck[np.arange(GAMES), truth(batch, "deck_size") - 1]
    assert_even_over(np.stack([hands[:, 0], bottom], axis=1), pairs)


def test_disasters_that_a_setup_does_not_name_lie_shuffled_below():
    batch = dealt("very_bad_lands", 2, {"deck": [9, 2, 6, 1, 3, 4, 5]}, dinosaurs="none")
    assert_even_over(truth(batch, "deck")[:, 4:8], permutations([7, 8, 10, 11]))


def test_rounds_and_successive_games_are_dealt_independently():
    batch = dealt("very_bad_lands", 2, dinosaurs="none")
    first = cards(batch)[:, 0] - 1
    second = cards(play(batch, ["keep", "keep"]))[:, 1] - 1
    assert_fair(joint(first, second, (11, 11)))
    batch.reset()
    assert_fair(joint(first, cards(batch)[:, 0] - 1, (11, 11)))


def test_a_deal_depends_on_the_seed_and_the_round_and_never_on_the_actions():
    calm = dealt("very_bad_lands", 3, actions=["keep"] * 3, size=99, dinosaurs="none")
    swaps = ["swap left", "swap left", "swap deck"]
    busy = dealt("very_bad_lands", 3, actions=swaps, size=99, dinosaurs="none")
    for field in ("cards", "river", "deck"):
        assert np.array_equal(truth(calm, field), truth(busy, field))


def test_knocks_clear_with_each_round():
    batch = dealt("very_bad_lands", 2, {"deck": [9, 2, 4]}, size=200, dinosaurs="none")
    assert all(table["knocks"] == [True, False] for table in tables(batch))
    later = tables(play(batch, ["keep", "keep"]))
    assert {4 in table["river"] for table in later} == {True, False}
    for table in later:
        knocks = [card >= 6 for card in table["cards"]] if 4 in table["river"] else None
        assert table["knocks"] == knocks
        assert any(table["hints"]) == (knocks is not None)


def test_dinosaurs_are_dealt_fairly_and_apart_from_the_disasters():
    batch = dealt("very_bad_lands", 3, dinosaurs="deal")
    dinosaurs = truth(batch, "dinosaurs").argmax(axis=2)
    assert_even_over(dinosaurs[:, ::2], permutations(range(12), 2))
    assert_fair(joint(dinosaurs[:, 0], cards(batch)[:, 0] - 1, (12, 11)))


def test_offers_are_fair_pairs_from_the_roster():
    roster = ["dimetrodon", "dimetrodon", "iguanodon", "oviraptor", "saltasaurus"]
    batch = dealt(
        "very_bad_lands", 2, size=3000, ruleset={"game": "very_bad_lands", "roster": roster}
    )
    offers = np.array([table["offers"] for table in tables(batch)]).reshape(-1, 4)
    assert_even_over(offers, [(*sorted(p[:2]), *sorted(p[2:])) for p in permutations(roster, 4)])


def test_the_draw_pile_is_fair_at_every_depth():
    batch = dealt("super_tooth", 2, {"landscape": [ANKY] * 3}, size=6000)
    order, pile = truth(batch, "order") - 1, truth(batch, "draw")[0]
    for depth in (0, 1, 30, 68):
        assert_fair(np.bincount(order[:, depth], minlength=len(pile)), pile)


def small_deck(**events):
    herd = {plant: {"count": 2} for plant in PLANTS}
    return {"game": "super_tooth", "plant_eaters": herd, "meat_eaters": {}, "events": events}


def kinds(*plants):
    """As the state's `order` numbers them, after the six events."""
    return [7 + PLANTS.index(plant) for plant in plants]


def test_the_discards_are_shuffled_fairly_when_the_draw_pile_runs_out():
    setup = {"landscape": [ANKY, ANKY, APATO], "discard": PLANTS[1:], "banished": PLANTS[2:]}
    batch = dealt("super_tooth", 2, setup, [f"collect {APATO} 1"], ruleset=small_deck())
    assert_even_over(truth(batch, "order")[:, :3], permutations(kinds(*PLANTS[1:]), 3))


def test_the_volcano_shuffles_the_landscape_and_both_piles_together():
    setup = {
        "landscape": ["volcano", ANKY, APATO, PARA],
        "draw": [STEGO, TRIKE],
        "banished": PLANTS,
    }
    actions = [f"burn {ANKY}", f"collect {APATO} 1"]
    batch = dealt("super_tooth", 2, setup, actions, ruleset=small_deck(volcano=1))
    # Three of the five are revealed at once, and the order shows which were not.
    volcano = 5
    pile = [volcano, *kinds(ANKY, PARA, STEGO, TRIKE)]
    assert_even_over(truth(batch, "order")[:, :2], permutations(pile, 2))


def hand_counts(*hands):
    return tuple(hand.count(plant) for hand in hands for plant in PLANTS)


def test_the_t_rex_deals_fairly_from_the_left_of_the_active_player():
    pool = [ANKY, ANKY, APATO, PARA, STEGO]
    setup = {"hands": [pool[:4], [], pool[4:]], "landscape": ["t_rex", TRIKE, TRIKE], "active": 2}
    hands = truth(dealt("super_tooth", 3, setup), "hands").reshape(GAMES, -1)
    assert_even_over(hands, [hand_counts(p[:2], p[2:4], p[4:]) for p in permutations(pool)])


def test_the_quetzalcoatlus_picks_each_card_alike_and_each_pick_afresh():
    hand = [ANKY, ANKY, ANKY, APATO, PARA, STEGO]
    setup = {"hands": [[], hand], "landscape": ["quetzalcoatlus", "quetzalcoatlus", TRIKE]}
    batch = dealt("super_tooth", 2, setup, ["snatch +1"])
    after_one = truth(batch, "hands")[:, 1]
    after_two = truth(play(batch, ["snatch +1"]), "hands")[:, 1]
    expected = [hand_counts(p[1:], p[2:]) for p in permutations(hand)]
    assert_even_over(np.hstack([after_one, after_two]), expected)


def guesses(batch, seat):
    return batch.clone(np.zeros(GAMES, int)).resample(seat, seed=0)


@pytest.mark.slow
def test_a_resample_is_uniform_given_knocks_and_swaps():
    # Seat 0 passes its 9 on, and has seen the 2 that it got. Seats 2 and 3 trade hidden cards.
    setup = {"deck": [9, 2, 7, 3, 10, 4], "lives": [3] * 5}
    swaps = ["swap left", "keep", "swap left"]
    guess = guesses(dealt("very_bad_lands", 5, setup, swaps, size=1, dinosaurs="none"), 0)
    unseen = [1, 3, 5, 6, 7, 8, 10, 11]
    expected = [
        (2, 9, low, high, other, top)
        for low, high, other, top in permutations(unseen, 4)
        if low < 6 <= min(high, other)
    ]
    assert_even_over(np.hstack([cards(guess), truth(guess, "deck")[:, :1]]), expected)


def test_a_resample_is_uniform_over_two_boxes_when_only_some_cards_knocked():
    # Seat 0 brings on a Heatwave. Seat 2 then draws, so the card that knocked lies on the deck.
    setup = {"deck": [4, 2, 9, 1], "dinosaurs": [None, None, "injured_edmontosaurus"]}
    actions, ruleset = ["swap river 1", "keep", "swap deck"], {"game": "very_bad_lands", "boxes": 2}
    guess = guesses(dealt("very_bad_lands", 3, setup, actions, size=1, ruleset=ruleset), 0)
    unseen = [*range(1, 12), 2, 3, *range(5, 12)]
    expected = [(1, *p) for p in permutations(unseen, 3) if p[0] < 6 <= p[2]]
    assert_even_over(np.hstack([cards(guess), truth(guess, "deck")[:, :1]]), expected)


def test_a_resample_of_the_draft_draws_offers_and_secret_picks_uniformly():
    roster = ["dimetrodon", "iguanodon", "oviraptor", "plesiosaurus", "saltasaurus", "spinosaurus"]
    setup = {"offers": [roster[:2], roster[4:]]}
    ruleset = {"game": "very_bad_lands", "roster": roster}
    batch = dealt("very_bad_lands", 2, setup, ["pick iguanodon"], size=1, ruleset=ruleset)
    guess = batch.clone([0] * 1200).resample(1, seed=0)
    found = np.array([[*table["offers"][0], table["dinosaurs"][0]] for table in tables(guess)])
    assert_even_over(found, [(*sorted(two), two[0]) for two in permutations(roster[:4], 2)])


def test_a_resample_keeps_watched_cards_and_deals_the_rest_uniformly():
    setup = {
        "hands": [[ANKY], [APATO, PARA, PARA], [STEGO, STEGO]],
        "landscape": [TRIKE] * 3,
        "draw": [ANKY, ANKY, ANKY],
    }
    guess = guesses(dealt("super_tooth", 3, setup, [f"collect {TRIKE} 1"], size=1), 2)
    expected = [
        hand_counts([p[0], TRIKE], p[1:], [STEGO] * 2)
        for p in permutations([ANKY, APATO, PARA, PARA])
    ]
    assert_even_over(truth(guess, "hands").reshape(GAMES, -1), expected)
    pile = truth(guess, "draw")[0]
    assert_fair(np.bincount(truth(guess, "order")[:, 0] - 1, minlength=len(pile)), pile)


def test_a_resample_forgets_a_stacked_deck_that_is_still_to_be_dealt():
    setup = {"deck": [9, 2, 7], "offers": [["iguanodon"] * 2] * 2}
    guess = guesses(dealt("very_bad_lands", 2, setup, size=1), 0)
    for _ in range(2):
        guess.step(guess.view().action_mask.argmax(axis=1))
    assert_even_over(cards(guess), permutations(range(1, 12), 2))


def test_the_random_agent_picks_legal_actions_alike_and_afresh():
    setup = {"landscape": [ANKY, ANKY, TRIKE, TRIKE], "hot_sun": True}
    batch = dealt("super_tooth", 2, setup)
    agent, view = agents.load("random", batch.game), batch.view()
    legal = np.flatnonzero(view.action_mask[0]).tolist()
    assert_even_over(np.stack([agent.act(view), agent.act(view)], axis=1), product(legal, legal))
