"""Helpers for vectorised rules, which keep games on the last axis of every array.

A rule applies to the games in a boolean `where` by multiplying with it. On arrays of bytes that
is several times faster than indexing or `np.where`, as it needs neither branches nor indices.
"""

from collections.abc import Mapping
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core.records import Indices, States, widened

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Extents = Mapping[str, tuple[int, ...]]

FEW_GAMES = 512  # up to here, a call to NumPy costs more than its elements
COLUMN = np.arange(256, dtype=np.uint8)[:, None]  # slice it for a column of seats or kinds


class Columns(SimpleNamespace):
    """Many games: an array for each field of their record, and `stack`."""

    stack: Bytes

    def __len__(self) -> int:
        return len(self.seed)

    @classmethod
    def of(cls, states: States, extents: Extents) -> "Columns":
        """`extents` cuts the fields down to the seats and cards in use."""
        fields = {"stack": states.stacks.T.copy()}
        for name in states.records.dtype.names or ():
            used = states.records[name][(slice(None), *map(slice, extents.get(name, ())))]
            fields[name] = np.moveaxis(used, 0, -1).copy()
        return cls(**fields)

    def states(self, dtype: np.dtype[np.void]) -> States:
        records = np.zeros(len(self), dtype)
        for name in dtype.names or ():
            values = np.moveaxis(getattr(self, name), -1, 0)
            records[name][tuple(map(slice, values.shape))] = values
        return States(records, self.stack.T.copy())

    def take(self, rows: Indices) -> "Columns":
        return Columns(**{name: array.take(rows, axis=-1) for name, array in vars(self).items()})

    def put(self, rows: Indices, games: "Columns") -> None:
        if len(games.stack) > len(self.stack):
            self.stack = np.ascontiguousarray(widened(self.stack.T, len(games.stack)).T)
        for name, values in vars(games).items():
            array = getattr(self, name)
            (array[: len(values)] if name == "stack" else array)[..., rows] = values


def some(where: NDArray[Any]) -> bool:
    """`where.any()`, at a fifth of the cost per call."""
    return bool(np.count_nonzero(where))


def assign(target: NDArray[Any], value: Any, where: Flags) -> None:
    """Set `target` to `value` in the games `where`."""
    change = target ^ value
    change *= where.view(target.dtype) if target.itemsize == 1 else where.astype(target.dtype)
    target ^= change


def one_hot(values: Bytes, size: int, first: int = 0) -> Flags:
    """(..., games) to (..., size, games)."""
    return values[..., None, :] == COLUMN[first : first + size]


def total(rows: NDArray[Any]) -> Bytes:
    """The sum over the first axis, which must stay below 256."""
    return np.add.reduce(rows, axis=0, dtype=np.uint8)


def chosen(rows: NDArray[Any], hot: Flags) -> NDArray[Any]:
    """Each game's entry in the row that `hot` marks, or 0 if it marks none."""
    return np.bitwise_or.reduce(rows * hot.view(np.uint8), axis=0)


def left_of(seat: Bytes, distance: Any, num_players: int) -> Bytes:
    ahead = seat + distance
    # Below `num_players` the difference wraps around to a large byte.
    return np.minimum(ahead, ahead - num_players)


def from_seat(rows: NDArray[Any], seat: Flags) -> NDArray[Any]:
    """Turn (seats, ..., games) so that the seat marked in `seat` comes first."""
    marks = seat.astype(rows.dtype)
    turned = rows * marks[0]
    for first in range(1, len(rows)):
        moved = rows * marks[first]
        turned[:-first] |= moved[first:]
        turned[-first:] |= moved[:first]
    return turned


def running_total(counts: NDArray[Any]) -> NDArray[Any]:
    """`np.cumsum` over the first axis, which NumPy itself does one game at a time."""
    passed = counts.copy()
    if passed.shape[-1] > FEW_GAMES:
        for earlier, row in pairwise(passed):
            row += earlier
        return passed
    reach = 1
    while reach < len(passed):  # more additions, in fewer calls
        passed[reach:] += passed[:-reach]
        reach *= 2
    return passed


def take_card(counts: Bytes, rank: NDArray[Any], where: Any) -> Bytes:
    """Remove the card of that rank from piles kept as (kinds, games), and return its kind."""
    kind = total(running_total(counts[:-1]) <= rank.astype(np.uint8))
    counts -= one_hot(kind, len(counts)) & where
    return kind


def take_cards(counts: Bytes, ranks: Bytes) -> Bytes:
    """The kinds that `take_card` would give for each row of `ranks` in turn."""
    passed = running_total(counts[:-1])
    beyond = np.empty((len(ranks), *passed.shape), np.bool_)
    for rank, marks in zip(ranks, beyond, strict=True):
        np.greater(passed, rank, out=marks)
        passed -= marks.view(np.uint8)
    return len(passed) - np.add.reduce(beyond.view(np.uint8), axis=1, dtype=np.uint8)
