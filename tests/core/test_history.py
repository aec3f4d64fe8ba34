"""A history through copies and views, and what is refused."""

import copy
import dataclasses
import pickle
import tracemalloc

import numpy as np
import pytest

import dinocards
from dinocards._core.batch import engine_of
from tests import generated
from tests.helpers import assert_same_step, played, random_actions
from tests.histories import assert_is_tail, assert_same_histories


@pytest.fixture
def batch(name, backend):
    """Under way, with games that the last step ended."""
    game = dinocards.make(name, 3, max_steps=12)
    batch = game.batch(10, backend=backend, record=True, history=20)
    played(batch, 12, setup=generated.random_setups(game, 10))
    assert len(batch.final())
    return batch


def step_all(*batches, steps=5):
    for number in range(steps):
        actions = random_actions(batches[0].view().action_mask, np.random.default_rng(number))
        for batch in batches:
            batch.step(actions)


def test_a_history_has_the_documented_arrays(batch):
    view, columns = batch.view(), len(batch.game.event_fields)
    assert isinstance(view.history, dinocards.History)
    assert {name: (array.shape, array.dtype) for name, array in vars(view.history).items()} == {
        "events": ((10, 20, columns), np.int16),
        **dict.fromkeys(("length", "total", "unread"), ((10,), np.int64)),
        "key": ((10,), np.uint64),
    }
    assert_same_step(view.history, batch.history(view.seat))
    assert batch.view(np.zeros(10, bool)).history.events.shape == (0, 20, columns)
    with pytest.raises(dataclasses.FrozenInstanceError):
        view.history.key = None


@pytest.mark.parametrize(
    "copied", [dinocards.Batch.clone, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_a_copy_keeps_the_history_and_goes_its_own_way(batch, copied):
    twin, before = copied(batch), batch.history(0)
    assert_same_histories(batch, twin)
    step_all(twin)
    assert_same_step(batch.history(0), before)
    step_all(batch)
    assert_same_histories(batch, twin)


def test_a_clone_has_the_histories_of_the_chosen_games(batch):
    assert_same_histories(batch, batch.clone([7, 0, 7]), [7, 0, 7])


def test_ended_games_keep_their_histories_in_final_pickles_and_replays(batch):
    final = batch.final()
    assert_same_histories(final, pickle.loads(pickle.dumps(batch)).final())
    step_all(batch)
    for row in range(len(final)):
        assert_same_histories(final, final.replay(row).batch(history=20), [row])


def test_a_replay_has_the_history_of_each_moment_in_any_window(name):
    batch, seen = dinocards.make(name).batch(3, record=True, history=40), []
    batch.reset(seed=1)
    for _ in range(6):
        seen.append(batch.clone([2]).history(1))
        step_all(batch, steps=1)
    for at, history in enumerate(seen):
        assert_is_tail(batch.replay(2).batch(at, history=7).history(1), history)


def test_a_batch_that_is_pickled_before_the_deal_keeps_its_window(name):
    batch = dinocards.make(name).batch(2, history=5)
    twin = pickle.loads(pickle.dumps(batch))
    for each in (batch, twin):
        each.reset(seed=0)
    assert_same_histories(batch, twin)


@pytest.mark.parametrize(
    "change",
    [step_all, lambda batch: batch.reset(seed=9), lambda batch: batch.play_out("random")],
)
def test_a_view_that_is_held_shows_the_history_as_it_was(batch, change):
    where = np.arange(10) % 3 > 0
    unread, whole, before = batch.view(where), batch.view(), batch.clone()
    read, expected = batch.view().history, before.view().history
    change(batch)
    assert_same_step(expected, unread.history, where)
    assert_same_step(expected, read)
    assert_same_histories(whole.resample(2, seed=0), before.view().resample(2, seed=0))


def test_writing_into_a_history_changes_nothing_else(batch):
    before = batch.clone()
    for history in (batch.history(0), batch.view().history):
        for array in vars(history).values():
            array[:] = 1
    assert_same_histories(batch, before)


def test_a_refused_step_leaves_no_event(batch):
    before, mask = batch.clone(), batch.view().action_mask
    with pytest.raises(dinocards.IllegalActionError):
        batch.step([*mask.argmax(axis=1)[:-1], mask[-1].argmin()])
    assert_same_histories(batch, before)


def test_a_resample_leaves_the_true_histories_alone(batch):
    before = batch.clone()
    step_all(batch.resample(0))
    step_all(batch.view().resample(1))
    assert_same_histories(batch, before)


def test_a_long_game_takes_no_more_room_than_a_new_one():
    ruleset = {"game": "very_bad_lands", "lives": 250, "max_lives": 250}
    batch = dinocards.make("very_bad_lands", ruleset=ruleset).batch(4, history=64)
    sizes = []
    for steps in (0, 300):
        played(batch, steps)
        sizes.append(len(pickle.dumps(engine_of(batch).states())))
    assert batch.history(0).total.min() > 1000
    assert sizes[0] == sizes[1]


def test_without_a_window_the_error_names_the_option(name):
    batch = dinocards.make(name).batch(2, record=True)
    batch.reset(seed=0)
    for each in (batch, batch.clone(), batch.resample(0), batch.replay(0).batch()):
        with pytest.raises(ValueError, match="history="):
            each.history(0)
        with pytest.raises(ValueError, match="history="):
            _ = each.view().history


@pytest.mark.parametrize("window", [-1, 2**16 + 1, 1.5, "64", True, None, [64]])
def test_a_bad_window_is_refused(window):
    batch = dinocards.make("super_tooth").batch(1, record=True)
    batch.reset(seed=0)
    with pytest.raises(ValueError, match=r"history.*65,?536"):
        batch.game.batch(1, history=window)
    with pytest.raises(ValueError, match=r"history.*65,?536"):
        batch.replay(0).batch(history=window)


@pytest.mark.parametrize("seat", [-1, 4, None, 0.5, [0], [0, 4]])
def test_a_bad_seat_is_refused(seat):
    batch = dinocards.make("super_tooth").batch(2, history=4)
    with pytest.raises(RuntimeError, match="reset"):
        batch.history(0)
    batch.reset(seed=0)
    with pytest.raises(ValueError, match="seat"):
        batch.history(seat)


def test_too_many_events_are_refused_before_they_are_made():
    game = dinocards.make("super_tooth")
    batch = game.batch(1, history=2**16)
    batch.reset(seed=0)
    assert batch.history(0).events.shape[1] == 2**16
    for too_many in (
        lambda: game.batch(2049, history=2**16),
        lambda: batch.clone([0] * 2049),
        lambda: batch.view().resample(2049),
    ):
        with pytest.raises(ValueError, match="fewer games or a shorter window"):
            too_many()


def test_a_history_s_memory_does_not_grow_with_the_length_of_a_game(name):
    # Nobody runs out of lives, or reaches the target.
    endless = {
        "very_bad_lands": {"lives": 250, "max_lives": 250},
        "super_tooth": {"target": {4: 250}},
    }
    game = dinocards.make(name, ruleset={"game": name, **endless[name]}, max_steps=100_000)
    agent, events, held = dinocards.agents.load("random", game), [], []
    small = game.batch(1, history=64)  # so that loading the kernels is not counted
    small.reset(seed=0)
    small.step(agent.act(small.view()))
    small.history(0)
    tracemalloc.start()
    try:
        batch = game.batch(2048, history=64)
        batch.reset(seed=0)
        for steps in 40, 360:
            for _ in range(steps):
                batch.step(agent.act(batch.view()))
            events.append(batch.history(0).total.mean())
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert events[1] > 3 * events[0] > 3 * 64
    assert held[1] <= 1.05 * held[0]
