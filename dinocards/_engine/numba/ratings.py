"""Playing the best-rated legal action, as a compiled policy. See `agents._heuristics._ratings`.

A loop over one row's few set bits ends where the processor cannot foresee. So the rows of a block
stand in a *queue*, and each in turn gives up one bit, until none has any left.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._engine.numba.cache import Subject
from dinocards._engine.numba.llvm.intrinsics import lowest_bit, register_helpers
from dinocards._engine.numba.llvm.pointers import on_stack, part
from dinocards._engine.numba.llvm.vectors import load, plus_product, positive_bits, store, zeros
from dinocards._engine.numba.policies import MOST_ROWS, policy_from
from dinocards._engine.policies import CompiledPolicy
from dinocards._kit.action_bits import WORD, packed
from dinocards._kit.rulebook import MOST_ACTIONS
from dinocards._util.arrays import Indices, Words

MOST_KEYS = 32
_KEYS_SIZE = MOST_ROWS * MOST_KEYS
_GROUP = 16  # sums that are added up in one vector
_FEW_TERMS = 32  # up to this many, it is faster to add them all than to look for those that count
_LOWEST = -(2**63)


class Sums(NamedTuple):
    """The weights in two forms, of which one is used."""

    terms: int
    keys: Indices  # (terms,)
    entries: Indices  # (terms,)
    factors: Indices  # (terms,)
    groups: int
    weights: NDArray[np.int32]  # (groups, entries of a padded observation, _GROUP)
    heeded: Words  # a bit for each entry that has a weight


class Ratings(NamedTuple):
    lookup: Indices
    subjects: Indices  # (actions,)
    offsets: Indices  # (actions,)
    bonuses: Indices  # (actions,); their low bits count down from MOST_ACTIONS - 1


def rating_policy(
    weights: NDArray[Any],  # (up to MOST_KEYS sums, entries of an observation), whole numbers
    finish_keys: Callable[..., None],
    tables: tuple[Any, ...],
    ratings: Ratings,
    name: str,  # of its files in the cache
    code_digest: str,  # of the source of `finish_keys`
) -> CompiledPolicy:
    assert len(weights) <= MOST_KEYS
    keys, entries = weights.nonzero()
    padded = np.pad(weights, [(0, -len(weights) % _GROUP), (0, -weights.shape[1] % WORD)])
    grouped = padded.reshape(-1, _GROUP, padded.shape[1]).swapaxes(1, 2).astype(np.int32)
    factors, heeded = weights[keys, entries].astype(np.int64), np.array([padded.any(axis=0)])
    sums = Sums(len(keys), keys, entries, factors, len(grouped), grouped, packed(heeded))
    register_helpers(finish_keys)
    subject = Subject(name, "the heuristic", code_digest)
    return policy_from(_choose_for(finish_keys), (sums, tables, ratings), subject)


def _choose_for(finish_keys: Callable[..., None]) -> Callable[..., None]:
    def choose(
        data: Any,
        observations: Any,
        stride: int,
        legal: Any,
        words: int,
        draws: Any,
        count: int,
        actions: Any,
    ) -> None:
        sums, tables, ratings = data[0]
        keys = on_stack(np.int32, _KEYS_SIZE)  # (rows, MOST_KEYS)
        queue = on_stack(np.uint64, MOST_ROWS), on_stack(np.int64, MOST_ROWS)
        for group in range(sums.groups):
            for row in range(count):
                store(keys, row * MOST_KEYS + group * _GROUP, zeros(np.int32, _GROUP))
        if sums.terms <= _FEW_TERMS:
            _add_all_terms(sums, observations, stride, count, keys)
        else:
            _add_terms_that_count(sums, observations, stride, count, keys, queue)
        for row in range(count):
            observation = part(observations, row * stride, stride)
            finish_keys(part(keys, row * MOST_KEYS, MOST_KEYS), observation, tables)
        _find_best(ratings, keys, legal, words, count, actions, queue)

    return choose


def _add_all_terms(sums: Any, observations: Any, stride: int, count: int, keys: Any) -> None:
    for term in range(sums.terms):
        key, entry, factor = sums.keys[term], sums.entries[term], sums.factors[term]
        for row in range(count):
            keys[row * MOST_KEYS + key] += factor * observations[row * stride + entry]


def _add_terms_that_count(
    sums: Any, observations: Any, stride: int, count: int, keys: Any, queue: Any
) -> None:
    for group in range(sums.groups):
        for word in range(stride // WORD):
            first, heeded, waiting = word * WORD, sums.heeded[word], 0
            for row in range(count if heeded else 0):
                bits = positive_bits(load(observations, row * stride + first, WORD)) & heeded
                waiting = _join(queue, waiting, row, bits)
            while waiting:
                served, waiting = waiting, 0
                for place in range(served):
                    row, bit, waiting = _serve(queue, place, waiting)
                    weights = load(sums.weights, (group * stride + first + bit) * _GROUP, _GROUP)
                    at, seen = row * MOST_KEYS + group * _GROUP, row * stride + first + bit
                    total = plus_product(load(keys, at, _GROUP), weights, observations[seen])
                    store(keys, at, total)


def _find_best(
    ratings: Any, keys: Any, legal: Any, words: int, count: int, best: Any, queue: Any
) -> None:
    for row in range(count):
        best[row] = _LOWEST
    for word in range(words):
        waiting = 0
        for row in range(count):
            waiting = _join(queue, waiting, row, legal[word * MOST_ROWS + row])
        while waiting:
            served, waiting = waiting, 0
            for place in range(served):
                row, bit, waiting = _serve(queue, place, waiting)
                action = word * WORD + bit
                key = keys[row * MOST_KEYS + ratings.subjects[action]] + ratings.offsets[action]
                best[row] = max(best[row], ratings.lookup[key] + ratings.bonuses[action])
    for row in range(count):
        best[row] = ~best[row] & MOST_ACTIONS - 1


def _join(queue: Any, length: int, row: int, bits: Any) -> int:
    """The queue's length after the row has joined it, which it does only if it has bits."""
    queue[0][length], queue[1][length] = bits, row
    return length + (bits != 0)


def _serve(queue: Any, place: int, length: int) -> tuple[int, Any, int]:
    """The row in this place, its lowest bit, and the length of the next pass's queue."""
    bits, row = queue[0][place], queue[1][place]
    return row, np.int64(lowest_bit(bits)), _join(queue, length, row, bits & bits - np.uint64(1))


register_helpers(_add_all_terms, _add_terms_that_count, _find_best, _join, _serve)
