"""A game's log: its latest events with their secrets, from which any seat's history is read.

An event is COLUMNS numbers of 16 bits, moved as two words. Everyone learns its kind and the two
seats that it names. The rest of a secret event is for those two seats alone.

The functions on words run compiled for one event, and on arrays for many.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._kit.chance import mixed
from dinocards._kit.fields import Fields, Part, laid_out
from dinocards._util.arrays import Flags, Indices, Words

COLUMNS = 8
EVENT_BYTES = 2 * COLUMNS
KIND, SEAT, OTHER, ACTION = range(4)  # the columns that all games have; a game names the rest
NOBODY = -1  # in place of a seat
MAX_SEATS = 10
SECRET = 0x100  # added to an event's kind

# The kinds that all games have, with what their columns hold. A game's own follow.
COMMON_KINDS = {
    "none": "Padding after `length`",
    "start": "",
    "action": "`seat` plays `action`",
    "over": "The game is over",
    "wins": "`seat` is a winner",
    "truncated": "The game is stopped at `max_steps`",
    "forfeit": "`seat` forfeits with an illegal action",
}
START, PLAYS, OVER, WINS, TRUNCATES, FORFEITS, FIRST_OWN_KIND = range(1, 8)

Events = NDArray[np.int16]  # (games, events, COLUMNS)
Unpacked = tuple[Any, ...]  # an event's COLUMNS numbers
Packed = tuple[Any, Any]  # an event's two words
_IN_PUBLIC = 2**48 - 1  # of the first word: the kind and the seats
_SPREAD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


# What a log keeps of the whole game. Hashes are sums of `stamp`s.
HEAD = np.dtype(
    [
        ("public", "u8"),  # the hash of what all have seen
        ("total", "i8"),  # events so far
        ("private", "u8", MAX_SEATS),  # the hash of each seat's secrets
        ("decided", "u4", MAX_SEATS),  # events before each seat's last decision
    ],
    align=True,
)


def event_fields(kinds: Mapping[str, str], players: int, actions: int, *own: Part) -> Fields:
    """The columns of an event, given the game's own."""
    return laid_out(
        [
            Part("kind", (), len(kinds) - 1, "An index into `game.event_kinds`"),
            Part("seat", (), players, "A player: 1 is the observer, 2 is on their left, and so on"),
            Part("other", (), players, "A second player, numbered like `seat`"),
            Part("action", (), actions, "An index into `game.actions`, plus 1"),
            *own,
        ]
    )


def log_event(game: Any, event: Unpacked, times: Any = 1) -> None:
    """Add an event to the game's log. `times` may be a flag."""
    game.add_to_log(event, times)


def word_of(a: Any, b: Any, c: Any, d: Any) -> Any:
    return np.int64(a) | np.int64(b) << 16 | np.int64(c) << 32 | np.int64(d) << 48


def packed(event: Unpacked) -> Packed:
    first = word_of(event[0], event[1], event[2], event[3])
    return first, word_of(event[4], event[5], event[6], event[7])


def column_of(word: Any, column: int) -> Any:
    return word >> 16 * column & 0x7FFF


def stamp(position: Any, first: Any, second: Any) -> Any:
    """The hash of two words at a position."""
    bits = mixed(mixed(np.uint64(first) + np.uint64(position) * _SPREAD) ^ np.uint64(second))
    return bits ^ bits >> _HALF


def public_stamp(position: Any, first: Any, second: Any) -> Any:
    """`stamp` for as much of an event as everyone sees."""
    shown = np.int64(first & SECRET != 0) - 1
    return stamp(position, first & (_IN_PUBLIC | shown), second & shown)


def seats_around(observer: Any, players: int) -> Any:
    """Four bits for each entry of a seat's column: what it is when counted from the observer."""
    order = 0xA987654321 & (1 << 4 * players) - 1
    return (order << 4 * observer | order >> 4 * (players - observer)) << 4


def as_seen(first: Any, second: Any, around: Any) -> Packed:
    """An event as the observer of `seats_around` witnessed it."""
    seat = around >> 4 * column_of(first, SEAT) & 15
    other = around >> 4 * column_of(first, OTHER) & 15
    shown = np.int64((first & SECRET != 0) & (seat != 1) & (other != 1)) - 1
    in_public = first & SECRET - 1 | seat << 16 | other << 32
    return in_public | first & ~_IN_PUBLIC & shown, second & shown


def row_for(observer: int | None, event: Unpacked) -> list[int]:
    """`as_seen` in plain Python, with seats counted from seat 0. None sees every secret."""
    row = [*map(int, event)]
    if row[KIND] >= SECRET:
        row[KIND] -= SECRET
        if observer is not None and (observer < 0 or observer + 1 not in row[SEAT:ACTION]):
            row[ACTION:] = [0] * (COLUMNS - ACTION)
    return row


class Recalled(NamedTuple):
    """The fields of a History."""

    events: Events
    length: Indices
    total: Indices
    unread: Indices
    key: Words

    @classmethod
    def empty(cls, size: int, window: int) -> "Recalled":
        events, counts = np.empty((size, window, COLUMNS), np.int16), np.empty((3, size), np.int64)
        return cls(events, counts[0], counts[1], counts[2], np.empty(size, np.uint64))


def room_for(window: int) -> int:
    """A power of two, so that finding an event's place takes no division."""
    return window and 1 << (window - 1).bit_length()


@dataclass(frozen=True)
class Logs:
    heads: NDArray[np.void]  # (games,)
    rings: NDArray[np.int64]  # (games, room, 2): event number n lies at n modulo the room

    @classmethod
    def blank(cls, size: int, window: int) -> "Logs":
        return cls(np.zeros(size, HEAD), np.zeros((size, room_for(window), 2), np.int64))

    @property
    def room(self) -> int:
        return self.rings.shape[1]

    def take(self, rows: Indices) -> "Logs":
        return Logs(self.heads.take(rows), self.rings.take(rows, axis=0))

    def put(self, rows: Indices, logs: "Logs") -> None:
        self.heads.put(rows, logs.heads)
        self.rings[rows] = logs.rings

    def resized(self, window: int) -> "Logs":
        """Events that had left the ring stay lost."""
        logs = Logs(self.heads.copy(), Logs.blank(len(self.heads), window).rings)
        kept = min(self.room, logs.room)
        logs.write_latest(self.latest(kept))
        return logs

    def _places(self, rows: Indices, numbers: Indices) -> Indices:
        """Of events in the flattened rings. `numbers` is (rows, events)."""
        return rows[:, None] * self.room + (numbers & self.room - 1)

    def _numbers_back(self, count: int) -> Indices:
        return self.heads["total"][:, None] - 1 - np.arange(count)

    def latest(self, count: int) -> Events:
        """A copy of the last events with their secrets, newest first, and then zeros."""
        numbers = self._numbers_back(count)
        words = self._slots().take(self._places(np.arange(len(numbers)), numbers))
        words[numbers < 0] = np.zeros(1, words.dtype)
        return words[..., None].view(np.int16)

    def write_latest(self, events: Events) -> None:
        places = self._places(np.arange(len(events)), self._numbers_back(events.shape[1]))
        self._slots()[places] = events.view(self._slots().dtype)[..., 0]

    def _slots(self) -> NDArray[np.void]:
        """The flattened rings with an item for each event, which NumPy moves fastest."""
        return self.rings.reshape(-1).view(f"V{EVENT_BYTES}")

    def private_hashes(self, secrets: Events, rows: Indices, ages: Indices, players: int) -> Words:
        """(games, seats): what these secrets, from those places in `latest`, add to `private`."""
        stamps = stamp(self.heads["total"][rows] - 1 - ages, *secrets.view(np.int64).T)
        return by_witness(stamps, secrets, rows, (len(self.heads), players))

    def recall(self, rows: Indices, seats: Indices, players: int, window: int) -> Recalled:
        """The history of a seat of each of these games."""
        heads = self.heads
        total = heads["total"][rows]
        length = np.minimum(total, window)
        numbers = (total - length)[:, None] + np.arange(window)  # (rows, window)
        words = self.rings.reshape(-1, 2).take(self._places(rows, numbers), axis=0)
        words *= (numbers < total[:, None])[..., None]
        around = seats_around(seats, players)[:, None]
        words[..., 0], words[..., 1] = as_seen(words[..., 0], words[..., 1], around)
        key = stamp(seats, heads["public"][rows], heads["private"][rows, seats])
        unread = total - heads["decided"][rows, seats]
        return Recalled(words.view(np.int16), length, total, unread, key)


def kept_from(secrets: Events, seats: Indices) -> Flags:
    """Which of these secret events do not name the seat that is given for each."""
    return (secrets[:, SEAT] != seats + 1) & (secrets[:, OTHER] != seats + 1)


def by_witness(amounts: Any, secrets: Events, rows: Indices, shape: tuple[int, int]) -> Words:
    """(games, seats): each secret's amount, added up for the seats that it names."""
    sums = np.zeros((shape[0], 1 + shape[1]), np.uint64)  # the first column is for nobody
    for named in SEAT, OTHER:
        np.add.at(sums.reshape(-1), rows * sums.shape[1] + secrets[:, named], amounts)
    return sums[:, 1:]
