"""What a backend does. An engine trusts its arguments: a Batch checks them first."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._engine.policies import CompiledPolicy
from dinocards._kit.chance import next_seed
from dinocards._kit.columns import Columns
from dinocards._kit.logs import (
    ACTION,
    KIND,
    SECRET,
    Recalled,
    by_witness,
    kept_from,
    room_for,
    stamp,
)
from dinocards._kit.rounds import round_lengths
from dinocards._kit.rulebook import Rulebook
from dinocards._kit.states import RUNNING, States, with_logs
from dinocards._util.arrays import Bytes, Flags, Indices, Words
from dinocards._util.sources import source_digest

REWARDS = ("win_loss", "zero_sum")


@dataclass(frozen=True)
class GameSpec:
    book: Rulebook
    reward: str
    max_steps: int

    @cached_property
    def winner_flags(self) -> Flags:
        """(sets of winners as bits, seats)."""
        players = self.book.num_players
        return (np.arange(1 << players)[:, None] >> np.arange(players) & 1).astype(np.bool_)

    @cached_property
    def win_payoffs(self) -> NDArray[np.float32]:
        """(sets of winners as bits, seats)."""
        payoffs = 2.0 * self.winner_flags - 1
        if self.reward == "zero_sum":
            payoffs -= payoffs.mean(axis=1, keepdims=True)
        return payoffs.astype(np.float32)

    @cached_property
    def forfeit_payoffs(self) -> NDArray[np.float32]:
        """(offender, seats)."""
        players = self.book.num_players
        if self.reward == "zero_sum":
            return self.win_payoffs[-1 - (1 << np.arange(players))]
        return 0 - np.eye(players, dtype=np.float32)

    @cached_property
    def payoffs(self) -> NDArray[np.float32]:
        """`win_payoffs` and then `forfeit_payoffs`, for a kernel."""
        return np.concatenate([self.win_payoffs, self.forfeit_payoffs])


# Autoplay lets compiled policies play on with no return to Python. In each pass every policy is
# asked once, about all the games in which it is to act, and then those games move. Python asks its
# agents in the same order, so a seed gives the same games either way.

MAX_DEALS = 1_000  # in a row, none of which gives the learner a turn
TOO_MANY_DEALS = -1
ANY_SEAT = -1
TICKETS = 2**32  # an opponent's weight is a share of these
ENDLESS = 2**62  # passes

# Plays at most so many passes. Gives the number of games that are still due, or TOO_MANY_DEALS.
# The learners' observations are also written to the array, as far as its width, if it has rows.
Autoplay = Callable[[int, NDArray[np.float32]], int]
NO_FEATURES = np.empty((0, 0), np.float32)
Players = NDArray[np.int32]  # (games, seats): an index into a list of agents or policies


class Seating(NamedTuple):
    policies: Sequence[CompiledPolicy]
    players: Players


class LearnerBuffers(NamedTuple):
    """A seat in each game at which autoplay stops. Each new game draws its seats by its seed."""

    seat: int  # in every game, or ANY_SEAT
    thresholds: Words  # for each policy of the pool, the first ticket of the next one
    autoreset: bool
    seats: Indices  # (games,)
    given: Indices  # (games,): what precedes autoplay: an action, FORFEIT, SKIP or BEGIN
    # What autoplay leads to. `Engine.finals` has the games that were followed by another.
    reward: NDArray[np.float32]  # (games,)
    terminated: Flags  # (games,)
    truncated: Flags  # (games,)
    observations: Bytes  # (games, features)
    masks: Flags  # (games, actions); a game that has ended allows action 0

    @classmethod
    def blank(
        cls, seat: int, thresholds: Words, autoreset: bool, seats: Indices, shape: tuple[int, int]
    ) -> "LearnerBuffers":
        """`shape` is the number of features and of actions."""
        size = len(seats)
        return cls(
            *(seat, thresholds, autoreset, seats),
            given=np.empty(size, np.int64),
            reward=np.empty(size, np.float32),
            terminated=np.empty(size, np.bool_),
            truncated=np.empty(size, np.bool_),
            observations=np.empty((size, shape[0]), np.uint8),
            masks=np.empty((size, shape[1]), np.bool_),
        )


NO_LEARNERS = LearnerBuffers.blank(
    ANY_SEAT, np.empty(0, np.uint64), False, np.empty(0, np.int64), (0, 0)
)


INTERFACE_DIGEST = source_digest(__package__)  # compiled code has the numbers below built in

# What an engine may be told to do with a game in place of an action.
SKIP, FORFEIT, BEGIN = -1, -2, -3

Actions = NDArray[np.int16]  # (games, room)
Position = tuple[int, int]  # of one game: its `to_play` and `end`


class StepObservations(NamedTuple):
    """Each game as its acting seat finds it: the first three fields of a Step."""

    observation: Bytes
    action_mask: Flags
    seat: Indices


class StepRewards(NamedTuple):
    """What a move led to in each game: the last four fields of a Step."""

    reward: NDArray[np.float32]
    terminated: Flags
    truncated: Flags
    winners: Flags

    @classmethod
    def blank(cls, size: int, players: int, make: Any = np.zeros) -> "StepRewards":
        return cls(
            make((size, players), np.float32),
            make(size, np.bool_),
            make(size, np.bool_),
            make((size, players), np.bool_),
        )


class StepResult(NamedTuple):
    outcome: StepRewards
    # Gives the games that ended, in index order; call it before the engine next changes.
    ended: Callable[[], "Engine"] | None


class Engine(ABC):
    """Many games of one spec.

    Where a method takes `rows`, None means all. What it gives of the state is not a copy: read
    it at once, and do not change it.
    """

    name: ClassVar[str]
    runs_policies: ClassVar[bool] = False

    def __init__(self, spec: GameSpec, threads: int, states: States) -> None:
        """The engine may keep the arrays of `states` as its own."""
        self.spec, self.book, self.threads = spec, spec.book, threads
        self.logs = states.logs

    # Playing

    @abstractmethod
    def begin(self, seeds: Words) -> None:
        """Play every game from its start up to the first decision."""

    def open(self, seeds: Words, own_setup: Flags | np.bool_ = np.False_) -> None:
        """`begin`, passing over any seed whose game ends at once, unless it has its own setup."""
        self.begin(seeds)
        while len(rows := (~self.running & ~own_setup).nonzero()[0]):
            again = self.unbegun(len(rows))
            again.begin(next_seed(self.seed[rows]))
            self.put(rows, again)

    @abstractmethod
    def advance(self, actions: Indices, autoreset: bool) -> StepResult:
        """Apply a legal action, SKIP or FORFEIT to each running game, and pay those that end."""

    def step(self, actions: Indices, autoreset: bool) -> tuple[StepResult, StepObservations]:
        return self.advance(actions, autoreset), self.sight()

    def stepper(self) -> "Stepper":
        return Stepper(self)

    @abstractmethod
    def resample(self, seats: Indices, seeds: Words) -> None:
        """Draw afresh all that each game's seat does not know."""

    def resample_logs(self, seats: Indices, window: int) -> None:
        """After `resample`: secrets that were kept from the seat fit the guess, or are blank.

        Keys for the whole game go by the window, however much more the ring holds for a round.
        """
        if (logs := self.logs) is None:
            return
        players, fitting = self.book.num_players, logs.room
        if self.book.round_events:  # no secret of an earlier round can be fitted
            lengths = round_lengths(logs, np.arange(len(self)), self.book.deal_kind)
            fitting = int(lengths.max(initial=1)) if lengths.all() else logs.room
        events = logs.latest(max(room_for(window), fitting))
        rows, ages = (events[..., KIND] >= SECRET).nonzero()
        private, secrets = logs.heads["private"][:, :players], events[rows, ages]
        hidden = kept_from(secrets, seats[rows]).nonzero()[0]
        places = rows[hidden], ages[hidden]
        if room_for(window) < fitting:
            recent = (ages < room_for(window)).nonzero()[0]
            rows, ages, secrets = rows[recent], ages[recent], secrets[recent]
        # Whether a seat has older secrets is public, though what they are is not.
        incomplete = logs.private_hashes(secrets, rows, ages, players) != private
        events[*places, ACTION:] = 0
        fitted = events.copy()
        self.book.log.fit_secrets(fitted[:, :fitting], self.columns(), self.book.numpy_rules)
        events[places] = fitted[places]
        secrets = events[rows, ages]
        if events.shape[1] < logs.room:  # no history shows the rest, which has true secrets
            logs.rings[:] = 0
        logs.write_latest(events)
        blank = ~secrets[:, ACTION:].any(axis=1)
        incomplete |= by_witness(blank.astype(np.uint64), secrets, rows, private.shape) > 0
        guessed = logs.private_hashes(secrets, rows, ages, players)
        is_other = np.arange(players) != seats[:, None]
        incomplete &= is_other
        for other in incomplete.any(axis=0).nonzero()[0]:
            # Where some of its secrets are missing, what it sees now stands for all of them.
            rows, size = incomplete[:, other].nonzero()[0], self.book.observation_size
            words = np.zeros((len(rows), -(-size // 8)), np.uint64)
            words.view(np.uint8)[:, :size] = self.observations(rows, np.full(len(rows), other))
            guessed[rows, other] = stamp(np.arange(words.shape[1]), words, 0).sum(1)
        np.copyto(private, guessed, where=is_other)

    # What a seat sees and may do

    @abstractmethod
    def sight(self) -> StepObservations: ...

    @abstractmethod
    def observations(self, rows: Indices | None, seats: Indices) -> Bytes: ...

    @abstractmethod
    def masks(self, rows: Indices | None) -> Flags: ...

    def recall(self, rows: Indices | None, seats: Indices, window: int) -> Recalled:
        """The seats' histories. The logs must have room for the window."""
        assert self.logs is not None
        rows = np.arange(len(self)) if rows is None else rows
        return self.logs.recall(rows, seats, self.book.num_players, window)

    @abstractmethod
    def recall_round(self, rows: Indices | None, seats: Indices, window: int) -> Recalled:
        """`recall`, had the games been set up at this round's deal. Any window will do."""

    @abstractmethod
    def refused(self, actions: Indices, where: Flags | None) -> Indices:
        """The running games in `where` whose action, which may be any number, is not legal."""

    @abstractmethod
    def random_actions(self, rows: Indices | None, key: int) -> Indices:
        """What `action_bits.random_actions` gives for these rows."""

    def policy_actions(self, rows: Indices | None, policy: CompiledPolicy) -> Indices:
        """What the policy chooses for the acting seats, or 0 in a game that has ended."""
        raise NotImplementedError(f"the {self.name} backend runs no compiled policies")

    def autoplay(self, seating: Seating, record: Actions, learners: LearnerBuffers) -> Autoplay:
        """Good until the games next change in any other way. It writes to the arrays given.

        The caller keeps the policies alive. `record` must have room for every action that is
        played, or no rows.
        """
        raise NotImplementedError(f"the {self.name} backend runs no compiled policies")

    def finals(self, rows: Indices) -> Self:
        """The games that the last `Autoplay` ended in these rows, and followed by others."""
        raise NotImplementedError(f"the {self.name} backend runs no compiled policies")

    # Moving games between engines

    def of(self, states: States) -> Self:
        """Another engine like this one."""
        return type(self)(self.spec, self.threads, states)

    def unbegun(self, size: int) -> Self:
        """Another engine like this one, with games at the default start."""
        starts = self.book.default_start.take(np.zeros(size, np.int64))
        return self.of(with_logs(starts, self.logs.room if self.logs else 0))

    @abstractmethod
    def take(self, rows: Indices) -> Self: ...

    @abstractmethod
    def put(self, rows: Indices, games: Self) -> None: ...

    # The state

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def states(self, rows: Indices | None = None) -> States: ...

    @abstractmethod
    def columns(self) -> Columns: ...

    @abstractmethod
    def column(self, name: str) -> NDArray[Any]:
        """A field that the rulebook names, games first. Those common to all games are below."""

    @property
    def seed(self) -> Words:
        return self.column("seed")

    @property
    def steps(self) -> NDArray[np.uint32]:
        return self.column("steps")

    @property
    def acted(self) -> NDArray[np.uint16]:
        return self.column("acted")

    @property
    def winners(self) -> NDArray[np.uint16]:
        return self.column("winners")

    @property
    def to_play(self) -> Bytes:
        return self.column("to_play")

    @property
    def end(self) -> Bytes:
        return self.column("end")

    @property
    def running(self) -> Flags:
        return self.column("end") == RUNNING


class Stepper:
    """Plays an engine of one game. Each step overwrites `observation` and `mask`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.observation = np.empty(engine.book.observation_size, np.float32)
        self.mask = np.empty(len(engine.book.actions), np.bool_)

    def step(self, action: int) -> Position:
        _, sight = self._engine.step(np.array([action]), autoreset=False)
        self.observation[:], self.mask[:] = sight.observation[0], sight.action_mask[0]
        return int(sight.seat[0]), int(self._engine.end[0])

    def restart(self, seed: int) -> Position:
        """The game of this seed, without a setup. It may be over at once."""
        engine, only = self._engine, np.zeros(1, np.int64)
        engine.put(only, engine.unbegun(1))
        engine.begin(np.array([seed], np.uint64))
        return self.step(SKIP)

    def observe(self, seat: int) -> NDArray[np.float32]:
        """The next call may overwrite it."""
        return self._engine.observations(None, np.array([seat]))[0].astype(np.float32)
