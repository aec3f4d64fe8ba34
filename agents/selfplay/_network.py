"""One network for all seats: a logit for each action, and the value of the position."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from dinocards._core.agent import load
from dinocards._core.game import Game
from dinocards._kit.arrays import Bytes
from dinocards.agents._policy import Floats, Layer
from dinocards.agents.selfplay._settings import Settings

_SAMPLE_GAMES, _SAMPLE_STEPS = 64, 128
_LEAST_VARIANCE = 0.1  # or a rare feature would be magnified without bound


class Network:
    """A ReLU network on standardised observations. A matrix's last row is its layer's bias."""

    def __init__(self, matrices: list[Tensor], mean: Tensor, scale: Tensor) -> None:
        self.matrices, self.mean, self.scale = matrices, mean, scale

    @classmethod
    def fresh(cls, game: Game, settings: Settings, seed: int, device: torch.device) -> "Network":
        rng = np.random.default_rng(seed)
        sizes = [game.observation_size, *[settings.width] * settings.depth, len(game.actions) + 1]
        matrices = [rng.normal(0, n**-0.5, (n + 1, m)) for n, m in pairwise(sizes)]
        for matrix in matrices:
            matrix[-1] = 0
        matrices[-1] *= 0.01  # start close to random play
        seen = _random_observations(game, seed)
        mean, scale, *rest = (
            torch.tensor(array, dtype=torch.float32, device=device)
            for array in (
                seen.mean(axis=0),
                (seen.var(axis=0) + _LEAST_VARIANCE) ** -0.5,
                *matrices,
            )
        )
        return cls([matrix.requires_grad_() for matrix in rest], mean, scale)

    def copy(self) -> "Network":
        return Network([matrix.detach().clone() for matrix in self.matrices], self.mean, self.scale)

    def layers(self) -> list[tuple[Tensor, Tensor]]:
        """Weights and biases for raw observations: standardising the weights is less work."""
        (weight, bias), *rest = ((matrix[:-1], matrix[-1]) for matrix in self.matrices)
        weight = weight * self.scale[:, None]
        return [(weight, bias - self.mean @ weight), *rest]

    def __call__(self, observation: Bytes) -> Tensor:
        """(rows, actions + 1): the logits, then the value."""
        signal = torch.from_numpy(observation).to(self.mean.device).float()
        for depth, (weight, bias) in enumerate(self.layers()):
            signal = torch.addmm(bias, signal.relu_() if depth else signal, weight)
        return signal

    @torch.no_grad()
    def outputs(self, observation: Bytes) -> Floats:
        return self(observation).cpu().numpy()

    def policy(self) -> list[Layer]:
        """A copy for play in NumPy, without the value."""
        *hidden, (weight, bias) = self.layers()
        return [
            Layer(*(part.detach().cpu().numpy().copy() for part in layer))
            for layer in (*hidden, (weight[:, :-1], bias[:-1]))
        ]


def _random_observations(game: Game, seed: int) -> Bytes:
    batch, agent = game.batch(_SAMPLE_GAMES), load("random", game, seed)
    batch.reset(seed=seed)
    steps = [batch.step(agent.act(batch.view())) for _ in range(_SAMPLE_STEPS)]
    return np.concatenate([step.observation for step in steps])
