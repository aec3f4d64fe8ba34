"""A history is fixed by its game, whatever the backend, the batch, the slot or the threads."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dinocards
from benchmarks import agreement
from dinocards._engine import numpy as numpy_engine
from dinocards._games.super_tooth.helpers_numpy import FEW_GAMES
from dinocards._kit.logs import Logs
from tests import generated
from tests.helpers import (
    BACKENDS,
    assert_same_step,
    every_seating,
    forfeits_expected,
    random_actions,
)
from tests.histories import assert_same_histories
from tests.sharing import threads_of_shared_calls

pytestmark = [pytest.mark.slow, forfeits_expected]


def compare_backends(game, size, steps, window=21, autoreset=True):
    """With setups, `where`, partial resets and illegal actions. Returns the ends that were met."""
    rng, players = np.random.default_rng(0), game.num_players
    options = {"autoreset": autoreset, "illegal": "forfeit", "record": True}
    both = [game.batch(size, backend=each, history=window, **options) for each in BACKENDS]
    batches = [*both, game.batch(size, **options)]  # a history must not change the games
    setups, ends = np.resize(generated.random_setups(game, 12), size), set()
    results = [batch.reset(seed=3, setup=setups) for batch in batches]
    for number in range(steps):
        for result in results[:2]:
            assert_same_step(result, results[2])
        where, seats = rng.random(size) < 0.9, rng.integers(players, size=size)
        assert_same_step(*(batch.history(seats) for batch in both))
        assert_same_step(both[0].view().history, both[1].view(where).history, where)
        if number % 8 == 3:
            assert_same_histories(*(batch.resample(seats, seed=9) for batch in both))
        if number % 11 == 10:
            seed = None if number % 2 else number
            results = [batch.reset(seed, setups[::-1], ~where) for batch in batches]
            continue
        mask = results[0].action_mask
        actions = np.where(rng.random(size) < 0.01, mask.argmin(axis=1), random_actions(mask, rng))
        results = [batch.step(actions, where if number % 2 else None) for batch in batches]
        finals = [batch.final() for batch in both]
        assert_same_step(*(final.history(number % players) for final in finals))
        ends |= {finals[0].replay(row).end for row in range(min(len(finals[0]), 8))}
    # A slot's earlier games have left no trace.
    for row in range(4):
        if (replay := both[0].replay(row)).end != "forfeit":
            assert_same_histories(both[0], replay.batch(history=window), [row])
    return ends


@every_seating
def test_backends_agree_for_every_player_count(name, players):
    longest = {"very_bad_lands": 2 * players, "super_tooth": 14}[name]
    game = dinocards.make(name, players, max_steps=longest)
    assert compare_backends(game, 96, longest + 8) == {"finished", "truncated", "forfeit"}


def test_backends_agree_without_autoreset(name):
    assert "finished" in compare_backends(dinocards.make(name), 48, 30, 256, autoreset=False)


def test_backends_agree_on_many_games_in_several_blocks(name, monkeypatch):
    monkeypatch.setattr(numpy_engine, "BLOCK", 2 * FEW_GAMES)
    assert "finished" in compare_backends(dinocards.make(name), 3 * FEW_GAMES + 9, 20)


@pytest.mark.parametrize("extreme", generated.EXTREMES)
def test_backends_agree_at_the_limits(extreme):
    steps = 1 if extreme == "no decision for many turns" else 10
    compare_backends(generated.EXTREMES[extreme](), 6, steps, window=64)


@settings(max_examples=8)
@given(data=st.data())
def test_backends_agree_on_generated_rulesets(name, data):
    game = data.draw(generated.games(name, max_steps=12))
    compare_backends(game, 8, 15, window=data.draw(st.integers(1, 300)))


def test_histories_are_the_same_on_any_number_of_threads(name):
    game, rng = dinocards.make(name, max_steps=14), np.random.default_rng(0)
    one, many = (game.batch(5003, threads=threads, history=9) for threads in (1, 3))
    step = one.reset(seed=0)
    many.reset(seed=0)
    with threads_of_shared_calls() as shares:
        for _ in range(18):
            actions = random_actions(step.action_mask, rng)
            step = many.step(actions)
            assert_same_step(one.step(actions), step)
            assert_same_step(one.view().history, many.view().history)
            assert_same_step(one.final().history(1), many.final().history(1))
    assert len(shares) >= 36


@pytest.mark.parametrize("field", ["events", "key"])
def test_the_agreement_script_finds_one_wrong_bit_of_a_history(field, capsys, monkeypatch):
    true = Logs.recall

    def flipped(*arguments):
        recalled = true(*arguments)
        getattr(recalled, field).flat[-1] ^= 1
        return recalled

    monkeypatch.setattr(Logs, "recall", flipped)
    assert agreement.main(["--decisions", "100", "--batch", "8"]) == 1
    assert f"history: {field} differs" in capsys.readouterr().out
