"""The kernel for `Engine.autoplay`. It calls the others by address, and compiles no rule."""

# ruff: noqa: RUF005 (Numba joins tuples with + alone)

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dinocards._engine.interface import ANY_SEAT, BEGIN, MAX_DEALS, SKIP, TICKETS, TOO_MANY_DEALS
from dinocards._engine.numba.consult import DATA, FUNCTION
from dinocards._engine.numba.intrinsics import copy_bytes, pasted
from dinocards._engine.numba.logs import keep_final_log
from dinocards._engine.numba.pointers import call_at, set_word_at, word_at
from dinocards._engine.numba.step import payoff_entry
from dinocards._kit.chance import CHOICE_STREAM, SEATING_STREAM, below, derived_seed, next_seed
from dinocards._kit.states import RUNNING, TRUNCATED

# The rows of the kernel's `work`, each with an entry for every game.
DUE, ROWS, MOVES, DEALS, WORK_ROWS = range(5)
JOINED = -1  # in DEALS: the learner has had a turn in this game


class Empty(NamedTuple):
    """Arrays without rows, for the parts of other kernels that are left out."""

    floats: Any
    draws: Any
    flag: Any
    flags: Any
    observations: Any  # (0, 0)
    masks: Any  # (0, actions), which asks for the legal bits alone


class Room(NamedTuple):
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
    empty: Empty
    step: int
    choose: int
    consult: int


@pasted
def _step(room: Room, rows: Any, moves: Any, autoreset: bool, look: Any, count: int) -> None:
    own = room.games, room.stacks, room.logs, room.rules, room.fresh, room.max_steps, room.legal
    empty = room.empty
    no_pay = empty.floats, empty.floats, empty.flag, empty.flag, empty.flags
    move = moves, autoreset, room.finals
    call_at(room.step, own + move + no_pay + (rows, False) + look + (0, count))


@pasted
def _move(room: Room, work: Any, autoreset: bool, count: int) -> None:
    """Play the first MOVES in the first ROWS."""
    rows, moves = work[ROWS], work[MOVES]
    for index in range(count if len(room.record) else 0):
        room.record[rows[index], room.games[rows[index]].steps] = moves[index]
    _step(room, rows, moves, autoreset, (room.empty.observations, room.empty.masks, rows), count)


@pasted
def _sort(games: Any, players: Any, ends: Any, work: Any, count: int) -> None:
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


@pasted
def _ask(room: Room, policies: Any, players: Any, ends: Any, work: Any, count: int) -> None:
    """Fill ROWS and MOVES for the games that are DUE."""
    games, rows, moves, first = room.games, work[ROWS], work[MOVES], 0
    if len(ends) > 1:
        _sort(games, players, ends, work, count)
    else:
        ends[0] = count
        copy_bytes(rows, 0, work[DUE], 0, count * rows.itemsize)
    for number in range(len(ends)):
        policy, last = policies[number], ends[number]
        if last > first and word_at(policy, FUNCTION):
            asked = games, room.rules, room.features, room.legal, rows
            call_at(room.consult, asked + (policy, room.empty.draws, moves, first, last))
        elif last > first:
            seeds = word_at(policy, DATA)
            set_word_at(seeds, 1, word_at(seeds, 1) + 1)
            key = derived_seed(word_at(seeds, 0), CHOICE_STREAM, word_at(seeds, 1))
            call_at(room.choose, (room.legal, rows[first:], key, moves[first:], 0, last - first))
        first = last


@pasted
def _pay(room: Room, learners: Any, row: int) -> None:
    game = room.games[row]
    if game.end == TRUNCATED:
        learners.truncated[row] = True
    else:
        learners.terminated[row] = True
        entry = payoff_entry(game, room.payoffs.shape[1])
        learners.reward[row] = room.payoffs[entry, learners.seats[row]]
    if learners.autoreset:
        room.finals[row] = game
        keep_final_log(room.logs, row, row)


@pasted
def _take_seats(learners: Any, players: Any, row: int, seed: int) -> None:
    """As `envs/_opponents.py` does."""
    if learners.seat == ANY_SEAT:
        learners.seats[row] = below(players.shape[1], seed, SEATING_STREAM, 0)
    for seat in range(players.shape[1]):
        ticket, player = np.uint64(below(TICKETS, seed, SEATING_STREAM, 1 + seat)), 0
        while learners.thresholds[player] <= ticket:
            player += 1
        players[row, seat] = player


@pasted
def _settle(room: Room, learners: Any, players: Any, work: Any, count: int) -> bool:
    """Pay the learners whose games have ended, and deal the games that are to follow."""
    games, deals, dealt = room.games, work[DEALS], 0
    for index in range(count):
        row = work[DUE, index]
        if games[row].end == RUNNING:
            continue
        if deals[row] == JOINED:
            _pay(room, learners, row)
            if not learners.autoreset:
                continue
        deals[row] += 1
        if deals[row] > MAX_DEALS:
            return False
        seed = next_seed(games[row].seed)
        games[row] = room.fresh[0]
        games[row].seed = seed
        work[ROWS, dealt], work[MOVES, dealt] = row, BEGIN
        dealt += 1
    if dealt:
        _move(room, work, True, dealt)  # which passes over a game that ends at once
    for index in range(dealt):
        _take_seats(learners, players, work[ROWS, index], games[work[ROWS, index]].seed)
    return True


@pasted
def _open(room: Room, learners: Any, work: Any) -> int:
    """List the games that are DUE, and the MOVES that their learners were given."""
    count = 0
    for row in range(len(room.games)):
        move = learners.given[row] if len(learners.seats) else BEGIN
        if len(learners.seats):
            learners.reward[row], learners.terminated[row] = 0, False
            learners.truncated[row], work[DEALS, row] = False, JOINED
            if move == BEGIN:
                room.games[row].end, work[DEALS, row] = TRUNCATED, 0  # so that it is dealt again
        work[DUE, count] = work[ROWS, count] = row
        work[MOVES, count] = move
        count += move != SKIP
    return count


def rounds_kernel() -> Callable[..., int]:
    def rounds(
        room: Room, learners: Any, policies: Any, players: Any, ends: Any, work: Any, most: int
    ) -> int:
        """`policies` are addresses, and `ends` has room for a number for each."""
        games, due, seats = room.games, work[DUE], learners.seats
        count = _open(room, learners, work)
        for played in range(most + 1):
            if played or len(seats):
                _move(room, work, False, count)
            if len(seats) and not _settle(room, learners, players, work, count):
                return TOO_MANY_DEALS
            listed, count = count, 0
            for index in range(listed):
                row = due[count] = due[index]
                waits = games[row].to_play == seats[row] if len(seats) else False
                count += (games[row].end == RUNNING) & ~waits
            if count == 0 or played == most:
                break
            _ask(room, policies, players, ends, work, count)

        look = learners.observations, learners.masks, seats
        _step(room, due[:0], due[:0], False, look, len(seats))
        for row in range(0 if learners.autoreset else len(seats)):
            learners.masks[row, 0] |= games[row].end != RUNNING
        return count

    return rounds
