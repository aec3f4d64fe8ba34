"""Credit for each seat's own choices, across other seats' turns and the ends of rollouts."""

from typing import NamedTuple

import numpy as np

from dinocards._kit.arrays import Bytes, Flags, Indices
from dinocards.agents._policy import Floats

_NONE = -1  # also the index of a spare last entry, which takes the writes for seats without choices


class Choices(NamedTuple):
    """Decisions of the learner, a row each."""

    observation: Bytes
    mask: Flags
    place: Indices  # of the action among the legal ones
    probability: Floats  # of that action, when it was taken
    value: Floats

    def take(self, rows: Indices) -> "Choices":
        return Choices._make(part.take(rows, axis=0) for part in self)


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
        choices = Choices._make(map(np.concatenate, zip(*self._steps, strict=True)))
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
