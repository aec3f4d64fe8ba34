"""What an agent is given."""

import copy
import pickle

import numpy as np
import pytest

import dinocards
from dinocards import agents
from tests.helpers import legal_names, played, random_actions

WHERE = np.array([False, True, True, False, True])


@pytest.fixture
def batch(name, backend):
    return dinocards.make(name, max_steps=15).batch(5, backend=backend, record=True)


def test_a_view_offers_only_its_documented_members(batch):
    batch.reset(seed=0)
    public = {member for member in dir(batch.view()) if not member.startswith("_")}
    assert public == {
        "observation",
        "action_mask",
        "backend",
        "seat",
        "index",
        "first",
        "history",
        "scope",
        "text",
        "resample",
        "game",
        "legal",
        "random_actions",
        "run_policy",
        "table",
        "window",
        "with_window",
    }


@pytest.mark.parametrize("where", [None, WHERE, np.zeros(5, bool)], ids=["all", "some", "none"])
def test_a_view_shows_its_rows_of_the_step(batch, where):
    step, view = played(batch, 6), batch.view(where)
    rows = np.arange(5) if where is None else np.flatnonzero(where)
    assert (len(view), view.index.tolist()) == (len(rows), rows.tolist())
    for member in ("observation", "action_mask", "seat"):
        assert np.array_equal(getattr(view, member), getattr(step, member)[rows])
    actions = agents.load("random", batch.game).act(view)
    assert step.action_mask[rows, actions].all()


def test_a_view_keeps_showing_the_moment_it_was_taken(batch):
    step = played(batch, 6)
    view, text = batch.view(WHERE), batch.view().text(4)
    batch.step(step.action_mask.argmax(axis=1))
    batch.reset(seed=1)
    assert np.array_equal(view.observation, step.observation[WHERE])
    assert (view.index.tolist(), view.text(2)) == ([1, 2, 4], text)


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda view: pickle.loads(pickle.dumps(view))]
)
def test_so_does_a_copy_of_it(batch, copied):
    step = played(batch, 6)
    view, text = copied(batch.view(WHERE)), batch.view().text(4)
    batch.step(step.action_mask.argmax(axis=1))
    assert np.array_equal(view.observation, step.observation[WHERE])
    assert (view.index.tolist(), view.text(2)) == ([1, 2, 4], text)


def test_writing_to_a_view_changes_no_game(batch):
    step, view = played(batch, 6), batch.view(WHERE)
    for array in (view.observation, view.action_mask, view.seat, view.index):
        array[...] = 99
    assert np.array_equal(view.resample(1, 0).view().observation, step.observation[WHERE])
    with pytest.raises(dinocards.IllegalActionError):
        batch.step(step.action_mask.argmin(axis=1))


def test_first_marks_each_seat_s_first_decision_of_each_game(batch):
    rng, step, acted = np.random.default_rng(0), batch.reset(seed=0), np.zeros((5, 4), bool)
    for _ in range(40):
        assert np.array_equal(batch.view().first, ~acted[range(5), step.seat])
        acted[range(5), step.seat] = True
        step = batch.step(random_actions(step.action_mask, rng))
        acted[step.terminated | step.truncated] = False


def test_text_gives_the_seat_its_history_and_its_legal_actions(batch):
    step = played(batch, 6)
    text, seat = batch.view(WHERE).text(1), step.seat[2]
    assert text.startswith(f"You are player_{seat}.")
    events = batch.events(2, seat)
    assert sum(event["kind"] == "action" for event in events) == 6
    assert all(event["text"] and event["text"] in text for event in events)
    listed = text.splitlines()[-1].removeprefix("Legal actions: ").split(", ")
    assert set(listed) == legal_names(batch.game, step.action_mask[2])

    unrecorded = batch.game.batch(5)
    played(unrecorded, 6)
    situation = unrecorded.view().text(2).split("\n\n", 1)[1]
    assert text.endswith(situation)
    assert " plays " not in situation


def test_resample_gives_n_draws_of_each_row_in_turn(batch):
    step = played(batch, 6)
    guesses = batch.view(WHERE).resample(3, seed=0)
    assert np.array_equal(guesses.view().observation, step.observation[WHERE].repeat(3, axis=0))
    assert len(np.unique(guesses.state(), axis=0)) == len(set(guesses.seeds)) == 9
