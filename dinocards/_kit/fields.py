"""Named parts of a flat array of small integers: an observation or a state."""

import builtins
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._util.arrays import Bytes


@dataclass(frozen=True)
class Field:
    """One named part of an observation, a state or an event.

    Attributes:
        slice: Where the part lies in the flat array.
        shape: The shape that `of` gives it.
        bound: The largest value that an entry can have.
        meaning: What it holds, in words.
        remembered: Whether it is the seat's memory of hidden cards, as opposed to what is in sight.
    """

    slice: builtins.slice
    shape: tuple[int, ...]
    bound: int
    meaning: str
    remembered: bool

    def of(self, array: NDArray[Any]) -> NDArray[Any]:
        """Cut this part out of one array or a batch of them, and give it its own shape."""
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


def in_sight(fields: Fields) -> Fields:
    """Without the remembered fields. Those come last, so the rest keep their slices."""
    return MappingProxyType({name: each for name, each in fields.items() if not each.remembered})


def bounds(fields: Fields) -> NDArray[np.float32]:
    high = np.empty(size_of(fields), np.float32)
    for field in fields.values():
        high[field.slice] = field.bound
    return high


def flattened(fields: Fields, values: Mapping[str, NDArray[Any]]) -> Bytes:
    """Join an array of (..., games) for each field into (games, features)."""
    games = next(iter(values.values())).shape[-1]
    # Rows a power of two apart share cache sets, which makes transposing five times slower.
    rows = np.empty((size_of(fields), games + 64), np.uint8)[:, :games]
    for name, field in fields.items():
        rows[field.slice] = values[name].reshape(field.slice.stop - field.slice.start, games)
    out = np.empty(rows.shape[::-1], np.uint8)
    for first in range(0, games, 4096):  # as many as fit the cache
        out[first : first + 4096] = rows[:, first : first + 4096].T
    return out
