"""`view()` and `scores` in every form of environment."""

import numpy as np
import pytest

from dinocards import agents, envs
from tests import learners

SCORES = {"very_bad_lands": "lives", "super_tooth": "tokens"}


def test_any_agent_plays_the_aec_environment(name, backend):
    env = getattr(envs, f"{name}_v0").env(backend=backend)
    env.reset(seed=0)
    agent, first = agents.load("heuristic", env.unwrapped.game), env.unwrapped.view()
    at_first = env.last()[0]["observation"]
    while not env.last()[2]:
        view, seen = env.unwrapped.view(), env.last()[0]
        assert view.observation.tolist() == [seen["observation"].tolist()]
        assert view.action_mask.tolist() == [seen["action_mask"].astype(bool).tolist()]
        env.step(agent.act(view)[0])
        assert env.unwrapped.scores.tolist() == env.table()[SCORES[name]]
    assert first.observation[0].tolist() == at_first.tolist()
    first_event = {"very_bad_lands": "The draft begins.", "super_tooth": "player_0 begins a turn."}
    assert view.text(0).splitlines()[2].startswith(first_event[name])
    assert env.replay().batch().scores[0].tolist() == env.unwrapped.scores.tolist()


def test_any_agent_plays_the_gymnasium_environment(name):
    env = learners.make(name)
    (observation, _), ended = env.reset(seed=0), False
    agent = agents.load("search", env.unwrapped.game, budget=4)
    while not ended:
        view = env.unwrapped.view()
        assert view.observation.tolist() == [observation.tolist()]
        assert view.seat.tolist() == [env.unwrapped.seat]
        observation, _, ended, _, _ = env.step(agent.act(view)[0])
        assert env.unwrapped.scores.tolist() == env.unwrapped.table()[SCORES[name]]


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_any_agent_plays_the_vector_environment(name, mode):
    env = learners.make_vec(name, 6, autoreset_mode=mode, illegal="raise")
    observations, _ = env.reset(seed=0)
    agent, ended = agents.load("heuristic", env.unwrapped.game), np.zeros(6, bool)
    for _ in range(40):
        view, running = env.unwrapped.view(), ~ended | (mode == "same_step")
        assert view.observation[running].tolist() == observations[running].tolist()
        observations, _, ended, _, _ = env.step(agent.act(view))
        assert env.unwrapped.scores[4].tolist() == env.unwrapped.table(4)[SCORES[name]]


def test_any_agent_plays_the_sb3_environment(name):
    from dinocards.envs.sb3 import make_vec_env

    env = make_vec_env(name, 5, seed=0, illegal="raise")
    observations, agent = env.reset(), agents.load("heuristic", env.unwrapped.game)
    for _ in range(30):
        view = env.unwrapped.view()
        assert view.observation.tolist() == observations.tolist()
        assert env.env_method("view")[3].observation.tolist() == observations[3:4].tolist()
        observations, *_ = env.step(agent.act(view))
        scores = [table[SCORES[name]] for table in env.env_method("table")]
        assert env.unwrapped.scores.tolist() == np.array(env.get_attr("scores")).tolist() == scores
