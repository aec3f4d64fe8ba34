"""Games as their acting seats may know them: all that an agent is given."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dinocards._core.arguments import MAX_SIZE, Seed
from dinocards._core.seat_history import History
from dinocards._core.selection import Selection
from dinocards._kit.arrays import Bytes, Flags, Indices
from dinocards._util import checks

if TYPE_CHECKING:
    from dinocards._core.batch import Batch
    from dinocards._core.game import Game


class View:
    """Some games of a batch, a row each. Get one from `batch.view()`.

    Its arrays are made on first use, and show the games as they were when the view was taken.
    """

    def __init__(
        self, selection: Selection, batch_class: type["Batch"], window: int | None = None
    ) -> None:
        self._selection, self._batch_class = selection, batch_class
        self._window = selection.dealer.options.history if window is None else window

    def __len__(self) -> int:
        return self._selection.size

    @property
    def game(self) -> "Game":
        """The game that is played."""
        return self._selection.dealer.game

    @cached_property
    def observation(self) -> Bytes:
        """Each acting seat's observation, (rows, features)."""
        games = self._selection
        with games.lock:
            return games.dealer.engine.observations(games.rows, games.seats())

    @cached_property
    def action_mask(self) -> Flags:
        """Its legal actions, (rows, actions)."""
        games = self._selection
        with games.lock:
            return games.dealer.engine.masks(games.rows)

    @cached_property
    def history(self) -> History:
        """What each acting seat has witnessed. Needs `history=`, or an agent's `history_window`."""
        games = self._selection
        with games.lock:
            return games.dealer.history(games.rows, games.seats(), self._window)

    @cached_property
    def seat(self) -> Indices:
        """Who acts in each row."""
        return self._selection.seats()

    @cached_property
    def index(self) -> Indices:
        """Each row's slot in the batch."""
        slots = self._selection.slots
        return np.arange(len(self)) if slots is None else slots.copy()

    @cached_property
    def first(self) -> Flags:
        """Whether this is the seat's first decision of the game."""
        games = self._selection
        with games.lock:
            return games.of(games.dealer.engine.acted) >> games.seats() & 1 == 0

    def text(self, i: int) -> str:
        """Row `i` in words: its history if the batch records, its table, its legal actions."""
        i = checks.integer(i, 0, len(self) - 1, "the row of a view")
        with self._selection.lock:
            dealer, row = self._selection.dealer, self._selection.row(i)
            book, seat = dealer.book, int(dealer.engine.to_play[row])
            parts = [f"You are {book.seat_names[seat]}."]
            if dealer.recording is not None:
                parts.append("\n".join(event["text"] for event in dealer.events(row, seat)))
            parts.append(book.describe(dealer.table(row, seat), book.seat_names))
            parts.append(f"Legal actions: {', '.join(dealer.legal_names(row)) or 'none'}")
        return "\n\n".join(parts)

    def resample(self, n: int, seed: Seed = None) -> "Batch":
        """A batch of `n` draws of each row, row by row, that its seat could not tell from it."""
        n = checks.integer(n, 1, MAX_SIZE // max(len(self), 1), "the number of draws")
        games = self._selection
        with games.lock:
            rows, seats = games.all_rows().repeat(n), games.seats().repeat(n)
            return self._batch_class(games.dealer.resampled(rows, seats, seed, self._window))
