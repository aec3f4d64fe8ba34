"""What the recipes share: their arguments, a wrapper, and the test against random play."""

import argparse
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium import spaces

import dinocards
from dinocards import agents


def arguments(description: str | None, steps: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("game", nargs="?", default="super_tooth", type=dinocards.make)
    parser.add_argument("--steps", type=int, default=steps, help=f"to train (default: {steps})")
    parser.add_argument("--games", type=int, default=4000, help="to test (default: 4000)")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    args.env_id = f"dinocards.envs:dinocards/{args.game.name.title().replace('_', '')}-v0"
    torch.set_num_threads(1)  # these networks are too small to gain from more
    torch.manual_seed(args.seed)
    np.random.seed(args.seed)
    return args


def mlp(inputs: int, outputs: int) -> torch.nn.Module:
    return torch.nn.Sequential(
        *(torch.nn.Linear(inputs, 128), torch.nn.ReLU()),
        *(torch.nn.Linear(128, 128), torch.nn.ReLU()),
        torch.nn.Linear(128, outputs),
    )


class MaskInObservation(gymnasium.ObservationWrapper):
    """For trainers that look for the mask in a Dict observation, under keys of their choice."""

    def __init__(self, env: gymnasium.Env, observation_key: str, mask_key: str) -> None:
        super().__init__(env)
        self._keys = observation_key, mask_key
        masks = spaces.Box(0, 1, (env.action_space.n,), np.int8)
        self.observation_space = spaces.Dict(
            {observation_key: env.observation_space, mask_key: masks}
        )

    def observation(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        mask = self.unwrapped.action_masks().astype(np.int8)
        return dict(zip(self._keys, (observation, mask), strict=True))


def report(args: argparse.Namespace, name: str, scores: Callable[[torch.Tensor], Any]) -> None:
    """Play the legal action with the highest score against random opponents, and print it."""

    def best(observation: np.ndarray, action_mask: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            values = scores(torch.tensor(observation, dtype=torch.float32)).numpy()
        return np.where(action_mask, values, -np.inf).argmax(axis=1)

    agent = agents.from_function(best, name=name)
    print(
        agents.arena(args.game, [agent, "random"], games=args.games, seed=args.seed, one_way=True)
    )
