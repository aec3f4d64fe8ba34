"""A Batch inside a jitted JAX loop: a linear policy learns by REINFORCE, playing all seats.

It needs `pip install jax`. The games run on the host, so each step waits for a callback.
"""

import argparse
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback

import dinocards
from dinocards import agents

GAMES, ROLLOUT, LEARNING_RATE = 1024, 32, 0.1

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", nargs="?", default="very_bad_lands")
parser.add_argument("--updates", type=int, default=100, help="default: 100")
parser.add_argument("--games", type=int, default=4000, help="to test (default: 4000)")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

game = dinocards.make(args.game, reward="zero_sum")
batch = game.batch(GAMES)


def arrays(step: dinocards.Step) -> dict[str, np.ndarray]:
    """JAX has no 64-bit integers by default."""
    return vars(step) | {"seat": step.seat.astype(np.int32)}


def logits(weights: jax.Array, observation: Any, action_mask: Any) -> jax.Array:
    return jnp.where(action_mask, observation @ weights, -1e9)


def update(carry: Any, key: jax.Array) -> Any:
    weights, squares, step = carry

    def play(step: Any, key: jax.Array) -> Any:
        action = jax.random.categorical(
            key, logits(weights, step["observation"], step["action_mask"])
        )
        # A step changes the batch, so JAX must neither drop, repeat nor reorder the calls.
        after = io_callback(
            lambda chosen: arrays(batch.step(np.asarray(chosen))), step, action, ordered=True
        )
        return after, (step, action, after["reward"], after["terminated"] | after["truncated"])

    def look_back(later: jax.Array, paid: Any) -> Any:
        reward, ended = paid
        returns = reward + 0.95 * later * ~ended[:, None]  # (games, seats)
        return returns, returns

    step, (seen, action, *paid) = jax.lax.scan(play, step, jax.random.split(key, ROLLOUT))
    _, returns = jax.lax.scan(look_back, jnp.zeros_like(step["reward"]), paid, reverse=True)
    earned = jnp.take_along_axis(returns, seen["seat"][..., None], axis=2)  # by the seat that chose

    def objective(weights: jax.Array) -> jax.Array:
        chances = jax.nn.log_softmax(logits(weights, seen["observation"], seen["action_mask"]))
        return (jnp.take_along_axis(chances, action[..., None], axis=2) * earned).mean()

    gradient = jax.grad(objective)(weights)
    squares += gradient**2  # AdaGrad
    return (weights + LEARNING_RATE * gradient / jnp.sqrt(squares + 1e-10), squares, step), None


@jax.jit
def train(step: Any, key: jax.Array) -> jax.Array:
    zeros = jnp.zeros((game.observation_size, len(game.actions)))
    carry, _ = jax.lax.scan(update, (zeros, zeros, step), jax.random.split(key, args.updates))
    return carry[0]


weights = train(arrays(batch.reset(seed=args.seed)), jax.random.key(args.seed))
learnt = np.asarray(weights)  # the arena's views vary in size, and JAX would compile for each
agent = agents.from_function(
    lambda observation, mask: np.where(mask, observation @ learnt, -np.inf).argmax(axis=1),
    name="jax",
)
print(agents.arena(game, [agent, "random"], args.games, args.seed, one_way=True))
