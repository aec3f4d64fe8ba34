"""What users hold: a Game, its Batches, their Steps, Views and Histories, and Replays.

They name each other by nature, so they share a module. A Batch checks every argument before
anything changes, because engines trust it and kernels check no bounds.
"""

# ruff: noqa: SLF001 (these classes know each other's insides, and no other code does)

import copy
import hashlib
import json
import warnings
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from pkgutil import resolve_name
from threading import RLock
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinocards._core import arguments, stored
from dinocards._core.arguments import MAX_EVENTS, MAX_SIZE, IllegalActionError, Seed
from dinocards._core.autoplay import Agents, Lineup
from dinocards._core.guard import Guard
from dinocards._core.notebook import DrawnTable
from dinocards._core.options import GAME_OPTIONS, OWN_OPTIONS, checked_spec
from dinocards._core.recording import Recording, digest_of, digests_of
from dinocards._core.stored import by_public_name
from dinocards._engine import engine_class
from dinocards._engine.interface import (
    FORFEIT,
    NO_LEARNERS,
    SKIP,
    Autoplay,
    Engine,
    GameSpec,
    LearnerBuffers,
    Seating,
    StepResult,
    StepRewards,
)
from dinocards._engine.policies import CompiledPolicy
from dinocards._kit.chance import RESAMPLE_STREAM, SLOT_STREAM, next_seed
from dinocards._kit.fields import Fields, size_of
from dinocards._kit.logs import room_for
from dinocards._kit.rulebook import Event, Grouping, Observer, Rulebook, Table
from dinocards._kit.states import (
    END_NAMES,
    FINISHED,
    FORFEITED,
    TRUNCATED,
    States,
    seats_in,
    with_logs,
)
from dinocards._util import checks
from dinocards._util.arrays import Bytes, Flags, Indices, OwnsArrays
from dinocards._util.cores import MAX_THREADS
from dinocards._util.keywords import keywords

REPLAY_FORMAT = 1
ILLEGAL_MODES = ("raise", "forfeit")
MASK_ADVICE = (
    "Choose among the actions that the mask allows. With sb3-contrib, pass action_masks= to "
    "predict and evaluate with MaskableEvalCallback."
)
NO_HISTORY = (
    "no history is kept here; make the batch or the env with history=64, say, or give the agent "
    "an attribute history_window"
)
_NO_RECORD = np.empty((0, 0), np.int16)


@keywords(GAME_OPTIONS, OWN_OPTIONS, reward="win_loss")
def make(game: str, num_players: int = 4, **options: Any) -> "Game":
    """Make a `Game`: one of the two card games, with its rules and options.

    Args:
        game: "very_bad_lands" or "super_tooth". A name with a version, such as "super_tooth-v0",
            pins that version of the rules.
    """
    return Game(checked_spec(game, num_players, **options))


make.__module__ = "dinocards"  # as pickles of a Game name it


def as_game(game: "Game | str", **options: Any) -> "Game":
    """`make` for a name, with None for an option that was left out. A Game is taken as it is."""
    given = {name: value for name, value in options.items() if value is not None}
    if not isinstance(game, Game):
        return make(game, **given)
    if given:
        named = ", ".join(given)
        raise ValueError(f"a Game has its options already; give its name to set {named}")
    return game


class Game:
    """An immutable description of a game. Get one from `dinocards.make`.

    It holds the rules, the actions and the layout of an observation, but no cards. To play, make a
    `Batch` with `game.batch(size)`. A Game can be compared, hashed and pickled.
    """

    _spec: GameSpec
    _book: Rulebook

    def __init__(self, spec: GameSpec) -> None:
        vars(self).update(_spec=spec, _book=spec.book)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Game is immutable; make another with dinocards.make")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    @property
    def name(self) -> str:
        """The game's name without its version, such as "super_tooth"."""
        return self._book.name

    @property
    def id(self) -> str:
        """The game's name with its version, such as "super_tooth-v0"."""
        return f"{self._book.name}-v{self._book.version}"

    @property
    def num_players(self) -> int:
        """The number of seats."""
        return self._book.num_players

    @property
    def reward(self) -> str:
        """How the end of a game is rewarded: "win_loss" or "zero_sum"."""
        return self._spec.reward

    @property
    def max_steps(self) -> int:
        """The number of decisions, by all seats together, after which a game is truncated."""
        return self._spec.max_steps

    @property
    def ruleset(self) -> dict[str, Any]:
        """A copy of the rules in force, with every default and derived value filled in."""
        return json.loads(json.dumps(self._book.effective_ruleset()))

    @property
    def actions(self) -> tuple[str, ...]:
        """The names of all actions. An action is an index into this tuple."""
        return self._book.actions

    @property
    def fields(self) -> Fields:
        """The parts of an observation, as a mapping from names to `Field` objects."""
        return self._book.fields

    @property
    def state_fields(self) -> Fields:
        """The parts of `Batch.state()`, as a mapping from names to `Field` objects."""
        return self._book.state_fields

    @property
    def event_fields(self) -> Fields:
        """The columns of an event in a `History`, as a mapping from names to `Field` objects."""
        return self._book.event_fields

    @property
    def event_kinds(self) -> tuple[str, ...]:
        """The names of the kinds of event. An event's `kind` is an index into this tuple."""
        return tuple(self._book.log.KINDS)

    @property
    def longest_round(self) -> int:
        """The most events in a history of the scope "round", or 0 if the game has no such scope."""
        return self._book.opening_events + self._book.round_events

    @property
    def observation_size(self) -> int:
        """The length of an observation."""
        return self._book.observation_size

    @property
    def state_size(self) -> int:
        """The length of a row of `Batch.state()`."""
        return size_of(self._book.state_fields)

    @property
    def options(self) -> dict[str, Any]:
        """A copy of every option, including the whole ruleset.

        `make(game.id, **game.options)` makes the same game again.
        """
        return copy.deepcopy(
            {
                "num_players": self.num_players,
                "reward": self._spec.reward,
                "max_steps": self._spec.max_steps,
                **self._book.options,
                "ruleset": self._book.ruleset,
            }
        )

    @cached_property
    def fingerprint(self) -> str:
        """A short hash that tells whether a trained agent fits this game.

        It changes with the version, the number of players, the ruleset, the actions and the fields.
        It does not change with `reward`, `max_steps` or `dinosaurs`.
        """
        layout = [(name, field.shape, field.bound) for name, field in self.fields.items()]
        facts = [self.id, self.num_players, self._book.effective_ruleset(), self.actions, layout]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]

    def replace(self, **options: Any) -> "Game":
        """Return a Game like this one, with the given options of `make` changed."""
        return make(self.id, **self.options | options)

    def payoffs(self, winners: ArrayLike) -> NDArray[np.float32]:
        """Return the reward that a finished game pays each seat.

        Args:
            winners: A flag for each seat that has won, of shape (..., seats). The result has the
                same shape.
        """
        return self._spec.win_payoffs[
            np.asarray(winners, np.bool_) @ (1 << np.arange(self.num_players))
        ]

    @property
    def player_counts(self) -> range:
        """The numbers of players that the rules allow."""
        return self._book.player_counts

    def ruleset_text(self) -> str:
        """Return the ruleset as the text of a TOML file to edit, with every power spelt out."""
        return self._book.ruleset_toml()

    def groupings(self) -> dict[str, Grouping]:
        """Return the ways in which results can be split, such as by each seat's Dinosaur.

        Each key is a name for `Batch.groups` and for the arena's `by`. Its value has the names of
        the groups in `labels`.
        """
        return self._book.groupings()

    def has_spaces_of(self, ruleset: object) -> bool:
        """Tell whether another ruleset gives the same actions and observation shapes as this game.

        If it does, the two differ only in numbers, and an agent that was trained under one can be
        loaded for the other with `any_ruleset=True`.

        Args:
            ruleset: The other ruleset, as a mapping. An invalid one gives False.
        """
        ours = self._book
        try:
            given = checks.mapping(ruleset, "ruleset")
            theirs = type(ours)(self.num_players, given, **ours.plainest_options)
        except ValueError:
            return False
        shapes = [[(n, f.shape) for n, f in book.fields.items()] for book in (ours, theirs)]
        return theirs.actions == ours.actions and shapes[0] == shapes[1]

    def rules_text(self) -> str:
        """Return the goal and the rules in English, under this ruleset and these options."""
        book, spec = self._book, self._spec
        pay = "A winner scores 1, and everyone else -1"
        if spec.reward == "zero_sum":
            pay += ", less the mean of those scores"
        opening = (
            f"{book.title} is a card game for {self.num_players} players, numbered from 0. Player "
            f"1 sits on the left of Player 0, and so on round the table.\n\nGoal: {book.goal()} "
            f"{pay}. A game is stopped after {spec.max_steps:,} decisions, and all then score 0."
        )
        return f"{opening}\n\n{book.rules_text()}"

    def batch(
        self,
        size: int,
        *,
        backend: str = "auto",
        threads: int = 1,
        autoreset: bool = True,
        illegal: str = "raise",
        record: bool = False,
        history: int = 0,
        history_scope: str = "game",
    ) -> "Batch":
        """Make a batch of games that step together. Call `reset` on it before anything else.

        Args:
            size: The number of games.
            backend: "numba", "numpy", or "auto" for Numba where it works. Both backends play
                identical games, and Numba is the faster.
            threads: The most threads that the Numba backend may use, for this batch and its copies.
                The games are the same with any number.
            autoreset: Whether a game that ends is replaced by a new one in the same step. Otherwise
                it stays ended, and ignores its actions.
            illegal: What an illegal action does. "raise" raises `IllegalActionError`, and "forfeit"
                ends that game with a warning, as a loss for the seat that played it.
            record: Whether to keep each game's actions, which `replay` and `events` need.
            history: How many of each game's latest events to keep, for `view.history`.
            history_scope: "game", or "round" for the history that a seat would have if the game had
                been set up at this round's deal. Only Very Bad Lands has that scope.
        """
        size = checks.integer(size, 1, MAX_SIZE, "the size of a batch")
        threads = checks.integer(threads, 1, MAX_THREADS, "threads")
        autoreset = checks.boolean(autoreset, "autoreset")
        illegal = checks.choice(illegal, ILLEGAL_MODES, "value of illegal")
        window, scope = arguments.window(history, size), arguments.scope(history_scope, self)
        if window and scope == "round":
            arguments.window(self._book.round_events, size)
        recording = Recording.empty(size) if checks.boolean(record, "record") else None
        shared = engine_class(backend), threads, autoreset, illegal, window, window, scope
        return Batch(BatchOptions(self, *shared), size, None, recording)

    @cached_property
    def _identity(self) -> str:
        return json.dumps([self.id, self.options])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(make, self.id, **self.options), ()

    def __deepcopy__(self, memo: object) -> "Game":
        return self

    def __repr__(self) -> str:
        return f"<Game {self.id}, {self.num_players} players, fingerprint {self.fingerprint}>"


@dataclass(frozen=True, eq=False)
class Step:
    """What `Batch.reset` and `Batch.step` return. Its arrays are yours to keep or overwrite.

    Under `autoreset`, the first three arrays show the new game wherever one has just ended.

    Attributes:
        observation: The acting seat's observation, of shape (games, features). Per-player features
            are rotated: index 0 is that seat, and index 1 the seat on its left.
        action_mask: The acting seat's legal actions, of shape (games, actions). A row is all false
            only in a game that has ended.
        seat: The seat that acts next in each game, of shape (games,).
        reward: What this step paid each seat, of shape (games, seats). It is not rotated: column 0
            is seat 0.
        terminated: Whether the rules or a forfeit ended the game in this step, of shape (games,).
        truncated: Whether the game reached `max_steps` in this step, of shape (games,).
        winners: Who won the games that terminated in this step, of shape (games, seats).
    """

    observation: NDArray[np.uint8]
    action_mask: NDArray[np.bool_]
    seat: NDArray[np.int64]
    reward: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    winners: NDArray[np.bool_]

    def __reduce__(self) -> tuple[Any, ...]:
        return by_public_name(self)


@dataclass(frozen=True, eq=False)
class History:
    """The latest events that one seat has witnessed in each game, as arrays.

    The window is the most events that a row can hold, as set by `history=`.

    Attributes:
        events: The events, oldest first, of shape (rows, window, columns). Those after `length` are
            zeros. `game.event_fields` names the columns.
        length: The number of events in each row, of shape (rows,).
        total: The number of events since the game or the round began, of shape (rows,).
        unread: The number of events from the seat's last decision on, of shape (rows,).
        key: A hash of all that the seat has witnessed, whatever the window, of shape (rows,).
    """

    events: NDArray[np.int16]
    length: NDArray[np.int64]
    total: NDArray[np.int64]
    unread: NDArray[np.int64]
    key: NDArray[np.uint64]

    def __reduce__(self) -> tuple[Any, ...]:
        return by_public_name(self)


class BatchOptions(NamedTuple):
    """What a batch shares with its copies, checked."""

    game: Game
    backend: type[Engine]
    threads: int
    autoreset: bool
    illegal: str
    history: int = 0  # the window that was asked for
    logged: int = 0  # the events that are kept: more, if an agent in an env asks for more
    scope: str = "game"

    def ring(self, size: int) -> int:
        """The events to make room for: a whole round too, unless the games are too many."""
        events = max(self.logged, self.game._book.round_events)
        return events if self.logged and size * events <= MAX_EVENTS else self.logged


class Ended(NamedTuple):
    """The games that the last step ended."""

    engine: Callable[[], Engine]
    recording: Recording | None


class Batch:
    """Many games of one `Game` that step together. Get one from `game.batch(size)`.

    Each game has a slot, which is its row in every array. `len(batch)` is the number of slots. A
    batch can be pickled and deep-copied.
    """

    def __init__(
        self, options: BatchOptions, size: int, engine: Engine | None, recording: Recording | None
    ) -> None:
        self._options, self._size, self._recording = options, size, recording
        self._dealt, self._book = engine, options.game._book
        self._ended: Ended | None = None
        self._guard = Guard()
        self._views: list[weakref.ref[View]] = []
        # Not the guard's lock: an agent may read its view in a thread of its own.
        self._lending = RLock()

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} {self.game.id}, backend {self.backend}>"

    @property
    def game(self) -> Game:
        """The game that is played."""
        return self._options.game

    @property
    def backend(self) -> str:
        """The backend in use: "numba" or "numpy"."""
        return self._options.backend.name

    @property
    def _engine(self) -> Engine:
        """To be read. Games are changed through the batch."""
        if self._guard.is_changing:
            self._guard.wait()
        if self._dealt is None:
            raise RuntimeError("these games have not been dealt: call reset() first")
        return self._dealt

    # Dealing

    def reset(self, seed: Seed = None, setup: Any = None, where: ArrayLike | None = None) -> Step:
        """Deal new games, and return their first observations.

        Args:
            seed: An integer is hashed with each slot's index to give that game's seed. A sequence
                gives each game's seed directly. None goes on to each slot's next seed, or takes
                system entropy at the first reset.
            setup: A position to start from: one mapping for all games, or a list with a mapping or
                None for each. The page of each game lists the keys.
            where: A flag for each game. Only the marked games are dealt again. The first reset must
                deal them all.
        """
        with self._guard.lock:
            self._deal(seed, setup, where)
            seen = self._engine.sight()
        return Step(*seen + StepRewards.blank(self._size, self._book.num_players))

    def _deal(self, seed: Seed = None, setup: Any = None, where: ArrayLike | None = None) -> None:
        """`reset`, without observations."""
        size, options = self._size, self._options
        rows = np.arange(size) if where is None else arguments.flags(where, size).nonzero()[0]
        if self._dealt is None and len(rows) < size:
            raise ValueError("the first reset must start every game; leave out `where`")
        engine = self._engine if len(rows) < size else None
        if seed is None and self._dealt is not None:
            seeds = next_seed(self._dealt.seed[rows])
        else:
            seeds = arguments.seeds(seed, size, SLOT_STREAM)[rows]
        starts, setups = arguments.setups(setup, self._book, size, rows)
        ring = engine.logs.room if engine is not None and engine.logs else options.ring(size)
        fresh = self._engine_for(with_logs(starts, ring))
        fresh.open(seeds, own_setup=np.False_ if setup is None else setups.astype(np.bool_))
        if setup is not None and len(over := fresh.end.nonzero()[0]):
            raise ValueError(
                f"game {rows[over[0]]}: the setup ends the game before any decision; "
                "leave something to play for"
            )
        self._before_change()
        self._guard.is_changing = True
        if engine is None:
            self._dealt = fresh
        else:
            engine.put(rows, fresh)
        if self._recording is not None:
            self._recording.setups[rows] = setups
        self._guard.is_changing = False

    def _engine_for(self, states: States) -> Engine:
        return self._options.backend(self.game._spec, self._options.threads, states)

    def _keep_history(self, window: int) -> None:
        """At least so much. Games under way do not get back the events that they have dropped."""
        if window > self._options.logged:
            arguments.window(window, self._size)
            options = self._options._replace(logged=window)
            if self._dealt is not None:
                states = with_logs(self._engine.states(), options.ring(self._size))
                self._dealt = self._engine_for(states)
            self._options = options

    # Playing

    def step(self, actions: ArrayLike | Sequence[Any], where: ArrayLike | None = None) -> Step:
        """Play one action in each game, for the seat that is to act there.

        Args:
            actions: An action's index or name for each game.
            where: A flag for each game. Only the marked games move, but `actions` keeps its full
                length.

        Raises:
            IllegalActionError: If an action is outside its mask, and the batch has
                `illegal="raise"`. No game moves.
        """
        with self._guard.lock:
            accepted, autoreset = self._accepted(actions, where), self._options.autoreset
            result, seen = self._before_move(accepted).step(accepted, autoreset)
            return Step(*seen + self._after_move(result, autoreset))

    def _advance(self, actions: object, where: ArrayLike | None = None) -> StepRewards:
        """`step` without observations, for loops that look through views."""
        return self._apply(self._accepted(actions, where), self._options.autoreset)

    def _apply(self, accepted: Indices, autoreset: bool) -> StepRewards:
        """`_advance`, for actions that are known to be legal, SKIP or FORFEIT."""
        return self._after_move(self._before_move(accepted).advance(accepted, autoreset), autoreset)

    def ask(
        self, agent: Agents, players: ArrayLike | None = None, where: ArrayLike | None = None
    ) -> Indices:
        """Return the action that an agent would play in each running game, without playing it.

        Games that have ended or are not marked get -1. Each agent is asked once, for all its games.

        Args:
            agent: One agent for all seats, or several, as for `play_out`.
            players: Which agent has each seat of each game, as for `play_out`.
            where: A flag for each game. Only the marked games are asked about.
        """
        lineup = Lineup.of(agent, players, self.game, self._size)
        with self._guard.lock:
            due = self._engine.running
            return lineup.actions(
                self, due if where is None else due & arguments.flags(where, len(due))
            )

    def play_out(
        self,
        agent: Agents,
        players: ArrayLike | None = None,
        callback: Callable[[Indices], object] | None = None,
    ) -> NDArray[np.float32]:
        """Play every running game to its end, and return the rewards, of shape (games, seats).

        No new game starts, even with `autoreset`: the games stay ended until `reset`, and `final()`
        is empty. After an error or Ctrl-C, either all games have been played out or none has moved.

        Args:
            agent: One agent for all seats, a list with one for each seat, or a mapping from the
                seats' names. An agent that is given by name or path gets a new seed in each call.
                To repeat its choices, pass `agents.load(name, game, seed)`.
            players: Seats different agents in each game. It has shape (games, seats) and holds
                indices into the list `agent`, which may then have any length.
            callback: A function that is called from time to time, with the indices of the games
                that have ended since its last call.
        """
        lineup = Lineup.of(agent, players, self.game, self._size)
        with self._guard.lock:
            started = running = self._engine.running
            undo = self._undoer()
            try:
                for _ in lineup.playing_out(self):
                    if callback is not None:
                        before, running = running, self._engine.running
                        callback(np.flatnonzero(before & ~running))
                self._ended = None
            except BaseException:
                undo()
                raise
            engine, payoffs = self._engine, self.game._spec.win_payoffs
            paid = started & (engine.end == FINISHED)
            return np.where(paid[:, None], payoffs[engine.winners], np.float32(0))

    def _autoplay(
        self, seating: Seating, room: int, learners: LearnerBuffers = NO_LEARNERS
    ) -> Autoplay:
        """`Engine.autoplay` for that many more actions. Call `_before_change` at each later use."""
        engine, recording = self._engine, self._recording
        if recording is not None:
            recording.make_room(min(int(engine.steps.max()) + room, self.game.max_steps))
        self._before_change()
        return engine.autoplay(
            seating, _NO_RECORD if recording is None else recording.actions, learners
        )

    def _accepted(self, given: object, where: ArrayLike | None) -> Indices:
        """A legal action, SKIP or FORFEIT for each running game."""
        engine = self._engine
        touched = None if where is None else arguments.flags(where, self._size)

        def ignored() -> Flags:
            return ~engine.running if touched is None else ~(engine.running & touched)

        actions = arguments.actions(given, self._size, self._action_number, ignored)
        refused = engine.refused(actions, touched)
        if touched is not None:
            actions = np.where(touched, actions, SKIP)
        return self._with_forfeits(actions, refused) if len(refused) else actions

    def _action_number(self, given: object, row: int) -> int:
        """One game's action as a number whose range is not checked yet."""
        try:
            return arguments.action(given, self._book)
        except ValueError as error:
            raise ValueError(self._with_legal(str(error), row)) from None

    def _with_legal(self, problem: str, row: int) -> str:
        return checks.with_list(problem, "legal", self._legal_names(row))

    def _legal_names(self, row: int) -> str:
        legal = self._engine.masks(np.array([row]))[0].nonzero()[0]
        return ", ".join(self._book.actions[action] for action in legal)

    def _with_forfeits(self, actions: Indices, refused: Indices) -> Indices:
        names = self._book.actions
        for row in refused[(actions[refused] < 0) | (actions[refused] >= len(names))]:
            problem = (
                f"game {row}: there is no action {actions[row]}; "
                f"actions are numbered from 0 to {len(names) - 1}"
            )
            raise ValueError(self._with_legal(problem, row))
        row = refused[0]
        action, seat = f"{actions[row]} ({names[actions[row]]})", self._engine.to_play[row]
        problem = self._with_legal(f"game {row}: action {action} is illegal for seat {seat}", row)
        if self._options.illegal == "raise":
            raise IllegalActionError(problem)
        more = f", as are {len(refused) - 1} more" if len(refused) > 1 else ""
        warnings.warn(f"{problem}. The game is forfeited{more}. {MASK_ADVICE}", stacklevel=4)
        actions = actions.copy()
        actions[refused] = FORFEIT
        return actions

    def _before_change(self) -> None:
        """Views read the games lazily, so any that is still held gets a copy of its own."""
        if self._views:
            for held in self._views:
                if (view := held()) is not None:
                    view._detach()
            self._views.clear()
        self._ended = None

    def _before_move(self, accepted: Indices) -> Engine:
        engine = self._engine
        self._before_change()
        self._guard.is_changing = True
        if self._recording is not None:
            self._recording.write(engine.steps, accepted)
        return engine

    def _after_move(self, result: StepResult, autoreset: bool) -> StepRewards:
        """Keep the games that ended, for `final`."""
        rewards, ended = result
        if ended is not None:
            recording = None
            if self._recording is not None:
                rows = (rewards.terminated | rewards.truncated).nonzero()[0]
                recording = self._recording.take(rows)
                if autoreset:
                    self._recording.setups[rows] = None
            self._ended = Ended(ended, recording)
        self._guard.is_changing = False
        return rewards

    def _undoer(self) -> Callable[[], None]:
        """What takes the batch back to where it is now."""
        twin = self._take(np.arange(self._size)) if self._dealt is not None else copy.copy(self)
        # `_ended` reads the engine's buffers, which the next step overwrites.
        ended = self._ended and self._ended._replace(engine=partial(_copied, self._ended.engine()))

        def undo() -> None:
            self._before_change()
            self._guard.is_changing = True
            self._dealt, self._recording, self._ended = twin._dealt, twin._recording, ended
            self._guard.is_changing = False

        return undo

    # Reading

    def view(self, where: ArrayLike | None = None) -> "View":
        """Return the games as their acting seats may know them. This is what an agent acts on.

        Args:
            where: A flag for each game. The view then has a row for each marked game only.
        """
        rows = None if where is None else arguments.flags(where, self._size).nonzero()[0]
        with self._guard.lock:
            return View(self, rows, rows, self._options.history, self._options.scope)

    def observe(self, seat: ArrayLike) -> Bytes:
        """Return a seat's observations, whether or not it is to act, of shape (games, features).

        Args:
            seat: One seat for all games, or a seat for each game.
        """
        seats = arguments.seats(seat, self._size, self._book.num_players)
        with self._guard.lock:
            return self._engine.observations(None, seats)

    def history(self, seat: ArrayLike) -> History:
        """Return the events that a seat has witnessed. The batch must be made with `history=`.

        Args:
            seat: One seat for all games, or a seat for each game.
        """
        seats = arguments.seats(seat, self._size, self._book.num_players)
        with self._guard.lock:
            return self._history(None, seats, self._options.history, self._options.scope)

    def _history(self, rows: Indices | None, seats: Indices, window: int, scope: str) -> History:
        if not window:
            raise ValueError(NO_HISTORY)
        if scope == "round" and self._options.logged:
            arguments.window(window, len(seats))
            return History(*self._engine.recall_round(rows, seats, window))
        if window > self._options.logged:
            raise ValueError(
                f"the agent's history_window is {window}, but these games keep "
                f"{self._options.logged} events; make the batch or the env with history={window}"
            )
        return History(*self._engine.recall(rows, seats, window))

    def state(self) -> Bytes:
        """Return each game with nothing hidden, as a centralised critic would see it.

        The shape is (games, `game.state_size`), and `game.state_fields` names the parts. Unlike in
        an observation, seats are not rotated.
        """
        with self._guard.lock:
            return self._book.state(self._engine.columns())

    @property
    def running(self) -> Flags:
        """For each game, whether it is still being played."""
        with self._guard.lock:
            return self._engine.running

    @property
    def truncated(self) -> Flags:
        """For each game, whether it has ended by reaching `max_steps`."""
        with self._guard.lock:
            return self._engine.end == TRUNCATED

    @property
    def winners(self) -> Flags:
        """A flag for each seat that has won a game that has ended, of shape (games, seats)."""
        with self._guard.lock:
            return self.game._spec.winner_flags[self._engine.winners]

    @property
    def scores(self) -> NDArray[np.int64]:
        """Each seat's lives (Very Bad Lands) or tokens (Super Tooth), of shape (games, seats)."""
        with self._guard.lock:
            scores = self._engine.column(self._book.score_field)
            return scores[:, : self._book.num_players].astype(np.int64, order="C")

    @property
    def seeds(self) -> NDArray[np.int64]:
        """The seed of each game."""
        with self._guard.lock:
            return self._engine.seed.astype(np.int64)

    @property
    def steps(self) -> NDArray[np.int64]:
        """The number of decisions so far in each game, by all seats together."""
        with self._guard.lock:
            return self._engine.steps.astype(np.int64)

    def groups(self, by: str) -> NDArray[np.int64]:
        """Return the group that each seat is in, such as its Dinosaur, of shape (games, seats).

        Args:
            by: A key of `game.groupings()`. The result holds indices into that grouping's `labels`.
        """
        groupings = self._book.groupings()
        column = groupings[checks.choice(by, groupings, "grouping")].field
        with self._guard.lock:
            return self._engine.column(column)[:, : self._book.num_players].astype(np.int64)

    def table(self, i: int, seat: int | None = None) -> Table:
        """Return the current position of one game as a dict, which a notebook shows as a picture.

        Args:
            i: The game's index in the batch.
            seat: Show only what this seat can see, with None for each hidden card. By default
                nothing is hidden.
        """
        with self._guard.lock:
            return DrawnTable(self._table(i, self._observer(seat)), self._book)

    def _table(self, i: int, observer: Observer) -> Table:
        return self._book.tables(self._engine.states(self._row(i)), observer)[0]

    def events(self, i: int, seat: int | None = None) -> list[Event]:
        """Return all that has happened in one game, as a dict for each event.

        The batch must be made with `record=True`.

        Args:
            i: The game's index in the batch.
            seat: Show only what this seat witnessed. By default nothing is hidden.
        """
        with self._guard.lock:
            return self._events(i, self._observer(seat))

    def _events(
        self, i: int, observer: Observer, names: Sequence[str] | None = None
    ) -> list[Event]:
        recording = self._recorded(self._row(i))
        game = self._engine.states(self._row(i)).games[0]
        actions = recording.actions[0, : game["steps"]].tolist()
        seed, setup, end = int(game["seed"]), recording.setups[0], END_NAMES[game["end"]]
        recording.event_cache.make_room(self._size * (self._book.num_players + 1))
        return recording.event_cache.events(self._book, seed, setup, actions, end, observer, names)

    def replay(self, i: int) -> "Replay":
        """Return the record of game `i` so far. The batch must be made with `record=True`."""
        return self.replays(self._row(i))[0]

    def replays(
        self, indices: ArrayLike | None = None, players: Sequence[str] | None = None
    ) -> list["Replay"]:
        """Return the records of many games, much faster than `replay` does one by one.

        The batch must be made with `record=True`. The replays share one copy of their options.

        Args:
            indices: The games to take. By default all are taken.
            players: A name to show for each seat.
        """
        game, rows = self.game, self._rows(indices)
        seats = game.num_players
        names = checks.items(
            self._book.seat_names if players is None else players, "players", seats, seats
        )
        with self._guard.lock:
            recording, states = self._recorded(rows), self._engine.states(rows)
        game_id, options, name_of = game.id, game.options, game.actions.__getitem__
        facts = states.games[["seed", "steps", "winners", "end", "to_play"]].tolist()
        return [
            Replay(
                game=game_id,
                options=options,
                seed=seed,
                setup=setup and json.loads(json.dumps(setup)),
                players=names.copy(),
                actions=list(map(name_of, actions[:steps].tolist())),
                end=END_NAMES[end],
                winners=seats_in(winners, seats),
                digest=digest,
                offender=to_play if end == FORFEITED else None,
            )
            for (seed, steps, winners, end, to_play), setup, actions, digest in zip(
                facts,
                recording.setups,
                recording.actions,
                digests_of(self._book, states),
                strict=True,
            )
        ]

    def _observer(self, seat: object) -> Observer:
        return None if seat is None else checks.integer(seat, 0, self._book.num_players - 1, "seat")

    def _row(self, i: object) -> Indices:
        """The index of a game that a user gave, as `rows`."""
        if not self._size:
            raise ValueError("this batch has no games")
        return np.array([checks.integer(i, 0, self._size - 1, "the index of a game")])

    def _rows(self, indices: ArrayLike | None) -> Indices:
        return np.arange(self._size) if indices is None else arguments.indices(indices, self._size)

    def _recorded(self, rows: Indices) -> Recording:
        if self._recording is None:
            raise ValueError(
                "this batch keeps no record; make it with game.batch(size, record=True)"
            )
        return self._recording.take(rows)

    # Copies

    def final(self) -> "Batch":
        """Return the games that the last step ended, in their last positions, as a new batch.

        They come in the order of their slots. Use this under `autoreset`, which has already
        replaced them, for example to bootstrap a value after a truncation.
        """
        with self._guard.lock:
            if (ended := self._ended) is None or self._guard.is_changing:  # `_take` then refuses
                none = self._take(np.empty(0, np.int64))
                return self._without_autoreset(none._engine, none._recording)
            engine, recording = ended.engine(), ended.recording
            recording = recording and recording.take(np.arange(len(engine)))
            return self._without_autoreset(engine, recording)

    def clone(self, indices: ArrayLike | None = None) -> "Batch":
        """Return an independent copy of the games, with the same hidden cards.

        Args:
            indices: The games to copy, which may repeat. By default all are copied.
        """
        rows = self._rows(indices)
        checks.integer(len(rows), 0, MAX_SIZE, "the size of a batch")
        arguments.window(self._options.logged, len(rows))
        with self._guard.lock:
            engine, ring = self._engine, self._options.ring(len(rows))
            if engine.logs and room_for(ring) < engine.logs.room:  # too many for whole rounds
                return self._take(rows, engine.of(with_logs(engine.states(), ring)))
            return self._take(rows)

    def resample(self, seat: ArrayLike, seed: Seed = None) -> "Batch":
        """Return a copy of the games in which every card that a seat cannot know is dealt again.

        The seat could not tell the copy from the real game, so a search can play on from it without
        cheating. The copy keeps no record, and does not reset itself.

        Args:
            seat: One seat for all games, or a seat for each game.
            seed: The seed of the new deals, or a seed for each game. None takes system entropy.
        """
        seats = arguments.seats(seat, self._size, self._book.num_players)
        with self._guard.lock:
            window, scope = self._options.history, self._options.scope
            return self._resampled(np.arange(self._size), seats, seed, window, scope)

    def _resampled(
        self, rows: Indices, seats: Indices, seed: Seed, window: int, scope: str
    ) -> "Batch":
        seeds = arguments.seeds(seed, len(rows), RESAMPLE_STREAM)
        logged = arguments.window(min(window, self._options.logged), len(rows))
        window = window if logged and scope == "round" else logged
        options = self._options._replace(
            autoreset=False, history=window, logged=logged, scope=scope
        )
        engine, ring = self._engine, options.ring(len(rows))
        if engine.logs and room_for(ring) != engine.logs.room:
            # Each game is resized once, and not once for each draw.
            games, rows = np.unique(rows, return_inverse=True)
            engine = engine.of(with_logs(engine.states(games), ring))
        engine = engine.take(rows)
        engine.resample(seats, seeds)
        engine.resample_logs(seats, logged)
        return Batch(options, len(rows), engine, None)

    def _take(self, rows: Indices, source: Engine | None = None) -> "Batch":
        recording = self._recording and self._recording.take(rows)
        engine = self._engine if source is None else source
        return Batch(self._options, len(rows), engine.take(rows), recording)

    def _without_autoreset(self, engine: Engine, recording: Recording | None) -> "Batch":
        return Batch(self._options._replace(autoreset=False), len(engine), engine, recording)

    def __getstate__(self) -> dict[str, Any]:
        """Plain data and arrays, so that no private class becomes a promise."""
        with self._guard.lock:
            game, backend, threads, autoreset, illegal, *history, scope = self._options
            ended = self._ended
            return {
                **{"format": stored.BATCH_FORMAT, "game": game, "backend": backend.name},
                **{"threads": threads, "autoreset": autoreset, "illegal": illegal},
                **{"history": tuple(history), "history_scope": scope, "size": self._size},
                "games": None if self._dealt is None else stored.arrays_of(self._engine),
                "recording": stored.recorded_arrays(self._recording),
                "ended": ended
                and (stored.arrays_of(ended.engine()), stored.recorded_arrays(ended.recording)),
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        saved = stored.current(state)
        # The backends agree, so a batch may arrive where Numba is missing.
        backend = engine_class("numpy" if saved["backend"] == "numpy" else "auto")
        shared = saved["threads"], saved["autoreset"], saved["illegal"], *saved.get("history", ())
        options = BatchOptions(saved["game"], backend, *shared)
        options = options._replace(scope=saved.get("history_scope", "game"))
        Batch.__init__(self, options, saved["size"], None, stored.recording_of(saved["recording"]))
        if saved["games"]:
            self._dealt = self._engine_for(stored.states_of(self._book, *saved["games"]))
        if saved["ended"]:
            games, recording = saved["ended"]
            ended = self._engine_for(stored.states_of(self._book, *games))
            self._ended = Ended(partial(_copied, ended), stored.recording_of(recording))


def _copied(engine: Engine) -> Engine:
    """Since whoever gets the ended games may change them."""
    return engine.take(np.arange(len(engine)))


class View(OwnsArrays):
    """What the acting seats may know of some games, with a row for each game.

    Get one from `batch.view()`. An agent's `act` is given one. Its arrays are made on first use,
    and show the games as they were when the view was taken. `len(view)` is the number of rows.
    """

    def __init__(
        self, batch: Batch, rows: Indices | None, slots: Indices | None, window: int, scope: str
    ) -> None:
        # None is all rows. `slots` stay those of the first batch, after the view gets a copy.
        self._batch, self._rows, self._slots = batch, rows, slots
        self._window, self._scope = window, scope
        engine = batch._engine  # which refuses games that cannot be read
        self._size, self._lock = len(engine if rows is None else rows), batch._lending
        if batch._views:
            batch._views = [held for held in batch._views if held() is not None]
        batch._views.append(weakref.ref(self))

    def _detach(self) -> None:
        with self._lock:
            self._batch, self._rows = self._batch._take(self._all_rows()), None

    def __len__(self) -> int:
        return self._size

    @property
    def game(self) -> Game:
        """The game that is played."""
        return self._batch._options.game

    @property
    def backend(self) -> str:
        """The backend of its batch: "numba" or "numpy"."""
        return self._batch.backend

    @cached_property
    def observation(self) -> Bytes:
        """Each acting seat's observation, of shape (rows, features)."""
        with self._lock:
            return self._batch._engine.observations(self._rows, self._seats())

    @cached_property
    def action_mask(self) -> Flags:
        """Each acting seat's legal actions, of shape (rows, actions)."""
        with self._lock:
            return self._batch._engine.masks(self._rows)

    @cached_property
    def history(self) -> History:
        """The events that each acting seat has witnessed.

        The batch must keep them: make it with `history=`, or give the agent a `history_window`.
        """
        with self._lock:
            return self._batch._history(self._rows, self._seats(), self._window, self._scope)

    @cached_property
    def seat(self) -> Indices:
        """The seat that acts in each row."""
        with self._lock:
            return self._seats()

    @cached_property
    def index(self) -> Indices:
        """For each row, the index of its game in the batch."""
        return np.arange(self._size) if self._slots is None else self._slots.copy()

    @cached_property
    def first(self) -> Flags:
        """For each row, whether this is the acting seat's first decision of the game."""
        with self._lock:
            return self._of(self._batch._engine.acted) >> self._seats() & 1 == 0

    @property
    def window(self) -> int:
        """The most events that a row of `history` can hold. It is 0 if the batch keeps none."""
        logged = self._batch._options.logged
        return self._window if logged and self._scope == "round" else min(self._window, logged)

    @property
    def scope(self) -> str:
        """What `history` covers: "game" or "round"."""
        return self._scope

    def with_window(self, window: int, scope: str = "game") -> "View":
        """Return a view of the same games whose `history` has that window and that scope."""
        if window == self._window and scope == self._scope:
            return self
        window, scope = arguments.window(window), arguments.scope(scope, self.game)
        with self._lock:
            return View(self._batch, self._rows, self._slots, window, scope)

    def table(self, i: int) -> Table:
        """Return row `i` as a dict, with None for each card that its seat cannot see."""
        with self._lock:
            row = self._row(i)
            table = self._batch._table(row, int(self._batch._engine.to_play[row]))
        return DrawnTable(table, self._batch._book)

    def text(self, i: int) -> str:
        """Describe row `i` in English: the position, and the legal actions.

        If the batch records, the text also tells what has happened so far.
        """
        with self._lock:
            batch, row = self._batch, self._row(i)
            book, seat = batch._book, int(batch._engine.to_play[row])
            parts = [f"You are {book.seat_names[seat]}."]
            if batch._recording is not None:
                parts.append("\n".join(event["text"] for event in batch._events(row, seat)))
            parts.append(book.describe(batch._table(row, seat), book.seat_names))
            parts.append(f"Legal actions: {batch._legal_names(row) or 'none'}")
        return "\n\n".join(parts)

    def resample(self, n: int, seed: Seed = None) -> Batch:
        """Return a batch of guesses: games that the acting seat could not tell from the real one.

        In each guess, every card that the seat cannot know is dealt again.

        Args:
            n: The number of guesses for each row. Those of row 0 come first, then those of row 1.
            seed: The seed of the new deals, or a seed for each guess. None takes system entropy.
        """
        n = checks.integer(n, 1, MAX_SIZE // max(self._size, 1), "the number of draws")
        with self._lock:
            rows, seats = self._all_rows().repeat(n), self._seats().repeat(n)
            return self._batch._resampled(rows, seats, seed, self._window, self._scope)

    def legal(self, actions: object, who: str = "the player") -> Indices:
        """Check that an action is legal in each row, and return the actions as indices.

        Args:
            actions: An action's index or name for each row.
            who: How an error message names whoever chose them.

        Raises:
            IllegalActionError: If an action is outside its mask.
        """
        with self._lock:
            batch, rows = self._batch, self._rows
            engine = batch._engine
            try:
                numbers = arguments.actions(
                    actions, self._size, self._action_number, lambda: ~self._of(engine.running)
                )
            except ValueError as error:
                raise ValueError(f"{who} gave no actions: {error}") from None
            if rows is None:
                refused = engine.refused(numbers, None)
            else:
                everyone, asked = np.zeros(len(batch), np.int64), np.zeros(len(batch), np.bool_)
                everyone[rows], asked[rows] = numbers, True
                refused = rows.searchsorted(engine.refused(everyone, asked))
            for row in refused:
                action, names = numbers[row], batch._book.actions
                label = f" ({names[action]})" if 0 <= action < len(names) else ""
                problem = (
                    f"{who} chose the illegal action {action}{label} in game {self.index[row]}"
                )
                raise IllegalActionError(batch._with_legal(problem, self._row(row)))
        return numbers

    def random_actions(self, key: int) -> Indices:
        """Return a uniformly random legal action for each row.

        Args:
            key: An integer that is hashed with the row to make the choice. Change it in each call.
        """
        key = arguments.seed(key)
        with self._lock:
            return self._batch._engine.random_actions(self._rows, key)

    def run_policy(self, compiled: Callable[[Game], CompiledPolicy | None]) -> Indices | None:
        """Run a compiled policy on the games themselves. The built-in agents use this for speed.

        The result is None if the policy cannot run: on the NumPy backend, or after a caller has
        written to `observation` or `action_mask`. The agent must then choose from the arrays.

        Args:
            compiled: A function that returns the policy for a Game, or None if it has none.
        """
        options = self._batch._options
        if not options.backend.runs_policies or (policy := compiled(options.game)) is None:
            return None
        observation, mask = vars(self).get("observation"), vars(self).get("action_mask")
        with self._lock:
            engine, rows = self._batch._engine, self._rows
            if mask is not None and not np.array_equal(mask, engine.masks(rows)):
                return None
            if observation is not None and not np.array_equal(
                observation, engine.observations(rows, self._seats())
            ):
                return None
            return engine.policy_actions(rows, policy)

    # Agents may write to a view's arrays, so checks and kernels go by the games themselves.

    def _row(self, i: int) -> int:
        i = checks.integer(i, 0, self._size - 1, "the row of a view")
        return i if self._rows is None else int(self._rows[i])

    def _all_rows(self) -> Indices:
        return np.arange(self._size) if self._rows is None else self._rows

    def _of(self, column: NDArray[Any]) -> NDArray[Any]:
        return column if self._rows is None else column[self._rows]

    def _seats(self) -> Indices:
        return self._of(self._batch._engine.to_play).astype(np.int64)

    def _action_number(self, given: object, i: int) -> int:
        return self._batch._action_number(given, self._row(i))

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            own = self._batch._take(self._all_rows())
            return vars(self) | {"_batch": own, "_rows": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_lock": state["_batch"]._lending})


@dataclass(frozen=True)
class Replay:
    """The record of one game, from which it can be played again. A notebook shows it in a viewer.

    Its attributes are the keys of a line in a replay file.

    Attributes:
        game: The game's name with its version.
        options: The options of `dinocards.make`, including the whole ruleset.
        seed: The seed that the game was dealt from.
        setup: The position that it started from, or None for a usual deal.
        players: A name to show for each seat.
        actions: The names of the actions, in the order of play.
        end: "finished", "truncated", "forfeit", or "open" for a game that has not ended.
        winners: The seats that won.
        digest: A hash of the last position, by which playing the game again is checked.
        offender: The seat that forfeited, if one did.
        format: The version of the file format.
    """

    game: str
    options: dict[str, Any] = field(repr=False)
    seed: int
    setup: dict[str, Any] | None
    players: list[str]
    actions: list[str] = field(repr=False)
    end: str
    winners: list[int]
    digest: str
    offender: int | None = None
    format: int = REPLAY_FORMAT

    def make(self) -> Game:
        """Return the `Game` that was played, with the same options."""
        return game_of(self.game, self.options)

    def batch(
        self,
        at: int | None = None,
        *,
        backend: str = "auto",
        threads: int = 1,
        history: int = 0,
        history_scope: str = "game",
    ) -> "Batch":
        """Play the game again, and return it as a recording batch of one, to inspect or play on.

        Args:
            at: The number of actions to play. By default all are played.
            backend: "numba", "numpy", or "auto" for Numba where it works.
            threads: The most threads for the batch and its copies, such as a search's guesses.
            history: How many events the batch keeps, as for `Game.batch`.
            history_scope: "game" or "round", as for `Game.batch`.

        Raises:
            ValueError: If a recorded action is illegal, or the last position differs from the
                recorded one.
        """
        count = len(self.actions)
        at = count if at is None else checks.integer(at, 0, count, "at (a number of actions)")
        batch = self.make().batch(
            1,
            backend=backend,
            threads=threads,
            autoreset=False,
            record=True,
            history=history,
            history_scope=history_scope,
        )
        batch._deal([self.seed], self.setup)
        for step, action in enumerate(self.actions[:at]):
            try:
                if not batch.running[0]:
                    raise ValueError("the game is already over")
                batch._advance([action])
            except ValueError as error:
                raise ValueError(f"the replay goes another way at step {step}: {error}") from None
        batch._ended = None
        if at == count and digest_of(batch.table(0)) != self.digest:
            raise ValueError("the replay goes another way: its final table has another digest")
        return batch

    def _repr_html_(self) -> str:
        """A notebook shows it in the viewer: one of the two look-ups that point upwards."""
        return resolve_name("dinocards._viewer.page:embedded")(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return by_public_name(self)


def game_of(game_id: str, options: dict[str, Any]) -> Game:
    """The game of a replay, made once for all replays with the same options."""
    return _game_of(game_id, json.dumps(options))


@lru_cache(maxsize=64)
def _game_of(game_id: str, options_text: str) -> Game:
    options = checks.mapping(json.loads(options_text), "options")
    # A path here would have the reader of a replay open any file that its author names.
    checks.mapping(options.get("ruleset"), "options.ruleset")
    if "game" in options:
        raise ValueError("`game` belongs beside the options, not among them")
    return make(game_id, **options)


stored.keep_old_names(make, Step, History, Replay)

# The way in for the rest of the library. Agents do without it, and use public names.

deal, advance, apply, accepted = Batch._deal, Batch._advance, Batch._apply, Batch._accepted
action_number, table_for, events_for = Batch._action_number, Batch._table, Batch._events
autoplay, before_change = Batch._autoplay, Batch._before_change
keep_history, undoer, row_of = Batch._keep_history, Batch._undoer, Batch._row


def spec_of(game: Game) -> GameSpec:
    return game._spec


def rulebook_of(game: Game) -> Rulebook:
    return game._book


def engine_of(batch: Batch) -> Engine:
    return batch._engine


def is_dealt(batch: Batch) -> bool:
    return batch._dealt is not None


def guard_of(batch: Batch) -> Guard:
    return batch._guard


def recording_of(batch: Batch) -> Recording | None:
    return batch._recording


def with_recording(batch: Batch, recording: Recording) -> Batch:
    """A copy of the games, with that record of them."""
    return batch._without_autoreset(batch._engine.take(np.arange(len(batch))), recording)


def begun(view: View, starts: States) -> Batch:
    """Games played from these starts by their own seeds, with as much history as the view has."""
    size, window = len(starts.games), view.window
    options = view._batch._options._replace(
        autoreset=False, history=window, logged=window, scope=view.scope
    )
    batch = Batch(options, size, None, None)
    batch._dealt = batch._engine_for(with_logs(starts, options.ring(size)))
    batch._dealt.begin(starts.games["seed"].copy())
    return batch


def deal_from(batch: Batch, starts: States) -> None:
    """`deal` for a new batch that does not record, with starts that have been checked."""
    batch._dealt = batch._engine_for(with_logs(starts, batch._options.ring(len(batch))))
    batch._dealt.begin(np.arange(len(batch), dtype=np.uint64))


def with_states(batch: Batch, states: States) -> Batch:
    """A batch like this one that does not record, of states that have been checked."""
    return batch._without_autoreset(batch._engine_for(states), None)
