"""What a backend does. An engine trusts its arguments: `Batch` checks them first."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._core.chance import next_seed
from dinocards._core.columns import Columns
from dinocards._core.records import RUNNING, SKIP, Indices, States
from dinocards._core.rulebook import Rulebook
from dinocards._core.step import Outcome
from dinocards._core.vector import Bytes, Flags

Seeds = NDArray[np.uint64]
# (rows, seats): a row for each set of winners, as bits, and then one for each seat that forfeits.
Payoffs = NDArray[np.float32]
Position = tuple[int, int]  # of one game: its `to_play` and `end`


class Sight(NamedTuple):
    """Each game as its acting seat finds it."""

    observation: Bytes
    action_mask: Flags
    seat: Indices


class Moved(NamedTuple):
    """What an `advance` led to."""

    outcome: Outcome
    # Gives the games that ended, in index order; call it before the engine next changes.
    ended: Callable[[], "Engine"] | None


class Engine(ABC):
    """Many games of one rulebook. Where a method takes `rows`, None means all."""

    name: ClassVar[str]

    def __init__(self, book: Rulebook, max_steps: int, threads: int, states: States) -> None:
        """The engine may keep the arrays of `states` as its own."""
        self.book = book
        self.max_steps = max_steps
        self.threads = threads

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def states(self, rows: Indices | None = None) -> States:
        """The games, to be read at once and not changed."""

    @abstractmethod
    def columns(self) -> Columns:
        """The games, to be read at once and not changed."""

    @abstractmethod
    def column(self, name: str) -> NDArray[Any]:
        """One field of every game, games first, to be read at once and not changed."""

    @abstractmethod
    def take(self, rows: Indices) -> Self: ...

    @abstractmethod
    def put(self, rows: Indices, games: Self) -> None: ...

    @abstractmethod
    def begin(self, seeds: Seeds) -> None:
        """Play every game from its start up to the first decision."""

    @abstractmethod
    def advance(self, actions: Indices, autoreset: bool, payoffs: Payoffs) -> Moved:
        """Apply a legal action, SKIP or FORFEIT to each running game, and pay those that end."""

    @abstractmethod
    def sight(self) -> Sight: ...

    @abstractmethod
    def observations(self, rows: Indices | None, seats: Indices) -> Bytes: ...

    @abstractmethod
    def masks(self, rows: Indices | None) -> Flags: ...

    @abstractmethod
    def refused(self, actions: Indices, where: Flags | None) -> Indices:
        """The running games in `where` whose action, which may be any number, is not legal."""

    @abstractmethod
    def random_actions(self, rows: Indices | None, key: int) -> Indices:
        """What `action_bits.random_actions` gives for these rows."""

    @abstractmethod
    def resample(self, seats: Indices, seeds: Seeds) -> None: ...

    def step(self, actions: Indices, autoreset: bool, payoffs: Payoffs) -> tuple[Moved, Sight]:
        return self.advance(actions, autoreset, payoffs), self.sight()

    def stepper(self, payoffs: Payoffs) -> "Stepper":
        return Stepper(self, payoffs)

    def open(self, seeds: Seeds, own_setup: Flags | np.bool_ = np.False_) -> None:
        """Begin every game. A seed whose game ends before any decision is passed over for the
        next, but a game with its own setup stays ended."""
        self.begin(seeds)
        while len(rows := ((self.column("end") != RUNNING) & ~own_setup).nonzero()[0]):
            starts = self.book.default_start.take(0 * rows)
            again = type(self)(self.book, self.max_steps, self.threads, starts)
            again.begin(next_seed(self.column("seed")[rows]))
            self.put(rows, again)


class Stepper:
    """For an engine of one game. Each step overwrites `observation` and `mask`."""

    def __init__(self, engine: Engine, payoffs: Payoffs) -> None:
        self._engine, self._payoffs = engine, payoffs
        self.observation = np.empty(engine.book.observation_size, np.uint8)
        self.mask = np.empty(len(engine.book.actions), np.bool_)

    def step(self, action: int) -> Position:
        _, sight = self._engine.step(np.array([action]), False, self._payoffs)
        self.observation[:], self.mask[:] = sight.observation[0], sight.action_mask[0]
        return int(sight.seat[0]), int(self._engine.column("end")[0])

    def restart(self, seed: int) -> Position:
        """The game of this seed, without a setup. It may be over at once."""
        engine, only = self._engine, np.zeros(1, np.int64)
        engine.put(only, type(engine)(engine.book, 1, 1, engine.book.default_start.take(only)))
        engine.begin(np.array([seed], np.uint64))
        return self.step(SKIP)

    def observe(self, seat: int) -> Bytes:
        """The next call may overwrite it."""
        return self._engine.observations(None, np.array([seat]))[0]
