"""The built-in network, one for all seats: a logit for each action, and the position's value."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from dinocards import Game
from dinocards.agents._inputs import Inputs
from dinocards.agents._loading import load
from dinocards.agents._policy import Floats, Layer

_SAMPLE_GAMES, _SAMPLE_STEPS = 64, 128
_MIN_VARIANCE = 0.1  # or a rare feature would be magnified without bound
_RIDGE = 10.0  # keeps a value that is fitted to few positions near 0
_ROWS_IN_A_BLOCK = 64  # torch compiles a bfloat16 product anew for each shape that it meets
Layers = list[tuple[Tensor, Tensor]]


class Mlp(nn.Module):
    """A ReLU network on standardised features. A matrix's last row is its layer's bias.

    The last matrix's last column gives the value.
    """

    deep_copy_is_exact = True
    mean: Tensor
    scale: Tensor

    def __init__(self, matrices: Sequence[Floats], mean: Floats, scale: Floats) -> None:
        super().__init__()
        self.matrices = nn.ParameterList(torch.tensor(m, dtype=torch.float32) for m in matrices)
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32))
        self.register_buffer("scale", torch.tensor(scale, dtype=torch.float32))
        self.compute_dtype = torch.float32
        self.lacks_value = False
        self.cached_layers: Layers | None = None

    @classmethod
    def fresh(cls, game: Game, width: int, depth: int, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        sizes = [game.observation_size, *[width] * depth, len(game.actions) + 1]
        matrices = [rng.normal(0, n**-0.5, (n + 1, m)) for n, m in pairwise(sizes)]
        for matrix in matrices:
            matrix[-1] = 0
        matrices[-1] *= 0.01  # start close to random play
        return cls([each.astype(np.float32) for each in matrices], *_feature_statistics(game, seed))

    @classmethod
    def from_layers(
        cls, game: Game, policy: Sequence[Layer], value: Layer | None, seed: int
    ) -> Self:
        """One that plays as these layers do, which are for raw observations."""
        mean, scale = _feature_statistics(game, seed)
        matrices = [np.vstack(layer) for layer in policy]
        column = np.vstack(value) if value else np.zeros_like(matrices[-1][:, :1])
        matrices[-1] = np.hstack([matrices[-1], column])
        matrices[0][-1] += mean @ matrices[0][:-1]
        matrices[0][:-1] /= scale[:, None]
        network = cls(matrices, mean, scale)
        network.lacks_value = value is None
        return network

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        *hidden, (weight, bias) = self.cached_layers or self.cast_layers()
        features = self._features(inputs).to(self.compute_dtype)
        rows = len(features)
        if self.compute_dtype == torch.bfloat16:
            features = nn.functional.pad(features, (0, 0, 0, -rows % _ROWS_IN_A_BLOCK))
        outputs = torch.addmm(bias, _relu_layers(hidden, features), weight)[:rows].float()
        logits, value = outputs.split([outputs.shape[1] - 1, 1], dim=1)
        return logits, value.squeeze(1)

    @torch.no_grad()
    def fit_value(self, inputs: Inputs, returns: Tensor) -> None:
        """By least squares on the last hidden layer, which leaves the policy as it is."""
        features = self._features(inputs).to(self.compute_dtype)
        hidden = _relu_layers(self.cast_layers()[:-1], features).float()
        hidden = nn.functional.pad(hidden, (0, 1), value=1).cpu().double()
        gram = hidden.T @ hidden + _RIDGE * torch.eye(hidden.shape[1])
        self.matrices[-1][:, -1] = torch.linalg.solve(gram, hidden.T @ returns.cpu().double())

    def exported(self) -> tuple[list[Layer], Layer]:
        """Copies for NumPy: the policy's layers, and the value's."""
        *hidden, (weight, bias) = self._layers()
        layers = *hidden, (weight[:, :-1], bias[:-1]), (weight[:, -1:], bias[-1:])
        *policy, value = (
            Layer(*(p.detach().cpu().numpy().copy() for p in each)) for each in layers
        )
        return policy, value

    def _features(self, inputs: Inputs) -> Tensor:
        return inputs.observation

    def _layers(self) -> Layers:
        """Weights and biases for raw features: standardising the weights is less work."""
        (weight, bias), *rest = (matrix.split([len(matrix) - 1, 1]) for matrix in self.matrices)
        weight = weight * self.scale[:, None]
        return [(w, b.squeeze(0)) for w, b in ((weight, bias - self.mean @ weight), *rest)]

    def cast_layers(self) -> Layers:
        return [(w.to(self.compute_dtype), b.to(self.compute_dtype)) for w, b in self._layers()]


def _relu_layers(layers: Layers, activations: Tensor) -> Tensor:
    for weight, bias in layers:
        activations = torch.addmm(bias, activations, weight).relu_()
    return activations


@contextmanager
def inference(network: nn.Module) -> Iterator[None]:
    """No gradients, and an Mlp's layers are standardised and cast once, not at each call."""
    with torch.no_grad():
        if not isinstance(network, Mlp):
            yield
            return
        network.cached_layers = network.cast_layers()
        try:
            yield
        finally:
            network.cached_layers = None


def _feature_statistics(game: Game, seed: int) -> tuple[Floats, Floats]:
    """Each feature's mean in random play, and what to scale it by."""
    batch, agent = game.batch(_SAMPLE_GAMES), load("random", game, seed)
    batch.reset(seed=seed)
    steps = [batch.step(agent.act(batch.view())) for _ in range(_SAMPLE_STEPS)]
    seen = np.concatenate([step.observation for step in steps])
    mean, scale = seen.mean(axis=0), (seen.var(axis=0) + _MIN_VARIANCE) ** -0.5
    return mean.astype(np.float32), scale.astype(np.float32)
