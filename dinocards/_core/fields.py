"""Named parts of a flat array of small integers: an observation or a state."""

import builtins
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._core.vector import Bytes


@dataclass(frozen=True)
class Field:
    """One part of an observation or a state."""

    slice: builtins.slice  # where it lies in the flat array
    shape: tuple[int, ...]
    bound: int  # no entry is larger
    meaning: str
    remembered: bool  # memory of hidden cards, as opposed to what is in sight

    def of(self, array: NDArray[Any]) -> NDArray[Any]:
        """This part of one array or of a batch of them, in its own shape."""
        return array[..., self.slice].reshape((*array.shape[:-1], *self.shape))


class Part(NamedTuple):
    name: str
    shape: tuple[int, ...]
    bound: int
    meaning: str
    remembered: bool = False


Fields = Mapping[str, Field]


def laid_out(parts: Iterable[Part]) -> Fields:
    fields = {}
    start = 0
    for name, shape, bound, meaning, remembered in parts:
        stop = start + math.prod(shape)
        fields[name] = Field(slice(start, stop), shape, max(bound, 1), meaning, remembered)
        start = stop
    return MappingProxyType(fields)


def size_of(fields: Fields) -> int:
    return max(field.slice.stop for field in fields.values())


def offsets(fields: Fields) -> dict[str, int]:
    return {name: field.slice.start for name, field in fields.items()}


def bounds(fields: Fields) -> NDArray[np.float32]:
    high = np.empty(size_of(fields), np.float32)
    for field in fields.values():
        high[field.slice] = field.bound
    return high


class Marks(NamedTuple):
    """A field of one-hots as the numbers to mark, (..., games), counted from 1; 0 marks nothing.

    Setting only the ones is several times faster than transposing all the zeros between them.
    """

    numbers: Bytes


def flattened(
    fields: Fields, values: Mapping[str, NDArray[Any] | Marks], out: Bytes | None = None
) -> Bytes:
    """Join an array of (..., games) for each field into (games, features), or into zeros `out`."""
    first = next(iter(values.values()))
    games = (first.numbers if isinstance(first, Marks) else first).shape[-1]
    if out is None:
        out = np.zeros((games, size_of(fields)), np.uint8)
    if not games:
        return out
    row_starts = np.arange(0, out.size, out.shape[1])
    for marked, group in groupby(fields, lambda name: isinstance(values[name], Marks)):
        run: list[tuple[Field, Any]] = [(fields[name], values[name]) for name in group]
        if marked:
            for field, (numbers,) in run:
                present = (numbers > 0).view(np.uint8).reshape(-1, games)
                places = (numbers.reshape(-1, games) - present).astype(np.int64)
                places += row_starts
                starts = range(field.slice.start, field.slice.stop, field.shape[-1])
                for start, place, one in zip(starts, places, present, strict=True):
                    out.reshape(-1)[start:][place] = one
            continue
        start, stop = run[0][0].slice.start, run[-1][0].slice.stop
        # Rows a power of two apart share cache sets, which makes transposing five times slower.
        rows = np.empty((stop - start, games + 64), np.uint8)[:, :games]
        for field, array in run:
            span = slice(field.slice.start - start, field.slice.stop - start)
            rows[span] = array.reshape(span.stop - span.start, games)
        for piece in range(0, games, 4096):  # that fit the cache
            out[piece : piece + 4096, start:stop] = rows[:, piece : piece + 4096].T
    return out
