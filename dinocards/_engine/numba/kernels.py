"""Compiled loops over games. Each works from `start` to `stop`, and checks no bounds."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numba
import numpy as np
from numba import types

from dinocards._engine.numba.autoplay import autoplay_kernel
from dinocards._engine.numba.cache import compiled
from dinocards._engine.numba.history import make_loggable, recall_kernel, relog_kernel
from dinocards._engine.numba.llvm import lanes  # noqa: F401 (it teaches Numba the type)
from dinocards._engine.numba.llvm.intrinsics import bit_at_rank, count_bits, inline, make_compilable
from dinocards._engine.numba.llvm.pointers import Pinned
from dinocards._engine.numba.policies import run_policy_for
from dinocards._engine.numba.single import KernelArgs, step_one_kernel
from dinocards._engine.numba.step import step_for
from dinocards._kit.action_bits import WORD
from dinocards._kit.chance import CHOICE_STREAM, below
from dinocards._kit.logs import HEAD
from dinocards._kit.rulebook import Rulebook

_INT = types.int64
_INTS = types.int64[::1]
_BYTES = types.uint8[:, ::1]
_FLAGS = types.boolean[:, ::1]
_FLOATS = types.float32[:, ::1]
_WORDS = types.uint64[:, ::1]
_HEADS = numba.from_dtype(HEAD)[::1]
_RINGS = types.int64[:, :, ::1]


class Kernels:
    """The loops for one game, each compiled or loaded on first use."""

    def __init__(self, book: Rulebook) -> None:
        self.book = book
        self.games = numba.from_dtype(book.state_dtype)[::1]
        self.rules = numba.from_dtype(book.rules.dtype)[::1]
        self._callers: dict[tuple[Any, bool], Any] = {}
        make_compilable(book.rules_numba)
        make_compilable(book.observe_numba)

    def _compiled(self, function: Any, *signature: Any) -> Any:
        return compiled(function, (*signature, _INT, _INT), self.book)

    @cached_property
    def step(self) -> Any:
        return self._step("step", types.none)

    @cached_property
    def step_with_logs(self) -> Any:
        make_loggable(self.games.dtype, self.book.log)
        return self._step("step_with_logs", types.Tuple((_HEADS, _RINGS, _HEADS, _RINGS)))

    def _step(self, name: str, logs: Any) -> Any:
        games, yes_or_no = self.games, types.boolean
        step = step_for(self.book.rules_numba, self.book.observe_numba)
        step.__name__ = name  # of its files in the cache
        return self._compiled(
            step,
            *(games, _BYTES, logs, self.rules, games, _INT, _WORDS),
            *(_INTS, yes_or_no, games),
            *(_FLOATS, _FLOATS, yes_or_no[::1], yes_or_no[::1], _FLAGS),
            *(_INTS, yes_or_no, _BYTES, _FLAGS, _INTS),
        )

    @cached_property
    def resample(self) -> Any:
        resample_one = self.book.observe_numba.resample

        def resample(games: Any, rules: Any, seats: Any, seeds: Any, start: int, stop: int) -> None:
            for row in range(start, stop):
                games[row].seed = seeds[row]
                resample_one(games[row], rules[0], seats[row])

        return self._compiled(resample, self.games, self.rules, _INTS, types.uint64[::1])

    @cached_property
    def run_policy(self) -> Any:
        games, asked = (self.games, self.rules, _INT, _WORDS), (_INTS, _INT, types.float64[::1])
        return self._compiled(run_policy_for(self.book.observe_numba), *games, *asked, _INTS)

    def autoplay(self, given: tuple[Any, ...], logged: bool) -> Any:
        """`given` are its arguments, whose types depend on nothing but the game and `logged`."""
        return self._caller(autoplay_kernel, logged, lambda: (*map(numba.typeof, given), _INT))

    def step_one(self, args: KernelArgs, logged: bool) -> Any:
        return self._caller(
            step_one_kernel, logged, lambda: (Pinned(numba.typeof(args)), _INT, _INT), nogil=False
        )

    def _caller(
        self, make: Callable[[], Any], logged: bool, signature: Callable[[], Any], **options: bool
    ) -> Any:
        """A kernel that calls `step`, or `step_with_logs`, by its address."""
        if (make, logged) not in self._callers:
            kernel = make()
            kernel.__name__ += "_with_logs" * logged
            self._callers[make, logged] = compiled(kernel, signature(), self.book, **options)
        return self._callers[make, logged]

    @cached_property
    def recall(self) -> Any:
        given, found = (_HEADS, _RINGS, _INTS, _INTS, _INT), (_RINGS, _INTS, _INTS, _INTS)
        return self._compiled(recall_kernel(), *given, *found, types.uint64[::1])

    @cached_property
    def relog(self) -> Any:
        make_loggable(self.games.dtype, self.book.log)
        given = self.games, self.rules, _HEADS, _RINGS, _INTS, types.Tuple((_HEADS, _RINGS))
        return self._compiled(relog_kernel(self.book.log, self.book.deal_kind), *given)

    @cached_property
    def refuse(self) -> Any:
        def refuse(
            legal: Any, actions: Any, where: Any, refused: Any, start: int, stop: int
        ) -> int:
            """List the games that have legal actions, but not the one given."""
            # As a rule there are none, which a loop without branches finds out faster.
            span: Any = range(np.uint64(start), np.uint64(stop))
            width, allowed = np.uint64(WORD), np.uint64(0)
            for word in range(len(legal)):
                for row in span:
                    bit = np.uint64(actions[row] - word * WORD)
                    allowed += legal[word, row] >> bit % width & np.uint64(bit < width)
            if np.int64(allowed) == stop - start:
                return 0
            slot = start
            for row in span:
                action = np.uint64(actions[row])
                own, bit = action // width, action % width
                if own < np.uint64(len(legal)) and legal[own, row] >> bit & np.uint64(1):
                    continue
                for other in range(len(legal) if not len(where) or where[row] else 0):
                    if legal[other, row]:
                        refused[slot] = row
                        slot += 1
                        break
            return slot - start

        return self._compiled(refuse, _WORDS, _INTS, types.boolean[::1], _INTS)

    @cached_property
    def choose(self) -> Any:
        def choose(legal: Any, rows: Any, key: int, actions: Any, start: int, stop: int) -> None:
            """`action_bits.random_actions`, for (words, games)."""
            # The usual cases get code of their own, without loops or tests.
            span = range(np.uint64(start), np.uint64(stop))
            if len(legal) == 1 and not len(rows):
                for index in span:
                    actions[index] = _choice(legal, 1, index, key, index)
            elif len(legal) == 2 and not len(rows):
                for index in span:
                    actions[index] = _choice(legal, 2, index, key, index)
            else:
                for index in span:
                    row = np.uint64(rows[index]) if len(rows) else np.uint64(index)
                    actions[index] = _choice(legal, len(legal), row, key, index)

        return self._compiled(choose, _WORDS, _INTS, _INT, _INTS)


@inline
def _choice(legal: Any, words: int, row: Any, key: int, index: Any) -> int:
    count = 0
    for word in range(words):
        count += count_bits(legal[word, row])
    rank = below(count, key, CHOICE_STREAM, index)
    word = 0
    for earlier in range(words - 1):
        passed = count_bits(legal[earlier, row])
        beyond = (rank >= passed) & (word == earlier)
        rank -= passed * beyond
        word += beyond
    return (word * WORD + bit_at_rank(legal[np.uint64(word), row], rank)) * (count > 0)


_KERNELS: dict[type, Kernels] = {}


def kernels_for(book: Rulebook) -> Kernels:
    """One set for each game: a ruleset and a player count are data, and compile nothing."""
    if type(book) not in _KERNELS:
        _KERNELS[type(book)] = Kernels(book)
    return _KERNELS[type(book)]
