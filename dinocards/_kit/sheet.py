"""Writing the observations of many games into an array of zeros, a field at a time."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._kit.arrays import Bytes, Flags, Indices
from dinocards._kit.fields import Fields
from dinocards._kit.helpers_numpy import BYTE, ONE, ZERO
from dinocards._kit.piles import item_of


@lru_cache(maxsize=8)
def _row_starts(games: int, features: int, places: int) -> Indices:
    """Where its game's observation starts, for each entry of a flattened (places, games)."""
    return np.tile(np.arange(0, games * features, features), places)


class Sheet:
    """Values have games on their last axis, unless they are piles."""

    def __init__(self, out: Bytes, fields: Fields) -> None:
        """`out` is (games, features), with at least one game."""
        self._out, self._flat, self._fields = out, out.ravel(), fields
        self._row_starts = _row_starts(*out.shape, 1)

    def start(self, name: str) -> int:
        return self._fields[name].slice.start

    def entries(self, name: str, values: NDArray[Any]) -> None:
        """A row of values for each entry, from this field on."""
        for column, row in enumerate((values,) if values.ndim == 1 else values, self.start(name)):
            self._out[:, column] = row

    def placed(self, name: str, places: Bytes, values: NDArray[Any]) -> None:
        """Each value goes to its place in the field."""
        self._flat[self.start(name) :][self._row_starts + places] = values

    def one_hot(self, name: str, numbers: Bytes) -> None:
        """For each game, a 1 at its number, counting from 1; 0 is none."""
        some = (numbers > ZERO).view(np.uint8)
        self.placed(name, numbers - some, some)

    def one_hots(self, name: str, places: Bytes, numbers: Bytes, *, most_set: bool = False) -> None:
        """A `one_hot` for each of several places in a field of (places, numbers).

        `most_set` is faster where few numbers are 0. Their places must then lie in the field too.
        """
        count, size = self._fields[name].shape
        assert count * size <= 256  # an entry's place is worked out in a byte
        some = numbers > ZERO
        entries = places * BYTE[size] + numbers - some.view(np.uint8)
        if most_set:
            self.placed(name, entries, some.view(np.uint8))
        else:
            self.marked(name, entries, some)

    def marked(self, name: str, places: Bytes, where: Flags) -> None:
        """`placed` with ones, for when few are set."""
        found = where.ravel().nonzero()[0]
        starts = _row_starts(*self._out.shape, len(where)).take(found)
        self._flat[self.start(name) :][starts + places.take(found)] = ONE

    def added(self, name: str, rows: NDArray[Any], places: Bytes) -> None:
        """Count a card at each place, in those rows. They may repeat."""
        np.add.at(self._flat[self.start(name) :], (self._row_starts[rows] + places).ravel(), ONE)

    def counts(self, name: str, numbers: Bytes) -> None:
        """How often each number from 1 is in each game's column, for when few are not 0."""
        found = (numbers > ZERO).ravel().nonzero()[0]
        slots = _row_starts(*self._out.shape, len(numbers)).take(found) + (
            numbers.take(found) - ONE
        )
        np.add.at(self._flat[self.start(name) :], slots, ONE)

    def pile(self, name: str, piles: Bytes, first: int = 0, offset: int = 0) -> None:
        """The counts from kind `first` on, at `offset` in the field. Earlier kinds must be 0.

        NumPy moves 8 or 16 bytes of each game three times as fast as another number. So the
        pile's padding runs over into what follows, which must be written later.
        """
        out, at = self._out, self.start(name) + offset
        if first:
            shifted = np.empty_like(piles)
            shifted.ravel()[:-first], shifted.ravel()[-first:] = piles.ravel()[first:], 0
            piles = shifted
        item = item_of(min(piles.shape[1], out.shape[1] - at))
        source = np.ndarray(len(out), item, piles, 0, piles.strides[:1])
        np.ndarray(len(out), item, out, at, out.strides[:1])[:] = source
