"""The algorithm: masked PPO, with one policy for all seats and a pool of its past versions.

`Learner.update` is one round of it. `Tables` plays the games, `Ledger` gives each seat the credit
for its own choices, `telling` picks those to learn from, and `losses` says what is learned.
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

from dinocards._core.agent import Agent, AgentLike, ask, history_for
from dinocards._core.batch import Game
from dinocards._kit.arrays import Indices
from dinocards._kit.chance import SEATING_STREAM, SEED_LIMIT, below_each
from dinocards.agents._inputs import Positions, outputs_of, shown
from dinocards.agents._loading import load
from dinocards.agents._policy import Floats, Menu, draw
from dinocards.agents._torch_state import as_real
from dinocards.agents.selfplay._mlp import Mlp, unchanging
from dinocards.agents.selfplay._optimiser import Soap
from dinocards.agents.selfplay._settings import Settings
from dinocards.agents.selfplay._team import Team

METRICS = ("policy_loss", "value_loss", "entropy", "kl", "clip_fraction", "log_probability")
MAX_GRADIENT_NORM = 1.0
LONGEST_WARM_UP = 0.2  # of the budget, or a short run would never reach its learning rate
CRITIC_UPDATES = 8  # in which a network that came without a value learns nothing else
VALUE_PULL = 0.3  # a choice's pull on the value, where its pull on the policy is at most 1
LEAST_PULL = 0.2  # of the mean. It bounds the weight of a choice that is seldom kept
LEARNER, PAST = -2, -1  # who plays a seat; the opponents count from 0
_NEVER = -1e9  # the logit of padding; minus infinity would make the entropy NaN
_NONE = -1  # also the index of a spare last entry, which takes the writes for seats without choices
# Runs the asking of an opponent, or gives None if the run cannot wait for it.
Patience = Callable[[Callable[[], Indices]], Indices | None]


class Choices(NamedTuple):
    """Decisions of the learner, a row each."""

    positions: Positions
    place: Indices  # of the action among the legal ones
    probability: Floats  # of that action, when it was taken
    value: Floats

    def take(self, rows: Indices) -> "Choices":
        return Choices._make(part.take(rows) for part in self)

    @classmethod
    def joined(cls, parts: Sequence["Choices"]) -> "Choices":
        positions, *rest = zip(*parts, strict=True)
        return cls(Positions.joined(positions), *map(np.concatenate, rest))


class Learner:
    def __init__(
        self,
        game: Game,
        network: nn.Module,
        settings: Settings,
        seed: int,
        team: Team,
        copy_of: Callable[[nn.Module], nn.Module] = copy.deepcopy,
    ) -> None:
        self.copy_of = copy_of
        self.game, self.settings, self.seed, self.team = game, settings, seed, team
        self.network = network.to(team.device).eval()
        team.follow(self.network)  # processes may have been given seeds of their own
        self.optimiser = Soap([each for each in network.parameters() if each.requires_grad])
        self.pool = [copy_of(network)]
        self.updates = 0
        self.critic_updates = CRITIC_UPDATES * (isinstance(network, Mlp) and network.lacks_value)

    def sit_down(
        self, opponents: Sequence[AgentLike] = (), network: Any = None, mix: Sequence[Game] = ()
    ) -> None:
        """Deal. Each process, and each resumption, gets games of its own."""
        self._rng = np.random.default_rng([self.seed, self.updates, self.team.rank])
        deals, *seeds = self._rng.integers(SEED_LIMIT, size=2 + len(opponents)).tolist()
        torch.default_generator.manual_seed(seeds.pop())  # for dropout
        self.opponents = agents = [
            load(each, self.game, seed, network=network)
            for each, seed in zip(opponents, seeds, strict=True)
        ]
        games = list(mix) or [self.game]
        sizes = Counter(games[table % len(games)] for table in range(self.settings.tables))
        self.rooms = [
            Tables(game, self.network, replace(self.settings, tables=size), agents, deals ^ room)
            for room, (game, size) in enumerate(sizes.items())
        ]

    def update(self, remaining: float, patience: Patience = call) -> dict[str, float]:
        """Play a rollout and learn from it. `remaining` is the share of the budget left."""
        settings, network = self.settings, self.network
        past = self.pool[self._rng.integers(len(self.pool))]
        # Early versions are so weak that playing them teaches the wrong things.
        worth_playing = self.updates >= settings.pool_after
        with unchanging(network), unchanging(past):
            for tables in self.rooms:
                tables.play(past if worth_playing else None, patience)
        if isinstance(network, Mlp) and self.updates < self.critic_updates:
            metrics = self._fit_value(network, *self._settled(gae_lambda=1))
        else:
            metrics = self._improve(*self._settled(settings.gae_lambda), remaining)
        self.team.follow(network)  # unlike machines round differently

        self.updates += 1
        if self.updates % settings.pool_every == 0:
            self.pool = [*self.pool, self.copy_of(network)][-settings.pool_size :]
        return metrics

    def _settled(self, gae_lambda: float) -> tuple[Choices, Floats]:
        parts = [tables.ledger.settle(self.settings.discount, gae_lambda) for tables in self.rooms]
        choices, returns = zip(*parts, strict=True)
        return parts[0] if len(parts) == 1 else (Choices.joined(choices), np.concatenate(returns))

    def _fit_value(self, network: Mlp, choices: Choices, returns: Floats) -> dict[str, float]:
        network.fit_value(choices.positions.inputs(self.team.device), torch.from_numpy(returns))
        with torch.no_grad():
            advantages, weights = np.zeros_like(returns), np.ones_like(returns)
            terms = losses(network, choices, returns, advantages, weights, self.settings)
        return dict(zip(METRICS, terms.tolist(), strict=True)) | {"choices": len(returns)}

    def _improve(self, choices: Choices, returns: Floats, remaining: float) -> dict[str, float]:
        settings = self.settings
        advantages = returns - choices.value
        if len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)
        kept, weights = telling(advantages, choices.probability, settings.keep_share, self._rng)

        fade = settings.entropy_fade  # it moves the bonus in time, and leaves its mean alone
        entropy_weight = settings.entropy * (fade + 1) / 2 * remaining**fade
        measured = []
        self.network.train()
        for _ in range(settings.epochs):
            # A fixed number of steps, however many choices there are, keeps processes in time.
            for part in np.array_split(self._rng.permutation(len(kept)), settings.minibatches):
                rows = kept[part]
                minibatch = choices.take(rows), returns[rows], advantages[rows], weights[part]
                terms = losses(self.network, *minibatch, settings)
                policy_loss, value_loss, entropy, *_, log_probability = terms
                # Entropy alone lets go of an action once it is rare, and it is never tried again.
                variety = entropy + settings.barrier * log_probability
                bonus = entropy_weight * variety
                self._descend(policy_loss + settings.value_weight * value_loss - bonus, remaining)
                measured.append(terms.detach())
        self.network.eval()
        means = torch.stack(measured).mean(dim=0).tolist()
        return dict(zip(METRICS, means, strict=True)) | {"choices": len(kept)}

    def _descend(self, loss: Tensor, remaining: float) -> None:
        own = torch.autograd.grad(loss, self.optimiser.weights, materialize_grads=True)
        gradients = self.team.average([as_real(gradient) for gradient in own])
        norm = torch.stack([gradient.norm() for gradient in gradients]).norm()
        if not norm.isfinite():
            raise ValueError("training has diverged; lower learning_rate")
        shrink = (MAX_GRADIENT_NORM / norm).clamp(max=1)
        by_steps = (self.optimiser.steps + 1) / (self.settings.warm_up + 1)
        rise = min(max(by_steps, (1 - remaining) / LONGEST_WARM_UP), 1)
        rate = self.settings.learning_rate * rise * remaining**self.settings.rate_fade
        self.optimiser.step([gradient * shrink for gradient in gradients], rate)


class Tables:
    """At some the learner has every seat. At the rest it has one, drawn for each game."""

    def __init__(
        self, game: Game, learner: nn.Module, settings: Settings, opponents: list[Agent], seed: int
    ) -> None:
        size = settings.tables
        self._learner, self._settings, self._opponents = learner, settings, opponents
        self._rng = np.random.default_rng(seed)
        self._batch = game.batch(size, history=history_for([learner, *opponents]))
        self._step = self._batch.reset(seed=seed)
        fixed = round(size * settings.opponent_share) if opponents else 0
        past = round((size - fixed) * settings.pool_share)
        self._rivals = np.repeat([0, PAST, LEARNER], [fixed, past, size - fixed - past])
        self._rivals[:fixed] = np.resize(np.arange(len(opponents)), fixed)
        self.ledger = Ledger(size, game.num_players, settings.rollout)
        self.decisions = self.ended = self.truncated = 0  # in the last rollout

    def play(self, past: nn.Module | None, patience: Patience = call) -> None:
        """One rollout, into the ledger. One that `patience` cuts short must be the last.

        Without a past version, the learner has its seats too.
        """
        self.decisions = self.ended = self.truncated = 0
        for _ in range(self._settings.rollout):
            if (actions := self._actions(past, patience)) is None:
                break
            self._step = step = self._batch.step(actions)
            ended = np.flatnonzero(step.terminated | step.truncated)
            self.decisions += len(actions)
            self.ended += len(ended)
            self.truncated += int(np.count_nonzero(step.truncated))
            payoffs = step.reward[ended]
            if (cut := step.truncated[ended]).any():
                payoffs[cut] += self._settings.discount * self._final_values()[cut]
            self.ledger.end(ended, payoffs)

    def _actions(self, past: nn.Module | None, patience: Patience) -> Indices | None:
        batch, step = self._batch, self._step
        own_seat = below_each(batch.game.num_players, batch.seeds, SEATING_STREAM, 0)
        player = np.where(step.seat == own_seat.astype(np.int64), LEARNER, self._rivals)
        if past is None:
            player[player == PAST] = LEARNER
        positions = shown(self._learner, batch, step.seat, step.observation, step.action_mask)
        menu = Menu.of(step.action_mask)
        # With one legal action there is nothing to compute, and nothing to learn.
        actions, has_choice = menu.actions[0].copy(), menu.offered[1:2].any(axis=0)
        rows = np.flatnonzero(has_choice & (player == LEARNER))
        actions[rows], choices = self._choose(self._learner, positions, menu, rows)
        self.ledger.add(rows, step.seat[rows], choices)
        if past is not None and len(rows := np.flatnonzero(has_choice & (player == PAST))):
            actions[rows], _ = self._choose(past, positions, menu, rows)
        for number, opponent in enumerate(self._opponents):
            if (asked := player == number).any():
                if (answer := patience(partial(ask, opponent, batch.view(asked)))) is None:
                    return None
                actions[asked] = answer
        return actions

    def _choose(
        self, network: nn.Module, positions: Positions, menu: Menu, rows: Indices
    ) -> tuple[Indices, Choices]:
        positions, menu = positions.take(rows), Menu._make(part.take(rows, 1) for part in menu)
        logits, value = judged(network, positions)
        weights = menu.weights(logits)
        places = draw(weights, self._rng)
        probability = weights[places, np.arange(len(rows))] / weights.sum(axis=0)
        return menu.at(places), Choices(positions, places, probability, value)

    def _final_values(self) -> Floats:
        """(games just ended, seats): what each seat could still have expected."""
        final, values = self._batch.final(), []
        anything = np.ones((len(final), len(final.game.actions)), np.bool_)
        for seat in range(final.game.num_players):
            seats = np.full(len(final), seat)
            positions = shown(self._learner, final, seats, final.observe(seat), anything)
            values.append(judged(self._learner, positions)[1])
        return np.stack(values, axis=1)


@torch.no_grad()
def judged(network: nn.Module, positions: Positions) -> tuple[Floats, Floats]:
    """The logits and the value. No network is asked about no rows."""
    if not len(mask := positions["action_mask"]):
        return np.empty(mask.shape, np.float32), np.empty(0, np.float32)
    logits, value = outputs_of(network, positions.inputs(next(network.parameters()).device))
    return logits.cpu().numpy(), value.cpu().numpy().copy()


class Ledger:
    """Links each choice to the same seat's next one, or to the end of its game.

    A seat's latest choice has neither yet. It stays open, and is settled in a later rollout.
    """

    def __init__(self, tables: int, seats: int, rollout: int) -> None:
        capacity = tables * (seats + rollout) + 1
        self._latest = np.full((tables, seats), _NONE)
        self._next = np.full(capacity, _NONE)
        self._payoff = np.zeros(capacity, np.float32)
        self._steps: list[Choices] = []
        self._size = 0

    def add(self, tables: Indices, seats: Indices, choices: Choices) -> None:
        """Record one step, in which each of these tables made one choice."""
        rows = np.arange(self._size, self._size + len(tables))
        self._next[self._latest[tables, seats]] = rows
        self._next[rows] = _NONE
        self._latest[tables, seats] = rows
        self._steps.append(choices)
        self._size += len(rows)

    def end(self, tables: Indices, payoffs: Floats) -> None:
        """Pay (tables, seats) to each seat's last choice in these games."""
        self._payoff[self._latest[tables]] = payoffs
        self._latest[tables] = _NONE

    def settle(self, discount: float, gae_lambda: float) -> tuple[Choices, Floats]:
        """Take out all but the open choices, with their lambda-returns."""
        choices = Choices.joined(self._steps)
        tables, seats = (self._latest != _NONE).nonzero()
        still_open = self._latest[tables, seats]
        is_open = np.zeros(self._size, np.bool_)
        is_open[still_open] = True
        value = choices.value
        returns = np.where(is_open, value, self._payoff[: self._size])
        stop = self._size
        for step in reversed(self._steps):
            start = stop - len(step.value)
            rows = start + np.flatnonzero(self._next[start:stop] != _NONE)
            later = self._next[rows]
            returns[rows] = discount * (value[later] + gae_lambda * (returns[later] - value[later]))
            stop = start
        self._latest[:], self._steps, self._size = _NONE, [], 0
        self.add(tables, seats, choices.take(still_open))
        settled = np.flatnonzero(~is_open)
        return choices.take(settled), returns[settled]


def telling(
    advantages: Floats, probability: Floats, share: float, rng: np.random.Generator
) -> tuple[Indices, Floats]:
    """A share of the rows, mostly those that teach much, and weights that make them stand for all.

    It is priority sampling (Duffield et al., 2007), so a weighted mean over them has no bias.
    """
    size = len(advantages)
    count = math.ceil(share * size)
    if count == size:
        return np.arange(size), np.ones(size, np.float32)
    # Roughly the size of a row's gradient: a sure choice teaches the value, but not the policy.
    pull = np.abs(advantages) * (1 - probability + VALUE_PULL)
    pull += LEAST_PULL * pull.mean() + 1e-6
    priority = pull / (1 - rng.random(size, np.float32))
    order = np.argpartition(-priority, count)
    kept, bar = order[:count], priority[order[count]]
    return kept, np.maximum(bar / pull[kept], 1) * (count / size)


def losses(
    network: nn.Module,
    choices: Choices,
    returns: Floats,
    advantages: Floats,
    weights: Floats,
    settings: Settings,
) -> Tensor:
    """The weighted mean over a minibatch of each of `METRICS`."""
    device = next(network.parameters()).device
    if not len(returns):
        return torch.zeros(len(METRICS), device=device, requires_grad=True)
    every_logit, value = outputs_of(network, choices.positions.inputs(device))
    menu = Menu.of(choices.positions["action_mask"])
    actions, offered, place, probability, target, advantage, weight = (
        torch.from_numpy(array).to(device)
        for array in (*menu, choices.place, choices.probability, returns, advantages, weights)
    )
    logits = every_logit.T.gather(0, actions).where(offered, _NEVER)  # (places, rows)

    log_policy = logits.log_softmax(dim=0)
    log_ratio = log_policy.gather(0, place[None])[0] - probability.log()
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    terms = (
        -torch.minimum(ratio * advantage, clipped * advantage),
        (value - target).square(),
        -logits.softmax(dim=0) * log_policy,
        ratio.detach() - 1 - log_ratio.detach(),
        ratio != clipped,
        log_policy * offered / offered.sum(dim=0),
    )
    return torch.stack([(term * weight).sum() for term in terms]) / len(returns)
