"""Helpers for each game's `rules_numpy`, which keep games on the last axis of an array.

At a few thousand games a call to NumPy costs about as much as its work. So a rule that concerns
most games is multiplied by a boolean `where`, which is several times faster than `np.where`, and
one that concerns few takes their `rows`.
"""

import inspect
from collections.abc import Callable
from functools import lru_cache, wraps
from itertools import pairwise
from typing import Any, ParamSpec

import numpy as np
from numpy.typing import NDArray

from dinocards._util.arrays import Bytes, Flags, Indices

COLUMN = np.arange(256, dtype=np.uint8)[:, None]  # slice it for a column of seats or kinds
# Converting a Python number takes NumPy as long as the operation itself. These need no converting.
BYTE = tuple(np.array(number, np.uint8) for number in range(256))
ZERO, ONE = BYTE[:2]

Arguments = ParamSpec("Arguments")


def note(games: Any, rows: Indices, kind: str, *details: Any) -> None:
    """Tell the listener, if any, what has just happened. Each detail is (..., rows)."""
    if games.listener:
        games.listener(games, rows, kind, *details)


def note_actions(games: Any, actions: Indices, where: Flags) -> None:
    if games.listener:
        note(games, rows := rows_where(where), "action", games.to_play[rows], actions[rows])


def rows_where(flags: Flags) -> Indices:
    return flags.nonzero()[0]


def rows_by(values: Bytes, count: int) -> list[Indices]:
    """For each value below `count`, the rows that have it."""
    return [rows_where(flags) for flags in one_hot(values, count)]


def _unless_none_of(
    name: str, count: Callable[[Any], int], rule: Callable[Arguments, None]
) -> Callable[Arguments, None]:
    place = list(inspect.signature(rule).parameters).index(name)

    @wraps(rule)
    def checked(*arguments: Any, **keywords: Any) -> None:
        if count(arguments[place]):
            rule(*arguments, **keywords)

    return checked


def unless_no_rows(rule: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Pass over a rule whose argument `rows` is empty, which would cost as much as a few games."""
    return _unless_none_of("rows", len, rule)


def unless_nowhere(rule: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """The same for a rule whose argument `where` marks no game."""
    return _unless_none_of("where", np.count_nonzero, rule)


def some(where: NDArray[Any]) -> bool:
    """`where.any()`, at half the cost per call."""
    return bool(np.count_nonzero(where))


@lru_cache(maxsize=4)
def _counting(size: int) -> Indices:
    return np.arange(size)


def slots(places: NDArray[Any], rows: Indices | None = None, games: int = 0) -> Indices:
    """Where each game's place lies in a flattened (places, games); or those of some `rows`."""
    flat = places.astype(np.int64)
    flat *= games or places.shape[-1]
    flat += _counting(places.shape[-1]) if rows is None else rows
    return flat


def at_seat(field: NDArray[Any], seats: Bytes) -> NDArray[Any]:
    """`field[seat, game]` for each game, three times as fast. `seats` is (..., games)."""
    return field.take(slots(seats))


def put_seats(field: NDArray[Any], rows: Indices, values: NDArray[Any]) -> None:
    """`field[:, rows] = values`, twice as fast."""
    for seat, row in enumerate(values.astype(field.dtype, copy=False)):
        field[seat][rows] = row


def each_pair_of(rows: NDArray[Any], firsts: Indices, seconds: Bytes) -> NDArray[Any]:
    """`rows[firsts, seconds]`, three times as fast."""
    return rows.take(firsts * rows.shape[1] + seconds)


def every_place(places: int, rows: Indices, games: int) -> Indices:
    """The `slots` of all places of these rows, (places, rows)."""
    return _place_starts(places, games) + rows


@lru_cache(maxsize=32)
def _place_starts(places: int, games: int) -> Indices:
    return np.arange(places)[:, None] * games


def assign(target: NDArray[Any], value: Any, where: Flags) -> None:
    """Set `target` to `value` in the games `where`."""
    change = target ^ value
    change *= where.view(target.dtype) if target.itemsize == 1 else where.astype(target.dtype)
    target ^= change


def one_hot(values: Bytes, size: int, first: int = 0) -> Flags:
    """(..., games) to (..., size, games)."""
    return values[..., None, :] == COLUMN[first : first + size]


def total(rows: NDArray[Any]) -> Bytes:
    """The sum of flags or bytes over the first axis, which must stay below 256."""
    return np.add.reduce(rows.view(np.uint8), axis=0, dtype=np.uint8)


def chosen(rows: NDArray[Any], hot: Flags) -> NDArray[Any]:
    """Each game's entry in the row that `hot` marks, or 0 if it marks none."""
    return np.bitwise_or.reduce(rows * hot.view(np.uint8), axis=0)


def left_of(seat: Bytes, distance: Any, num_players: int) -> Bytes:
    ahead = seat + distance
    # Below `num_players` the difference wraps around to a large byte.
    return np.minimum(ahead, ahead - BYTE[num_players])


def shuffled(pile: Bytes, picks: Bytes, stack: Bytes, stacked: Bytes) -> Bytes:
    """Fisher-Yates on (cards, games), in place: each card swaps with one `picks` further down.

    A game's first `stacked` swaps fetch the cards of its `stack`, (cards, games), instead.
    """
    longest_stack = int(stacked.max()) if len(stack) else 0
    for position, others in enumerate(slots(picks)):
        rest = pile[position:]
        if position < longest_stack:
            forced = slots((rest == stack[position]).argmax(axis=0))
            others = np.where(position < stacked, forced, others)
        top, cards = rest[0], rest.ravel()
        cards[others], top[:] = top.copy(), cards[others]
    return pile


def running_total(counts: NDArray[Any]) -> NDArray[Any]:
    """`np.cumsum` over the first axis, which NumPy itself does one game at a time."""
    passed = counts.copy()
    for earlier, row in pairwise(passed):
        row += earlier
    return passed


def take_card(counts: Bytes, rank: NDArray[Any], where: Any) -> Bytes:
    """Remove the card of that rank from piles kept as (kinds, games), and return its kind."""
    kind = total(running_total(counts[:-1]) <= rank.astype(np.uint8))
    counts -= one_hot(kind, len(counts)) & where
    return kind


def take_cards(counts: Bytes, ranks: Bytes) -> Bytes:
    """The kinds that `take_card` would give for each row of `ranks` in turn."""
    passed = running_total(counts[:-1])
    beyond = ranks[:, None].repeat(len(passed), axis=1)
    for marks, flags in zip(beyond, beyond.view(np.bool_), strict=True):
        np.greater(passed, marks, out=flags)
        passed -= marks
    return BYTE[len(passed)] - np.add.reduce(beyond, axis=1, dtype=np.uint8)
