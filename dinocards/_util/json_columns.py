"""Compact ASCII JSON for many games at once, a key at a time: far faster than a dict for each.

A *column* is the text of one value for every game. It is kept as numbers into tables of text, and
nothing is copied until `lines` joins it all up.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
canonical = json.JSONEncoder(separators=(",", ":"), check_circular=False, sort_keys=True).encode


class _Pieces(NamedTuple):
    texts: Sequence[str]
    numbers: NDArray[Any]  # (games, places): 1 for the first of the texts, and 0 for nothing


Column = list[_Pieces | str]  # one after another; plain text is the same for every game


class Vocabulary:
    """Values that arrays give by number. Each is encoded once."""

    def __init__(self, values: Iterable[object]) -> None:
        self._texts = [compact(value) for value in values]
        self._items = _as_items(self._texts)

    def each(self, numbers: NDArray[Any]) -> Column:
        """A value for each of (games,)."""
        return [_Pieces(self._texts, numbers[:, None] + _ONE)]

    def lists(self, numbers: NDArray[Any], lengths: NDArray[Any] | None = None) -> Column:
        """A list for each row of (games, places), of all its places or of the first `lengths`."""
        items = 2 * (numbers + _ONE)
        items[:, :1] -= 1
        if lengths is not None:
            items *= np.arange(numbers.shape[1]) < lengths[:, None]
        return ["[", _Pieces(self._items, items), "]"]

    def piles(self, counts: NDArray[Any]) -> Column:
        """For each row of (games, values), a list that has each value so many times."""
        most = counts.max(axis=0, initial=0)
        runs = [
            ",".join([text] * count)
            for text, largest in zip(self._texts, most.tolist(), strict=False)
            for count in range(1, largest + 1)
        ]
        present = counts > 0
        items = 2 * (counts + (most.cumsum(dtype=np.int32) - most))
        items[np.arange(len(items)), present.argmax(axis=1)] -= 1
        return ["[", _Pieces(_as_items(runs), items * present), "]"]

    def runs(self, numbers: NDArray[Any], lengths: NDArray[Any]) -> Column:
        """Lists of these lengths, whose numbers follow one another."""
        texts = np.array(self._texts, object).take(numbers).tolist()
        bounds = pairwise([0, *lengths.cumsum().tolist()])
        return ["[", *verbatim([",".join(texts[start:stop]) for start, stop in bounds]), "]"]


def _as_items(texts: Sequence[str]) -> list[str]:
    """Each text as the first item of a list, and then as a later one."""
    return [item for text in texts for item in (text, f",{text}")]


_ONE = np.int32(1)  # adding it widens bytes, which would wrap around
BOOLEANS = Vocabulary([False, True])
BYTES = Vocabulary(range(256))


def verbatim(texts: Sequence[str]) -> Column:
    """A text for each game."""
    return [_Pieces(texts, np.arange(1, len(texts) + 1, dtype=np.int32)[:, None])]


def integers(numbers: NDArray[Any]) -> Column:
    return verbatim(list(map(str, numbers.tolist())))


def set_bits(bits: NDArray[Any], count: int) -> Column:
    """For each of (games,), the places of those of its lowest `count` bits that are set."""
    return BYTES.piles(bits[:, None] >> np.arange(count, dtype=bits.dtype) & 1)


def either(chosen: NDArray[np.bool_], column: Column, otherwise: Column) -> Column:
    """The first column for the chosen games, and the second for the rest."""
    if chosen.all():
        return column
    if not chosen.any():
        return otherwise
    return [
        _Pieces(texts, numbers * kept[:, None])
        for kept, each in ((chosen, column), (~chosen, otherwise))
        for texts, numbers in _as_pieces(each, len(chosen))
    ]


NULL: Column = ["null"]


def arrays(items: Iterable[Column]) -> Column:
    return ["[", *[part for item in items for part in (",", *item)][1:], "]"]


def objects(entries: Mapping[str, Column]) -> Column:
    """With the keys in the order given."""
    parts = [part for key, value in entries.items() for part in (",", f"{compact(key)}:", *value)]
    return ["{", *parts[1:], "}"]


def lines(column: Column, games: int) -> str:
    """Each game's text, and a newline after it."""
    texts, blocks = [""], []
    for own_texts, numbers in _as_pieces([*column, "\n"], games):
        blocks.append((numbers + np.int32(len(texts) - 1)) * (numbers > 0))
        texts += own_texts
    numbers = np.concatenate(blocks, axis=1).ravel()
    return "".join(np.array(texts, object).take(numbers.compress(numbers > 0)).tolist())


def _as_pieces(column: Column, games: int) -> list[_Pieces]:
    """Neighbouring plain texts become one piece."""
    pieces: list[_Pieces] = []
    for is_plain, parts in groupby(column, lambda part: isinstance(part, str)):
        run: list[Any] = list(parts)
        pieces += [_Pieces(["".join(run)], np.ones((games, 1), np.int32))] if is_plain else run
    return pieces
