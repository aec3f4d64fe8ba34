"""What `replays.transitions` adds to each decision: players, histories, states and final tables."""

import dataclasses

import numpy as np
import pytest

import dinocards
from dinocards import replays
from dinocards.replays import _verifying
from tests.helpers import forfeits_expected, random_actions
from tests.recordings import recorded

WINDOW = 12


def fields_of(history, rows):
    return [array[rows] for array in vars(history).values()]


def assert_same(found, expected):
    for one, other in zip(found, expected, strict=True):
        assert one.dtype == other.dtype
        assert np.array_equal(one, other)


@forfeits_expected
def test_they_are_what_a_live_batch_gave(tmp_path, name, backend):
    game = dinocards.make(name, 3, max_steps={"very_bad_lands": 18, "super_tooth": 70}[name])
    batch = game.batch(12, autoreset=False, record=True, illegal="forfeit", history=WINDOW)
    batch.reset(seed=0)
    rng, moments = np.random.default_rng(0), []
    stops = np.array([0, 5] + [1000] * 10)  # the first two games stay open
    while (playing := batch.running & (len(moments) < stops)).any():
        view = batch.view()
        actions = random_actions(view.action_mask, rng)
        if len(moments) == 7:
            actions[2] = view.action_mask[2].argmin()
        moments.append((view.history, batch.state()))
        batch.step(actions, playing)
    games = [
        dataclasses.replace(batch.replay(i), players=[f"{i} {seat}" for seat in range(3)])
        for i in range(12)
    ]
    assert {replay.end for replay in games} == {"finished", "truncated", "forfeit", "open"}
    replays.write(path := tmp_path / "a.jsonl", games)

    (chunk,) = replays.transitions(path, backend=backend, history=WINDOW, state=True)
    for row, (i, step, seat) in enumerate(zip(chunk.index, chunk.step, chunk.seat, strict=True)):
        history, state = moments[step]
        assert_same(fields_of(chunk.history, row), fields_of(history, i))
        assert_same([chunk.state[row]], [state[i]])
        assert (chunk.player[row], chunk.final_row[row]) == (f"{i} {seat}", 3 * i + seat)
    for seat in range(3):
        rows = slice(seat, None, 3)
        assert_same([chunk.final_observation[rows]], [batch.observe(seat)])
        assert_same([chunk.final_state[rows]], [batch.state()])
        assert_same(fields_of(chunk.final_history, rows), vars(batch.history(seat)).values())

    (bare,) = replays.transitions(path, backend=backend)
    asked_for = ["history", "final_history", "state", "final_state"]
    assert [key for key, value in vars(bare).items() if value is None] == asked_for
    for key in vars(bare).keys() - {"game", *asked_for}:
        assert_same([getattr(bare, key)], [getattr(chunk, key)])


@pytest.fixture
def path(tmp_path):
    games = recorded(dinocards.make("very_bad_lands"), 9, steps=6).replays
    games += recorded(dinocards.make("very_bad_lands"), 1, steps=7).replays
    replays.write(tmp_path / "a.jsonl", games)
    return tmp_path / "a.jsonl"


def test_a_longer_window_makes_smaller_chunks(path, monkeypatch):
    monkeypatch.setattr(_verifying, "CHUNK_EVENTS", 400)  # a game has 6 decisions and 4 seats

    def games_in_chunks(history):
        return [len(set(chunk.index)) for chunk in replays.transitions(path, history=history)]

    assert games_in_chunks(0) == [10]
    assert games_in_chunks(10) == [4, 4, 2]
    assert games_in_chunks(40) == [1] * 10


def test_a_game_whose_histories_would_be_too_large_is_refused(path, monkeypatch):
    monkeypatch.setattr(_verifying, "MAX_EVENTS", 100)
    chunks = replays.transitions(path, history=10)
    assert len(next(chunks)) == 9 * 6
    with pytest.raises(ValueError, match=r"history=10, the 7 decisions of game 9 .* 100 events"):
        next(chunks)


@pytest.mark.parametrize("option", [{"history": -1}, {"history": True}, {"state": 1}])
def test_a_bad_option_is_named(path, option):
    with pytest.raises(ValueError, match=f"^{next(iter(option))} .*must be"):
        next(replays.transitions(path, **option))
