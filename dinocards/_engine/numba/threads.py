"""Sharing a kernel's games among threads, which hand the work over without Python or the system.

Waking a thread takes as long as a thousand decisions, so a helper keeps watching a *board* of words
for a moment after its last work. Each thread has a *share* of the games, the same at every call, so
that they stay in its core's cache. A share comes in *pieces*, and a thread that has done its own
takes those of others. So the caller never waits for a helper that is asleep or has no core.

Numba's own `prange` is no use here: on GNU OpenMP it kills forked children, and it changes torch's
thread count.
"""

# ruff: noqa: RUF005 (Numba joins tuples with + alone)

import ctypes
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

import numba
import numpy as np
from numba import types

from dinocards._engine.numba.cache import Subject, compiled
from dinocards._engine.numba.llvm.intrinsics import inline
from dinocards._engine.numba.llvm.pointers import (
    Pinned,
    add_to_word,
    address_of,
    call_at,
    call_c,
    entry_point_of,
    pin,
    publish_word,
    set_word_at,
    watch_word,
    word_at,
)
from dinocards._kit.rulebook import Rulebook
from dinocards._util.arrays import Indices
from dinocards._util.cores import MAX_THREADS

Result = TypeVar("Result")

ALONE = 0  # in place of a board's address
_MOST_PIECES = 8  # in a share
_LOOKS = 2000  # at a word, after which a waiting thread offers its core to others: a microsecond
_PATIENCE = 1000  # such offers, after which a helper goes to sleep
_SUBJECT = Subject("threads", "the threads")

# The words of a board. What different threads write lies two cache lines apart.
_APART = 16
_RUN, _YIELD, _FUNCTION, _DATA, _SIZE, _SHARES, _PIECES = range(7)
_DONE = _APART
_LEFT, _AWAKE = 2 * _APART, 2 * _APART + 1  # of the first share and thread; the others' follow
_RESULTS = _LEFT + MAX_THREADS * _APART


@inline
def _work(board: int, own: int) -> None:
    """A job is read only after taking a piece of it, since until then the next may replace it."""
    for turn in range(word_at(board, _SHARES)):
        share = (own + turn) % word_at(board, _SHARES) if turn else own
        while watch_word(board, _LEFT + share * _APART) > 0:
            left = add_to_word(board, _LEFT + share * _APART, -1)
            if left > 0:
                size, each = word_at(board, _SIZE), word_at(board, _PIECES)
                piece, pieces = (share + 1) * each - left, word_at(board, _SHARES) * each
                given = word_at(board, _DATA), size * piece // pieces, size * (piece + 1) // pieces
                set_word_at(board, _RESULTS + piece, call_at(word_at(board, _FUNCTION), given))
                add_to_word(board, _DONE, 1)


@inline
def _reaches(board: int, word: int, least: int) -> bool:
    for _ in range(_LOOKS):
        if watch_word(board, word) >= least:
            return True
    call_c(word_at(board, _YIELD))
    return False


def _run(board: int, function: int, data: int, size: int, shares: int, each: int) -> None:
    for word, value in enumerate((function, data, size, shares, each)):
        set_word_at(board, _FUNCTION + word, value)
    set_word_at(board, _DONE, 0)
    for share in range(shares - 1, -1, -1):
        publish_word(board, _LEFT + share * _APART, each)
    _work(board, 0)
    while not _reaches(board, _DONE, shares * each):
        pass


def _serve(board: int, own: int) -> None:
    publish_word(board, _AWAKE + own * _APART, 1)
    waited = 0
    while waited < _PATIENCE:
        waited += 1
        if _reaches(board, _LEFT + own * _APART, 1):
            _work(board, own)
            waited = 0
    publish_word(board, _AWAKE + own * _APART, 0)


@inline
def run_pieces(board: int, function: int, data: Any, size: int, shares: int, each: int) -> None:
    """In compiled code, call `function(data, start, stop)` for each piece of `range(size)`."""
    if board == ALONE:
        call_at(function, (data, 0, size))
    else:
        call_at(word_at(board, _RUN), (board, function, data, size, shares, each))


@cache
def team_kernels() -> tuple[Any, Any]:
    run = compiled(_run, (types.int64,) * 6, _SUBJECT, no_cpython_wrapper=True)
    return run, compiled(_serve, (types.int64,) * 2, _SUBJECT)


class _Team:
    """A board and its helpers. It serves one caller at a time."""

    def __init__(self) -> None:
        run, self._serve = team_kernels()
        room = np.zeros(_RESULTS + MAX_THREADS * _MOST_PIECES + _APART, np.int64)
        board = room[-room.ctypes.data // room.itemsize % _APART :]
        board[_RUN], board[_YIELD] = address_of(run), _address_of_yield()
        self.address, self.words = board.ctypes.data, board.data
        self._alarms: list[SimpleQueue[None]] = []

    def wake(self, threads: int) -> None:
        for own in range(1, threads):
            if own > len(self._alarms):
                alarm: SimpleQueue[None] = SimpleQueue()
                Thread(None, self._help, f"dinocards_{own}", (own, alarm), daemon=True).start()
                self._alarms.append(alarm)
            if not self.words[_AWAKE + own * _APART] and self._alarms[own - 1].empty():
                self._alarms[own - 1].put(None)

    def _help(self, own: int, alarm: SimpleQueue[None]) -> None:
        while True:
            alarm.get()
            self._serve(self.address, own)


def _address_of_yield() -> int:
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


_free_teams: list[_Team] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_teams.clear)  # a child has none of their threads


def shares_for(threads: int, size: int, least: int) -> int:
    """How many threads to use, if each is to have at least `least` of the games."""
    if numba.config.BOUNDSCHECK:  # a helper could not pass an error on
        return 1
    return max(min(threads, size // least), 1)


def with_team(threads: int, work: Callable[[_Team], Result]) -> Result:
    try:
        team = _free_teams.pop()
    except IndexError:
        team = _Team()
    try:
        team.wake(threads)
        return work(team)
    finally:
        _free_teams.append(team)


def share_out(
    launch: Callable[..., None], given: tuple[Any, ...], size: int, shares: int, least: int
) -> list[int]:
    """What a kernel gives for each piece of `size` games. `launch` is its `launcher`."""
    each = min(size // (shares * least), _MOST_PIECES)

    def work(team: _Team) -> list[int]:
        launch(team.address, given, size, shares, each)
        return team.words[_RESULTS : _RESULTS + shares * each].tolist()

    return with_team(shares, work)


def slots_of(counts: list[int], size: int) -> Indices:
    """The places that were filled, if each piece has filled so many from its own start."""
    starts = (size * piece // len(counts) for piece in range(len(counts)))
    return np.concatenate([np.arange(at, at + n) for at, n in zip(starts, counts, strict=True)])


def launcher(kernel: Any, book: Rulebook | Subject) -> Callable[..., None]:
    """For a kernel whose last parameters are `start` and `stop`."""

    def piece(call: Any, start: int, stop: int) -> int:
        address, given = call[0]
        return call_at(address, given + (start, stop))

    def launch(
        function: int, address: int, board: int, given: Any, size: int, shares: int, each: int
    ) -> None:
        run_pieces(board, function, pin((address, given)), size, shares, each)

    number, given = types.int64, types.Tuple(kernel.signatures[0][:-2])
    piece.__name__, launch.__name__ = (f"{kernel.__name__}_{n}" for n in ("piece", "launch"))
    call = Pinned(types.Tuple((number, given)))
    function = compiled(piece, (call, number, number), book, no_cpython_wrapper=True)
    launched = compiled(launch, (*[number] * 3, given, *[number] * 3), book)
    return partial(entry_point_of(launched), address_of(function), address_of(kernel))
