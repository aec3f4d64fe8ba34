"""Ctrl-C at any line, and other threads, never leave an environment silently half changed."""

import copy
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

from dinocards.envs import very_bad_lands_v0
from tests.interrupting import interrupted
from tests.learners import Steady, make, make_vec


def move(env):
    observation, _, terminated, truncated, _ = env.last()
    env.step(None if terminated or truncated else observation["action_mask"].argmax())


def aec_facts(env):
    observation, *rest = env.last()
    seen = {key: each.tolist() for key, each in observation.items()}
    return seen, rest, env.agents, env.agent_selection, env.truncations, env.replay()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("moves", "call"),
    [
        pytest.param(0, move, id="step"),
        pytest.param(1, move, id="last step"),
        pytest.param(2, move, id="leaving"),
        pytest.param(1, lambda env: env.reset(), id="reset"),
        pytest.param(1, lambda env: env.reset(options={"setup": {"first_player": 1}}), id="setup"),
    ],
)
def test_an_interrupted_aec_env_is_whole_or_undone_or_refused_until_reset(backend, moves, call):
    start = very_bad_lands_v0.env(backend=backend, max_steps=2)
    start.reset(seed=0)
    fresh = copy.deepcopy(start)
    move(fresh)
    for _ in range(moves):
        move(start)
    whole = copy.deepcopy(start)
    call(whole)

    def prepared():
        env = copy.deepcopy(start)
        return env, lambda: call(env)

    refusals = 0
    for env in interrupted(prepared):
        try:
            found = aec_facts(env)
        except RuntimeError:
            refusals += 1
            with pytest.raises(ValueError, match="seed"):
                env.reset(seed=-1)  # which mends nothing
            for use in env.last, env.replay, env.state, lambda env=env: env.step(0):
                with pytest.raises(RuntimeError, match=r"interrupted.*reset\(\)"):
                    use()
        else:
            assert found in (aec_facts(start), aec_facts(whole))
        env.reset(seed=0)
        move(env)
        assert aec_facts(env) == aec_facts(fresh)
    assert refusals


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["next_step", "same_step"])
@pytest.mark.parametrize("call", ["step", "reset"])
def test_an_interrupted_single_agent_env_is_whole_or_undone(mode, call):
    pool = [Steady("a"), Steady("b", salt=3)]
    start = make_vec(
        "very_bad_lands", 2, opponents=pool, record=True, autoreset_mode=mode, max_episode_steps=1
    )
    start.reset(seed=0)

    def step(env):
        return env.step(env.action_masks().argmax(axis=1))

    def facts(env):
        """Of now, and of the step after."""
        now = [env.replay(i) for i in range(2)], env.seats.tolist()
        return now, [np.asarray(each).tolist() for each in step(env)[:4]]

    def prepared():
        env = copy.deepcopy(start)
        return env, lambda: step(env) if call == "step" else env.reset(seed=1)

    step(start)
    whole, run = prepared()
    run()
    allowed = [facts(prepared()[0]), facts(whole)]
    assert {allowed.index(facts(env)) for env in interrupted(prepared)} == {0, 1}


def started(pool, calls):
    """In other threads, where none can finish while a step is under way."""
    running = [pool.submit(call) for call in calls]
    assert not wait(running, timeout=0.1).done
    return running


def test_other_threads_wait_for_a_step_of_a_single_agent_env():
    class Meddler(Steady):
        def act(self, view):
            if is_stepping and not waiting:
                waiting.extend(started(pool, [env.replay, env.action_masks, env.view]))
            return super().act(view)

    env, alone = (make("very_bad_lands", opponents=each()).unwrapped for each in (Meddler, Steady))
    with ThreadPoolExecutor(3) as pool:
        waiting = []
        for each in env, alone:
            is_stepping = False
            each.reset(seed=0)
            is_stepping = True
            each.step(each.action_masks().argmax())
    replay, mask, view = (each.result() for each in waiting)
    assert replay == alone.replay()
    assert mask.tolist() == view.action_mask[0].tolist() == alone.action_masks().tolist()


def test_other_threads_wait_for_a_step_of_an_aec_env():
    class SlowAction:
        ndim = 0

        def item(self):
            waiting.extend(started(pool, [env.replay, lambda: env.observe("player_0")]))
            return action

    waiting, env = [], very_bad_lands_v0.env()
    env.reset(seed=0)
    action = env.last()[0]["action_mask"].argmax()
    with ThreadPoolExecutor(2) as pool:
        env.step(SlowAction())
    assert waiting[0].result().actions == [env.game.actions[action]]
    assert np.array_equal(
        waiting[1].result()["observation"], env.observe("player_0")["observation"]
    )
