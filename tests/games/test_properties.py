"""What holds at every step of every game, under any ruleset that is accepted."""

import faulthandler
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dinocards
from tests import generated
from tests.helpers import (
    BACKENDS,
    assert_same_games,
    every_seating,
    forfeits_expected,
    played,
    random_actions,
    tables,
)
from tests.referees.super_tooth import EVENTS


@pytest.fixture(autouse=True)
def _end_an_endless_step():
    """A compiled loop ignores signals, so only a watchdog can report it."""
    faulthandler.dump_traceback_later(600, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


def assert_cards_are_conserved(game, table):
    rules = game.options["ruleset"]
    if game.name == "super_tooth":
        piles = [*table["hands"], *(table[p] for p in ("landscape", "discard", "banished", "draw"))]
        found = Counter(card for pile in piles for card in pile) + Counter(hot_sun=table["hot_sun"])
        species = rules["plant_eaters"] | rules["meat_eaters"]
        assert found == Counter(
            rules["events"] | {name: species[name]["count"] for name in species}
        )
    elif table["phase"] != "draft":
        boxes = rules.get("boxes", 1 if game.num_players <= 6 else 2)
        found = table["cards"] + table["river"] + table["deck"]
        assert sorted(found) == sorted([*range(1, 12)] * boxes)


def assert_in_bounds(fields, array):
    assert array.dtype == np.uint8
    assert array.shape[1] == sum(np.prod(field.shape, dtype=int) for field in fields.values())
    for name, field in fields.items():
        assert field.of(array).max(initial=0) <= field.bound, name


def check_invariants(game, size, steps):
    rng, batch = np.random.default_rng(0), game.batch(size)
    step = batch.reset(seed=0, setup=generated.random_setups(game, size))
    for number in range(steps):
        assert step.action_mask.any(axis=1).all()
        assert_in_bounds(game.fields, step.observation)
        if number % 4 == 0:
            for games in (batch, batch.final(), batch.resample(0, number)):
                assert_in_bounds(game.fields, games.observe(number // 4 % game.num_players))
                assert_in_bounds(game.state_fields, games.state())
                for table in tables(games.clone(np.arange(len(games))[-6:])):
                    assert_cards_are_conserved(game, table)
        step = batch.step(random_actions(step.action_mask, rng))


@pytest.mark.slow
@every_seating
def test_cards_are_conserved_and_arrays_stay_in_bounds(name, players):
    check_invariants(dinocards.make(name, players), 128, 100)


@pytest.mark.slow
@pytest.mark.parametrize("extreme", generated.EXTREMES)
def test_invariants_hold_at_the_limits(extreme):
    check_invariants(generated.EXTREMES[extreme](), 32, 80)


@pytest.mark.slow
@settings(max_examples=25)
@given(data=st.data())
def test_invariants_hold_under_generated_rulesets(name, data):
    check_invariants(data.draw(generated.games(name)), 16, 30)


def check_the_mask(game, backend, size):
    """Every action is tried in every position. Those that forfeit are those refused."""
    batch = game.batch(size, backend=backend, autoreset=False, illegal="forfeit")
    for steps in (2, 0):  # under some rulesets, all games are over after two
        step = played(batch, steps, setup=generated.random_setups(game, size))
        if step.action_mask.any():
            break
    count, running = len(game.actions), np.flatnonzero(step.action_mask.any(axis=1))
    assert len(running)
    trials = batch.clone(running.repeat(count))
    before = trials.state()
    result = trials.step(np.tile(np.arange(count), len(running)))
    legal = step.action_mask[running].ravel()
    # A finished game pays every seat, and a forfeit only the offender.
    forfeited = result.terminated & (np.count_nonzero(result.reward, axis=1) == 1)
    assert np.array_equal(forfeited, ~legal)
    assert np.array_equal(trials.state()[~legal], before[~legal])


@forfeits_expected
@every_seating
def test_exactly_the_masked_actions_are_accepted(name, players, backend):
    check_the_mask(dinocards.make(name, players), backend, 40)


@pytest.mark.slow
@forfeits_expected
@settings(max_examples=15)
@given(data=st.data())
def test_exactly_the_masked_actions_are_accepted_under_generated_rulesets(name, data):
    game = data.draw(generated.games(name))
    for backend in BACKENDS:
        check_the_mask(game, backend, 3)


def test_a_refused_action_changes_no_game_of_the_batch(name, backend):
    game = dinocards.make(name)
    batch = game.batch(8, backend=backend, record=True)
    step = played(batch, 9)
    before, legal = batch.clone(), step.action_mask.argmax(axis=1)
    for row, action in np.argwhere(~step.action_mask):
        with pytest.raises(dinocards.IllegalActionError, match=f"game {row}: action {action} "):
            batch.step(np.where(np.arange(8) == row, action, legal))
    assert_same_games(batch, before)
    for each in (batch, before):
        each.step(legal)
    assert_same_games(batch, before)
    assert [batch.replay(i) for i in range(8)] == [before.replay(i) for i in range(8)]


@pytest.mark.slow
@settings(max_examples=80)
@given(
    plants=st.integers(1, 3),
    meats=st.integers(0, 1),
    events=st.fixed_dictionaries({event: st.integers(0, 2) for event in EVENTS}),
    players=st.integers(2, 4),
)
def test_every_step_of_a_tiny_deck_ends_at_a_decision(plants, meats, events, players):
    try:
        game = generated.super_tooth(players, [plants], events, [meats], exchange={2: 1})
    except ValueError as error:
        refusal = str(error)
    else:
        assert played(game.batch(32, backend="numba"), 40).action_mask.any(axis=1).all()
        assert played(game.batch(2, backend="numpy"), 4).action_mask.any(axis=1).all()
        return
    assert events["asteroid"], "only an Asteroid can end a game that nobody has played in"
    assert "before any decision" in refusal


def test_a_deck_that_never_asks_for_a_decision_is_refused():
    with pytest.raises(ValueError, match="before any decision"):
        generated.super_tooth(2, [1], {"asteroid": 1})


def test_a_seed_whose_game_ends_before_any_decision_is_passed_over(backend):
    game = generated.EXTREMES["often over at once"]()
    batch, again = (game.batch(64, backend=backend, record=True) for _ in range(2))
    step = batch.reset(seed=range(64))
    assert step.action_mask.any(axis=1).all()
    assert not step.terminated.any()
    passed_over = batch.seeds != np.arange(64)
    assert 32 < passed_over.sum() < 64
    again.reset(seed=batch.seeds)
    assert_same_games(batch, again)
    assert [batch.replay(i).seed for i in range(64)] == batch.seeds.tolist()


def test_a_game_that_cannot_end_is_truncated(backend):
    ruleset = {"game": "super_tooth", "exchange": {}}
    batch = dinocards.make("super_tooth", ruleset=ruleset, max_steps=25).batch(4, backend=backend)
    assert played(batch, 25).truncated.all()
