"""The other libraries, each in its fastest form, under uniformly random legal play.

A `Contender` has a callable that plays a short burst and returns the number of decisions made.
Every decision includes observation, mask, choice of action and any reset.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dinocards._cli.paths import random_learner

PACKAGES = ("pgx", "jax", "envpool", "open-spiel", "rlcard")
BATCH = 4096  # games, for libraries that step many at a time
SINGLE_BURST = 500  # decisions per call, for libraries that step one game at a time
SCAN_LENGTH = 32


@dataclass(frozen=True)
class Contender:
    burst: Callable[[], int]
    observation_size: int
    num_actions: int
    batch: int = 1


def contenders() -> dict[tuple[str, str], Contender]:
    """By the peer's name, and the form in which it runs."""
    return {
        ("Pgx Leduc", "Stepped from Python"): pgx("leduc_holdem", BATCH, scan=False),
        ("Pgx Leduc", "`lax.scan`"): pgx("leduc_holdem", BATCH, scan=True),
        ("Pgx Kuhn", "Stepped from Python"): pgx("kuhn_poker", BATCH, scan=False),
        ("Pgx Kuhn", "`lax.scan`"): pgx("kuhn_poker", BATCH, scan=True),
        ("EnvPool Leduc", "Synchronous"): env_pool("LeducHoldem-v1", BATCH),
        ("OpenSpiel Leduc", "From Python"): open_spiel("leduc_poker"),
        ("OpenSpiel Crazy Eights", "From Python"): open_spiel("crazy_eights", players=4),
        ("RLCard Uno", "`env.step`"): rlcard_uno(),
        ("PettingZoo Leduc", "`agent_iter`"): pettingzoo_leduc(),
        ("CartPole", "`gymnasium.make`"): cart_pole(),
    }


def pgx(env_id: str, size: int, *, scan: bool) -> Contender:
    """Pgx under jit and vmap, on all cores, stepped from Python or inside `lax.scan`."""
    import jax
    import jax.numpy as jnp
    import pgx as library
    from pgx.experimental import auto_reset

    env = library.make(env_id)
    step = jax.vmap(auto_reset(env.step, env.init))

    def decide(carry: Any, _: None = None) -> Any:
        state, key = carry
        key, choice_key, step_key = jax.random.split(key, 3)
        # One uniform number a game is faster here than `jax.random.categorical`.
        counts = jnp.cumsum(state.legal_action_mask, axis=1)
        rank = jax.random.uniform(choice_key, (size, 1)) * counts[:, -1:]
        actions = (counts <= rank).sum(axis=1)
        state = step(state, actions, jax.random.split(step_key, size))
        # Observations are returned, or XLA would drop the work of making them.
        return (state, key), state.observation

    stepped = jax.jit(lambda carry: decide(carry)[0])
    scanned = jax.jit(lambda carry: jax.lax.scan(decide, carry, length=SCAN_LENGTH))
    start = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), size))
    carry = (start, jax.random.PRNGKey(1))

    def burst() -> int:
        nonlocal carry
        if scan:
            carry, _ = scanned(carry)
        else:
            for _ in range(SCAN_LENGTH):
                carry = stepped(carry)
        jax.block_until_ready(carry)
        return size * SCAN_LENGTH

    return Contender(burst, int(np.prod(env.observation_shape)), env.num_actions, size)


def env_pool(env_id: str, size: int) -> Contender:
    """EnvPool on all cores. The step in which it resets a game is not a decision."""
    import envpool

    env = envpool.make(env_id, env_type="gymnasium", num_envs=size)
    choose, (_, info) = random_learner(size, env.action_space.n), env.reset()

    def burst() -> int:
        nonlocal info
        # Games come back in the order in which they were done.
        *_, info = env.step(choose(info["legal_action_mask"]), info["env_id"])
        return int(np.count_nonzero(info["elapsed_step"]))

    features = int(np.prod(env.observation_space.shape))
    return Contender(burst, features, int(env.action_space.n), size)


def cart_pole() -> Contender:
    """Through `gymnasium.make`: what users think of as a free step."""
    import gymnasium

    env, choose = gymnasium.make("CartPole-v1"), random.Random(0).choice
    env.reset(seed=0)

    def burst() -> int:
        for _ in range(SINGLE_BURST):
            _, _, terminated, truncated, _ = env.step(choose((0, 1)))
            if terminated or truncated:
                env.reset()
        return SINGLE_BURST

    return Contender(burst, 4, 2)


def open_spiel(name: str, **parameters: int) -> Contender:
    """OpenSpiel from Python. Chance nodes are played, but are not decisions."""
    import pyspiel

    game = pyspiel.load_game(name, parameters)
    state = game.new_initial_state()
    rng = random.Random(0)

    def burst() -> int:
        nonlocal state
        decisions = 0
        while decisions < SINGLE_BURST:
            if state.is_terminal():
                state = game.new_initial_state()
            elif state.is_chance_node():
                state.apply_action(pyspiel.sample_action(state.chance_outcomes(), rng.random())[0])
            else:
                state.observation_tensor()
                state.legal_actions_mask()
                state.apply_action(rng.choice(state.legal_actions()))
                decisions += 1
        return decisions

    return Contender(burst, game.observation_tensor_size(), game.num_distinct_actions())


def pettingzoo_leduc() -> Contender:
    """In the same `agent_iter` loop as our own AEC env."""
    import pettingzoo

    env, rng = pettingzoo.make("aec", "classic/leduc_holdem-v4"), random.Random(0)
    env.reset(seed=0)

    def burst() -> int:
        decisions = 0
        while decisions < SINGLE_BURST:
            env.reset()
            for _ in env.agent_iter():
                observation, _, terminated, truncated, _ = env.last()
                if terminated or truncated:
                    env.step(None)
                else:
                    env.step(rng.choice(observation["action_mask"].nonzero()[0].tolist()))
                    decisions += 1
        return decisions

    agent = env.possible_agents[0]
    observation_size = int(np.prod(env.observation_space(agent)["observation"].shape))
    return Contender(burst, observation_size, int(env.action_space(agent).n))


def rlcard_uno() -> Contender:
    import rlcard

    env = rlcard.make("uno", config={"seed": 0})
    state, _ = env.reset()
    rng = random.Random(0)

    def burst() -> int:
        nonlocal state
        for _ in range(SINGLE_BURST):
            state, _ = env.step(rng.choice(list(state["legal_actions"])))
            if env.is_over():
                state, _ = env.reset()
        return SINGLE_BURST

    return Contender(burst, int(np.prod(env.state_shape[0])), env.num_actions)
