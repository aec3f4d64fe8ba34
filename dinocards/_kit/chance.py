"""Random numbers as a hash of (seed, stream, index): no generator state, so no order of calls.

These functions are part of every game's version. Stored replays depend on each constant.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

SEED_LIMIT = 2**53  # the integers that survive JSON

# Streams below 128 belong to the games.
SLOT_STREAM = 128  # a batch's seeds from one integer
RESAMPLE_STREAM = 129  # apart from SLOT_STREAM, or a resample could be handed the true seed
CHOICE_STREAM = 130  # the random agent
SEATING_STREAM = 131  # a learner's seat and opponents
AGENT_STREAM = 132  # seeds for agents

_SEED_SPREAD = 0xD1B54A32D192ED03
_INDEX_SPREAD = 0x9E3779B97F4A7C15
_MIX_1 = 0xBF58476D1CE4E5B9  # the finaliser of SplitMix64
_MIX_2 = 0x94D049BB133111EB
_WORD = 2**64 - 1
# An odd increment and a multiplier of 5 mod 8 give the full period modulo a power of two.
_MULTIPLIER = 6364136223846793005
_INCREMENT = 1442695040888963407
# The same for arrays and compiled code.
_U_SEED_SPREAD, _U_INDEX_SPREAD, _U_MIX_1, _U_MIX_2, _U_27, _U_30, _U_32 = map(
    np.uint64, (_SEED_SPREAD, _INDEX_SPREAD, _MIX_1, _MIX_2, 27, 30, 32)
)
_IN_TURN = np.arange(256, dtype=np.uint64)[:, None] * _U_INDEX_SPREAD


def below(bound: int, seed: int, stream: int, index: int) -> int:
    """A number from 0 to `bound - 1`. Compiled code runs `below_unsigned` in its place."""
    return (_hash(seed, stream, index) >> 32) * bound >> 32


def _hash(seed: int, stream: int, index: int) -> int:
    bits = (seed * _SEED_SPREAD + ((stream << 56) + index + 1) * _INDEX_SPREAD) & _WORD
    bits = ((bits ^ bits >> 30) * _MIX_1) & _WORD
    return ((bits ^ bits >> 27) * _MIX_2) & _WORD


def unmixed(seed: Any, stream: Any, index: Any) -> Any:
    counter = index + ((stream << np.uint64(56)) + np.uint64(1))
    return seed * _U_SEED_SPREAD + counter * _U_INDEX_SPREAD


def mixed(bits: Any) -> Any:
    """`_hash` from `unmixed` bits: uint64 arrays, which are changed, or compiled scalars."""
    bits ^= bits >> _U_30
    bits *= _U_MIX_1
    bits ^= bits >> _U_27
    bits *= _U_MIX_2
    return bits


def scaled(bits: Any, bound: Any) -> Any:
    return (mixed(bits) >> _U_32) * bound >> _U_32


def below_unsigned(bound: Any, seed: Any, stream: Any, index: Any) -> Any:
    return scaled(unmixed(seed, stream, index), bound)


def below_each(bound: Any, seed: Any, stream: int, index: Any) -> NDArray[np.uint64]:
    """`below` for arrays, which broadcast against each other."""
    return below_unsigned(_unsigned(bound), _unsigned(seed), np.uint64(stream), _unsigned(index))


def below_in_turn(bounds: Any, seed: Any, stream: int, start: Any) -> NDArray[np.uint8]:
    """`below` at the indices from `start` on, for (indices, games) of bounds that fit a byte."""
    first = unmixed(seed, np.uint64(stream), start)
    return scaled(first + _IN_TURN[: len(bounds)], bounds).astype(np.uint8)


def next_seed(seed: Any) -> Any:
    """The seed of the next game in the same slot, for uint64 arrays or compiled scalars."""
    return (seed * np.uint64(_MULTIPLIER) + np.uint64(_INCREMENT)) & np.uint64(SEED_LIMIT - 1)


def seed_after(seed: int) -> int:
    """`next_seed` for one seed, without the cost of arrays."""
    return (seed * _MULTIPLIER + _INCREMENT) % SEED_LIMIT


def derived_seeds(seed: Any, stream: int, index: Any) -> NDArray[np.uint64]:
    """A seed of its own for each index."""
    return mixed(unmixed(_unsigned(seed), np.uint64(stream), _unsigned(index))) >> np.uint64(11)


def derived_seed(seed: int, stream: int, index: int) -> int:
    """`derived_seeds` for one index, without the cost of arrays."""
    return _hash(seed, stream, index) >> 11


def _unsigned(value: Any) -> NDArray[np.uint64]:
    # At least one dimension: NumPy warns when scalars wrap around, and a hash must wrap.
    return np.array(value, dtype=np.uint64, copy=None, ndmin=1)
