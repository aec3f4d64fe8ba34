"""A game's state and its rules as typed fields, from which their NumPy dtypes are made."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._kit.logs import Logs, room_for
from dinocards._util.arrays import Bytes, Indices

# A row of small integers: a compiled array, or in plain Python a list.
Row = Any

# Values of `end`.
RUNNING, FINISHED, TRUNCATED, FORFEITED = range(4)
END_NAMES = ("open", "finished", "truncated", "forfeit")


class _Stored(NamedTuple):
    item: Any
    shape: tuple[int, ...]


def stored(item: str | type, *shape: int) -> Any:
    """Declares a field for `dtype_of`. The item is a dtype's code, or a class of such fields."""
    return _Stored(item if isinstance(item, str) else dtype_of(item), shape)


def dtype_of(kind: type, *more: tuple[Any, ...]) -> np.dtype[np.void]:
    """The `stored` fields of a class, in order, with those of its base first and `more` last."""
    declared = [each for base in reversed(kind.__mro__) for each in vars(base).items()]
    fields = [(name, *field) for name, field in declared if isinstance(field, _Stored)]
    return np.dtype([*fields, *more], align=True)


class CommonState:
    """What every game's `State` starts with.

    Such a class is never instantiated. It describes an entry of a structured array in compiled
    code, and the result of `plain` in Python.
    """

    seed: int = stored("u8")
    steps: int = stored("u4")  # decisions so far
    acted: int = stored("u2")  # a bit for each seat that has made a decision
    winners: int = stored("u2")  # a bit for each winning seat
    end: int = stored("u1")
    phase: int = stored("u1")
    to_play: int = stored("u1")
    stacked: int = stored("u1")  # how many cards of the game's stack are still to be dealt


class CommonParams:
    """What every game's `RuleParams` has: its options and ruleset as numbers for the rules.

    `Rulebook.packed_params` fills these.
    """

    # Narrow unsigned numbers tell the compiler that no index is negative.
    players: int = stored("u2")
    at: Any  # by its name, where each field of an observation starts: `rules.at.hand`


@dataclass(frozen=True)
class States:
    """Some games, apart from any backend."""

    games: NDArray[np.void]  # (games,)
    # The cards that a setup puts on top of the deck. Kept apart, as most batches have none.
    stacks: Bytes  # (games, longest stack)
    logs: Logs | None = None  # in a batch that keeps history

    def take(self, rows: Indices) -> "States":
        logs = self.logs and self.logs.take(rows)
        return States(self.games.take(rows), self.stacks.take(rows, axis=0), logs)


def with_logs(states: States, window: int) -> States:
    """The same games, with room for that many events. A log that they lacked starts empty."""
    if states.logs is None:
        return replace(states, logs=Logs.blank(len(states.games), window)) if window else states
    if states.logs.room == room_for(window):
        return states
    return replace(states, logs=states.logs.resized(window) if window else None)


def joined(starts: Sequence[States]) -> States:
    """One after another, with shorter stacks padded."""
    width = max(start.stacks.shape[1] for start in starts)
    games = np.frombuffer(
        bytearray().join(start.games.tobytes() for start in starts), starts[0].games.dtype
    )
    return States(games, np.concatenate([widened(start.stacks, width) for start in starts]))


def widened(stacks: Bytes, width: int) -> Bytes:
    if stacks.shape[1] >= width:
        return stacks
    wider = np.zeros((len(stacks), width), np.uint8)
    wider[:, : stacks.shape[1]] = stacks
    return wider


def plain(structs: NDArray[np.void]) -> list[Any]:
    """Each entry as an object with Python ints and lists, on which `rules_numba` also runs."""
    names = structs.dtype.names or ()
    columns = [
        plain(structs[name]) if structs.dtype[name].names else structs[name].tolist()
        for name in names
    ]
    return [
        SimpleNamespace(**dict(zip(names, values, strict=True)))
        for values in zip(*columns, strict=True)
    ]


def packed(dtype: np.dtype[np.void], **values: Any) -> NDArray[np.void]:
    """One entry, shape (1,). Lists may be shorter than their fields; dicts fill inner ones."""
    struct = np.zeros(1, dtype)
    for name, value in values.items():
        if isinstance(value, dict):
            struct[name] = packed(dtype[name], **value)
        else:
            part: Any = (0, *map(slice, np.shape(value)))
            struct[name][part] = value
    return struct


def seats_in(bits: int, num_players: int) -> list[int]:
    return [seat for seat in range(num_players) if bits >> seat & 1]


def with_arrays(structs: NDArray[np.void]) -> Any:
    """`plain(structs)[0]`, with its rows as arrays: rules as the NumPy backend takes them."""
    fields = {}
    for name in structs.dtype.names or ():
        field = structs[name]
        if field.dtype.names:
            fields[name] = with_arrays(field)
        else:
            fields[name] = field[0].copy() if field.ndim > 1 else field.item()
    return SimpleNamespace(**fields)
