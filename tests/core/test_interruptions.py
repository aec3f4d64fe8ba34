"""Ctrl-C at any line, and other threads, never leave a batch silently half changed."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dinocards
from dinocards import agents
from tests.helpers import assert_same_games, played
from tests.interrupting import interrupted

SOME = np.array([True, False, True])
CALLS = {
    "step": lambda batch, actions: batch.step(actions),
    "reset": lambda batch, _: batch.reset(seed=1),
    "reset some": lambda batch, _: batch.reset(seed=1, setup={"first_player": 1}, where=SOME),
    "play_out": lambda batch, _: batch.play_out(agents.load("random", batch.game)),
}


def facts(batch):
    replays = [batch.replay(i) for i in range(len(batch))]
    return batch.state().tolist(), replays, batch.view().action_mask.tolist(), len(batch.final())


@pytest.mark.slow
@pytest.mark.parametrize("call", CALLS)
def test_an_interrupted_call_is_whole_or_undone_or_refused_until_reset(backend, call):
    start = dinocards.make("very_bad_lands", max_steps=7).batch(3, backend=backend, record=True)
    step = played(start, 6)  # so that the next step ends the games
    actions, whole, fresh = step.action_mask.argmax(axis=1), start.clone(), start.clone()
    CALLS[call](whole, actions)
    fresh.reset(seed=2)
    allowed, met = {"undone": facts(start), "whole": facts(whole)}, set()

    def prepared():
        batch = start.clone()
        return (batch, batch.view()), lambda: CALLS[call](batch, actions)

    for batch, view in interrupted(prepared):
        assert np.array_equal(view.observation, step.observation)
        try:
            batch.running  # noqa: B018
        except RuntimeError:
            met.add("refused")
            for use in (*(CALLS[each] for each in CALLS if each != "reset"), *READINGS):
                with pytest.raises(RuntimeError, match=r"interrupted.*reset\(\)"):
                    use(batch, actions)
        else:
            (outcome,) = (key for key, each in allowed.items() if facts(batch) == each)
            met.add(outcome)
        batch.reset(seed=2)
        assert facts(batch) == facts(fresh)
    assert "undone" in met
    assert ("refused" in met) == (call != "play_out")


READINGS = [
    lambda batch, _: batch.view(SOME),
    lambda batch, _: batch.replay(0),
    lambda batch, _: batch.final(),
    lambda batch, _: batch.clone(),
]


def test_an_agent_that_fails_undoes_play_out(backend):
    batch = dinocards.make("super_tooth", max_steps=5).batch(3, backend=backend, record=True)
    played(batch, 5)
    before, answers = facts(batch), iter([np.argmax, np.argmax, np.argmin])
    with pytest.raises(dinocards.IllegalActionError):
        batch.play_out(agents.from_function(lambda _, mask: next(answers)(mask, axis=1)))
    assert facts(batch) == before


@pytest.mark.slow
def test_threads_that_share_a_batch_take_turns(backend):
    alone = dinocards.make("very_bad_lands").batch(64, backend=backend)
    alone.reset(seed=0)
    shared, agent = alone.clone(), agents.load("heuristic", alone.game)

    def play(batch, mine):
        for _ in range(150):
            actions = np.zeros(len(batch), int)
            actions[mine] = agents.ask(agent, batch.view(mine))
            batch.step(actions, where=mine)

    play(alone, np.ones(64, bool))
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(play, [shared] * 2, [np.arange(64) % 2 == half for half in (0, 1)]))
    finally:
        sys.setswitchinterval(usual)
    assert_same_games(shared, alone)


def test_an_agent_in_play_out_may_read_its_view_from_other_threads():
    class Delegating:
        def act(self, view):
            return pool.submit(lambda: view.action_mask.argmax(axis=1)).result(timeout=10)

    batch = dinocards.make("super_tooth", max_steps=3).batch(2)
    batch.reset(seed=0)
    with ThreadPoolExecutor(1) as pool:
        batch.play_out(Delegating())
    assert not batch.running.any()
