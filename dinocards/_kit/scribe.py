"""Writing a game's log from the `note`s of its rules.

A game's `log.py` has a function for each kind of note, written as if for one game. The Numba
backend compiles those into its kernel. Here the same functions run on arrays, for many games.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._kit import logs
from dinocards._kit.arrays import Indices
from dinocards._kit.columns import Columns
from dinocards._kit.fields import Fields, Part, laid_out
from dinocards._kit.logs import KIND, OTHER, SEAT, SECRET, Logs, Packed, column_of, word_of
from dinocards._kit.states import FORFEITED, TRUNCATED

# What a `log.py` is written with


def jot(game: Any, event: Packed, times: Any = 1) -> None:
    """Add an event to the game's log. `times` may be a flag."""
    game.scribe.add(game.rows, event, times)


def over(game: Any) -> None:
    jot(game, (logs.OVER, 0))
    for seat in range(game.rules.players):
        jot(game, (word_of(logs.WINS, seat + 1, 0, 0), 0), game.winners >> seat & 1)


def ended(game: Any) -> None:
    """The engine's note, as the rules know nothing of these ends."""
    jot(game, (logs.TRUNCATES, 0), game.end == TRUNCATED)
    jot(game, (word_of(logs.FORFEITS, game.to_play + 1, 0, 0), 0), game.end == FORFEITED)


def event_fields(kinds: Mapping[str, str], players: int, actions: int, *own: Part) -> Fields:
    """The columns of an event, given the game's own."""
    return laid_out(
        [
            Part("kind", (), len(kinds) - 1, "An index into `game.event_kinds`"),
            Part("seat", (), players, "A seat: 1 is the observer, 2 the next on its left"),
            Part("other", (), players, "A second seat, counted alike"),
            Part("action", (), actions, "An index into `game.actions`, plus 1"),
            *own,
        ]
    )


# Running it on arrays


@dataclass(frozen=True)
class Scribe:
    """The listener of the NumPy rules."""

    log: ModuleType  # the game's log.py
    rules: Any
    logs: Logs
    slots: Indices  # (games,): where each game's log is

    def among(self, rows: Indices) -> "Scribe":
        return replace(self, slots=self.slots[rows])

    def __call__(self, games: Columns, rows: Indices, kind: str, *details: Any) -> None:
        if len(rows):
            numbers = [np.asarray(detail, np.int64) for detail in details]
            getattr(self.log, kind)(_SomeGames(games, rows, self), *numbers)

    def add(self, rows: Indices, event: Packed, times: Any) -> None:
        slots, first, second, left = np.broadcast_arrays(self.slots[rows], *event, times)
        while len(due := left.nonzero()[0]):
            slots, first, second, left = slots[due], first[due], second[due], left[due] - 1
            self._add_once(slots, first, second)

    def _add_once(self, slots: Indices, first: Indices, second: Indices) -> None:
        heads, rings = self.logs.heads, self.logs.rings
        number = heads["total"][slots]
        heads["total"][slots] = number + 1
        place = number & self.logs.room - 1
        rings[slots, place, 0], rings[slots, place, 1] = first, second
        heads["public"][slots] += logs.public_stamp(number, first, second)
        if len(at := (first & SECRET - 1 == logs.PLAYS).nonzero()[0]):
            heads["decided"][slots[at], column_of(first[at], SEAT) - 1] = number[at]
        secret = column_of(first, KIND) >= SECRET
        for named in (SEAT, OTHER) if secret.any() else ():
            seat = column_of(first, named) - 1
            at = (secret & (seat >= 0)).nonzero()[0]
            heads["private"][slots[at], seat[at]] += logs.stamp(number[at], first[at], second[at])


class _SomeGames:
    """Stands for one game: where that has a number, this has an array of (rows,)."""

    def __init__(self, games: Columns, rows: Indices, scribe: Scribe) -> None:
        self._games, self.rows, self.scribe, self.rules = games, rows, scribe, scribe.rules

    def __getattr__(self, name: str) -> Any:
        return _Indexed(self._games.column(name), ())[self.rows]


@dataclass
class _Indexed:
    """A field that waits for the rest of its indices, each a number or one for every game."""

    field: NDArray[Any]
    indices: tuple[Any, ...]

    def __getitem__(self, index: Any) -> Any:
        indices = (*self.indices, index)
        if len(indices) < self.field.ndim:
            return _Indexed(self.field, indices)
        return self.field[indices].astype(np.int64)
