"""The state of a game as a NumPy record: the form in which backends hand games to other code."""

from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

# One game or its rules, with fields as attributes: a compiled record, or plain ints and lists.
Record = Any
# A row of small integers: a compiled array, or a list.
Row = Any
Indices = NDArray[np.int64]

# Values of `end`.
RUNNING, FINISHED, TRUNCATED, FORFEITED = range(4)
END_NAMES = ("open", "finished", "truncated", "forfeit")

# What a backend may be told to do with a game in place of an action.
SKIP, FORFEIT, BEGIN = -1, -2, -3

HEADER: list[tuple[Any, ...]] = [
    ("seed", "u8"),
    ("steps", "u4"),  # decisions so far
    ("acted", "u2"),  # a bit for each seat that has made a decision
    ("winners", "u2"),  # a bit for each winning seat
    ("end", "u1"),
    ("phase", "u1"),
    ("to_play", "u1"),
    ("stacked", "u1"),  # how many cards of the game's stack are still to be dealt
]


@dataclass(frozen=True)
class States:
    """Some games, apart from any backend."""

    records: NDArray[np.void]  # (games,)
    # The cards that a setup puts on top of the deck. Kept apart, as most batches have none.
    stacks: NDArray[np.uint8]  # (games, longest stack)

    def take(self, rows: Indices) -> "States":
        return States(self.records.take(rows), self.stacks.take(rows, axis=0))


def joined(starts: Sequence[States]) -> States:
    """One after another, with shorter stacks padded."""
    width = max(start.stacks.shape[1] for start in starts)
    records = np.frombuffer(
        bytearray().join(start.records.tobytes() for start in starts), starts[0].records.dtype
    )
    return States(records, np.concatenate([widened(start.stacks, width) for start in starts]))


def widened(stacks: NDArray[np.uint8], width: int) -> NDArray[np.uint8]:
    if stacks.shape[1] >= width:
        return stacks
    wider = np.zeros((len(stacks), width), np.uint8)
    wider[:, : stacks.shape[1]] = stacks
    return wider


def plain(records: NDArray[np.void]) -> list[Record]:
    """Records as objects with Python ints and lists, on which the scalar rules also run."""
    names = records.dtype.names or ()
    columns = [
        plain(records[name]) if records.dtype[name].names else records[name].tolist()
        for name in names
    ]
    return [
        SimpleNamespace(**dict(zip(names, values, strict=True)))
        for values in zip(*columns, strict=True)
    ]


def packed(dtype: np.dtype[np.void], **values: Any) -> NDArray[np.void]:
    """One record, shape (1,). Lists may be shorter than their fields; dicts fill inner records."""
    record = np.zeros(1, dtype)
    for name, value in values.items():
        if isinstance(value, dict):
            record[name] = packed(dtype[name], **value)
        else:
            part: Any = (0, *map(slice, np.shape(value)))
            record[name][part] = value
    return record


def seats_in(bits: int, num_players: int) -> list[int]:
    return [seat for seat in range(num_players) if bits >> seat & 1]
