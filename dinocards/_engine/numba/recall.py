"""The kernel for `Logs.recall`, which reads seats' histories out of their games' logs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dinocards._engine.numba.intrinsics import (
    CACHE_LINE,
    clear,
    fetch_ahead,
    pasted,
    register_helpers,
)
from dinocards._kit.helpers_numba import scratch
from dinocards._kit.lanes import Lanes, numbered, pick, where, window, write
from dinocards._kit.logs import (
    ACTION,
    EVENT_BYTES,
    KIND,
    OTHER,
    SEAT,
    as_seen,
    column_of,
    seats_around,
    stamp,
)

# Bytes of an event. Those from _DETAILS on are the secret, if there is one.
_IS_SECRET, _SEAT, _OTHER, _DETAILS = 2 * KIND + 1, 2 * SEAT, 2 * OTHER, 2 * ACTION
_GAMES_AHEAD = 2

register_helpers(as_seen, column_of, seats_around, stamp)


@pasted
def _pair_as_seen(pair: Lanes, observer: int, players: int) -> Lanes:
    """`as_seen` for the bytes of two events."""
    place = numbered(scratch()) & EVENT_BYTES - 1
    first = numbered(scratch()) - place
    names_seat = ((place == _SEAT) | (place == _OTHER)) & (pair != 0)
    pair = where(names_seat, where(pair > observer, pair, pair + players) - observer, pair)
    takes_part = (pick(pair, first + _SEAT) == 1) | (pick(pair, first + _OTHER) == 1)
    hidden = (pick(pair, first + _IS_SECRET) != 0) & ~takes_part
    return pair * ~((place == _IS_SECRET) | hidden & (place >= _DETAILS))


@pasted
def _copy_as_seen(out: Any, ring: Any, stretch: Any, observer: int, players: int) -> None:
    to, source, count = stretch
    for at in range(count // 2):
        pair = window(ring, (source + 2 * at) * EVENT_BYTES)
        write(out, (to + 2 * at) * EVENT_BYTES, _pair_as_seen(pair, observer, players))
    if count & 1:
        last, event = np.uint64(to + count - 1), ring[np.uint64(source + count - 1)]
        out[last, 0], out[last, 1] = as_seen(event[0], event[1], seats_around(observer, players))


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
            head, ring, out = heads[row], rings[row], words[index]
            count = min(head.total, most)
            # The rings outgrow the cache, and reading waits on memory more than on anything else.
            for word in range(0, 2 * most, CACHE_LINE // 8):
                fetch_ahead(rings, 2 * (row + _GAMES_AHEAD) * room + word)
            length[index], total[index] = count, head.total
            unread[index] = head.total - head.decided[seat]
            key[index] = stamp(seat, head.public, head.private[seat])
            # In two stretches, as the ring wraps around.
            oldest = head.total - count & room - 1
            before_wrap = min(count, room - oldest)
            _copy_as_seen(out, ring, (0, oldest, before_wrap), seat, players)
            _copy_as_seen(out, ring, (before_wrap, 0, count - before_wrap), seat, players)
            clear(words, 2 * (index * most + count), 2 * (most - count))

    return recall
