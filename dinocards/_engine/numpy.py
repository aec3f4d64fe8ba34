"""The engine of the NumPy backend. It uses one thread."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from types import ModuleType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._engine.game_by_game import GameByGame
from dinocards._engine.interface import (
    FORFEIT,
    Engine,
    GameSpec,
    StepObservations,
    StepResult,
    StepRewards,
)
from dinocards._kit import action_bits, piles, rounds
from dinocards._kit.chance import next_seed
from dinocards._kit.columns import Blocks, Columns, ObservationWriter
from dinocards._kit.helpers_numpy import BYTE, ZERO, note, some
from dinocards._kit.logs import (
    KIND,
    OTHER,
    PLAYS,
    SEAT,
    SECRET,
    Logs,
    Recalled,
    Unpacked,
    column_of,
    packed,
    public_stamp,
    stamp,
)
from dinocards._kit.rulebook import Rulebook
from dinocards._kit.states import FINISHED, FORFEITED, RUNNING, TRUNCATED, States
from dinocards._util.arrays import Bytes, Flags, Indices, Words

Pieces = tuple[Blocks, Bytes, Logs | None]  # of some games, cheaper to move than an engine
_FIRST_ACTION = np.array(0)
BLOCK = 65_536  # games at a time, so that temporary arrays stay small
_ROUNDS_AT_ONCE = 2048  # so that their events stay in the processor's cache


class NumpyEngine(Engine):
    name = "numpy"

    def __init__(self, spec: GameSpec, threads: int, states: States) -> None:
        super().__init__(spec, threads, states)
        self.games = Columns.of(states, self.book.arrangement)
        self._legal: Words | None = None  # once worked out
        self._upcoming: tuple[Words, NumpyEngine] | None = None

    @property
    def _rules(self) -> Any:
        return self.book.rules_numpy or GameByGame(self.book)

    @property
    def _observing(self) -> Any:
        return self.book.observe_numpy or GameByGame(self.book)

    def __len__(self) -> int:
        return len(self.games)

    def states(self, rows: Indices | None = None) -> States:
        games, logs = self.games, self.logs
        if rows is not None:
            games, logs = games.take(rows), logs and logs.take(rows)
        return replace(games.states(), logs=logs)

    def columns(self) -> Columns:
        return self.games

    def column(self, name: str) -> NDArray[Any]:
        return self.games.column(name)

    def take(self, rows: Indices) -> Self:
        return self._of_columns(self.games.take(rows), self.logs and self.logs.take(rows))

    def _of_columns(self, games: Columns, logs: Logs | None) -> Self:
        engine = object.__new__(type(self))
        vars(engine).update(vars(self), games=games, logs=logs, _legal=None, _upcoming=None)
        return engine

    def put(self, rows: Indices, games: Self) -> None:
        self._legal = None
        self._put(rows, games.games.blocks, games.games.stack, games.logs)

    def pieces(self, rows: Indices) -> Pieces:
        return *self.games.pieces(rows), self.logs and self.logs.take(rows)

    def _put(self, rows: Indices, blocks: Blocks, stack: Bytes, logs: Logs | None) -> None:
        self.games.put(rows, blocks, stack)
        if self.logs and logs:
            self.logs.put(rows, logs)

    def _log_writer(self, span: slice = slice(None)) -> "LogWriter | None":
        if self.logs is None:
            return None
        return LogWriter(
            self.book.log, self.book.numpy_rules, self.logs, np.arange(len(self))[span]
        )

    def _in_play(self) -> Iterator[tuple[slice, Columns]]:
        """`_blocks`, with their notes going to the logs."""
        for span, games in _blocks(self.games, changing=True):
            games.listener = self._log_writer(span)
            yield span, games
            games.listener = None

    def begin(self, seeds: Words) -> None:
        self._legal = None
        self.games.seed[:] = seeds
        if self.logs:
            self.logs.heads[:] = 0
        for _, games in self._in_play():
            note(games, np.arange(len(games)), "start")
            self._rules.begin(games, self.book.numpy_rules)

    def advance(self, actions: Indices, autoreset: bool) -> StepResult:
        self._legal = None
        games = self.games
        running = games.end == BYTE[RUNNING]
        playing = running & (actions >= _FIRST_ACTION)
        games.acted |= np.left_shift(playing, games.to_play, dtype=np.uint16)
        games.steps += playing
        for span, block in self._in_play():
            self._rules.play(block, self.book.numpy_rules, actions[span], playing[span])
        if some(long := games.steps >= self.spec.max_steps):
            games.end[long & (games.end == RUNNING)] = TRUNCATED
        if some(playing ^ running):
            games.end[running & (actions == FORFEIT)] = FORFEITED
        rows = np.logical_and(running, games.end).nonzero()[0]
        outcome = StepRewards.blank(len(self), self.book.num_players)
        if not len(rows):
            return StepResult(outcome, None)
        _pay(outcome, self.games, rows, self.spec)
        if writer := self._log_writer():
            writer(games, rows, "ended")
        ended = partial(self._copy_of, *self.pieces(rows))
        if autoreset:
            self._put(rows, *self._next_games(rows))
        return StepResult(outcome, ended)

    def _copy_of(self, blocks: Blocks, stack: Bytes, logs: Logs | None) -> Self:
        copies = {item: block.copy() for item, block in blocks.items()}
        games = Columns(self.book.arrangement, copies, stack.copy())
        return self._of_columns(games, deepcopy(logs))

    def _next_games(self, rows: Indices) -> Pieces:
        """Opening a few games costs as much as opening many, so all slots open theirs together,
        whenever one needs a game that is not ready. Each is kept with the seed that it follows."""
        seeds = self.games.seed
        if self._upcoming is None:
            self._upcoming = seeds.copy(), self._opened_after(seeds)
        follows, upcoming = self._upcoming
        if some(follows[rows] != seeds[rows]):
            stale = (follows != seeds).nonzero()[0]
            if 3 * len(stale) > len(seeds):  # opening the rest again costs less than sorting in
                self._upcoming = None
                return self._next_games(rows)
            upcoming.put(stale, self._opened_after(seeds[stale]))
            follows[stale] = seeds[stale]
        return upcoming.pieces(rows)

    def _opened_after(self, seeds: Words) -> Self:
        start = _start(self.book)
        blocks = {item: block.repeat(len(seeds), axis=1) for item, block in start.blocks.items()}
        games = Columns(start.arrangement, blocks, start.stack.repeat(len(seeds), axis=1))
        fresh = self._of_columns(games, self.logs and Logs.blank(len(seeds), self.logs.room))
        fresh.open(next_seed(seeds))
        return fresh

    def sight(self) -> StepObservations:
        seats = self.games.to_play
        return StepObservations(
            self.observations(None, seats), self.masks(None), seats.astype(np.int64)
        )

    def observations(self, rows: Indices | None, seats: NDArray[Any]) -> Bytes:
        book, seats = self.book, seats.astype(np.uint8, copy=False)
        result = np.zeros((len(seats), book.observation_size), np.uint8)
        for span, games in _blocks(self.games if rows is None else self.games.take(rows)):
            self._observing.observe(
                games, book.numpy_rules, seats[span], ObservationWriter(result[span], book.fields)
            )
        return result

    def _legal_bits(self, rows: Indices | None = None) -> Words:
        if self._legal is None:
            allow, rules = self._rules.allow, self.book.numpy_rules
            parts = [allow(games, rules) for _, games in _blocks(self.games)]
            none = np.empty((0, action_bits.words_for(len(self.book.actions))), np.uint64)
            legal = parts[0] if len(parts) == 1 else np.concatenate([none, *parts])
            if some(self.games.end):
                legal[self.games.end != RUNNING] = 0
            self._legal = legal
        return self._legal if rows is None else self._legal.take(rows, axis=0)

    def masks(self, rows: Indices | None) -> Flags:
        return action_bits.unpacked(self._legal_bits(rows), len(self.book.actions))

    def recall_round(self, rows: Indices | None, seats: Indices, window: int) -> Recalled:
        assert self.logs is not None
        book, logs, size = self.book, self.logs, len(seats)
        rows = np.arange(size) if rows is None else rows
        found = Recalled.empty(size, window)
        for first in range(0, size, _ROUNDS_AT_ONCE):
            span = slice(first, first + _ROUNDS_AT_ONCE)
            opening = book.opening(self.column, logs, rows[span])
            given = rows[span], seats[span], book.num_players, window, book.deal_kind, opening
            for whole, part in zip(found, rounds.recall(logs, *given), strict=True):
                whole[span] = part  # type: ignore[index]
        return found

    def refused(self, actions: Indices, where: Flags | None) -> Indices:
        allowed = action_bits.allowed(self._legal_bits(), actions).astype(np.uint8)
        allowed |= self.games.end
        return (allowed == ZERO if where is None else where > allowed).nonzero()[0]

    def random_actions(self, rows: Indices | None, key: int) -> Indices:
        return action_bits.random_actions(self._legal_bits(rows), key)

    def resample(self, seats: Indices, seeds: Words) -> None:
        self._legal = None
        self.games.seed[:] = seeds
        self.games.stack = np.empty((0, len(self)), np.uint8)
        for span, games in _blocks(self.games, changing=True):
            self._observing.resample(games, self.book.numpy_rules, seats[span].astype(np.uint8))


def _pay(outcome: StepRewards, games: Columns, rows: Indices, spec: GameSpec) -> None:
    end, winners = games.end[rows], games.winners[rows]
    piles.put(outcome.reward, rows, spec.win_payoffs.take(winners, axis=0))
    piles.put(outcome.winners, rows, spec.winner_flags.take(winners, axis=0))
    outcome.terminated[rows] = True
    if some(end != BYTE[FINISHED]):
        cut, forfeited = rows[end == TRUNCATED], rows[end == FORFEITED]
        outcome.reward[cut], outcome.terminated[cut], outcome.truncated[cut] = 0, False, True
        outcome.reward[forfeited] = spec.forfeit_payoffs[games.to_play[forfeited]]


@lru_cache(maxsize=16)
def _start(book: Rulebook) -> Columns:
    return Columns.of(book.default_start, book.arrangement)


def _blocks(games: Columns, *, changing: bool = False) -> Iterator[tuple[slice, Columns]]:
    """The games, a block at a time. Rules need contiguous arrays, so several are copies."""
    if 0 < len(games) <= BLOCK:
        yield slice(None), games
        return
    for first in range(0, len(games), BLOCK):
        span = slice(first, first + BLOCK)
        blocks = {item: block[:, span].copy() for item, block in games.blocks.items()}
        yield span, Columns(games.arrangement, blocks, games.stack[:, span])
        for item, block in blocks.items() if changing else ():
            games.blocks[item][:, span] = block


@dataclass(frozen=True)
class LogWriter:
    """The listener of the NumPy rules. It runs the functions of a game's log on arrays."""

    log: ModuleType  # the game's log.py
    rules: Any
    logs: Logs
    slots: Indices  # (games,): where each game's log is

    def among(self, rows: Indices) -> "LogWriter":
        return replace(self, slots=self.slots[rows])

    def __call__(self, games: Columns, rows: Indices, kind: str, *details: Any) -> None:
        if len(rows):
            numbers = [np.asarray(detail, np.int64) for detail in details]
            getattr(self.log, kind)(_SomeGames(games, rows, self), *numbers)

    def add(self, rows: Indices, event: Unpacked, times: Any) -> None:
        slots, first, second, left = np.broadcast_arrays(self.slots[rows], *packed(event), times)
        while len(due := left.nonzero()[0]):
            slots, first, second, left = slots[due], first[due], second[due], left[due] - 1
            self._add_once(slots, first, second)

    def _add_once(self, slots: Indices, first: Indices, second: Indices) -> None:
        heads, rings = self.logs.heads, self.logs.rings
        number = heads["total"][slots]
        heads["total"][slots] = number + 1
        place = number & self.logs.room - 1
        rings[slots, place, 0], rings[slots, place, 1] = first, second
        heads["public"][slots] += public_stamp(number, first, second)
        if len(at := (first & SECRET - 1 == PLAYS).nonzero()[0]):
            heads["decided"][slots[at], column_of(first[at], SEAT) - 1] = number[at]
        secret = column_of(first, KIND) >= SECRET
        for named in (SEAT, OTHER) if secret.any() else ():
            seat = column_of(first, named) - 1
            at = (secret & (seat >= 0)).nonzero()[0]
            heads["private"][slots[at], seat[at]] += stamp(number[at], first[at], second[at])


class _SomeGames:
    """Stands for one game: where that has a number, this has an array of (rows,)."""

    def __init__(self, games: Columns, rows: Indices, writer: LogWriter) -> None:
        self._games, self._rows, self.rules = games, rows, writer.rules
        self.add_to_log = partial(writer.add, rows)

    def __getattr__(self, name: str) -> Any:
        return _Indexed(self._games.column(name), ())[self._rows]


@dataclass
class _Indexed:
    """A field that waits for the rest of its indices, each a number or one for every game."""

    field: NDArray[Any]
    indices: tuple[Any, ...]

    def __getitem__(self, index: Any) -> Any:
        indices = (*self.indices, index)
        if len(indices) < self.field.ndim:
            return _Indexed(self.field, indices)
        return self.field[indices].astype(np.int64)
