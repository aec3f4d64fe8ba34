"""Compiled histories: rules that write their log as they play, and reading seats' histories."""

# mypy: allow-untyped-defs
# ruff: noqa: ANN001, ANN002, ANN202

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from dinocards._engine.numba.llvm.events import (
    AT_ONCE,
    events_at,
    events_from,
    numbered_bytes,
    spread,
)
from dinocards._engine.numba.llvm.intrinsics import (
    INLINED,
    clear,
    copy_bytes,
    fetch_ahead,
    inline,
    make_compilable,
    register_helpers,
)
from dinocards._engine.numba.llvm.logged_game import LoggedGame, logged
from dinocards._engine.numba.llvm.pointers import row_at
from dinocards._kit import default_log, logs
from dinocards._kit.helpers_numba import note
from dinocards._kit.lanes import Lanes, where, write
from dinocards._kit.logs import (
    ACTION,
    EVENT_BYTES,
    KIND,
    MAX_SEATS,
    OTHER,
    PLAYS,
    SEAT,
    SECRET,
    START,
    as_seen,
    column_of,
    public_stamp,
    seats_around,
    stamp,
)
from dinocards._util.arrays import CACHE_LINE

_EVENTS_AHEAD = 12
_LOG_MODULES: dict[Any, ModuleType] = {}  # by the type of a game's state

register_helpers(logs.word_of, logs.packed, column_of, stamp, public_stamp)
make_compilable(default_log)


def make_loggable(state: Any, log: ModuleType) -> None:
    _LOG_MODULES[state] = log
    make_compilable(log)


# Writing, for the step kernel. `kept` is None, or the heads and rings of the games and the finals.


def open_log(game: Any) -> None:
    raise NotImplementedError


def fetch_head(kept: Any, row: Any) -> None:
    raise NotImplementedError


def fetch_ring(kept: Any, row: Any) -> None:
    raise NotImplementedError


def keep_final_log(kept: Any, row: Any, slot: int) -> None:
    raise NotImplementedError


@overload(open_log, jit_options=INLINED)
def _open_log(game):
    def restart(game):
        _empty(game.head)
        note(game, "start")

    return restart if isinstance(game, LoggedGame) else lambda game: None


@overload(fetch_head, jit_options=INLINED)
def _fetch_head(kept, row):
    return (
        (lambda kept, row: None)
        if kept == types.none
        else lambda kept, row: fetch_ahead(kept[0], row)
    )


@overload(fetch_ring, jit_options=INLINED)
def _fetch_ring(kept, row):
    def fetch(kept, row):
        """Where the next events go. Rules wait for their own writes, and so for any cache miss."""
        total, room = kept[0][row].total, kept[1].shape[1]
        for ahead in range(0, _EVENTS_AHEAD, CACHE_LINE // EVENT_BYTES):
            fetch_ahead(kept[1], 2 * (np.int64(row) * room + (total + ahead & room - 1)))

    return fetch if kept != types.none else lambda kept, row: None


@overload(keep_final_log, jit_options=INLINED)
def _keep_final_log(kept, row, slot):
    def keep(kept, row, slot):
        heads, rings, final_heads, final_rings = kept
        final_heads[slot] = heads[row]
        size = rings.shape[1] * EVENT_BYTES
        copy_bytes(final_rings, slot * size, rings, np.int64(row) * size, size)

    return keep if kept != types.none else lambda kept, row, slot: None


@overload(note, jit_options=INLINED, prefer_literal=True)
def _note(game, kind, *details):
    if isinstance(game, LoggedGame) and isinstance(kind, types.StringLiteral):
        write = getattr(_LOG_MODULES[game.parts["state"]], kind.literal_value)
        return lambda game, kind, *details: write(game, *details)
    return None


@overload(logs.log_event, jit_options=INLINED)
def _log_event(game, event, times=1):
    def log_event(game, event, times=1):
        first, second = logs.packed(event)
        for _ in range(np.int64(times)):
            _add(game.head, game.ring, first, second)

    return log_event


@inline
def _empty(head: Any) -> None:
    head.public = head.total = 0
    for seat in range(MAX_SEATS):
        head.private[seat] = head.decided[seat] = 0


@inline
def _add(head: Any, ring: Any, first: int, second: int) -> None:
    number = head.total
    head.total = number + 1
    place = np.uint64(number & len(ring) - 1)
    ring[place, 0], ring[place, 1] = first, second
    head.public += public_stamp(number, first, second)
    seat, other = column_of(first, SEAT), column_of(first, OTHER)
    if first & SECRET - 1 == PLAYS:
        head.decided[np.uint64(seat - 1)] = number
    if first & SECRET:
        head.private[np.uint64(seat - 1)] += stamp(number, first, second)
        if other:
            head.private[np.uint64(other - 1)] += stamp(number, first, second)


# Reading: the kernel for `Logs.recall`

# Bytes of an event. Those from _DETAILS on are the secret, if there is one.
_IS_SECRET, _SEAT, _OTHER, _DETAILS = 2 * KIND + 1, 2 * SEAT, 2 * OTHER, 2 * ACTION
_GAMES_AHEAD = 2

register_helpers(as_seen, seats_around)


@inline
def _four_as_seen(events: Lanes, observer: int, players: int) -> Lanes:
    """`as_seen` for the bytes of four events."""
    place = numbered_bytes() & EVENT_BYTES - 1
    names_seat = ((place == _SEAT) | (place == _OTHER)) & (events != 0)
    from_observer = where(events > observer, events, events + players) - observer
    events = where(names_seat, from_observer, events)
    # Something is hidden unless one of three bytes is 0: the flag, or a seat's distance from us.
    apart = events - ((place == _SEAT) | (place == _OTHER))
    nearest = _smaller(spread(apart, _SEAT), spread(apart, _OTHER))
    hidden = _smaller(nearest, spread(apart, _IS_SECRET))
    return where(hidden * (place >= _DETAILS) != 0, 0, events * (place != _IS_SECRET))


@inline
def _smaller(first: Lanes, second: Lanes) -> Lanes:
    return where(first < second, first, second)


@inline
def _copy_as_seen(
    out: Any, ring: Any, oldest: int, count: int, room: int, seat: int, players: int
) -> None:
    """At least AT_ONCE events."""
    last = count - AT_ONCE
    for at in range(0, last, AT_ONCE):
        events = events_at(ring, min(oldest + at & room - 1, room - AT_ONCE))
        write(out, at * EVENT_BYTES, _four_as_seen(events, seat, players))
    # That was wrong for any four between which the ring wraps around, and left out the last.
    for at in min(-oldest & room - 1 & -AT_ONCE, last), last:
        events = events_from(ring, oldest + at, room - 1)
        write(out, at * EVENT_BYTES, _four_as_seen(events, seat, players))


def recall_kernel() -> Callable[..., None]:
    """A function of its own for each game, as `compiled` renames it."""

    def recall(
        heads: Any,
        rings: Any,
        rows: Any,
        seats: Any,
        players: int,
        words: Any,
        length: Any,
        total: Any,
        unread: Any,
        key: Any,
        start: int,
        stop: int,
    ) -> None:
        """No `rows` means all."""
        room, most = rings.shape[1], words.shape[1]
        for index in range(start, stop):
            row, seat = rows[index] if len(rows) else index, seats[index]
            head = heads[row]
            count = min(head.total, most)
            length[index], total[index] = count, head.total
            unread[index] = head.total - head.decided[seat]
            key[index] = stamp(seat, head.public, head.private[seat])
            # The rings outgrow the cache, and reading them would wait on memory.
            for word in range(0, 2 * most, CACHE_LINE // 8):
                fetch_ahead(rings, 2 * (row + _GAMES_AHEAD) * room + word)
            oldest = head.total - count
            if count >= AT_ONCE:
                ring = row_at(rings, row * room * EVENT_BYTES, room * EVENT_BYTES)
                out = row_at(words, index * most * EVENT_BYTES, most * EVENT_BYTES)
                _copy_as_seen(out, ring, oldest, count, room, seat, players)
            for at in range(count if count < AT_ONCE else 0):
                place, around = oldest + at & room - 1, seats_around(seat, players)
                seen = as_seen(rings[row, place, 0], rings[row, place, 1], around)
                words[index, at, 0], words[index, at, 1] = seen
            clear(words, 2 * (index * most + count), 2 * (most - count))

    return recall


# Histories of one round: `rounds.recall` is this kernel, and then the one above.


def relog_kernel(log: ModuleType, deal: int) -> Callable[..., int]:
    reopen = log.reopen

    def relog(
        games: Any, rules: Any, heads: Any, rings: Any, rows: Any, kept: Any, start: int, stop: int
    ) -> int:
        """Fill `kept` with the logs of games set up at these deals, and count those lost."""
        last_place, lost = rings.shape[1] - 1, 0
        for index in range(start, stop):
            row = rows[index]
            ring, total = rings[row], heads[row].total
            game = logged(games[row], rules[0], kept, index)
            _empty(game.head)
            for oldest in range(total - 1, max(total - len(ring), 0) - 1, -1):
                kind = ring[oldest & last_place, 0] & SECRET - 1
                if kind == deal or (kind == START and oldest == 0):
                    if kind == deal:
                        reopen(game, ring, total)
                    for number in range(oldest, total):
                        place = number & last_place
                        _add(game.head, game.ring, ring[place, 0], ring[place, 1])
                    break
            lost += game.head.total == 0
        return lost

    return relog
