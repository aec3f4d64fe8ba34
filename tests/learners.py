"""Agents and loops for the tests of the single-agent environments."""

import gymnasium
import numpy as np

from dinocards.envs._registration import gymnasium_id
from tests.helpers import random_actions

# A game so short that opponents often win it before the learner's first turn.
SPRINT = {"game": "super_tooth", "target": {2: 1, 3: 1, 4: 1}, "exchange": {2: 1}}


class Steady:
    """Varied play that depends on the observation alone."""

    def __init__(self, name="steady", salt=1):
        self.name, self.salt = name, salt

    def act(self, view):
        mask, seen = view.action_mask, view.observation.astype(np.int64)
        rank = (seen @ np.arange(seen.shape[1]) ** 2 // self.salt) % mask.sum(axis=1)
        return (mask.cumsum(axis=1) > rank[:, None]).argmax(axis=1)


def env_id(name):
    return f"dinocards.envs:{gymnasium_id(f'{name}-v0')}"


def make(name, **options):
    return gymnasium.make(env_id(name), **options)


def make_vec(name, size, **options):
    return gymnasium.make_vec(env_id(name), size, **options)


def episode(env, seed=None, options=None):
    """The observation and the reward after each step of one game of random play."""
    rng = np.random.default_rng(0)
    observation, info = env.reset(seed=seed, options=options)
    steps, ended = [(observation.tolist(), 0.0)], False
    while not ended:
        observation, reward, *flags, info = env.step(random_actions(info["action_mask"], rng))
        steps.append((observation.tolist(), reward))
        ended = any(flags)
    return steps
