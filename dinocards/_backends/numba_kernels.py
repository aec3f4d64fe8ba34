"""Compiled loops over games. Each works from `start` to `stop`, and checks no bounds."""

import sys
from functools import cached_property
from typing import Any

import numba
import numpy as np
from numba import types

from dinocards._backends.numba_cache import compiled, source_digest
from dinocards._backends.numba_support import (
    SPARE,
    WORKBENCH_SIZE,
    bits_of,
    clear,
    copy_bytes,
    count_bits,
    make_compilable,
    row_at,
    workbench,
)
from dinocards._core.chance import CHOICE_STREAM, below, next_seed
from dinocards._core.records import BEGIN, FORFEIT, FORFEITED, RUNNING, TRUNCATED

WORD = 64  # legal actions are kept as bits, in words of this size
FEW = 5
ALL_BITS = np.uint64(2**WORD - 1)

_INT = types.int64
_INTS = types.int64[::1]
_BYTES = types.uint8[:, ::1]
_FLAGS = types.boolean[:, ::1]
_WORDS = types.uint64[:, ::1]


class Kernels:
    """The loops for one game, each compiled or loaded on first use."""

    def __init__(self, book: Any) -> None:
        self.book = book
        self.games = numba.from_dtype(book.record)[::1]
        self.rules = numba.from_dtype(book.rules.dtype)[::1]
        modules = (book.scalar, book.scalar_view)
        for module in modules:
            make_compilable(module)
        self.key = f"{book.name}_{source_digest([*modules, sys.modules[__name__]])}"

    def _compiled(self, function: Any, *signature: Any) -> Any:
        return compiled(function, (*signature, _INT, _INT), self.book.title, self.key)

    @cached_property
    def advance(self) -> Any:
        begin, play = self.book.scalar.begin, self.book.scalar.play

        def advance(
            games: Any,
            stacks: Any,
            rules: Any,
            fresh: Any,
            actions: Any,
            max_steps: int,
            autoreset: bool,
            ended: Any,
            finals: Any,
            start: int,
            stop: int,
        ) -> int:
            """Ended games go to `ended` and `finals`, from `start` on; returns how many."""
            slot = start
            for row in range(start, stop):
                game, action = games[row], actions[row]
                if game.end != RUNNING:
                    continue
                if action >= 0:
                    game.acted |= 1 << game.to_play
                    game.steps += 1
                    play(game, rules[0], stacks[row], action)
                    if game.steps >= max_steps and game.end == RUNNING:
                        game.end = TRUNCATED
                elif action == FORFEIT:
                    game.end = FORFEITED
                if game.end != RUNNING:
                    ended[slot] = row
                    finals[slot] = game
                    slot += 1
                # More than once only for a seed whose game is over before any decision.
                while action == BEGIN or (autoreset and game.end != RUNNING):
                    if action != BEGIN:
                        seed = next_seed(game.seed)
                        games[row] = fresh[0]
                        game.seed = seed
                    begin(game, rules[0], stacks[row])
                    action = 0
            return slot - start

        games = self.games
        return self._compiled(
            advance, games, _BYTES, self.rules, games, _INTS, _INT, types.boolean, _INTS, games
        )

    @cached_property
    def look(self) -> Any:
        observe, allow = self.book.scalar_view.observe, self.book.scalar_view.allow

        def look(
            games: Any,
            rules: Any,
            rows: Any,
            seats: Any,
            acting: bool,
            observations: Any,
            masks: Any,
            legal: Any,
            start: int,
            stop: int,
        ) -> None:
            """Fill the outputs that are not empty. No `rows` means all; `acting` fills `seats`.

            Writing a row may run over into the next, so the last observations and all masks are
            built on the stack, where there is room to spare.
            """
            bench = workbench()
            size, width = observations.shape[1], masks.shape[1]
            for first in range(start, stop, WORKBENCH_SIZE // max(size, width)):
                count = min(stop - first, WORKBENCH_SIZE // max(size, width))
                for index in range(first, first + count if size else first):
                    game = games[rows[index] if len(rows) else index]
                    if acting:
                        seats[index] = game.to_play
                    in_place = (stop - index - 1) * size >= SPARE
                    if in_place:
                        observation = row_at(observations, index * size, size + SPARE)
                    else:
                        observation = row_at(bench, 0, size + SPARE)
                    observe(game, rules[0], np.uint8(seats[index]), observation)
                    if not in_place:
                        copy_bytes(observations, index * size, bench, 0, size)
                if width:
                    clear(bench, count * width)
                    for index in range(first, first + count):
                        game = games[rows[index] if len(rows) else index]
                        if game.end == RUNNING:
                            allow(game, rules[0], row_at(bench, (index - first) * width, width))
                    flags = row_at(masks, first * width, count * width)
                    for entry in range(count * width):
                        flags[entry] = bench[entry] != 0
                    for word in range(legal.shape[1]):
                        used = ALL_BITS >> np.uint64(max((word + 1) * WORD - width, 0))
                        for index in range(first, first + count):
                            bits = bits_of(bench, (index - first) * width + word * WORD)
                            legal[rows[index] if len(rows) else index, word] = bits & used

        return self._compiled(
            look, self.games, self.rules, _INTS, _INTS, types.boolean, _BYTES, _FLAGS, _WORDS
        )

    @cached_property
    def resample(self) -> Any:
        resample_one = self.book.scalar_view.resample

        def resample(games: Any, rules: Any, seats: Any, seeds: Any, start: int, stop: int) -> None:
            for row in range(start, stop):
                games[row].seed = seeds[row]
                resample_one(games[row], rules[0], seats[row])

        return self._compiled(resample, self.games, self.rules, _INTS, types.uint64[::1])

    @cached_property
    def refuse(self) -> Any:
        def refuse(
            legal: Any, actions: Any, where: Any, refused: Any, start: int, stop: int
        ) -> int:
            """List the games that have legal actions, but not the one given."""
            slot = start
            for row in range(start, stop):
                if len(where) and not where[row]:
                    continue
                action = np.uint64(actions[row])
                word, bit = action // np.uint64(WORD), action % np.uint64(WORD)
                if word < np.uint64(legal.shape[1]) and legal[row, word] >> bit & np.uint64(1):
                    continue
                for other in range(legal.shape[1]):
                    if legal[row, other]:
                        refused[slot] = row
                        slot += 1
                        break
            return slot - start

        return self._compiled(refuse, _WORDS, _INTS, types.boolean[::1], _INTS)

    @cached_property
    def choose(self) -> Any:
        def choose(legal: Any, rows: Any, key: int, actions: Any, start: int, stop: int) -> None:
            """`engine.random_actions`, from bits."""
            one = np.uint64(1)
            for index in range(start, stop):
                words = legal[rows[index] if len(rows) else index]
                count = 0
                for word in range(len(words)):
                    count += count_bits(words[word])
                rank = below(count, key, CHOICE_STREAM, index)
                word = 0
                for earlier in range(len(words) - 1):
                    passed = count_bits(words[earlier])
                    beyond = (rank >= passed) & (word == earlier)
                    rank -= passed * beyond
                    word += beyond
                # Clear the lowest bit `rank` times; the first few without a branch to mispredict.
                bits = words[word]
                for cleared in range(FEW):
                    bits &= bits - np.uint64(cleared < rank)
                for _ in range(FEW, rank):
                    bits &= bits - one
                actions[index] = (word * WORD + count_bits(~bits & bits - one)) * (count > 0)

        return self._compiled(choose, _WORDS, _INTS, _INT, _INTS)


_KERNELS: dict[type, Kernels] = {}


def kernels_for(book: Any) -> Kernels:
    """One set for each game: a ruleset and a player count are data, and compile nothing."""
    if type(book) not in _KERNELS:
        _KERNELS[type(book)] = Kernels(book)
    return _KERNELS[type(book)]
