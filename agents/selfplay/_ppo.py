"""The algorithm: masked PPO, with one policy for all seats and a pool of its past versions.

`Learner.update` is one iteration. A `Collector` plays a rollout into its `RolloutBuffer`, which
gives each seat's returns. `priority_sample` picks the rows to learn from, and each minibatch of
those takes one gradient step on `ppo_loss`.
"""

import copy
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from operator import call
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dinocards import Agent, Game
from dinocards._util.arrays import Flags, Indices
from dinocards.agents._inputs import InputArrays, checked_forward, network_inputs
from dinocards.agents._loading import load
from dinocards.agents._policy import Floats, PackedLegal, draw
from dinocards.agents._torch_state import as_real
from dinocards.agents.selfplay._advantages import Trajectories
from dinocards.agents.selfplay._distributed import ProcessGroup
from dinocards.agents.selfplay._mlp import Mlp, inference
from dinocards.agents.selfplay._optimiser import Soap
from dinocards.agents.selfplay._settings import Settings
from dinocards.toolkit import AgentLike, history_for, scope_of

METRICS = ("policy_loss", "value_loss", "entropy", "kl", "clip_fraction", "log_probability")
MAX_GRADIENT_NORM = 1.0
MAX_WARM_UP = 0.2  # of the budget, or a short run would never reach its learning rate
CRITIC_UPDATES = 8  # in which a network that came without a value learns nothing else
VALUE_GRADIENT = 0.3  # a sample's gradient on the value, where that on the policy is at most 1
MIN_WEIGHT = 0.2  # of the mean. It bounds the importance weight of a sample that is seldom kept
LEARNER, PAST = -2, -1  # who plays a seat; the opponents count from 0
_MASKED_LOGIT = -1e9  # minus infinity would make the entropy NaN
# Calls a function that asks the opponents, or gives None if the run must stop instead.
Interruptible = Callable[[Callable[[], Indices]], Indices | None]


class Samples(NamedTuple):
    """The learner's decisions, a row each."""

    inputs: InputArrays
    legal_index: Indices  # (rows,): the action, counted among the legal ones
    probability: Floats  # (rows,): of that action, when it was taken
    value: Floats  # (rows,)

    def take(self, rows: Indices) -> "Samples":
        return Samples._make(part.take(rows) for part in self)

    @classmethod
    def concatenate(cls, parts: Sequence["Samples"]) -> "Samples":
        inputs, *rest = zip(*parts, strict=True)
        return cls(InputArrays.concatenate(inputs), *map(np.concatenate, rest))


class Minibatch(NamedTuple):
    samples: Samples
    returns: Floats  # (rows,): the value's target
    advantages: Floats  # (rows,)
    importance: Floats  # (rows,): undoes the bias of `priority_sample`


class Learner:
    """The network, its optimiser, and the pool of its past versions."""

    def __init__(
        self,
        network: nn.Module,
        settings: Settings,
        group: ProcessGroup,
        copy_of: Callable[[nn.Module], nn.Module] = copy.deepcopy,
    ) -> None:
        self.settings, self.group, self.copy_of = settings, group, copy_of
        self.network = network.to(group.device).eval()
        group.broadcast_state(self.network)  # processes may have been given seeds of their own
        self.optimiser = Soap([each for each in network.parameters() if each.requires_grad])
        self.pool = [copy_of(network)]
        self.updates = 0
        self.critic_updates = CRITIC_UPDATES * (isinstance(network, Mlp) and network.lacks_value)

    def reset(
        self,
        games: Sequence[Game],
        seed: int,
        opponents: Sequence[AgentLike] = (),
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
            settings = replace(self.settings, tables=size)
            self.collectors.append(
                Collector(game, self.network, settings, self.opponents, deal_seed ^ number)
            )

    def update(self, remaining: float, interruptible: Interruptible = call) -> dict[str, float]:
        """Play a rollout and learn from it. `remaining` is the share of the budget left."""
        settings, network = self.settings, self.network
        past = self.pool[self._rng.integers(len(self.pool))]
        # Early versions are so weak that playing them teaches the wrong things.
        uses_pool = self.updates >= settings.pool_after
        with inference(network), inference(past):
            for collector in self.collectors:
                collector.collect(past if uses_pool else None, interruptible)
        if isinstance(network, Mlp) and self.updates < self.critic_updates:
            metrics = self._fit_value(network, *self._compute_returns(gae_lambda=1))
        else:
            metrics = self._optimise(*self._compute_returns(settings.gae_lambda), remaining)
        self.group.broadcast_state(network)  # unlike machines round differently

        self.updates += 1
        if self.updates % settings.pool_every == 0:
            self.pool = [*self.pool, self.copy_of(network)][-settings.pool_size :]
        return metrics

    def _compute_returns(self, gae_lambda: float) -> tuple[Samples, Floats]:
        discount = self.settings.discount
        parts = [each.buffer.compute_returns(discount, gae_lambda) for each in self.collectors]
        if len(parts) == 1:
            return parts[0]
        samples, returns = zip(*parts, strict=True)
        return Samples.concatenate(samples), np.concatenate(returns)

    def _optimise(self, samples: Samples, returns: Floats, remaining: float) -> dict[str, float]:
        settings, rng = self.settings, self._rng
        advantages = returns - samples.value
        if len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
        kept, importance = priority_sample(
            advantages, samples.probability, settings.keep_share, rng
        )

        logged = []
        self.network.train()
        for _ in range(settings.epochs):
            # A fixed number of steps, however many samples there are, keeps processes in time.
            for part in np.array_split(rng.permutation(len(kept)), settings.minibatches):
                rows = kept[part]
                minibatch = Minibatch(
                    samples.take(rows), returns[rows], advantages[rows], importance[part]
                )
                loss, metrics = ppo_loss(self.network, minibatch, settings, remaining)
                self._gradient_step(loss, learning_rate(settings, self.optimiser.steps, remaining))
                logged.append(metrics)
        self.network.eval()
        means = torch.stack(logged).mean(dim=0).tolist()
        return dict(zip(METRICS, means, strict=True)) | {"choices": len(kept)}

    def _gradient_step(self, loss: Tensor, rate: float) -> None:
        own = torch.autograd.grad(loss, self.optimiser.parameters, materialize_grads=True)
        gradients = self.group.mean([as_real(gradient) for gradient in own])
        norm = torch.stack([gradient.norm() for gradient in gradients]).norm()
        if not norm.isfinite():
            raise ValueError("training has diverged; lower learning_rate")
        scale = (MAX_GRADIENT_NORM / norm).clamp(max=1)
        self.optimiser.step([gradient * scale for gradient in gradients], rate)

    @torch.no_grad()
    def _fit_value(self, network: Mlp, samples: Samples, returns: Floats) -> dict[str, float]:
        network.fit_value(samples.inputs.tensors(self.group.device), torch.from_numpy(returns))
        everything = Minibatch(samples, returns, np.zeros_like(returns), np.ones_like(returns))
        _, metrics = ppo_loss(network, everything, self.settings, remaining=1)
        return dict(zip(METRICS, metrics.tolist(), strict=True)) | {"choices": len(returns)}


class Collector:
    """Plays a batch of games, one at each table.

    At some tables the learner has every seat. At the rest it has one, drawn for each game, and
    an opponent or a past version has the others.
    """

    def __init__(
        self, game: Game, network: nn.Module, settings: Settings, opponents: list[Agent], seed: int
    ) -> None:
        tables, seats = settings.tables, game.num_players
        self._network, self._settings, self._opponents = network, settings, opponents
        self._rng = np.random.default_rng(seed)
        window = history_for([network, *opponents])
        self._batch = game.batch(tables, history=window, history_scope=scope_of(network))
        self._step = self._batch.reset(seed=seed)
        self.buffer = RolloutBuffer(tables, seats, settings.rollout)
        self.decisions = self.ended = self.truncated = 0  # in the last rollout

        fixed = round(tables * settings.opponent_share) if opponents else 0
        past = round((tables - fixed) * settings.pool_share)
        # (tables,): who has the seats other than `_own_seat`.
        self._rival = np.repeat([0, PAST, LEARNER], [fixed, past, tables - fixed - past])
        self._rival[:fixed] = np.resize(np.arange(len(opponents)), fixed)
        self._own_seat = self._rng.integers(seats, size=tables)
        # (tables, seats), for `Batch.ask`, which is given only the opponents' turns.
        self._players = self._rival.clip(min=0)[:, None].repeat(seats, axis=1)

    def collect(self, past: nn.Module | None, interruptible: Interruptible = call) -> None:
        """Play one rollout into the buffer. One that is interrupted must be the last.

        Without a past version, the learner has its seats too.
        """
        self.decisions = self.ended = self.truncated = 0
        for _ in range(self._settings.rollout):
            if (actions := self._actions(past, interruptible)) is None:
                break
            self._step = step = self._batch.step(actions)
            ended = np.flatnonzero(step.terminated | step.truncated)
            rewards, truncated = step.reward[ended], step.truncated[ended]
            if truncated.any():
                rewards[truncated] += self._settings.discount * self._final_values()[truncated]
            self.buffer.end(ended, rewards)
            self._own_seat[ended] = self._rng.integers(rewards.shape[1], size=len(ended))
            self.decisions += len(actions)
            self.ended += len(ended)
            self.truncated += int(np.count_nonzero(truncated))

    def _actions(self, past: nn.Module | None, interruptible: Interruptible) -> Indices | None:
        batch, step = self._batch, self._step
        player = np.where(step.seat == self._own_seat, LEARNER, self._rival)
        if past is None:
            player[player == PAST] = LEARNER
        inputs = network_inputs(self._network, batch, step.seat, step.observation, step.action_mask)
        actions = np.zeros(len(player), np.int64)

        rows, samples = self._act(self._network, inputs, player == LEARNER, actions)
        self.buffer.add(rows, step.seat[rows], samples)
        if past is not None:
            self._act(past, inputs, player == PAST, actions)
        if self._opponents and (asked := player >= 0).any():
            answers = interruptible(partial(batch.ask, self._opponents, self._players, asked))
            return None if answers is None else np.where(asked, answers, actions)
        return actions

    def _act(
        self, network: nn.Module, inputs: InputArrays, where: Flags, actions: Indices
    ) -> tuple[Indices, Samples]:
        """Fill in `actions` at these tables. Returns those with a choice, and their samples."""
        rows = np.flatnonzero(where)
        legal = PackedLegal.of(inputs["action_mask"].take(rows, axis=0))
        # With one legal action there is nothing to compute, and nothing to learn.
        actions[rows] = legal.actions[0]
        with_choice = np.flatnonzero(legal.valid[1:2].any(axis=0))
        rows, legal = rows[with_choice], legal.take(with_choice)

        inputs = inputs.take(rows)
        logits, value = evaluate(network, inputs)
        odds = legal.odds(logits)
        chosen = draw(odds, self._rng)
        actions[rows] = legal.action_at(chosen)
        probability = odds[chosen, np.arange(len(rows))] / odds.sum(axis=0)
        return rows, Samples(inputs, chosen, probability, value)

    def _final_values(self) -> Floats:
        """(games just ended, seats): the values to bootstrap from."""
        final, values = self._batch.final(), []
        all_legal = np.ones((len(final), len(final.game.actions)), np.bool_)
        for seat in range(final.game.num_players):
            seats = np.full(len(final), seat)
            inputs = network_inputs(self._network, final, seats, final.observe(seat), all_legal)
            values.append(evaluate(self._network, inputs)[1])
        return np.stack(values, axis=1)


@torch.no_grad()
def evaluate(network: nn.Module, inputs: InputArrays) -> tuple[Floats, Floats]:
    """The logits (rows, actions) and the value (rows,). A network is never given no rows."""
    if not len(mask := inputs["action_mask"]):
        return np.empty(mask.shape, np.float32), np.empty(0, np.float32)
    logits, value = checked_forward(network, inputs.tensors(next(network.parameters()).device))
    return logits.cpu().numpy(), value.cpu().numpy().copy()


class RolloutBuffer:
    """A rollout's samples. A seat's latest has no return yet, and waits for the next rollout."""

    def __init__(self, tables: int, seats: int, rollout: int) -> None:
        self._trajectories = Trajectories(tables, seats, capacity=tables * (rollout + seats))
        self._samples: list[Samples] = []

    def add(self, tables: Indices, seats: Indices, samples: Samples) -> None:
        """Record one step, with a sample for each of these tables."""
        self._trajectories.add(tables, seats)
        self._samples.append(samples)

    def end(self, tables: Indices, rewards: Floats) -> None:
        """These games have ended, and paid (tables, seats)."""
        self._trajectories.pay(tables, rewards)
        self._trajectories.end(tables)

    def compute_returns(self, discount: float, gae_lambda: float) -> tuple[Samples, Floats]:
        """Take out the samples whose lambda-returns are known, with those returns."""
        samples = Samples.concatenate(self._samples)
        returns, known = self._trajectories.lambda_returns(samples.value, discount, gae_lambda)
        self._samples = [samples.take(self._trajectories.keep_latest())]
        rows = np.flatnonzero(known)
        return samples.take(rows), returns[rows]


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


def ppo_loss(
    network: nn.Module, minibatch: Minibatch, settings: Settings, remaining: float
) -> tuple[Tensor, Tensor]:
    """The loss, and the weighted mean of each of `METRICS`."""
    device, samples = next(network.parameters()).device, minibatch.samples
    if not (size := len(samples.value)):
        nothing = torch.zeros(len(METRICS), device=device)
        return nothing.sum().requires_grad_(), nothing
    all_logits, value = checked_forward(network, samples.inputs.tensors(device))
    legal = PackedLegal.of(samples.inputs["action_mask"])
    actions, valid, chosen, old_probability, returns, advantages, importance = (
        torch.from_numpy(array).to(device)
        for array in (*legal, samples.legal_index, samples.probability, *minibatch[1:])
    )
    logits = all_logits.T.gather(0, actions).where(valid, _MASKED_LOGIT)  # (most legal, rows)
    log_probs = logits.log_softmax(dim=0)
    log_ratio = log_probs.gather(0, chosen[None])[0] - old_probability.log()
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    terms = {
        "policy_loss": -torch.minimum(ratio * advantages, clipped * advantages),
        "value_loss": (value - returns).square(),
        "entropy": -logits.softmax(dim=0) * log_probs,
        "kl": ratio.detach() - 1 - log_ratio.detach(),
        "clip_fraction": ratio != clipped,
        "log_probability": log_probs * valid / valid.sum(dim=0),
    }
    metrics = torch.stack([(terms[name] * importance).sum() for name in METRICS]) / size
    policy_loss, value_loss, entropy, *_, log_probability = metrics
    # Entropy alone lets go of an action once it is rare, and it is never tried again.
    entropy_bonus = entropy + settings.barrier * log_probability
    loss = policy_loss + settings.value_weight * value_loss
    return loss - entropy_weight(settings, remaining) * entropy_bonus, metrics.detach()


def entropy_weight(settings: Settings, remaining: float) -> float:
    """It decays to 0. `entropy_fade` moves the bonus in time, and leaves its mean alone."""
    fade = settings.entropy_fade
    return settings.entropy * (fade + 1) / 2 * remaining**fade


def learning_rate(settings: Settings, gradient_steps: int, remaining: float) -> float:
    """It warms up, by steps or by the budget if that is sooner, and decays to 0."""
    by_steps = (gradient_steps + 1) / (settings.warm_up + 1)
    warm_up = min(max(by_steps, (1 - remaining) / MAX_WARM_UP), 1)
    return settings.learning_rate * warm_up * remaining**settings.rate_fade
