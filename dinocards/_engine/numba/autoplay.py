"""The kernels for `Engine.autoplay`. They call the others by address, and compile no rule.

Each thread has a share of the games, and plays a pass in them. Between passes the caller draws for
all shares, in the order in which Python would, so the number of threads changes no game.
"""

# ruff: noqa: RUF005 (Numba joins tuples with + alone)

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dinocards._engine.interface import (
    ANY_SEAT,
    BEGIN,
    MAX_DEALS,
    SKIP,
    TICKETS,
    TOO_MANY_DEALS,
    LearnerBuffers,
)
from dinocards._engine.numba.history import keep_final_log
from dinocards._engine.numba.llvm.intrinsics import copy_bytes, inline
from dinocards._engine.numba.llvm.pointers import (
    call_at,
    double_from,
    entries_of,
    pin,
    pin_in,
    set_word_at,
    word_at,
)
from dinocards._engine.numba.policies import DATA, FUNCTION, NEXT_DOUBLE, STATE
from dinocards._engine.numba.step import payoff_entry
from dinocards._engine.numba.threads import run_pieces
from dinocards._kit.chance import CHOICE_STREAM, SEATING_STREAM, below, derived_seed, next_seed
from dinocards._kit.states import RUNNING, TRUNCATED

_JOINED = -1  # in `deals`: the learner has had a turn in this game
# A share's tally: how many of its games are due, and then three numbers for each policy.
_DUE, _END, _KEY, _SHIFT = range(4)
_EACH = 3
_UNBEGUN = -2  # in _DUE, which may also be TOO_MANY_DEALS
_APART = 16  # words between tallies, which different threads write


class EmptyArrays(NamedTuple):
    """Arrays without rows, for the parts of other kernels that are left out."""

    rows: Any
    floats: Any
    flag: Any
    flags: Any
    observations: Any  # (0, 0)
    masks: Any  # (0, actions), which asks for the legal bits alone


EMPTY = EmptyArrays(
    np.empty(0, np.int64),
    np.empty((0, 0), np.float32),
    np.empty(0, np.bool_),
    np.empty((0, 0), np.bool_),
    np.empty((0, 0), np.uint8),
    np.empty((0, 0), np.bool_),
)


class Work(NamedTuple):
    """Each share uses the entries at its own games' places."""

    due: Any  # games in which a policy is to act
    rows: Any  # those, by policy
    moves: Any  # for `rows`
    deals: Any  # by game: how many in a row have given the learner no turn
    draws: Any  # for `rows`
    tallies: Any  # (shares, words)

    @classmethod
    def blank(cls, size: int, shares: int, policies: int) -> "Work":
        tallies = np.empty((shares, 1 + _EACH * policies + _APART), np.int64)
        due, rows, moves, deals = np.empty((4, size), np.int64)
        return cls(due, rows, moves, deals, np.empty(size), tallies)


class AutoplayArgs(NamedTuple):
    """All that autoplay works on. The kernels are addresses."""

    games: Any
    stacks: Any
    logs: Any
    rules: Any
    fresh: Any
    max_steps: int
    legal: Any
    look: int
    finals: Any  # here by row
    payoffs: Any
    record: Any  # (games, room for actions), or without rows
    features: int
    empty: EmptyArrays
    learners: LearnerBuffers
    policies: Any  # addresses
    players: Any
    work: Work
    step: int
    choose: int
    run_policy: int


@inline
def _move(args: Any, autoreset: bool, start: int, stop: int) -> None:
    """Play these of the `moves` in their `rows`."""
    work, empty = args.work, args.empty
    rows, moves = entries_of(work.rows), entries_of(work.moves)
    for index in range(start, stop if len(args.record) else start):
        args.record[rows[index], args.games[rows[index]].steps] = moves[index]
    own = (
        args.games,
        args.stacks,
        args.logs,
        args.rules,
        args.fresh,
        args.max_steps,
        args.legal,
        args.look,
    )
    no_pay = empty.floats, empty.floats, empty.flag, empty.flag, empty.flags
    look = work.rows, False, empty.observations, empty.masks, empty.rows
    call_at(args.step, own + (work.moves, autoreset, args.finals) + no_pay + look + (start, stop))


@inline
def _sort_by_policy(args: Any, tally: Any, start: int, stop: int) -> None:
    """These of the games that are `due` into `rows`, and where each policy's end into the tally."""
    games, players, policies = args.games, args.players, len(args.policies)
    due, rows = entries_of(args.work.due), entries_of(args.work.rows)
    if policies == 1:
        tally[_END] = stop
        copy_bytes(rows, 8 * start, due, 8 * start, 8 * (stop - start))
        return
    for number in range(policies):
        tally[_END + _EACH * number] = 0
    for index in range(start, stop):
        tally[_END + _EACH * players[due[index], games[due[index]].to_play]] += 1
    passed = start
    for number in range(policies):
        tally[_END + _EACH * number], passed = passed, passed + tally[_END + _EACH * number]
    for index in range(start, stop):
        end = _END + _EACH * players[due[index], games[due[index]].to_play]
        rows[tally[end]] = due[index]
        tally[end] += 1


@inline
def _draw(args: Any) -> None:
    """For each policy that is to act, what it would draw if it were asked about all its games."""
    tallies, draws, size = args.work.tallies, entries_of(args.work.draws), len(args.games)
    for number in range(len(args.policies)):
        policy, at, asked, key = args.policies[number], _EACH * number, 0, 0
        for share in range(len(tallies)):
            tally = entries_of(tallies[share])
            first = tally[_END + at - _EACH] if number else size * share // len(tallies)
            last = tally[_END + at]
            if last > first and not asked and not word_at(policy, FUNCTION):
                seeds = word_at(policy, DATA)
                set_word_at(seeds, 1, word_at(seeds, 1) + 1)
                key = derived_seed(word_at(seeds, 0), CHOICE_STREAM, word_at(seeds, 1))
            for index in range(first, last if word_at(policy, NEXT_DOUBLE) else first):
                draws[index] = double_from(word_at(policy, NEXT_DOUBLE), word_at(policy, STATE))
            tally[_KEY + at], tally[_SHIFT + at] = key, asked - first
            asked += last - first


@inline
def _choose_moves(args: Any, tally: Any, first: int) -> None:
    work = args.work
    for number in range(len(args.policies)):
        policy, at = args.policies[number], _EACH * number
        last = tally[_END + at]
        if last > first and word_at(policy, FUNCTION):
            asked = args.games, args.rules, args.features, args.legal, work.rows
            call_at(args.run_policy, asked + (policy, work.draws, work.moves, first, last))
        elif last > first:
            drawn = tally[_KEY + at], tally[_SHIFT + at]
            call_at(args.choose, (args.legal, work.rows) + drawn + (work.moves, first, last))
        first = last


@inline
def _pay(args: Any, row: int) -> None:
    game, learners = args.games[row], args.learners
    if game.end == TRUNCATED:
        learners.truncated[row] = True
    else:
        learners.terminated[row] = True
        entry = payoff_entry(game, args.payoffs.shape[1])
        learners.reward[row] = args.payoffs[entry, learners.seats[row]]
    if learners.autoreset:
        args.finals[row] = game
        keep_final_log(args.logs, row, row)


@inline
def _take_seats(args: Any, row: int) -> None:
    """Draw the learner's seat and its opponents from the seed, as the envs do in Python."""
    learners, players, seed = args.learners, args.players, args.games[row].seed
    if learners.seat == ANY_SEAT:
        learners.seats[row] = below(players.shape[1], seed, SEATING_STREAM, 0)
    for seat in range(players.shape[1]):
        ticket, player = np.uint64(below(TICKETS, seed, SEATING_STREAM, 1 + seat)), 0
        while learners.thresholds[player] <= ticket:
            player += 1
        players[row, seat] = player


@inline
def _pay_and_deal(args: Any, start: int, stop: int) -> bool:
    """Pay the learners whose games have ended, and deal the games that are to follow."""
    games, work, dealt = args.games, args.work, start
    due, rows, deals = entries_of(work.due), entries_of(work.rows), entries_of(work.deals)
    for index in range(start, stop):
        row = due[index]
        if games[row].end == RUNNING:
            continue
        if deals[row] == _JOINED:
            _pay(args, row)
            if not args.learners.autoreset:
                continue
        deals[row] += 1
        if deals[row] > MAX_DEALS:
            return False
        seed = next_seed(games[row].seed)
        args.games[row] = args.fresh[0]
        games[row].seed = seed
        rows[dealt], work.moves[dealt] = row, BEGIN
        dealt += 1
    if dealt > start:
        _move(args, True, start, dealt)  # which passes over a game that ends at once
    for index in range(start, dealt):
        _take_seats(args, rows[index])
    return True


@inline
def _list_given(args: Any, start: int, stop: int) -> int:
    """List the games as `due`, with the `moves` that their learners were given. Gives the end."""
    work, learners, end = args.work, args.learners, start
    due, rows, deals = entries_of(work.due), entries_of(work.rows), entries_of(work.deals)
    for row in range(start, stop):
        move = BEGIN
        if len(learners.seats):
            move, deals[row] = learners.given[row], _JOINED
            learners.reward[row], learners.terminated[row], learners.truncated[row] = (
                0,
                False,
                False,
            )
            if move == BEGIN:
                args.games[row].end, deals[row] = TRUNCATED, 0  # so that it is dealt again
        due[end], rows[end], work.moves[end] = row, row, move
        end += move != SKIP
    return end


@inline
def _keep_due(args: Any, start: int, stop: int) -> int:
    """Drop the games that have ended or wait for their learners. Gives the list's new end."""
    games, due, seats, end = (
        args.games,
        entries_of(args.work.due),
        args.learners.seats,
        start,
    )
    for index in range(start, stop):
        row = due[end] = due[index]
        waits = games[row].to_play == seats[np.uint64(row)] if len(seats) else False
        end += (games[row].end == RUNNING) & ~waits
    return end


@inline
def _show_learners(args: Any, out: Any, start: int, stop: int) -> None:
    learners = args.learners
    seen = learners.observations, learners.masks, learners.seats
    call_at(
        args.look,
        (args.games, args.rules, args.legal, args.empty.rows, False) + seen + (0, start, stop),
    )
    for row in range(start, start if learners.autoreset else stop):
        learners.masks[row, 0] |= args.games[row].end != RUNNING
    for row in range(start, stop if len(out) else start):
        source, target = entries_of(learners.observations[row]), entries_of(out[row])
        for feature in range(out.shape[1]):
            target[feature] = source[feature]


def pass_kernel() -> Callable[..., None]:
    def play_pass(given: Any, first_share: int, last_share: int) -> None:
        args, out = given[0]
        size, shares, has_learners = (
            len(args.games),
            len(args.work.tallies),
            len(args.learners.seats) > 0,
        )
        for share in range(first_share, last_share):
            tally, start = entries_of(args.work.tallies[share]), size * share // shares
            stop, end = size * (share + 1) // shares, start + tally[_DUE]
            if tally[_DUE] == 0:
                continue
            if tally[_DUE] == _UNBEGUN:
                end = _list_given(args, start, stop)
            else:
                _choose_moves(args, tally, start)
            if has_learners or tally[_DUE] != _UNBEGUN:
                _move(args, False, start, end)
            if has_learners and not _pay_and_deal(args, start, end):
                tally[_DUE] = TOO_MANY_DEALS
                continue
            end = _keep_due(args, start, end)
            _sort_by_policy(args, tally, start, end)
            tally[_DUE] = end - start
            if has_learners and end == start:
                _show_learners(args, out, start, stop)

    return play_pass


def pin_kernel() -> Callable[..., int]:
    def pin_autoplay(args: AutoplayArgs, words: Any) -> int:
        """`pinned`, in a twentieth of its time. Gives the address of the words."""
        return pin_in(words, args)

    return pin_autoplay


def autoplay_kernel() -> Callable[..., int]:
    def autoplay(args: Any, play_pass: int, board: int, most: int, out: Any) -> int:
        given, tallies, due = pin((args, out)), args.work.tallies, 0
        for share in range(len(tallies)):
            tallies[share, _DUE] = _UNBEGUN
        for played in range(most + 1):
            if played:
                _draw(args)
            run_pieces(board, play_pass, given, len(tallies), len(tallies), 1)
            due = 0
            for share in range(len(tallies)):
                if tallies[share, _DUE] == TOO_MANY_DEALS:
                    return TOO_MANY_DEALS
                due += tallies[share, _DUE]
            if not due:
                break
        return due

    return autoplay
