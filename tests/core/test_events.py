"""`events` and `view.text` go on from where they were, and tell what a fresh start would."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dinocards
from dinocards import envs
from dinocards._core.batch import rulebook_of
from dinocards._kit import events
from tests import generated
from tests.helpers import forfeits_expected, played, random_actions


@pytest.fixture
def game(name):
    lasting = {"very_bad_lands": {"lives": 50, "max_lives": 50}, "super_tooth": {"target": {4: 50}}}
    return dinocards.make(name, ruleset={"game": name, **lasting[name]})


@pytest.fixture
def told(game, monkeypatch):
    """A list that grows by each action that is put into words. Use it with NumPy batches only."""
    actions, rules = [], rulebook_of(game).rules_numba
    true = rules.play
    monkeypatch.setattr(rules, "play", lambda *given: actions.append(given[-1]) or true(*given))
    return actions


def recording(game, size, seed=0, **options):
    batch = game.batch(size, backend="numpy", record=True, **options)
    batch.reset(seed=seed)
    return batch


def step(batch, rng):
    return batch.step(random_actions(batch.view().action_mask, rng))


def afresh(batch):
    """A pickle keeps no events."""
    return pickle.loads(pickle.dumps(batch))


def test_each_action_is_told_once_to_each_observer(game, told):
    batch, rng, observers = recording(game, 3), np.random.default_rng(0), [None, 0, 1, 2, 3]
    for _ in range(20):
        step(batch, rng)
        for row in range(3):
            for each in (batch, batch.clone()):
                assert each.view().text(row)
                assert all(each.events(row, seat) for seat in observers)
    assert len(told) == 20 * 3 * len(observers)


def test_games_of_one_seed_do_not_make_each_other_start_again(game, told):
    batch, rng = recording(game, 3, seed=[5, 5, 5]), np.random.default_rng(0)
    for _ in range(20):
        step(batch, rng)
        found = [batch.events(row) for row in range(3)]
    assert len(told) <= 20 * 3
    assert found[0] != found[1] != found[2] != found[0]


def test_an_env_tells_each_action_once(game, told):
    env = getattr(envs, f"{game.name}_v0").env(**game.options, backend="numpy")
    env.reset(seed=0)
    for _ in range(20):
        env.step(env.last()[0]["action_mask"].argmax())
        assert env.unwrapped.events()
    assert len(told) == 20


def test_clones_that_part_are_each_told_their_own_game(game):
    rng, batches = np.random.default_rng(0), [recording(game, 1)]
    for number in range(24):
        if number % 6 == 2:
            batches.append(batches[0].clone())
        step(batches[rng.integers(len(batches))], rng)
        for batch in batches:
            assert batch.events(0, 1) == afresh(batch).events(0, 1)
    assert len({str(batch.events(0)) for batch in batches}) == len(batches)


@forfeits_expected
def test_events_are_right_through_new_games_setups_and_ends(name):
    game, rng = dinocards.make(name, max_steps=7), np.random.default_rng(0)
    batch = recording(game, 3, illegal="forfeit")
    for number in range(24):
        if number % 10 == 3:  # the same seeds as before, with other setups
            batch.reset(seed=0, setup=generated.random_setups(game, 3, number))
        elif number == 5:
            batch.step(batch.view().action_mask.argmin(axis=1), [True, False, False])
        else:
            step(batch, rng)
        for each in (batch, batch.final()):
            fresh, rows = afresh(each), range(len(each))
            assert [each.events(i, 0) for i in rows] == [fresh.events(i, 0) for i in rows]


def spoil(value):
    for part in list(value.values() if isinstance(value, dict) else value):
        if isinstance(part, dict | list):
            spoil(part)
    value.clear()


def test_the_caller_may_change_what_it_is_told(game):
    batch, rng = recording(game, 1), np.random.default_rng(0)
    for _ in range(20):
        spoil(batch.events(0))
        step(batch, rng)
    assert batch.events(0) == afresh(batch).events(0)


def test_an_interrupted_telling_spoils_no_later_one(game, monkeypatch):
    batch, rules = recording(game, 1), rulebook_of(game).rules_numba
    true = rules.play

    def interrupted(*given):
        true(*given)
        raise KeyboardInterrupt

    batch.events(0)
    step(batch, np.random.default_rng(0))
    with monkeypatch.context() as patch:
        patch.setattr(rules, "play", interrupted)
        with pytest.raises(KeyboardInterrupt):
            batch.events(0)
    assert batch.events(0) == afresh(batch).events(0)


def test_clones_may_be_asked_on_several_threads(game):
    batch = game.batch(1, record=True)
    played(batch, 3)

    def follow(seed):
        own, rng = batch.clone(), np.random.default_rng(seed % 2)
        for _ in range(30):
            step(own, rng)
            found = own.events(0)
        return found == afresh(own).events(0)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(follow, range(4)))


def test_only_so_many_games_are_followed(game, told, monkeypatch):
    monkeypatch.setattr(events, "MAX_CACHED", 2)
    batch = recording(game, 3)
    step(batch, np.random.default_rng(0))
    for row in (0, 1, 2, 2, 1):
        batch.events(row)
    assert len(told) == 3
    batch.events(0)
    assert len(told) == 4
