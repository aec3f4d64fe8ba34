"""The NumPy backend: the vectorised rules, on one thread."""

import copy
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._backends.engine import Engine, Moved, Payoffs, Seeds, Sight, random_actions
from dinocards._core.chance import next_seed
from dinocards._core.fields import flattened
from dinocards._core.records import (
    FINISHED,
    FORFEIT,
    FORFEITED,
    RUNNING,
    TRUNCATED,
    Indices,
    States,
)
from dinocards._core.rulebook import Rulebook
from dinocards._core.step import Outcome
from dinocards._core.vector import Bytes, Columns, Flags, assign, some

BLOCK = 16_384  # games at a time, so that temporary arrays stay in the cache


class NumpyEngine(Engine):
    name = "numpy"

    def __init__(self, book: Rulebook, max_steps: int, threads: int, states: States) -> None:
        super().__init__(book, max_steps, threads, states)
        self.games = Columns.of(states, book.extents)
        self._legal: Flags | None = None  # (actions, games), once worked out
        self._upcoming: tuple[Seeds, Columns] | None = None

    def __len__(self) -> int:
        return len(self.games)

    def states(self, rows: Indices | None = None) -> States:
        return (self.games if rows is None else self.games.take(rows)).states(self.book.record)

    def columns(self) -> Columns:
        return self.games

    def column(self, name: str) -> NDArray[Any]:
        return getattr(self.games, name).T

    def take(self, rows: Indices) -> Self:
        return self._of(self.games.take(rows))

    def _of(self, games: Columns) -> Self:
        engine = copy.copy(self)
        engine.games, engine._legal, engine._upcoming = games, None, None
        return engine

    def put(self, rows: Indices, games: Self) -> None:
        self._legal = None
        self.games.put(rows, games.games)

    def begin(self, seeds: Seeds) -> None:
        self._legal = None
        self.games.seed[:] = seeds
        for _, games in _blocks(self.games):
            self.book.vector.begin(games, self.book.vector_rules)

    def advance(self, actions: Indices, autoreset: bool, payoffs: Payoffs) -> Moved:
        self._legal = None
        running = self.games.end == RUNNING
        for span, games in _blocks(self.games):
            playing = running[span] & (actions[span] >= 0)
            games.acted |= np.left_shift(playing, games.to_play, dtype=np.uint16)
            games.steps += playing
            self.book.vector.play(games, self.book.vector_rules, actions[span], playing)
            assign(games.end, TRUNCATED, (games.end == RUNNING) & (games.steps >= self.max_steps))
            assign(games.end, FORFEITED, running[span] & (actions[span] == FORFEIT))
        rows = (running & (self.games.end != RUNNING)).nonzero()[0]
        outcome = Outcome.blank(len(self), self.book.num_players)
        if not len(rows):
            return Moved(outcome, None)
        ended = self.take(rows)
        _pay(outcome, rows, ended.games, payoffs)
        if autoreset:
            self.games.put(rows, self._next_games(rows))
        return Moved(outcome, lambda: ended.take(np.arange(len(rows))))

    def _next_games(self, rows: Indices) -> Columns:
        """Opening a few games costs as much as opening many, so all slots open theirs together,
        whenever one needs a game that is not ready. Each is kept with the seed that it follows."""
        seeds = self.games.seed
        if self._upcoming is None:
            self._upcoming = seeds.copy(), self._opened_after(seeds)
        follows, upcoming = self._upcoming
        if some(follows[rows] != seeds[rows]):
            stale = (follows != seeds).nonzero()[0]
            upcoming.put(stale, self._opened_after(seeds[stale]))
            follows[stale] = seeds[stale]
        return upcoming.take(rows)

    def _opened_after(self, seeds: Seeds) -> Columns:
        fresh = self._of(_start(self.book).take(np.zeros(len(seeds), np.int64)))
        fresh.open(next_seed(seeds))
        return fresh.games

    def sight(self) -> Sight:
        seats = self.games.to_play.astype(np.int64)
        return Sight(self.observations(None, seats), self.masks(None), seats)

    def observations(self, rows: Indices | None, seats: Indices) -> Bytes:
        book = self.book
        result = np.zeros((len(seats), book.observation_size), np.uint8)
        for span, games in _blocks(self.games if rows is None else self.games.take(rows)):
            values = book.vector_view.observe(
                games, book.vector_rules, seats[span].astype(np.uint8)
            )
            flattened(book.fields, values, result[span])
        return result

    def _own_masks(self) -> Flags:
        if self._legal is None:
            legal = np.zeros((len(self.book.actions), len(self)), np.bool_)
            for span, games in _blocks(self.games):
                self.book.vector_view.allow(games, self.book.vector_rules, legal[:, span])
            if some(self.games.end):
                legal &= self.games.end == RUNNING
            self._legal = legal
        return self._legal

    def masks(self, rows: Indices | None) -> Flags:
        legal = self._own_masks()
        if rows is not None:
            return legal.T[rows].copy()
        # Few actions are legal, so setting those is faster than transposing all.
        masks = np.zeros(legal.shape[::-1], np.bool_)
        marked = legal.reshape(-1).nonzero()[0]
        actions = marked // max(len(masks), 1)
        masks.reshape(-1)[(marked - actions * len(masks)) * len(legal) + actions] = True
        return masks

    def refused(self, actions: Indices, where: Flags | None) -> Indices:
        legal = self._own_masks()
        in_range = actions.view(np.uint64) < len(legal)
        slots = actions * in_range * len(actions) + np.arange(len(actions))
        allowed = legal.reshape(-1).take(slots) & in_range
        if where is not None:
            allowed |= ~where
        return (~allowed & (self.games.end == RUNNING)).nonzero()[0]

    def random_actions(self, rows: Indices | None, key: int) -> Indices:
        legal = self._own_masks()
        return random_actions((legal if rows is None else legal.take(rows, axis=1)).T, key)

    def resample(self, seats: Indices, seeds: Seeds) -> None:
        self._legal = None
        self.games.seed[:] = seeds
        self.games.stack = np.empty((0, len(self)), np.uint8)
        for span, games in _blocks(self.games):
            self.book.vector_view.resample(
                games, self.book.vector_rules, seats[span].astype(np.uint8)
            )


def _pay(outcome: Outcome, rows: Indices, ended: Columns, payoffs: Payoffs) -> None:
    players = payoffs.shape[1]
    _put_rows(outcome.reward, rows, payoffs.take(ended.winners, axis=0))
    winners = ended.winners.astype("<u2")[:, None].view(np.uint8)
    _put_rows(outcome.winners, rows, np.unpackbits(winners, 1, players, "little"))
    outcome.terminated[rows] = True
    if some(ended.end != FINISHED):
        cut, forfeited = rows[ended.end == TRUNCATED], ended.end == FORFEITED
        outcome.reward[cut], outcome.terminated[cut], outcome.truncated[cut] = 0, False, True
        outcome.reward[rows[forfeited]] = payoffs[-players:][ended.to_play[forfeited]]


def _put_rows(target: NDArray[Any], rows: Indices, values: NDArray[Any]) -> None:
    """`target[rows] = values`, several times faster for moving each row as one item."""
    row = f"V{target.strides[0]}"
    target.view(row).put(rows, values.view(row))


@lru_cache(maxsize=16)
def _start(book: Rulebook) -> Columns:
    return Columns.of(book.default_start, book.extents)


def _blocks(games: Columns) -> Iterator[tuple[slice, Columns]]:
    """Views of the games, a block at a time. The rules change arrays in place only."""
    if 0 < len(games) <= BLOCK:
        yield slice(None), games
        return
    for first in range(0, len(games), BLOCK):
        span = slice(first, first + BLOCK)
        yield span, Columns(**{name: array[..., span] for name, array in vars(games).items()})
