"""Writing the observations of many games, field after field.

NumPy moves 16 bytes of each game about as fast as one, so fields go in pieces of that size. A
piece may run over into the fields that follow, which are written later.
"""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core.vector import BYTE, Bytes

PIECE = 16
_ITEMS = {PIECE: np.dtype("V16"), **{size: np.dtype(f"u{size}") for size in (8, 4, 2, 1)}}


class Writer:
    def __init__(self, out: Bytes) -> None:
        """`out` is (games, features), with at least one game."""
        self._out, self._at = out, 0

    def counts(self, piles: Bytes, size: int, first: int = 0) -> None:
        """`size` entries of (games, entries), from `first` on."""
        out, done = self._out, 0
        while done < size:
            room = min(out.shape[1] - self._at, piles.shape[1] - first) - done
            step = _piece(size - done, room)
            target = np.ndarray(len(out), _ITEMS[step], out, self._at + done, out.strides[:1])
            target[:] = np.ndarray(len(out), _ITEMS[step], piles, first + done, piles.strides[:1])
            done += step
        self._at += size

    def one_hots(self, *fields: tuple[int, Bytes]) -> None:
        """For each size and row of numbers, that many entries with the numbered one set.

        Numbers count from 1, and 0 sets none. Those that fit one piece are looked up together.
        """
        sizes: tuple[int, ...] = ()
        index: Any = None
        for size, numbers in fields:
            if sizes and _one_hots((*sizes, size)) is None:
                self._look_up(sizes, index)
                sizes = ()
            index = index * BYTE[size + 1] + numbers if sizes else numbers
            sizes = (*sizes, size)
        self._look_up(sizes, index)

    def _look_up(self, sizes: tuple[int, ...], index: Bytes) -> None:
        table: Any = _one_hots(sizes)
        self.counts(table.take(index, axis=0), sum(sizes))

    def entries(self, *fields: NDArray[Any]) -> None:
        """Bytes or flags with games on the last axis, (games,) or (entries, games)."""
        for field in fields:
            for row in (field,) if field.ndim == 1 else field:
                self._out[:, self._at] = row
                self._at += 1


@cache
def _piece(wanted: int, room: int) -> int:
    """The smallest that covers what is wanted, or else the largest that there is room for."""
    fitting = [size for size in _ITEMS if size <= room]
    return min((size for size in fitting if size >= wanted), default=fitting[0])


@cache
def _one_hots(sizes: tuple[int, ...]) -> Bytes | None:
    """A piece for each combination of numbers, if they fit a piece and are indexed by a byte."""
    if sum(sizes) > PIECE or np.prod(np.add(sizes, 1)) > 256:
        return None
    rows = product(*(np.eye(size + 1, size, k=-1, dtype=np.uint8) for size in sizes))
    return np.pad([np.concatenate(row) for row in rows], [(0, 0), (0, PIECE - sum(sizes))])
