"""Games as their acting seats may know them: all that an agent is given."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core import checks
from dinocards._core.records import Indices
from dinocards._core.vector import Bytes, Flags

if TYPE_CHECKING:
    from dinocards._core.batch import Batch, Seed


class View:
    """Some games of a batch, a row each. Get one from `batch.view()`.

    Its arrays are made on first use, and show the games as they were when the view was taken.
    """

    __module__ = "dinocards"

    def __init__(self, batch: "Batch", rows: Indices | None, size: int) -> None:
        self._batch = batch
        self._rows = rows  # None is all
        self._slots = rows
        self._size = size

    def __len__(self) -> int:
        return self._size

    @cached_property
    def observation(self) -> Bytes:
        """Each acting seat's observation, (rows, features)."""
        return self._batch._engine.observations(self._rows, self._seats())

    @cached_property
    def action_mask(self) -> Flags:
        """Its legal actions, (rows, actions)."""
        return self._batch._engine.masks(self._rows)

    @cached_property
    def seat(self) -> NDArray[np.int64]:
        """Who acts in each row."""
        return self._seats()

    @cached_property
    def index(self) -> NDArray[np.int64]:
        """Each row's slot in the batch."""
        return np.arange(self._size) if self._slots is None else self._slots.copy()

    @cached_property
    def first(self) -> Flags:
        """Whether this is the seat's first decision of the game."""
        return self._column("acted") >> self._seats() & 1 == 0

    def text(self, i: int) -> str:
        """Row `i` in words: its history if the batch records, its situation, its legal actions."""
        i = checks.integer(i, 0, self._size - 1, "the row of a view")
        row = i if self._rows is None else int(self._rows[i])
        batch, book = self._batch, self._batch.game._book
        seat = int(batch._engine.column("to_play")[row])
        parts = [f"You are {book.seat_names[seat]}."]
        if batch._history is not None:
            parts.append("\n".join(event["text"] for event in batch.events(row, seat)))
        parts.append(book.describe(batch.table(row, seat), book.seat_names))
        legal = batch._engine.masks(np.array([row]))[0].nonzero()[0]
        parts.append(f"Legal actions: {', '.join(book.actions[each] for each in legal) or 'none'}")
        return "\n\n".join(parts)

    def resample(self, n: int, seed: "Seed" = None) -> "Batch":
        """A batch of `n` draws of each row, row by row, that its seat could not tell from it."""
        from dinocards._core.batch import MAX_SIZE

        n = checks.integer(n, 1, MAX_SIZE // max(self._size, 1), "the number of draws")
        rows = np.arange(self._size) if self._rows is None else self._rows
        return self._batch._resampled(rows.repeat(n), self._seats().repeat(n), seed)

    # Agents may write to the public arrays, so kernels and checks use these fresh ones.

    def _seats(self) -> Indices:
        return self._column("to_play").astype(np.int64)

    def _column(self, name: str) -> NDArray[Any]:
        column = self._batch._engine.column(name)
        return column if self._rows is None else column[self._rows]

    def _random_actions(self, key: int) -> Indices:
        return self._batch._engine.random_actions(self._rows, key)

    def _refused(self, actions: Indices) -> Indices:
        """The rows of running games in which these int64 actions are not legal."""
        if self._rows is None:
            return self._batch._engine.refused(actions, None)
        everyone, asked = np.zeros(len(self._batch), np.int64), np.zeros(len(self._batch), np.bool_)
        everyone[self._rows], asked[self._rows] = actions, True
        return self._rows.searchsorted(self._batch._engine.refused(everyone, asked))

    def _detach(self) -> None:
        self._batch, self._rows = self._batch.clone(self._rows), None
