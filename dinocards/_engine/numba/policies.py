"""The kernel that asks a compiled policy for actions, and what such a policy is made from."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numba import types

from dinocards._engine.numba.cache import Subject, compiled
from dinocards._engine.numba.llvm.intrinsics import (
    SPARE,
    count_bits,
    fetch_ahead,
    inline,
    lowest_bit,
    own_copy,
)
from dinocards._engine.numba.llvm.pointers import (
    address_of,
    call_at,
    on_stack,
    packed,
    part,
    pointer_to,
    word_at,
)
from dinocards._engine.numba.llvm.vectors import store, zeros
from dinocards._engine.numba.look import row_of
from dinocards._engine.policies import CompiledPolicy
from dinocards._kit.action_bits import WORD
from dinocards._kit.rulebook import MOST_ACTIONS

MOST_ROWS = 64  # in one call of a policy
_SCRATCH_SIZE = 16384  # bytes of observations, which stay in the first-level cache
_PADDED_SIZE = _SCRATCH_SIZE + SPARE
_LEGAL_WORDS = MOST_ROWS * MOST_ACTIONS // WORD
FUNCTION, DATA, NEXT_DOUBLE, STATE = range(4)  # the words at `CompiledPolicy.address`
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
        rows = (
            pointer_to(types.uint8),
            number,
            pointer_to(types.uint64),
            number,
            pointer_to(types.float64),
        )
        signature = kept.kind, *rows, number, pointer_to(number)
        _KERNELS.setdefault(key, compiled(choose, signature, subject, no_cpython_wrapper=True))
    return CompiledPolicy(address_of(_KERNELS[key]), kept.words.ctypes.data, kept, rng)


@inline
def _play_forced(words: int, arrays: Any) -> int:
    """Make the forced moves of a block, and list and count the games that have a choice."""
    games, legal, rows, first, last, actions, indices, own_legal = arrays
    count = 0
    for index in range(first, last):
        row = row_of(rows, index)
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


def run_policy_for(observe_numba: ModuleType) -> Callable[..., None]:
    observe = observe_numba.observe

    def run_policy(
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

        `size` is that of an observation, and `policy` a `CompiledPolicy.address`. If that has a
        generator, `draws[i]` is the game's draw from it.
        """
        ruleset, words = own_copy(rules[0]), len(legal)
        stride = (size + WORD - 1) // WORD * WORD
        block = min(MOST_ROWS, _SCRATCH_SIZE // stride)
        choose, data = word_at(policy, FUNCTION), word_at(policy, DATA)
        # For each game of a block in which there is a choice:
        indices, own_draws = on_stack(np.int64, MOST_ROWS), on_stack(np.float64, MOST_ROWS)
        scratch, own_legal = on_stack(np.uint8, _PADDED_SIZE), on_stack(np.uint64, _LEGAL_WORDS)
        chosen = on_stack(np.int64, MOST_ROWS)
        for first in range(start, stop, block):
            last = min(first + block, stop)
            arrays = games, legal, rows, first, last, actions, indices, own_legal
            # The usual cases get code of their own, without a loop over words.
            if words == 1:
                count = _play_forced(1, arrays)
            else:
                count = _play_forced(2, arrays) if words == 2 else _play_forced(words, arrays)
            for place in range(count if word_at(policy, NEXT_DOUBLE) else 0):
                own_draws[place] = draws[indices[place]]
            for place in range(count):
                game = games[row_of(rows, indices[place])]
                out = part(scratch, place * stride, size + SPARE)
                observe(game, ruleset, game.to_play, out)
                store(out, size, zeros(np.uint8, SPARE))
            asked = data, scratch, stride, own_legal, words, own_draws, count, chosen
            call_at(choose, asked)
            for place in range(count):
                actions[np.uint64(indices[place])] = chosen[place]

    return run_policy
