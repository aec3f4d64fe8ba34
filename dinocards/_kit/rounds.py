"""A seat's history as it would be if the game had been set up at this round's deal.

Nothing is kept for it. It is read from the ring and the state, so one game serves both scopes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._kit.logs import (
    COLUMNS,
    EVENT_BYTES,
    OTHER,
    PLAYS,
    SEAT,
    SECRET,
    START,
    Logs,
    Recalled,
    as_seen,
    column_of,
    public_stamp,
    seats_around,
    stamp,
)
from dinocards._util.arrays import Flags, Indices

SCOPES = ("game", "round")
ROUND_IS_LOST = (
    'history_scope="round" needs all events since the deal, and these games have not kept them: '
    "they began with a shorter history or under an earlier release, or are too many for the "
    "limit on events. Reset them, or use fewer games"
)
_EVENT = np.dtype(f"V{EVENT_BYTES}")  # NumPy moves one such item faster than two words
_AGES_AT_ONCE = 16  # most rounds are no longer


class Opening(NamedTuple):
    """The events that a game would log before its first deal, packed. All are public."""

    words: NDArray[np.int64]  # (games, events, 2)
    present: Flags  # (games, events): false for any that the game would leave out


def round_lengths(logs: Logs, rows: Indices, deal: int) -> Indices:
    """The events from the last of kind `deal` on, or all if none is yet. 0 if some are lost."""
    totals, words, room = logs.heads["total"][rows], logs.rings.reshape(-1), logs.room
    lengths, left = np.empty_like(totals), np.arange(len(rows))
    for newest in range(0, room, _AGES_AT_ONCE):
        numbers = totals[left, None] - 1 - np.arange(newest, min(newest + _AGES_AT_ONCE, room))
        kinds = words.take((numbers & room - 1) * 2 + 2 * room * rows[left, None]) & SECRET - 1
        # A ring may still hold the events of its slot's last game.
        is_first = ((kinds == deal) & (numbers >= 0)) | ((kinds == START) & (numbers == 0))
        lengths[left] = newest + 1 + is_first.argmax(axis=1)
        if not len(left := left[~is_first.any(axis=1)]):
            break
    lengths[left] = 0
    return lengths


def recall(
    logs: Logs,
    rows: Indices,
    seats: Indices,
    players: int,
    window: int,
    deal: int,
    opening: Opening,
) -> Recalled:
    """`Logs.recall` for the round. Rounds differ in length, so their events lie end to end."""
    logged, kept = logs.heads["total"][rows], round_lengths(logs, rows, deal)
    if not kept.all():
        raise ValueError(ROUND_IS_LOST)
    present = opening.present & (kept < logged)[:, None]
    opened = present.sum(axis=1)
    total = opened + kept
    starts = total.cumsum() - total
    # From here on an array is (events,), unless it is one of a History's.
    owner = np.arange(len(rows)).repeat(total)
    position = np.arange(len(owner)) - starts.repeat(total)
    places = ((logged - total).repeat(total) + position & logs.room - 1) + rows[owner] * logs.room
    events = logs.rings.reshape(-1).view(_EVENT).take(places)
    events[position < opened.repeat(total)] = opening.words.view(_EVENT)[..., 0][present]
    first, second = events.view(np.int64).reshape(-1, 2).T.copy()

    public = np.add.reduceat(public_stamp(position, first, second), starts)
    observer = (seats + 1).repeat(total)
    is_own, private = column_of(first, SEAT) == observer, np.zeros(len(rows), np.uint64)
    at = ((first & SECRET != 0) & (is_own | (column_of(first, OTHER) == observer))).nonzero()[0]
    np.add.at(private, owner[at], stamp(position[at], first[at], second[at]))
    at, decided = (is_own & (first & SECRET - 1 == PLAYS)).nonzero()[0], np.zeros_like(total)
    np.maximum.at(decided, owner[at], position[at])

    length = np.minimum(total, window)
    position -= (total - length).repeat(total)
    if window < total.max():
        at = (position >= 0).nonzero()[0]
        owner, position, first, second = owner[at], position[at], first[at], second[at]
    seen = np.stack(as_seen(first, second, seats_around(seats, players)[owner]), axis=1)
    shown = np.zeros((len(rows), window, COLUMNS), np.int16)
    shown.reshape(-1).view(_EVENT)[owner * window + position] = seen.reshape(-1).view(_EVENT)
    return Recalled(shown, length, total, total - decided, stamp(seats, public, private))
