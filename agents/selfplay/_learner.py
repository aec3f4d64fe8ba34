"""Learning from rollouts, with one policy for all seats and a pool of its past versions.

`Learner.update` is one iteration. Each `Collector` plays a rollout, and gives each seat's returns.
`priority_sample` picks the rows to learn from, and each minibatch of those takes one gradient step
on the loss.
"""

import copy
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import call
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dinocards import Game
from dinocards._util.arrays import Indices
from dinocards.agents._loading import load
from dinocards.agents._policy import Floats
from dinocards.agents._torch_state import as_real
from dinocards.agents.selfplay._collector import Choices, Collector, Interruptible, Rollout
from dinocards.agents.selfplay._distributed import ProcessGroup
from dinocards.agents.selfplay._losses import Loss, default_loss
from dinocards.agents.selfplay._minibatch import (
    Minibatch,
    checked_loss,
    loss_arguments,
    means,
    statistics,
)
from dinocards.agents.selfplay._mlp import Mlp, inference
from dinocards.agents.selfplay._optimiser import Soap, TorchOptimiser
from dinocards.agents.selfplay._settings import Settings
from dinocards.toolkit import AgentLike

MAX_WARM_UP = 0.2  # of the budget, or a short run would never reach its learning rate
CRITIC_UPDATES = 8  # in which a network that came without a value learns nothing else
VALUE_GRADIENT = 0.3  # a sample's gradient on the value, where that on the policy is at most 1
MIN_WEIGHT = 0.2  # of the mean. It bounds the importance weight of a sample that is seldom kept


class Learner:
    """The network, which is on the group's device, and the pool of its past versions."""

    def __init__(
        self,
        network: nn.Module,
        loss: Loss,
        optimiser: Soap | TorchOptimiser,
        settings: Settings,
        group: ProcessGroup,
        copy_of: Callable[[nn.Module], nn.Module] = copy.deepcopy,
    ) -> None:
        self.settings, self.group, self.copy_of = settings, group, copy_of
        self.network, self.loss, self.optimiser = network.eval(), loss, optimiser
        self.pool = [copy_of(network)]
        self.updates = 0
        self.critic_updates = CRITIC_UPDATES * (isinstance(network, Mlp) and network.lacks_value)

    def reset(
        self,
        games: Sequence[Game],
        seed: int,
        opponents: Sequence[AgentLike] = (),
        opponent_weights: Sequence[float] | None = None,
        network_class: Any = None,
    ) -> None:
        """Share the tables between `games`. Each process and resumption gets deals of its own."""
        self._rng = np.random.default_rng([seed, self.updates, self.group.rank])
        deal_seed, *seeds, torch_seed = self._rng.integers(2**53, size=2 + len(opponents)).tolist()
        torch.default_generator.manual_seed(torch_seed)  # for dropout
        self.opponents = [
            load(opponent, games[0], own_seed, network=network_class)
            for opponent, own_seed in zip(opponents, seeds, strict=True)
        ]
        sizes = Counter(games[table % len(games)] for table in range(self.settings.tables))
        self.collectors = []
        for number, (game, size) in enumerate(sizes.items()):
            settings, own_seed = replace(self.settings, tables=size), deal_seed ^ number
            self.collectors.append(
                Collector(
                    game,
                    self.network,
                    settings,
                    self.opponents,
                    own_seed,
                    opponent_weights,
                    self.group.threads,
                )
            )

    def update(self, progress: float, interruptible: Interruptible = call) -> dict[str, float]:
        """Play a rollout and learn from it. `progress` is the share of the budget spent."""
        settings, network = self.settings, self.network
        past = self.pool[self._rng.integers(len(self.pool))]
        # Early versions are so weak that playing them teaches the wrong things.
        uses_pool = settings.pool_share and self.updates >= settings.pool_after
        with inference(network), inference(past):
            for collector in self.collectors:
                collector.collect(past if uses_pool else None, interruptible)
        fits_value = self.updates < self.critic_updates
        choices, returns, known = self._compute_returns(1 if fits_value else settings.gae_lambda)
        rows = np.flatnonzero(known)
        if fits_value and isinstance(network, Mlp):
            metrics = self._fit_value(network, choices.take(rows), returns[rows])
        else:
            metrics = self._optimise(choices, returns, rows, progress)
        metrics["explained_variance"] = explained_variance(choices.value[rows], returns[rows])
        self.group.broadcast_state(network)  # unlike machines round differently

        self.updates += 1
        if self.updates % settings.pool_every == 0:
            self.pool = [*self.pool, self.copy_of(network)][-settings.pool_size :]
        return metrics

    def _compute_returns(self, gae_lambda: float) -> Rollout:
        discount = self.settings.discount
        parts = [each.buffer.compute_returns(discount, gae_lambda) for each in self.collectors]
        if len(parts) == 1:
            return parts[0]
        choices, *rest = zip(*parts, strict=True)
        return Rollout(Choices.concatenate(choices), *map(np.concatenate, rest))

    def _optimise(
        self, choices: Choices, returns: Floats, known: Indices, progress: float
    ) -> dict[str, float]:
        settings, rng = self.settings, self._rng
        advantages = (returns - choices.value)[known]
        if len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
        kept, importance = priority_sample(
            advantages, choices.probability[known], settings.keep_share, rng
        )
        known, advantages = known[kept], advantages[kept]

        logged = []
        self.network.train()
        for _ in range(settings.epochs):
            # A fixed number of steps, however many samples there are, keeps processes in time.
            for part in np.array_split(rng.permutation(len(kept)), settings.minibatches):
                loss = torch.zeros((), device=self.group.device, requires_grad=True)
                if len(rows := known[part]):
                    minibatch = Minibatch(
                        choices.take(rows), returns[rows], advantages[part], importance[part]
                    )
                    samples, outputs = loss_arguments(self.network, minibatch, settings, progress)
                    loss, metrics = checked_loss(self.loss, samples, outputs)
                    logged.append(metrics)
                rate = learning_rate(settings, self.optimiser.steps, progress)
                self._gradient_step(loss, rate)
        self.network.eval()
        return means(logged) | {"learning_rate": rate, "choices": len(kept)}

    def _gradient_step(self, loss: Tensor, rate: float) -> None:
        own = torch.autograd.grad(loss, self.optimiser.parameters, materialize_grads=True)
        gradients = self.group.mean([as_real(gradient) for gradient in own])
        norm = torch.stack([gradient.norm() for gradient in gradients]).norm()
        if not norm.isfinite():
            raise ValueError(
                "training has diverged; lower learning_rate, or look for NaN or infinity in a loss "
                "or a network of your own"
            )
        scale = (self.settings.gradient_clip / norm).clamp(max=1)
        self.optimiser.step([gradient * scale for gradient in gradients], rate)

    @torch.no_grad()
    def _fit_value(self, network: Mlp, choices: Choices, returns: Floats) -> dict[str, float]:
        network.fit_value(choices.inputs.tensors(self.group.device), torch.from_numpy(returns))
        logged = []
        if len(returns):
            everything = Minibatch(choices, returns, np.zeros_like(returns), np.ones_like(returns))
            samples, outputs = loss_arguments(network, everything, self.settings, progress=0)
            logged.append(statistics(samples, outputs) | default_loss(samples, outputs)[1])
        return means(logged) | {"learning_rate": 0, "choices": len(returns)}


def priority_sample(
    advantages: Floats, probability: Floats, share: float, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """A share of the rows, mostly those with large gradients, and their importance weights.

    It is priority sampling (Duffield et al., 2007), so a weighted mean over them has no bias.
    """
    size = len(advantages)
    count = math.ceil(share * size)
    if count == size:
        return np.arange(size), np.ones(size, np.float32)
    # Roughly the size of a row's gradient: a sure action teaches the value, but not the policy.
    weight = np.abs(advantages) * (1 - probability + VALUE_GRADIENT)
    weight += MIN_WEIGHT * weight.mean() + 1e-6
    priority = weight / (1 - rng.random(size, np.float32))
    order = np.argpartition(-priority, count)
    kept, threshold = order[:count], priority[order[count]]
    return kept, np.maximum(threshold / weight[kept], 1) * (count / size)


def explained_variance(value: Floats, returns: Floats) -> float:
    """0 if the returns do not vary."""
    if not len(returns) or not (variance := returns.var()):
        return 0.0
    return float(1 - (returns - value).var() / variance)


def learning_rate(settings: Settings, gradient_steps: int, progress: float) -> float:
    """It warms up, by steps or by the budget if that is sooner, and decays to 0."""
    by_steps = (gradient_steps + 1) / (settings.warm_up + 1)
    warm_up = min(max(by_steps, progress / MAX_WARM_UP), 1)
    return settings.learning_rate * warm_up * (1 - progress) ** settings.rate_fade
