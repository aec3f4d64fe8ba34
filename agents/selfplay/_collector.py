"""Playing a rollout: the learner's choices at a batch of tables, and their returns."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import call
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from dinocards import Agent, Game
from dinocards._util.arrays import Flags, Indices
from dinocards.agents._inputs import InputArrays, checked_forward, network_inputs
from dinocards.agents._policy import Floats, PackedLegal, draw
from dinocards.agents.selfplay._advantages import Trajectories
from dinocards.agents.selfplay._settings import Settings, opponent_tables
from dinocards.toolkit import history_for, scope_of

LEARNER, PAST = -2, -1  # who plays a seat; the opponents count from 0
# Calls a function that asks the opponents, or gives None if the run must stop instead.
Interruptible = Callable[[Callable[[], Indices]], Indices | None]


class Choices(NamedTuple):
    """The learner's choices, a row each."""

    inputs: InputArrays
    odds: Floats  # (most legal, rows): in proportion to the legal actions' probabilities
    legal_index: Indices  # (rows,): the action, counted among the legal ones
    probability: Floats  # (rows,): of that action, when it was taken
    value: Floats  # (rows,)

    def take(self, rows: Indices) -> "Choices":
        arrays = (part.take(rows, axis=-1) for part in self[1:])
        return Choices._make([self.inputs.take(rows), *arrays])

    @classmethod
    def concatenate(cls, parts: Sequence["Choices"]) -> "Choices":
        inputs, all_odds, *rest = zip(*parts, strict=True)
        ends = np.cumsum([each.shape[1] for each in all_odds])
        odds = np.zeros((max(map(len, all_odds)), ends[-1]), np.float32)
        for end, each in zip(ends, all_odds, strict=True):
            odds[: len(each), end - each.shape[1] : end] = each
        return cls(InputArrays.concatenate(inputs), odds, *map(np.concatenate, rest))


class Rollout(NamedTuple):
    choices: Choices
    returns: Floats  # (rows,): lambda-returns
    known: Flags  # (rows,): whether the return is. The other rows come again in the next rollout


class Collector:
    """Plays a batch of games, one at each table.

    At some tables the learner has every seat. At the rest it has one, drawn for each game, and
    an opponent or a past version has the others.
    """

    def __init__(
        self,
        game: Game,
        network: nn.Module,
        settings: Settings,
        opponents: list[Agent],
        seed: int,
        opponent_weights: Sequence[float] | None = None,
        threads: int = 1,
    ) -> None:
        tables, seats = settings.tables, game.num_players
        self._network, self._settings, self._opponents = network, settings, opponents
        self._rng = np.random.default_rng(seed)
        window = history_for([network, *opponents])
        self._batch = game.batch(
            tables, threads=threads, history=window, history_scope=scope_of(network)
        )
        self._step = self._batch.reset(seed=seed)
        self.buffer = RolloutBuffer(tables, seats, settings.rollout)
        self.decisions = self.ended = self.truncated = 0  # in the last rollout

        fixed = opponent_tables(settings, opponent_weights or [1] * len(opponents))
        past = round((tables - sum(fixed)) * settings.pool_share)
        counts = [*fixed, past, tables - sum(fixed) - past]
        # (tables,): who has the seats other than `_own_seat`.
        self._rival = np.repeat([*range(len(fixed)), PAST, LEARNER], counts)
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

        rows, choices = self._act(self._network, inputs, player == LEARNER, actions)
        self.buffer.add(rows, step.seat[rows], choices)
        if past is not None:
            self._act(past, inputs, player == PAST, actions)
        if self._opponents and (asked := player >= 0).any():
            answers = interruptible(partial(batch.ask, self._opponents, self._players, asked))
            return None if answers is None else np.where(asked, answers, actions)
        return actions

    def _act(
        self, network: nn.Module, inputs: InputArrays, where: Flags, actions: Indices
    ) -> tuple[Indices, Choices]:
        """Fill in `actions` at these tables. Returns those with a choice, and their choices."""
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
        return rows, Choices(inputs, odds, chosen, probability, value)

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
    logits, value, _ = checked_forward(network, inputs.tensors(next(network.parameters()).device))
    return logits.cpu().numpy(), value.cpu().numpy().copy()


class RolloutBuffer:
    """A rollout's choices. A seat's latest has no return yet, and waits for the next rollout."""

    def __init__(self, tables: int, seats: int, rollout: int) -> None:
        self._trajectories = Trajectories(tables, seats, capacity=tables * (rollout + seats))
        self._choices: list[Choices] = []

    def add(self, tables: Indices, seats: Indices, choices: Choices) -> None:
        """Record one step, with a choice at each of these tables."""
        self._trajectories.add(tables, seats)
        self._choices.append(choices)

    def end(self, tables: Indices, rewards: Floats) -> None:
        """These games have ended, and paid (tables, seats)."""
        self._trajectories.pay(tables, rewards)
        self._trajectories.end(tables)

    def compute_returns(self, discount: float, gae_lambda: float) -> Rollout:
        """Take out the choices. Those whose returns are not known yet also stay."""
        choices = Choices.concatenate(self._choices)
        returns, known = self._trajectories.lambda_returns(choices.value, discount, gae_lambda)
        self._choices = [choices.take(self._trajectories.keep_latest())]
        return Rollout(choices, returns, known)
