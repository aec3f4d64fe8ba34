"""What runs a batch: it checks each request, has the engine carry it out, and keeps the record."""

import warnings
import weakref
from collections.abc import Callable, Sequence
from threading import RLock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dinocards._core import arguments
from dinocards._core.arguments import Seed
from dinocards._core.errors import IllegalActionError
from dinocards._core.internals import spec_of
from dinocards._core.recording import Recording
from dinocards._core.replay import Replay, replays_of
from dinocards._core.seat_history import History
from dinocards._engine.interface import (
    FORFEIT,
    NO_LEARNERS,
    SKIP,
    Autoplay,
    Engine,
    LearnerBuffers,
    Seating,
    StepObservations,
    StepResult,
    StepRewards,
)
from dinocards._kit.arrays import Flags, Indices
from dinocards._kit.chance import RESAMPLE_STREAM, SLOT_STREAM, next_seed
from dinocards._kit.rulebook import Event, Observer, Table
from dinocards._kit.states import END_NAMES, States, with_logs
from dinocards._util import checks

if TYPE_CHECKING:
    from dinocards._core.game import Game
    from dinocards._core.selection import Selection

ILLEGAL_MODES = ("raise", "forfeit")
INTERRUPTED = "a step or a reset was interrupted halfway; call reset() to start every game again"
IN_USE = "another thread is in the middle of a step or a reset; give each thread its own env"
NO_HISTORY = (
    "no history is kept here; make the batch or the env with history=64, say, or give the agent "
    "an attribute history_window"
)
_NO_RECORD = np.empty((0, 0), np.int16)
MASK_ADVICE = (
    "Choose among the actions that the mask allows. With sb3-contrib, pass action_masks= to "
    "predict and evaluate with MaskableEvalCallback."
)


class BatchOptions(NamedTuple):
    """What a batch shares with its copies, checked."""

    game: "Game"
    backend: type[Engine]
    threads: int
    autoreset: bool
    illegal: str
    history: int = 0  # the window that was asked for
    logged: int = 0  # the events that are kept: more, if an agent in an env asks for more


class Ended(NamedTuple):
    """The games that the last move ended."""

    engine: Callable[[], Engine]
    recording: Recording | None


class Dealer:
    """Whatever can be refused is refused before anything changes.

    A change that is cut short, as by Ctrl-C, leaves the games refused until all are dealt again.
    Its owner lets one thread in at a time.
    """

    def __init__(
        self, options: BatchOptions, size: int, engine: Engine | None, recording: Recording | None
    ) -> None:
        self.options, self.size, self.recording = options, size, recording
        self.game, self.spec = options.game, spec_of(options.game)
        self.book = self.spec.book
        self.ended: Ended | None = None
        self._engine = engine
        self._half_changed = False
        self._lent: list[weakref.ref[Selection]] = []
        self.lending = RLock()  # held while a view reads the games, or is parted from them

    @property
    def is_dealt(self) -> bool:
        return self._engine is not None

    @property
    def engine(self) -> Engine:
        """To be read. Games are changed through the dealer."""
        if self._engine is None:
            raise RuntimeError("these games have not been dealt: call reset() first")
        if self._half_changed:
            raise RuntimeError(INTERRUPTED)
        return self._engine

    # Dealing

    def deal(self, seed: Seed = None, setup: Any = None, where: ArrayLike | None = None) -> None:
        """`Batch.reset`, without observations."""
        size = self.size
        rows = np.arange(size) if where is None else arguments.flags(where, size).nonzero()[0]
        if self._engine is None and len(rows) < size:
            raise ValueError("the first reset must start every game; leave out `where`")
        engine = self.engine if len(rows) < size else None
        if seed is None and self._engine is not None:
            seeds = next_seed(self._engine.seed[rows])
        else:
            seeds = arguments.seeds(seed, size, SLOT_STREAM)[rows]
        starts, setups = arguments.setups(setup, self.book, size, rows)
        fresh = self.options.backend(self.spec, self.options.threads, self._with_logs(starts))
        fresh.open(seeds, own_setup=setups.astype(np.bool_))
        if setup is not None and len(over := fresh.end.nonzero()[0]):
            raise ValueError(
                f"game {rows[over[0]]}: the setup ends the game before any decision; "
                "leave something to play for"
            )
        self._before_change()
        if engine is None:
            self._engine = fresh
        else:
            engine.put(rows, fresh)
        if self.recording is not None:
            self.recording.setups[rows] = setups
        self._half_changed = False

    def deal_from(self, starts: States) -> None:
        """`deal` for a batch that does not record, with starts that the caller vouches for."""
        self._before_change()
        self._engine = self.options.backend(
            self.spec, self.options.threads, self._with_logs(starts)
        )
        self._engine.begin(np.arange(self.size, dtype=np.uint64))
        self._half_changed = False

    def _with_logs(self, states: States) -> States:
        return with_logs(states, self.options.logged)

    def log_at_least(self, window: int) -> None:
        """Games under way do not get back the events that they have dropped."""
        if window <= self.options.logged:
            return
        arguments.window(window, self.size)
        if self._engine is not None:
            self._engine = self.engine.of(with_logs(self.engine.states(), window))
        self.options = self.options._replace(logged=window)

    # Playing

    def step(
        self, actions: object, where: ArrayLike | None = None
    ) -> tuple[StepObservations, StepRewards]:
        accepted, autoreset = self.accepted(actions, where), self.options.autoreset
        moved, sight = self._before_move(accepted).step(accepted, autoreset)
        return sight, self._after_move(moved, autoreset)

    def advance(self, actions: object, where: ArrayLike | None = None) -> StepRewards:
        """`step` without observations, for loops that look through views."""
        return self.apply(self.accepted(actions, where), self.options.autoreset)

    def apply(self, accepted: Indices, autoreset: bool) -> StepRewards:
        """`advance`, for actions that are known to be legal, or SKIP."""
        return self._after_move(self._before_move(accepted).advance(accepted, autoreset), autoreset)

    def autoplay(self, seating: Seating, learners: LearnerBuffers = NO_LEARNERS) -> Autoplay:
        """`Engine.autoplay`. Make room in the recording first, and call `before_whole_change`."""
        record = _NO_RECORD if self.recording is None else self.recording.actions
        return self.engine.autoplay(seating, record, learners)

    def accepted(self, given: object, where: ArrayLike | None) -> Indices:
        """A legal action, SKIP or FORFEIT for each running game."""
        engine = self.engine
        touched = None if where is None else arguments.flags(where, self.size)

        def ignored() -> Flags:
            return ~engine.running if touched is None else ~(engine.running & touched)

        actions = arguments.actions(given, self.size, self.action_number, ignored)
        refused = engine.refused(actions, touched)
        if touched is not None:
            actions = np.where(touched, actions, SKIP)
        return self._with_forfeits(actions, refused) if len(refused) else actions

    def action_number(self, given: object, row: int) -> int:
        """One game's action as a number whose range is not checked yet."""
        try:
            return arguments.action(given, self.book)
        except ValueError as error:
            raise ValueError(self.with_legal(str(error), row)) from None

    def with_legal(self, problem: str, row: int) -> str:
        return checks.with_list(problem, "legal", ", ".join(self.legal_names(row)))

    def _with_forfeits(self, actions: Indices, refused: Indices) -> Indices:
        names = self.book.actions
        for row in refused[(actions[refused] < 0) | (actions[refused] >= len(names))]:
            problem = (
                f"game {row}: there is no action {actions[row]}; "
                f"actions are numbered from 0 to {len(names) - 1}"
            )
            raise ValueError(self.with_legal(problem, row))
        row = refused[0]
        action, seat = f"{actions[row]} ({names[actions[row]]})", self.engine.to_play[row]
        problem = self.with_legal(f"game {row}: action {action} is illegal for seat {seat}", row)
        if self.options.illegal == "raise":
            raise IllegalActionError(problem)
        more = f", as are {len(refused) - 1} more" if len(refused) > 1 else ""
        warnings.warn(f"{problem}. The game is forfeited{more}. {MASK_ADVICE}", stacklevel=5)
        actions = actions.copy()
        actions[refused] = FORFEIT
        return actions

    def _before_move(self, accepted: Indices) -> Engine:
        engine = self.engine
        self._before_change()
        if self.recording is not None:
            self.recording.write(engine.steps, accepted)
        return engine

    def _after_move(self, moved: StepResult, autoreset: bool) -> StepRewards:
        """Keep the games that ended, for `final`."""
        outcome, ended = moved
        if ended is not None:
            recording = None
            if self.recording is not None:
                rows = (outcome.terminated | outcome.truncated).nonzero()[0]
                recording = self.recording.take(rows)
                if autoreset:
                    self.recording.setups[rows] = None
            self.ended = Ended(ended, recording)
        self._half_changed = False
        return outcome

    # Views read the games lazily, so any that is still held at a change gets a copy of its own.

    def lend_to(self, selection: "Selection") -> None:
        if self._lent:
            self._lent = [held for held in self._lent if held() is not None]
        self._lent.append(weakref.ref(selection))

    def before_whole_change(self) -> None:
        """For one that is made by a single compiled call, which Ctrl-C cannot cut short."""
        if self._lent:
            for held in self._lent:
                if (selection := held()) is not None:
                    selection.detach()
            self._lent.clear()
        self.ended = None

    def _before_change(self) -> None:
        self.before_whole_change()
        self._half_changed = True

    # Copies

    def take(self, rows: Indices) -> "Dealer":
        recording = self.recording and self.recording.take(rows)
        return Dealer(self.options, len(rows), self.engine.take(rows), recording)

    def final(self) -> "Dealer":
        if self.ended is None or self._half_changed:  # `take` then refuses
            none = self.take(np.empty(0, np.int64))
            return self.without_autoreset(none.engine, none.recording)
        engine, recording = self.ended.engine(), self.ended.recording
        return self.without_autoreset(engine, recording and recording.take(np.arange(len(engine))))

    def resampled(self, rows: Indices, seats: Indices, seed: Seed, window: int) -> "Dealer":
        """With that window of history."""
        seeds = arguments.seeds(seed, len(rows), RESAMPLE_STREAM)
        window = arguments.window(min(window, self.options.logged), len(rows))
        engine = self.engine.take(rows)
        if window != self.options.logged:
            engine = engine.of(with_logs(engine.states(), window))
        engine.resample(seats, seeds)
        engine.resample_logs(seats)
        options = self.options._replace(autoreset=False, history=window, logged=window)
        return Dealer(options, len(rows), engine, None)

    def without_autoreset(self, engine: Engine, recording: Recording | None) -> "Dealer":
        """A dealer like this one for other games, which stay ended."""
        return Dealer(self.options._replace(autoreset=False), len(engine), engine, recording)

    # Reading

    def row(self, i: object) -> Indices:
        """The index of a game that a user gave, as `rows`."""
        if not self.size:
            raise ValueError("this batch has no games")
        return np.array([checks.integer(i, 0, self.size - 1, "the index of a game")])

    def legal_names(self, row: int) -> list[str]:
        legal = self.engine.masks(np.array([row]))[0].nonzero()[0]
        return [self.book.actions[action] for action in legal]

    def table(self, i: int, observer: Observer) -> Table:
        return self.book.tables(self.engine.states(self.row(i)), observer)[0]

    def history(self, rows: Indices | None, seats: Indices, window: int) -> History:
        if not window:
            raise ValueError(NO_HISTORY)
        if window > self.options.logged:
            raise ValueError(
                f"the agent's history_window is {window}, but these games keep "
                f"{self.options.logged} events; make the batch or the env with history={window}"
            )
        return History(*self.engine.recall(rows, seats, window))

    def events(self, i: int, observer: Observer, names: Sequence[str] | None = None) -> list[Event]:
        recording = self._recorded(self.row(i))
        game = self.engine.states(self.row(i)).games[0]
        actions = recording.actions[0, : game["steps"]].tolist()
        seed, setup, end = int(game["seed"]), recording.setups[0], END_NAMES[game["end"]]
        recording.tellers.make_room(self.size * (self.book.num_players + 1))
        return recording.tellers.events(self.book, seed, setup, actions, end, observer, names)

    def replays(self, rows: Indices, players: Sequence[str] | None = None) -> list[Replay]:
        recording = self._recorded(rows)
        return replays_of(self.game, self.engine.states(rows), recording, players)

    def _recorded(self, rows: Indices) -> Recording:
        if self.recording is None:
            raise ValueError(
                "this batch keeps no record; make it with game.batch(size, record=True)"
            )
        return self.recording.take(rows)
