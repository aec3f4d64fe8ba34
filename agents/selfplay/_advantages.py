"""Generalised advantage estimation (GAE) along each seat's own decisions. It needs no torch."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinocards._util import checks
from dinocards._util.arrays import Flags, Indices

_NONE = -1  # also the index of a spare last row, which takes the writes for seats with no decision


class Trajectories:
    """Links each decision to the same seat's next one in that game, or to the game's end.

    Decisions are rows, numbered in the order in which they are added.
    """

    def __init__(self, games: int, seats: int, capacity: int) -> None:
        self._latest = np.full((games, seats), _NONE)  # each seat's last row, in a running game
        self._next = np.full(capacity + 1, _NONE)
        self._reward = np.zeros(capacity + 1)  # paid to the seat before its next row
        self._starts = [0]  # the first row of each step, and then the number of rows

    def add(self, games: Indices, seats: Indices) -> None:
        """One step, in which one seat decided in each of these games."""
        start, stop = self._starts[-1], self._starts[-1] + len(games)
        rows = np.arange(start, stop)
        self._next[self._latest[games, seats]] = rows
        self._next[start:stop], self._reward[start:stop] = _NONE, 0
        self._latest[games, seats] = rows
        self._starts.append(stop)

    def pay(self, games: Indices, rewards: NDArray[Any]) -> None:
        """Credit (games, seats) to each seat's latest decision."""
        self._reward[self._latest[games]] += rewards

    def end(self, games: Indices) -> None:
        self._latest[games] = _NONE

    def lambda_returns(
        self, value: NDArray[Any], discount: float, gae_lambda: float
    ) -> tuple[NDArray[Any], Flags]:
        """Each row's value plus its advantage, and whether that is known.

        It is not for a seat's latest decision in a running game, which gets its value.
        """
        known = np.ones(len(value), np.bool_)
        known[self._latest[self._latest != _NONE]] = False
        returns = np.where(known, self._reward[: len(value)].astype(value.dtype), value)
        for stop, start in pairwise(reversed(self._starts)):
            rows = start + np.flatnonzero(self._next[start:stop] != _NONE)
            later = self._next[rows]
            next_advantage = returns[later] - value[later]
            returns[rows] += discount * (value[later] + gae_lambda * next_advantage)
        return returns, known

    def keep_latest(self) -> Indices:
        """Drop the rows whose returns are known. The rest, which are returned, come first now."""
        games, seats = (self._latest != _NONE).nonzero()
        rows = self._latest[games, seats]
        rewards = self._reward[rows]
        self._latest[:], self._starts = _NONE, [0]
        self.add(games, seats)
        self._reward[: len(rows)] = rewards
        return rows


def advantages(
    seat: ArrayLike,
    value: ArrayLike,
    reward: ArrayLike,
    terminated: ArrayLike,
    truncated: ArrayLike | None = None,
    final_value: ArrayLike | None = None,
    discount: float = 1.0,
    gae_lambda: float = 0.95,
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Compute generalised advantage estimates (GAE) for games in which seats take turns.

    Give it arrays stacked from T steps of a batch. It follows each seat's own decisions: the
    successor of a decision is the same seat's next one in that game, and its reward is all that the
    seat was paid in between.

    It returns the advantages and a flag for whether each is known, both of shape (T, games). An
    advantage is unknown, and 0, if the arrays hold neither a successor nor the end of the game. The
    decision before such a one bootstraps from its value.

    Args:
        seat: The seat that acted at each step, of shape (T, games).
        value: That seat's value estimate, of shape (T, games).
        reward: What the batch paid for that action, of shape (T, games, seats).
        terminated: Whether that action ended the game, of shape (T, games).
        truncated: Whether the game was truncated after that action, of shape (T, games).
        final_value: Each seat's value estimate where a game was truncated, shaped like `reward`. It
            is needed only if some game was.
        discount: The discount from one decision of a seat to its next.
        gae_lambda: GAE's lambda. 0 relies on the value estimates, and 1 on the rewards alone.
    """
    discount = checks.number(discount, 0, 1, "discount")
    gae_lambda = checks.number(gae_lambda, 0, 1, "gae_lambda")
    rewards = np.array(reward, np.float64)
    if rewards.ndim != 3:
        raise ValueError(f"reward must have shape (T, games, seats), not {rewards.shape}")
    steps, games, seats = rewards.shape
    actors = _shaped(seat, "seat", (steps, games))
    if actors.dtype.kind not in "iu" or ((actors < 0) | (actors >= seats)).any():
        raise ValueError(f"seat must hold whole numbers from 0 to {seats - 1}")
    values = _shaped(value, "value", actors.shape).astype(np.float64)
    ended = _shaped(terminated, "terminated", actors.shape).astype(np.bool_)
    if truncated is not None:
        cut = _shaped(truncated, "truncated", actors.shape).astype(np.bool_) & ~ended
        ended |= cut
        if final_value is not None:
            final_values = _shaped(final_value, "final_value", rewards.shape).astype(np.float64)
            rewards[cut] += discount * final_values[cut]
        elif cut.any():
            raise ValueError("some games were truncated, so final_value is needed")

    trajectories, every_game = Trajectories(games, seats, capacity=values.size), np.arange(games)
    for t in range(steps):
        trajectories.add(every_game, actors[t])
        trajectories.pay(every_game, rewards[t])
        trajectories.end(np.flatnonzero(ended[t]))
    returns, known = trajectories.lambda_returns(values.ravel(), discount, gae_lambda)
    known = known.reshape(steps, games)
    return np.where(known, returns.reshape(steps, games) - values, 0).astype(np.float32), known


def _shaped(given: ArrayLike, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    array = np.asarray(given)
    if array.shape != shape or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must be numbers of shape {shape}, to match reward, "
            f"not {array.dtype} of shape {array.shape}"
        )
    return array
