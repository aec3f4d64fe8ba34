"""Checks on what is passed to a batch. Past these, kernels trust every number."""

import json
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._engine.interface import SKIP
from dinocards._kit.chance import SEED_LIMIT, derived_seeds
from dinocards._kit.rounds import SCOPES
from dinocards._kit.rulebook import Rulebook
from dinocards._kit.states import States, joined
from dinocards._util import checks
from dinocards._util.arrays import Flags, Indices

MAX_SIZE = 2**24  # games in a batch
MAX_WINDOW = 2**16  # events in a history
MAX_EVENTS = 2**27  # in all the histories of a batch, at 16 bytes each
Seed = int | Sequence[int] | NDArray[np.integer] | None
Setup = dict[str, Any]
_INT64 = np.dtype(np.int64)


class IllegalActionError(ValueError):
    """A ValueError for an action that exists, but that the rules do not allow in this position."""


def _array(value: object, size: int | None, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"{what} cannot be read as an array: {error}") from None
    if array.ndim != 1 or size not in (None, len(array)):
        wanted = "one dimension" if size is None else f"shape ({size},), an entry for each game"
        raise ValueError(f"{what} must have {wanted}, not shape {array.shape}")
    return array


def _whole_numbers(value: object, size: int | None, limit: int, what: str) -> Indices:
    """A fresh array of numbers from 0 to `limit - 1`."""
    array = _array(value, size, what)
    if len(array) and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= limit):
        for entry in value if isinstance(value, list | tuple) else array:
            checks.integer(entry, 0, limit - 1, f"each of {what}")
    return array.astype(np.int64)


def _is_single(value: object) -> bool:
    return not isinstance(value, list | tuple | range) and getattr(value, "ndim", 0) == 0


def flags(where: object, size: int, what: str = "where") -> Flags:
    array = _array(where, size, what)
    if array.dtype != np.bool_ and size:
        raise ValueError(f"{what} must be a boolean for each game, not {array.dtype}")
    return array.astype(np.bool_, copy=False)


def indices(value: object, size: int) -> Indices:
    if _array(value, None, "indices").dtype == np.bool_:
        return flags(value, size, "boolean indices").nonzero()[0]
    return _whole_numbers(value, None, size, "indices")


def seats(value: object, size: int, num_players: int) -> Indices:
    """One seat for all games, or one each."""
    if _is_single(value):
        return np.full(size, checks.integer(value, 0, num_players - 1, "seat"))
    return _whole_numbers(value, size, num_players, "seats")


def window(value: object, size: int = 1, what: str = "history") -> int:
    """A number of events to keep for each of `size` games."""
    events = checks.integer(value, 0, MAX_WINDOW, f"{what} (a number of events)")
    if size * events > MAX_EVENTS:
        raise ValueError(
            f"{size:,} games with history={events} would keep more than {MAX_EVENTS:,} events; "
            "use fewer games or a shorter window"
        )
    return events


def scope(value: object, game: Any = None, what: str = "history_scope") -> str:
    """What a history covers. With a Game, one that it has."""
    chosen = value if type(value) is str and value in SCOPES else checks.choice(value, SCOPES, what)
    if chosen == "round" and game is not None and not game.longest_round:
        raise ValueError(
            f'{what} is "round", but {game.name} has no rounds that leave nothing hidden behind; '
            'use "game"'
        )
    return chosen


def seed(value: object) -> int:
    """One seed; None takes entropy."""
    if value is None:
        return secrets.randbelow(SEED_LIMIT)
    return checks.integer(value, 0, SEED_LIMIT - 1, "seed")


def seeds(value: object, size: int, stream: int) -> NDArray[np.uint64]:
    """A sequence as it is; a single seed hashed with each slot."""
    if _is_single(value):
        return derived_seeds(seed(value), stream, np.arange(size))
    return _whole_numbers(value, size, SEED_LIMIT, "seeds").view(np.uint64)


def actions(
    value: object, size: int, number_of: Callable[[object, int], int], ignored: Callable[[], Flags]
) -> Indices:
    """Integers of the right shape, whose range is not checked yet. It may be the caller's array.

    `number_of(entry, row)` reads whatever is not an integer already.
    """
    if type(value) is np.ndarray and value.dtype is _INT64 and value.shape == (size,):
        layout = value.flags
        return value if layout.carray else value.copy()
    array = _array(value, size, "actions")
    entries = value if isinstance(value, list | tuple) else array
    if array.dtype.kind in "iu" and (entries is array or bool not in map(type, entries)):
        return (np.minimum(array, 2**62) if array.dtype == np.uint64 else array).astype(np.int64)
    numbers = np.full(size, SKIP)
    for row, (entry, skipped) in enumerate(zip(entries, ignored().tolist(), strict=True)):
        if not (skipped and (entry is None or isinstance(entry, str))):
            try:
                numbers[row] = number_of(entry, row)
            except ValueError as error:
                raise ValueError(f"game {row}: {error}") from None
    return numbers


def action(value: Any, book: Rulebook) -> int:
    """A name, or an integer of any kind, as a number whose range is not checked yet."""
    if isinstance(value, str):
        name = value if value in book.action_numbers else checks.spelt(value, book.actions)
        if name is None:
            raise ValueError(checks.unknown(value, book.actions, "action"))
        return book.action_numbers[name]
    if not isinstance(value, np.generic) and getattr(value, "ndim", None) == 0:
        value = value.item()
    whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if whole and abs(int(value)) < 2**62:
        return int(value)
    raise ValueError(f"an action is an index into game.actions or a name, not {checks.show(value)}")


def setups(value: object, book: Rulebook, size: int, rows: Indices) -> tuple[States, NDArray[Any]]:
    """The start of each game in `rows`, and its checked setup or None."""
    kept = np.empty(len(rows), object)
    if value is None or isinstance(value, Mapping):
        setup = None if value is None else book.checked_setup(value) or None
        kept.fill(setup)
        return (book.start(setup) if setup else book.default_start).take(0 * rows), kept
    each = checks.items(value, "setup (a mapping, or one for each game)", size, size)
    starts = [book.default_start]
    known: dict[object, tuple[int, Setup | None]] = {id(None): (0, None), "{}": (0, None)}
    chosen = np.empty(len(rows), np.int64)
    for position, row in enumerate(rows.tolist()):
        if id(each[row]) not in known:
            try:
                setup = book.checked_setup(each[row])
            except ValueError as error:
                raise ValueError(f"game {row}: {error}") from None
            if (text := json.dumps(setup)) not in known:
                known[text] = len(starts), setup
                starts.append(book.start(setup))
            known[id(each[row])] = known[text]
        chosen[position], kept[position] = known[id(each[row])]
    return joined(starts).take(chosen), kept
