"""Compiled loops over games. Each works from `start` to `stop`, and checks no bounds."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numba
import numpy as np
from numba import types

from dinocards._engine.interface import NO_LEARNERS
from dinocards._engine.numba.autoplay import (
    EMPTY,
    AutoplayArgs,
    Work,
    autoplay_kernel,
    pass_kernel,
    pin_kernel,
)
from dinocards._engine.numba.beside import compile_beside
from dinocards._engine.numba.cache import compiled
from dinocards._engine.numba.history import make_loggable, recall_kernel, relog_kernel
from dinocards._engine.numba.llvm import lanes  # noqa: F401 (it teaches Numba the type)
from dinocards._engine.numba.llvm.intrinsics import bit_at_rank, count_bits, inline, make_compilable
from dinocards._engine.numba.llvm.pointers import Pinned
from dinocards._engine.numba.look import look_for
from dinocards._engine.numba.policies import run_policy_for
from dinocards._engine.numba.single import KernelArgs, step_one_kernel
from dinocards._engine.numba.step import step_for
from dinocards._engine.numba.threads import launcher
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
_LOOK = _INTS, types.boolean, _BYTES, _FLAGS, _INTS


# The kernels that have a twin for games with logs, and the others. The slowest come first.
_TWINS = ("step", "play_pass", "autoplay", "pin_autoplay", "step_one")
NAMES = (
    *(name + ending for name in _TWINS for ending in ("_with_logs", "")),
    *("look", "run_policy", "relog", "resample", "recall", "choose", "refuse"),
)
# What is compiled beside `step` and its twin: all that a batch and then an env go on to need.
_NEEDED_NEXT = {
    False: ("look", "play_pass", "pin_autoplay", "autoplay", "choose", "refuse", "run_policy"),
    True: ("look", "recall", "choose", "refuse"),
}


def _twins(make: Callable[["Kernels", bool], Any]) -> tuple[Any, Any]:
    return cached_property(partial(make, logged=False)), cached_property(partial(make, logged=True))  # type: ignore[call-arg]


class Kernels:
    """The loops for one game, each compiled or loaded on first use."""

    def __init__(self, book: Rulebook, alone: bool = False) -> None:
        """`alone` starts no second process to help."""
        self.book, self._alone = book, alone
        self.games = numba.from_dtype(book.state_dtype)[::1]
        self.rules = numba.from_dtype(book.rules.dtype)[::1]
        self._launchers: dict[Any, Any] = {}
        make_compilable(book.rules_numba)
        make_compilable(book.observe_numba)

    def prepare(self, name: str) -> None:
        """Put one of NAMES into the cache, with what threads need to share it."""
        if name != "relog" or self.book.round_events:
            kernel = getattr(self, name)
            if not name.startswith(_TWINS[1:]):  # those share their own work, or have one game
                self.launcher(kernel)

    def _compiled(self, function: Any, *signature: Any, **options: Any) -> Any:
        return compiled(function, (*signature, _INT, _INT), self.book, **options)

    def _own(self, logged: bool) -> tuple[Any, ...]:
        """The first parameters of `step`."""
        logs = types.Tuple((_HEADS, _RINGS, _HEADS, _RINGS)) if logged else types.none
        return self.games, _BYTES, logs, self.rules, self.games, _INT, _WORDS, _INT

    def _step(self, logged: bool) -> Any:
        def meanwhile() -> None:
            if not self._alone:
                compile_beside(self.book, _NEEDED_NEXT[logged])

        if logged:
            make_loggable(self.games.dtype, self.book.log)
        return self._compiled(
            _named(step_for(self.book.rules_numba), logged),
            *self._own(logged),
            *(_INTS, types.boolean, self.games),
            *(_FLOATS, _FLOATS, types.boolean[::1], types.boolean[::1], _FLAGS),
            *_LOOK,
            meanwhile=meanwhile,
        )

    def _autoplay_args(self, logged: bool) -> Any:
        fields = (
            *self._own(logged),
            *(self.games, _FLOATS, types.int16[:, ::1], _INT),
            *(numba.typeof(EMPTY), numba.typeof(NO_LEARNERS)),
            *(_INTS, types.int32[:, ::1], numba.typeof(Work.blank(1, 1, 1))),
            *(_INT, _INT, _INT),
        )
        return types.NamedTuple(fields, AutoplayArgs)

    def _autoplay(self, logged: bool) -> Any:
        signature = Pinned(self._autoplay_args(logged)), _INT, _INT, _INT, _FLOATS
        return compiled(_named(autoplay_kernel(), logged), signature, self.book)

    def _pin_autoplay(self, logged: bool) -> Any:
        return compiled(
            _named(pin_kernel(), logged), (self._autoplay_args(logged), _INTS), self.book
        )

    def _play_pass(self, logged: bool) -> Any:
        given = Pinned(types.Tuple((Pinned(self._autoplay_args(logged)), _FLOATS)))
        return self._compiled(_named(pass_kernel(), logged), given, no_cpython_wrapper=True)

    def _step_one(self, logged: bool) -> Any:
        own, empty = types.Tuple(self._own(logged)), numba.typeof(EMPTY)
        args = types.NamedTuple((_INT, own, empty, _INTS, _BYTES, _FLAGS, _FLOATS), KernelArgs)
        return compiled(
            _named(step_one_kernel(), logged), (Pinned(args), _INT), self.book, nogil=False
        )

    step, step_with_logs = _twins(_step)
    autoplay, autoplay_with_logs = _twins(_autoplay)
    pin_autoplay, pin_autoplay_with_logs = _twins(_pin_autoplay)
    play_pass, play_pass_with_logs = _twins(_play_pass)
    step_one, step_one_with_logs = _twins(_step_one)

    @cached_property
    def look(self) -> Any:
        look = look_for(self.book.rules_numba, self.book.observe_numba)
        return self._compiled(look, self.games, self.rules, _WORDS, *_LOOK, _INT)

    def launcher(self, kernel: Any) -> Any:
        if kernel not in self._launchers:
            self._launchers[kernel] = launcher(kernel, self.book)
        return self._launchers[kernel]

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
        def choose(
            legal: Any, rows: Any, key: int, shift: int, actions: Any, start: int, stop: int
        ) -> None:
            """`action_bits.random_actions`, for (words, games). `shift` is added to each index."""
            # The usual cases get code of their own, without loops or tests.
            span = range(np.uint64(start), np.uint64(stop))
            if len(legal) == 1 and not len(rows):
                for index in span:
                    actions[index] = _choice(legal, 1, index, key, np.int64(index) + shift)
            elif len(legal) == 2 and not len(rows):
                for index in span:
                    actions[index] = _choice(legal, 2, index, key, np.int64(index) + shift)
            else:
                for index in span:
                    row = np.uint64(rows[index]) if len(rows) else np.uint64(index)
                    actions[index] = _choice(legal, len(legal), row, key, np.int64(index) + shift)

        return self._compiled(choose, _WORDS, _INTS, _INT, _INT, _INTS)


def _named(kernel: Callable[..., Any], logged: bool) -> Callable[..., Any]:
    kernel.__name__ += "_with_logs" * logged  # as its files in the cache are
    return kernel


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
