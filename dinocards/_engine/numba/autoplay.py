"""The kernel for `Engine.autoplay`. It calls the others by address, and compiles no rule."""

# ruff: noqa: RUF005 (Numba joins tuples with + alone)

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dinocards._engine.interface import ANY_SEAT, BEGIN, MAX_DEALS, SKIP, TICKETS, TOO_MANY_DEALS
from dinocards._engine.numba.history import keep_final_log
from dinocards._engine.numba.llvm.intrinsics import copy_bytes, inline
from dinocards._engine.numba.llvm.pointers import call_at, set_word_at, word_at
from dinocards._engine.numba.policies import DATA, FUNCTION
from dinocards._engine.numba.step import payoff_entry
from dinocards._kit.chance import CHOICE_STREAM, SEATING_STREAM, below, derived_seed, next_seed
from dinocards._kit.states import RUNNING, TRUNCATED

# The rows of the kernel's `work`, each with an entry for every game.
DUE, ROWS, MOVES, DEALS, WORK_ROWS = range(5)
JOINED = -1  # in DEALS: the learner has had a turn in this game


class EmptyArrays(NamedTuple):
    """Arrays without rows, for the parts of other kernels that are left out."""

    floats: Any
    draws: Any
    flag: Any
    flags: Any
    observations: Any  # (0, 0)
    masks: Any  # (0, actions), which asks for the legal bits alone


class AutoplayBuffers(NamedTuple):
    """An engine's arrays, and the addresses of its kernels."""

    games: Any
    stacks: Any
    logs: Any
    rules: Any
    fresh: Any
    max_steps: int
    legal: Any
    finals: Any  # here by row
    payoffs: Any
    record: Any  # (games, room for actions), or without rows
    features: int
    empty: EmptyArrays
    step: int
    choose: int
    run_policy: int


@inline
def _step(
    buffers: AutoplayBuffers, rows: Any, moves: Any, autoreset: bool, look: Any, count: int
) -> None:
    own = (
        buffers.games,
        buffers.stacks,
        buffers.logs,
        buffers.rules,
        buffers.fresh,
        buffers.max_steps,
        buffers.legal,
    )
    empty = buffers.empty
    no_pay = empty.floats, empty.floats, empty.flag, empty.flag, empty.flags
    move = moves, autoreset, buffers.finals
    call_at(buffers.step, own + move + no_pay + (rows, False) + look + (0, count))


@inline
def _move(buffers: AutoplayBuffers, work: Any, autoreset: bool, count: int) -> None:
    """Play the first MOVES in the first ROWS."""
    rows, moves = work[ROWS], work[MOVES]
    for index in range(count if len(buffers.record) else 0):
        buffers.record[rows[index], buffers.games[rows[index]].steps] = moves[index]
    _step(
        buffers,
        rows,
        moves,
        autoreset,
        (buffers.empty.observations, buffers.empty.masks, rows),
        count,
    )


@inline
def _sort_by_policy(games: Any, players: Any, ends: Any, work: Any, count: int) -> None:
    """The games that are DUE into ROWS, by policy."""
    due, rows = work[DUE], work[ROWS]
    for number in range(len(ends)):
        ends[number] = 0
    for index in range(count):
        ends[players[due[index], games[due[index]].to_play]] += 1
    passed = 0
    for number in range(len(ends)):
        ends[number], passed = passed, passed + ends[number]
    for index in range(count):
        player = players[due[index], games[due[index]].to_play]
        rows[ends[player]] = due[index]
        ends[player] += 1


@inline
def _choose_moves(
    buffers: AutoplayBuffers, policies: Any, players: Any, ends: Any, work: Any, count: int
) -> None:
    """Fill ROWS and MOVES for the games that are DUE."""
    games, rows, moves, first = buffers.games, work[ROWS], work[MOVES], 0
    if len(ends) > 1:
        _sort_by_policy(games, players, ends, work, count)
    else:
        ends[0] = count
        copy_bytes(rows, 0, work[DUE], 0, count * rows.itemsize)
    for number in range(len(ends)):
        policy, last = policies[number], ends[number]
        if last > first and word_at(policy, FUNCTION):
            asked = games, buffers.rules, buffers.features, buffers.legal, rows
            call_at(buffers.run_policy, asked + (policy, buffers.empty.draws, moves, first, last))
        elif last > first:
            seeds = word_at(policy, DATA)
            set_word_at(seeds, 1, word_at(seeds, 1) + 1)
            key = derived_seed(word_at(seeds, 0), CHOICE_STREAM, word_at(seeds, 1))
            call_at(
                buffers.choose, (buffers.legal, rows[first:], key, moves[first:], 0, last - first)
            )
        first = last


@inline
def _pay(buffers: AutoplayBuffers, learners: Any, row: int) -> None:
    game = buffers.games[row]
    if game.end == TRUNCATED:
        learners.truncated[row] = True
    else:
        learners.terminated[row] = True
        entry = payoff_entry(game, buffers.payoffs.shape[1])
        learners.reward[row] = buffers.payoffs[entry, learners.seats[row]]
    if learners.autoreset:
        buffers.finals[row] = game
        keep_final_log(buffers.logs, row, row)


@inline
def _take_seats(learners: Any, players: Any, row: int, seed: int) -> None:
    """Draw the learner's seat and its opponents from the seed, as the envs do in Python."""
    if learners.seat == ANY_SEAT:
        learners.seats[row] = below(players.shape[1], seed, SEATING_STREAM, 0)
    for seat in range(players.shape[1]):
        ticket, player = np.uint64(below(TICKETS, seed, SEATING_STREAM, 1 + seat)), 0
        while learners.thresholds[player] <= ticket:
            player += 1
        players[row, seat] = player


@inline
def _pay_and_deal(
    buffers: AutoplayBuffers, learners: Any, players: Any, work: Any, count: int
) -> bool:
    """Pay the learners whose games have ended, and deal the games that are to follow."""
    games, deals, dealt = buffers.games, work[DEALS], 0
    for index in range(count):
        row = work[DUE, index]
        if games[row].end == RUNNING:
            continue
        if deals[row] == JOINED:
            _pay(buffers, learners, row)
            if not learners.autoreset:
                continue
        deals[row] += 1
        if deals[row] > MAX_DEALS:
            return False
        seed = next_seed(games[row].seed)
        games[row] = buffers.fresh[0]
        games[row].seed = seed
        work[ROWS, dealt], work[MOVES, dealt] = row, BEGIN
        dealt += 1
    if dealt:
        _move(buffers, work, True, dealt)  # which passes over a game that ends at once
    for index in range(dealt):
        _take_seats(learners, players, work[ROWS, index], games[work[ROWS, index]].seed)
    return True


@inline
def _list_due(buffers: AutoplayBuffers, learners: Any, work: Any) -> int:
    """List the games that are DUE, and the MOVES that their learners were given."""
    count = 0
    for row in range(len(buffers.games)):
        move = learners.given[row] if len(learners.seats) else BEGIN
        if len(learners.seats):
            learners.reward[row], learners.terminated[row] = 0, False
            learners.truncated[row], work[DEALS, row] = False, JOINED
            if move == BEGIN:
                buffers.games[row].end, work[DEALS, row] = TRUNCATED, 0  # so that it is dealt again
        work[DUE, count] = work[ROWS, count] = row
        work[MOVES, count] = move
        count += move != SKIP
    return count


def autoplay_kernel() -> Callable[..., int]:
    def autoplay(
        buffers: AutoplayBuffers,
        learners: Any,
        policies: Any,
        players: Any,
        ends: Any,
        work: Any,
        most: int,
    ) -> int:
        """`policies` are addresses, and `ends` has room for a number for each."""
        games, due, seats = buffers.games, work[DUE], learners.seats
        count = _list_due(buffers, learners, work)
        for played in range(most + 1):
            if played or len(seats):
                _move(buffers, work, False, count)
            if len(seats) and not _pay_and_deal(buffers, learners, players, work, count):
                return TOO_MANY_DEALS
            listed, count = count, 0
            for index in range(listed):
                row = due[count] = due[index]
                waits = games[row].to_play == seats[row] if len(seats) else False
                count += (games[row].end == RUNNING) & ~waits
            if count == 0 or played == most:
                break
            _choose_moves(buffers, policies, players, ends, work, count)

        look = learners.observations, learners.masks, seats
        _step(buffers, due[:0], due[:0], False, look, len(seats))
        for row in range(0 if learners.autoreset else len(seats)):
            learners.masks[row, 0] |= games[row].end != RUNNING
        return count

    return autoplay
