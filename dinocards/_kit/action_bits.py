"""Legal actions in NumPy as bits, (games, words): checking an action, and choosing one."""

from functools import reduce
from typing import Any

import numpy as np

from dinocards._kit.chance import CHOICE_STREAM, below_each
from dinocards._kit.helpers_numpy import BYTE
from dinocards._kit.piles import EVERY_BYTE
from dinocards._util.arrays import Flags, Indices, Words

WORD = 64
_ONE, _EIGHT, _WORD, _LOW_BYTE = (np.array(n, np.uint64) for n in (1, 8, WORD, 255))
_PLACES = np.arange(WORD, dtype=np.uint64)[:, None]
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
# By rank and byte.
_BIT_AT_RANK = np.argsort(1 - _BITS, axis=1, kind="stable").T.astype(np.uint64, order="C")


def words_for(actions: int) -> int:
    return -(-actions // WORD)


def blank(games: int, actions: int) -> Flags:
    """Masks that allow nothing, padded for `packed`."""
    return np.zeros((games, words_for(actions) * WORD), np.bool_)


def packed(masks: Flags) -> Words:
    """From (games, actions). It is fastest when the actions fill whole words."""
    size, actions = masks.shape
    if actions % WORD:
        masks = np.pad(masks, [(0, 0), (0, -actions % WORD)])
    return np.packbits(masks, bitorder="little").view(np.uint64).reshape(size, words_for(actions))


def unpacked(legal: Words, actions: int) -> Flags:
    return np.unpackbits(legal.view(np.uint8), 1, actions, "little").view(np.bool_)


def as_bits(flags: Flags) -> Words:
    """From (up to WORD flags, games): a number for each game, with a bit for each flag."""
    return np.bitwise_or.reduce(flags.astype(np.uint64) << _PLACES[: len(flags)], axis=0)


def from_action(first: Any, bits: Any) -> Words:
    """A flag or several bits for each game, moved to start at the action `first`."""
    return np.left_shift(bits, first, dtype=np.uint64, casting="unsafe")


def allowed(legal: Words, actions: Indices) -> Words:
    """1 for each legal action, and 0 for any other number."""
    bits = actions.view(np.uint64)
    found = legal[:, 0] >> bits  # in NumPy, a shift by a word or more gives 0
    for word in range(1, legal.shape[1]):
        found |= legal[:, word] >> bits - np.uint64(word * WORD)
    found &= _ONE
    return found


def random_actions(legal: Words, key: int) -> Indices:
    """A uniformly random legal action for each game, or 0 where there is none."""
    counts = np.bitwise_count(legal).T.astype(np.uint64, order="C")
    count = reduce(np.add, counts)
    rank = below_each(count, key, CHOICE_STREAM, np.arange(len(legal), dtype=np.uint64))
    # Find the word that holds that rank, then the byte, then the bit.
    word, first = legal[:, 0], np.zeros(len(legal), np.uint8)
    for later in range(1, len(counts)):
        beyond = (rank >= counts[later - 1]) & (first == later - 1)
        first += beyond
        rank -= counts[later - 1] * beyond
    if len(counts) > 1:
        word = legal.take(np.arange(0, legal.size, len(counts)) + first)
    passed = np.bitwise_count(word.view(np.uint8)).view(np.uint64)
    passed *= EVERY_BYTE
    before = passed.view(np.uint8) <= (rank * EVERY_BYTE).view(np.uint8)
    shift = (np.bitwise_count(before.view(np.uint64)) * BYTE[8]).astype(np.uint64)
    passed <<= _EIGHT
    passed >>= shift
    rank -= passed
    entry = (rank & _LOW_BYTE) << _EIGHT | word >> shift & _LOW_BYTE
    shift += _BIT_AT_RANK.take(entry.view(np.int64))
    if len(counts) > 1:
        shift += first * _WORD
    if np.count_nonzero(count) < len(count):
        shift *= count > 0
    return shift.view(np.int64)
