"""Writing the observations of many games into an array of zeros, a field at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._kit.arrays import Bytes, Flags
from dinocards._kit.fields import Fields
from dinocards._kit.helpers_numpy import ONE
from dinocards._kit.piles import item_of


class Sheet:
    """Values have games on their last axis, unless they are piles."""

    def __init__(self, out: Bytes, fields: Fields) -> None:
        """`out` is (games, features), with at least one game."""
        self._out, self._flat, self._fields = out, out.ravel(), fields
        self._row_starts = np.arange(0, out.size, out.shape[1])

    def start(self, name: str) -> int:
        return self._fields[name].slice.start

    def offsets(self, *names: str) -> Bytes:
        """How far each field lies after the first."""
        return np.array([self.start(name) - self.start(names[0]) for name in names], np.uint8)

    def entries(self, name: str, values: NDArray[Any]) -> None:
        """A row of values for each entry, from this field on."""
        for column, row in enumerate((values,) if values.ndim == 1 else values, self.start(name)):
            self._out[:, column] = row

    def placed(self, name: str, places: Bytes, values: NDArray[Any]) -> None:
        """Each value goes to its place in the field."""
        self._flat[self.start(name) :][self._row_starts + places] = values

    def marked(self, name: str, places: Bytes, where: Flags) -> None:
        """`placed` with ones, for when few are set. Places may lie in the fields that follow."""
        found, size = where.ravel().nonzero()[0], np.array(len(self._out))
        slots = self._row_starts.take(found - found // size * size)
        slots += places.take(found)
        self._flat[self.start(name) :][slots] = ONE

    def added(self, name: str, rows: NDArray[Any], places: Bytes) -> None:
        """Count a card at each place, in those rows. They may repeat."""
        np.add.at(self._flat[self.start(name) :], self._row_starts[rows] + places, ONE)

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
