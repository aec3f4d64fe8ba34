"""Many games that step together."""

import copy
import warnings
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinocards._backends import engine_class
from dinocards._backends.engine import Engine, Moved
from dinocards._backends.threads import MAX_THREADS
from dinocards._core import arguments, checks
from dinocards._core.chance import RESAMPLE_STREAM, SLOT_STREAM, next_seed
from dinocards._core.errors import FORFEIT_ADVICE, IllegalActionError
from dinocards._core.events import events_of
from dinocards._core.history import History
from dinocards._core.records import END_NAMES, FORFEIT, RUNNING, SKIP, Indices, States
from dinocards._core.replay import Replay, replays_of
from dinocards._core.rulebook import Event, Table, Viewer
from dinocards._core.step import Outcome, Step
from dinocards._core.vector import Bytes, Flags
from dinocards._core.view import View
from dinocards._drawing.notebook import DrawnTable

if TYPE_CHECKING:
    from dinocards._core.game import Game

MAX_SIZE = 2**24
ILLEGAL_MODES = ("raise", "forfeit")
_NONE = np.empty(0, np.int64)
Seed = int | Sequence[int] | NDArray[np.integer] | None


class Batch:
    """Many games of one `Game`. Get one from `game.batch(size)`."""

    __module__ = "dinocards"

    def __init__(
        self,
        game: "Game",
        size: int,
        backend: str,
        threads: int,
        autoreset: bool,
        illegal: str,
        record: bool,
    ) -> None:
        self._game = game
        self._size = checks.integer(size, 1, MAX_SIZE, "the size of a batch")
        self._threads = checks.integer(threads, 1, MAX_THREADS, "threads")
        self._autoreset = checks.boolean(autoreset, "autoreset")
        self._illegal = checks.choice(illegal, ILLEGAL_MODES, "value of illegal")
        self._history = History.empty(self._size) if checks.boolean(record, "record") else None
        self._engine_class = engine_class(backend)
        self._started: Engine | None = None
        self._final: tuple[Callable[[], Engine], History | None] | None = None
        self._views: list[weakref.ref[View]] = []

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<Batch of {self._size:,} {self._game.id}, backend {self.backend}>"

    @property
    def game(self) -> "Game":
        """The game that is played."""
        return self._game

    @property
    def backend(self) -> str:
        """The backend in use: "numba" or "numpy"."""
        return self._engine_class.name

    @property
    def _engine(self) -> Engine:
        if self._started is None:
            raise RuntimeError("these games have not been dealt: call reset() first")
        return self._started

    def reset(self, seed: Seed = None, setup: Any = None, where: ArrayLike | None = None) -> Step:
        """Start new games, or only those marked in `where`.

        An integer seed is hashed with each slot, a sequence is taken as it is, and None goes on
        to each slot's next game. `setup` is one mapping, or a mapping or None for each game.
        """
        self._deal(seed, setup, where)
        return Step(*(self._engine.sight() + Outcome.blank(self._size, self._game.num_players)))

    def step(self, actions: ArrayLike | Sequence[Any], where: ArrayLike | None = None) -> Step:
        """Play an index or a name in each game, or only in those marked in `where`."""
        accepted = self._accepted(actions, where)
        moved, sight = self._engine.step(accepted, self._autoreset, self._game._all_payoffs)
        return Step(*(sight + self._outcome(moved)))

    def _play(self, actions: ArrayLike | Sequence[Any], where: ArrayLike | None = None) -> Outcome:
        """`step` without observations, for loops that look through views."""
        accepted = self._accepted(actions, where)
        return self._outcome(
            self._engine.advance(accepted, self._autoreset, self._game._all_payoffs)
        )

    def _deal(self, seed: Seed = None, setup: Any = None, where: ArrayLike | None = None) -> None:
        """`reset` without observations."""
        game, size = self._game, self._size
        rows = np.arange(size) if where is None else arguments.flags(where, size).nonzero()[0]
        if self._started is None and len(rows) < size:
            raise ValueError("the first reset must start every game; leave out `where`")
        if seed is None and self._started is not None:
            seeds = next_seed(self._started.column("seed")[rows])
        else:
            seeds = arguments.seeds(seed, size, SLOT_STREAM)[rows]
        starts, setups = arguments.setups(setup, game._book, size, rows)
        own = setups.astype(np.bool_)
        fresh = self._engine_class(game._book, game._max_steps, self._threads, starts)
        fresh.open(seeds, own)
        if setup is not None and len(over := fresh.column("end").nonzero()[0]):
            raise ValueError(
                f"game {rows[over[0]]}: the setup ends the game before any decision; "
                "leave something to play for"
            )
        self._before_change()
        if len(rows) == size:
            self._started = fresh
        else:
            self._engine.put(rows, fresh)
        if self._history is not None:
            self._history.setups[rows] = setups

    def _accepted(self, given: object, where: ArrayLike | None) -> Indices:
        """The actions for the engine. Whatever can be refused is refused before any change."""
        engine = self._engine
        touched = None if where is None else arguments.flags(where, self._size)

        def ignored() -> Flags:
            ended = engine.column("end") != RUNNING
            return ended if touched is None else ended | ~touched

        actions = arguments.actions(given, self._size, self._game._action, ignored)
        refused = engine.refused(actions, touched)
        if touched is not None:
            actions = np.where(touched, actions, SKIP)
        if len(refused):
            actions = self._with_forfeits(actions, refused)
        self._before_change()
        if self._history is not None:
            self._history.write(engine.column("steps"), actions)
        return actions

    def _with_forfeits(self, actions: Indices, refused: Indices) -> Indices:
        names = self._game.actions
        for row in refused[(actions[refused] < 0) | (actions[refused] >= len(names))]:
            raise ValueError(
                f"game {row}: there is no action {actions[row]}; "
                f"actions are numbered from 0 to {len(names) - 1}"
            )
        row = refused[0]
        legal = ", ".join(names[each] for each in self._engine.masks(refused[:1])[0].nonzero()[0])
        problem = (
            f"game {row}: action {actions[row]} ({names[actions[row]]}) is illegal for seat "
            f"{self._engine.column('to_play')[row]}; legal: {legal}"
        )
        if self._illegal == "raise":
            raise IllegalActionError(problem)
        more = f", as are {len(refused) - 1} more" if len(refused) > 1 else ""
        warnings.warn(f"{problem}. The game is forfeited{more}. {FORFEIT_ADVICE}", stacklevel=4)
        actions = actions.copy()
        actions[refused] = FORFEIT
        return actions

    def _before_change(self) -> None:
        """Views read the batch lazily, so any that is still held gets a copy of its games."""
        for reference in self._views:
            if (view := reference()) is not None:
                view._detach()
        self._views.clear()
        self._final = None

    def _outcome(self, moved: Moved) -> Outcome:
        """Keep the games that ended for `final`."""
        outcome, ended = moved
        if ended is not None:
            self._final = ended, None
            if self._history is not None:
                rows = (outcome.terminated | outcome.truncated).nonzero()[0]
                self._final = ended, self._history.take(rows)
                if self._autoreset:
                    self._history.setups[rows] = None
        return outcome

    def view(self, where: ArrayLike | None = None) -> View:
        """The games, or those marked in `where`, each as its acting seat may know it."""
        rows = None if where is None else arguments.flags(where, self._size).nonzero()[0]
        view = View(self, rows, len(self._engine if rows is None else rows))
        if self._views:
            self._views = [held for held in self._views if held()]
        self._views.append(weakref.ref(view))
        return view

    def observe(self, seat: ArrayLike) -> Bytes:
        """Observations for one seat, or for a seat per game."""
        seats = arguments.seats(seat, self._size, self._game.num_players)
        return self._engine.observations(None, seats)

    def state(self) -> Bytes:
        """The whole truth, laid out as `game.state_fields` says, with absolute seats."""
        return self._game._book.state(self._engine.columns())

    @property
    def scores(self) -> NDArray[np.int64]:
        """Lives or tokens, (games, seats)."""
        scores = self._engine.column(self._game._book.score_field)
        return scores[:, : self._game.num_players].astype(np.int64, order="C")

    @property
    def seeds(self) -> NDArray[np.int64]:
        """The seed of each game."""
        return self._engine.column("seed").astype(np.int64)

    def table(self, i: int, seat: int | None = None) -> Table:
        """Game `i` in plain data; with a seat, None for each card that it cannot see."""
        return DrawnTable.of(self._table(i, self._viewer(seat)), self._game._book)

    def _table(self, i: int, viewer: Viewer) -> Table:
        return self._game._book.tables(self._engine.states(self._row(i)), viewer)[0]

    def _row(self, i: object) -> Indices:
        if not self._size:
            raise ValueError("this batch has no games")
        return np.array([checks.integer(i, 0, self._size - 1, "the index of a game")])

    def _viewer(self, seat: object) -> Viewer:
        return None if seat is None else checks.integer(seat, 0, self._game.num_players - 1, "seat")

    def final(self) -> "Batch":
        """The games that the last step ended, as they stood, in index order."""
        ended, history = self._final or (partial(self._engine.take, _NONE), self._history)
        games = ended()
        return self._like(games, history and history.take(np.arange(len(games))), autoreset=False)

    def clone(self, indices: ArrayLike | None = None) -> "Batch":
        """A copy of the chosen games, repeats allowed, or of all."""
        size = self._size
        rows = np.arange(size) if indices is None else arguments.indices(indices, size)
        checks.integer(len(rows), 0, MAX_SIZE, "the size of a batch")
        history = self._history and self._history.take(rows)
        return self._like(self._engine.take(rows), history, self._autoreset)

    def resample(self, seat: ArrayLike, seed: Seed = None) -> "Batch":
        """A copy in which all that the seat (one, or one per game) cannot know is drawn afresh."""
        seats = arguments.seats(seat, self._size, self._game.num_players)
        return self._resampled(np.arange(self._size), seats, seed)

    def _resampled(self, rows: Indices, seats: Indices, seed: Seed) -> "Batch":
        seeds = arguments.seeds(seed, len(rows), RESAMPLE_STREAM)
        engine = self._engine.take(rows)
        engine.resample(seats, seeds)
        return self._like(engine, None, autoreset=False)

    def _like(self, engine: Engine, history: History | None, autoreset: bool) -> "Batch":
        batch = object.__new__(Batch)
        vars(batch).update(vars(self), _size=len(engine), _started=engine, _history=history)
        vars(batch).update(_autoreset=autoreset, _final=None, _views=[])
        return batch

    def replay(self, i: int) -> Replay:
        """Game `i` so far. Needs `record=True`."""
        return self._replays(self._row(i))[0]

    def _replays(self, rows: Indices, players: Sequence[str] | None = None) -> list[Replay]:
        history = self._history or _not_recording()
        return replays_of(self._game, self._engine.states(rows), history.take(rows), players)

    def events(self, i: int, seat: int | None = None) -> list[Event]:
        """All that has happened in game `i`, as far as the seat saw it. Needs `record=True`."""
        return self._events(i, self._viewer(seat))

    def _events(self, i: int, viewer: Viewer, names: Sequence[str] | None = None) -> list[Event]:
        history = (self._history or _not_recording()).take(self._row(i))
        game = self._engine.states(self._row(i)).records[0]
        actions = history.actions[0, : game["steps"]].tolist()
        seed, setup, end = int(game["seed"]), history.setups[0], END_NAMES[game["end"]]
        return events_of(self._game._book, seed, setup, actions, end, viewer, names)

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"_engine_class": self.backend, "_views": []}
        state["_history"] = copy.deepcopy(self._history)
        state["_started"] = None if self._started is None else self._started.states()
        state["_final"] = self._final and (self._final[0]().states(), self._final[1])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # The backends agree, so a batch may arrive where Numba is missing.
        self._engine_class = engine_class("numpy" if state["_engine_class"] == "numpy" else "auto")
        self._started = state["_started"] and self._restored(state["_started"])
        if state["_final"]:
            ended, history = state["_final"]
            self._final = partial(self._restored, ended), history

    def _restored(self, states: States) -> Engine:
        book = self._game._book
        # Numba dispatches five times slower on an equal dtype than on the original.
        own = States(states.records.view(book.record).copy(), states.stacks.copy())
        return self._engine_class(book, self._game._max_steps, self._threads, own)


def _not_recording() -> NoReturn:
    raise ValueError("this batch keeps no record; make it with game.batch(size, record=True)")
