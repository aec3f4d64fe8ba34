"""The kernel that asks a compiled policy for actions, and what such a policy is made from."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numba import types

from dinocards._engine.numba.cache import Subject, compiled
from dinocards._engine.numba.intrinsics import (
    SPARE,
    count_bits,
    fetch_ahead,
    lowest_bit,
    own_copy,
    register_helpers,
)
from dinocards._engine.numba.pointers import (
    address_of,
    call_at,
    double_from,
    on_stack,
    packed,
    part,
    run_of,
    word_at,
)
from dinocards._engine.numba.vectors import store, zeros
from dinocards._engine.policies import CompiledPolicy
from dinocards._kit.action_bits import WORD
from dinocards._kit.rulebook import MOST_ACTIONS

MOST_ROWS = 64  # in one call of a policy
_BENCH_SIZE = 16384  # bytes of observations, which stay in the first-level cache
_BENCH_ROOM = _BENCH_SIZE + SPARE
_LEGAL_ROOM = MOST_ROWS * MOST_ACTIONS // WORD
FUNCTION, DATA, _NEXT_DOUBLE, _STATE = range(4)  # the words at `CompiledPolicy.address`
_KERNELS: dict[tuple[Any, ...], Any] = {}


def policy_from(
    choose: Callable[..., None],
    data: tuple[Any, ...],
    subject: Subject,
    rng: np.random.Generator | None = None,
) -> CompiledPolicy:
    """`choose` is as `CompiledPolicy` says, and finds a copy of `data` at its `data[0]`."""
    kept, number = packed(data), types.int64
    if (key := (subject, kept.kind)) not in _KERNELS:
        rows = run_of(types.uint8), number, run_of(types.uint64), number, run_of(types.float64)
        signature = kept.kind, *rows, number, run_of(number)
        _KERNELS.setdefault(key, compiled(choose, signature, subject, no_cpython_wrapper=True))
    return CompiledPolicy(address_of(_KERNELS[key]), kept.words.ctypes.data, kept, rng)


def _row(rows: Any, index: int) -> Any:
    return np.uint64(rows[np.uint64(index)] if len(rows) else index)


def _sift(words: int, sifting: Any) -> int:
    """Make the forced moves of a block, and list and count the games that have a choice."""
    games, legal, rows, first, last, actions, indices, own_legal = sifting
    count = 0
    for index in range(first, last):
        row = _row(rows, index)
        fetch_ahead(games, row)
        choices, only = 0, np.int64(0)
        for word in range(words):
            bits = own_legal[word * MOST_ROWS + count] = legal[word, row]
            choices += count_bits(bits)
            only = word * WORD + np.int64(lowest_bit(bits)) if bits else only
        actions[np.uint64(index)] = only
        indices[count] = index
        count += choices > 1
    return count


register_helpers(_row, _sift)


def consult_for(observe_numba: ModuleType) -> Callable[..., None]:
    observe = observe_numba.observe

    def consult(
        games: Any,
        rules: Any,
        size: int,
        legal: Any,
        rows: Any,
        policy: int,
        draws: Any,
        actions: Any,
        start: int,
        stop: int,
    ) -> None:
        """Set `actions[i]` for the game `rows[i]`, or to 0 if it has ended. No `rows` means all.

        `size` is that of an observation, and `policy` a `CompiledPolicy.address`. Without `draws`,
        a policy's generator is drawn from here, in order and without its lock.
        """
        ruleset, words = own_copy(rules[0]), len(legal)
        stride = (size + WORD - 1) // WORD * WORD
        block = min(MOST_ROWS, _BENCH_SIZE // stride)
        choose, data = word_at(policy, FUNCTION), word_at(policy, DATA)
        next_double, state = word_at(policy, _NEXT_DOUBLE), word_at(policy, _STATE)
        # For each game of a block in which there is a choice:
        indices, own_draws = on_stack(np.int64, MOST_ROWS), on_stack(np.float64, MOST_ROWS)
        bench, own_legal = on_stack(np.uint8, _BENCH_ROOM), on_stack(np.uint64, _LEGAL_ROOM)
        chosen = on_stack(np.int64, MOST_ROWS)
        for first in range(start, stop, block):
            last = min(first + block, stop)
            sifting = games, legal, rows, first, last, actions, indices, own_legal
            # The usual cases get code of their own, without a loop over words.
            if words == 1:
                count = _sift(1, sifting)
            else:
                count = _sift(2, sifting) if words == 2 else _sift(words, sifting)
            if next_double:
                for index in range(first, last):
                    draw = draws[index] if len(draws) else double_from(next_double, state)
                    own_draws[index - first] = draw
                for place in range(count):
                    own_draws[place] = own_draws[indices[place] - first]
            for place in range(count):
                game = games[_row(rows, indices[place])]
                out = part(bench, place * stride, size + SPARE)
                observe(game, ruleset, game.to_play, out)
                store(out, size, zeros(np.uint8, SPARE))
            asked = data, bench, stride, own_legal, words, own_draws, count, chosen
            call_at(choose, asked)
            for place in range(count):
                actions[np.uint64(indices[place])] = chosen[place]

    return consult
