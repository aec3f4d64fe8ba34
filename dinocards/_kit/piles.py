"""Piles of cards in the NumPy rules: (games, kinds), a count for each kind, padded with zeros.

A game's counts lie side by side, 8, 16 or 32 of them, so that NumPy can move them as one item and
add them up as words. A pile holds at most 255 cards.
"""

import sys
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._util.arrays import Bytes, Flags, Indices

if sys.byteorder != "little":
    raise ImportError("dinocards needs a little-endian processor")

_PRESENCE = {width: np.dtype(f"u{width // 8}") for width in (8, 16, 32)}
EVERY_BYTE = np.array(0x0101010101010101, np.uint64)  # multiplying by it adds up a word's bytes
_TOP_BYTE = np.array(56, np.uint64)


def width_for(kinds: int) -> int:
    return min(width for width in _PRESENCE if width >= kinds)


@cache
def item_of(size: int) -> np.dtype[Any]:
    """The type in which NumPy moves this many bytes fastest."""
    return np.dtype(np.uint64 if size == 8 else (np.void, size))


def items(piles: NDArray[Any]) -> NDArray[Any]:
    """A flat view with an item for each pile."""
    return piles.ravel().view(item_of(piles.shape[-1] * piles.itemsize))


def put(piles: NDArray[Any], slots: Indices, values: NDArray[Any]) -> None:
    """`piles[slots] = values`, up to ten times as fast. Any contiguous rows will do."""
    if len(slots) < 64:
        piles[slots] = values
    else:
        items(piles)[slots] = items(values)


def of_one(kinds: Bytes, like: Bytes) -> Bytes:
    """For each kind, a pile as wide as `like` that has one such card."""
    return _single_cards(like.shape[-1]).take(kinds, axis=0)


@cache
def _single_cards(width: int) -> Bytes:
    return np.eye(width, dtype=np.uint8)


def sum_of_kinds(piles: Bytes) -> Bytes:
    """Of each pile's cards, where a card counts as the number of its kind. It must fit a byte."""
    return (piles @ np.arange(piles.shape[1], dtype=np.float32)).astype(np.uint8)


def present(piles: Bytes | Flags) -> NDArray[Any]:
    """A bit for each kind of which a pile has cards."""
    return np.packbits(piles, bitorder="little").view(_PRESENCE[piles.shape[-1]])


def size_of(piles: Bytes) -> Bytes:
    if len(piles) < 128:
        return np.add.reduce(piles, axis=1, dtype=np.uint8)
    words = piles.view(np.uint64)
    added = words[:, 0]
    for word in range(1, words.shape[1]):
        added = added + words[:, word]
    return (added * EVERY_BYTE).view(np.uint8)[7::8].copy()


def running_totals(piles: Bytes) -> Bytes:
    if len(piles) < 64:
        return np.add.accumulate(piles, axis=1, dtype=np.uint8)
    words = piles.view(np.uint64) * EVERY_BYTE
    for word in range(1, words.shape[1]):
        words[:, word] += (words[:, word - 1] >> _TOP_BYTE) * EVERY_BYTE
    return words.view(np.uint8)


def without(passed: Bytes, ranks: Bytes) -> Bytes:
    """The piles with these `running_totals`, less the card at each row of `ranks` in turn.

    A rank beyond the pile takes nothing. `passed` is used up.
    """
    for rank in _filled(passed.shape[1]).take(ranks, axis=0):
        passed -= (passed > rank).view(np.uint8)
    left = passed.copy()
    left.ravel()[1:] -= passed.ravel()[:-1]
    left[:, 0] = passed[:, 0]
    return left


@cache
def _filled(width: int) -> Bytes:
    return np.arange(256, dtype=np.uint8).repeat(width).reshape(-1, width)
