"""Many games that step together."""

from collections.abc import Sequence
from threading import RLock
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinocards._core import arguments, pickles
from dinocards._core.agent import Agent, AgentLike, seated
from dinocards._core.arguments import MAX_SIZE, Seed
from dinocards._core.dealer import Dealer
from dinocards._core.notebook import DrawnTable
from dinocards._core.play_out import playing_out
from dinocards._core.replay import Replay
from dinocards._core.seat_history import History
from dinocards._core.selection import Selection
from dinocards._core.step import Step
from dinocards._core.view import View
from dinocards._engine.interface import Players, StepRewards
from dinocards._kit.arrays import Bytes, Flags
from dinocards._kit.rulebook import Event, Observer, Table
from dinocards._kit.states import FINISHED
from dinocards._util import checks

if TYPE_CHECKING:
    from dinocards._core.game import Game


class Batch:
    """Many games of one `Game`. Get one from `game.batch(size)`."""

    def __init__(self, dealer: Dealer) -> None:
        self._dealer = dealer
        self._lock = RLock()  # calls from several threads are taken in turn

    def __len__(self) -> int:
        return self._dealer.size

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} {self.game.id}, backend {self.backend}>"

    @property
    def game(self) -> "Game":
        """The game that is played."""
        return self._dealer.game

    @property
    def backend(self) -> str:
        """The backend in use: "numba" or "numpy"."""
        return self._dealer.options.backend.name

    def reset(self, seed: Seed = None, setup: Any = None, where: ArrayLike | None = None) -> Step:
        """Start new games, or only those marked in `where`.

        An integer seed is hashed with each slot, a sequence is taken as it is, and None goes on
        to each slot's next game. `setup` is one mapping, or a mapping or None for each game.
        """
        with self._lock:
            self._dealer.deal(seed, setup, where)
            sight = self._dealer.engine.sight()
        return Step(*(sight + StepRewards.blank(len(self), self.game.num_players)))

    def step(self, actions: ArrayLike | Sequence[Any], where: ArrayLike | None = None) -> Step:
        """Play an index or a name in each game, or only in those marked in `where`."""
        with self._lock:
            sight, outcome = self._dealer.step(actions, where)
        return Step(*(sight + outcome))

    def play_out(self, agent: AgentLike | Sequence[AgentLike]) -> NDArray[np.float32]:
        """Play every running game to its end, and return the rewards paid, (games, seats).

        `agent` plays all seats, or is a list with one for each. One that is given by name or path
        draws afresh in each call; to repeat its draws, pass `agents.load(name, game, seed)`.

        No new game starts, even with `autoreset`: the games stay ended until `reset`, and
        `final()` is empty. After an error or Ctrl-C, all games have been played out or none has
        moved.
        """
        agents, of_seat = seated(agent, self.game)
        with self._lock:
            players, started = np.tile(of_seat, (len(self), 1)), self.running
            self._play_out_a_copy(agents, players)
            engine, payoffs = self._dealer.engine, self._dealer.spec.win_payoffs
            paid = started & (engine.end == FINISHED)
            return np.where(paid[:, None], payoffs[engine.winners], np.float32(0))

    def _play_out_a_copy(self, agents: list[Agent], players: Players) -> None:
        before = self._dealer
        try:
            self._dealer = before.take(np.arange(len(self)))
            for _ in playing_out(self, agents, players):
                pass
        except BaseException:
            self._dealer = before
            raise

    def view(self, where: ArrayLike | None = None) -> View:
        """The games, or those marked in `where`, each as its acting seat may know it."""
        rows = None if where is None else arguments.flags(where, len(self)).nonzero()[0]
        with self._lock:
            return View(Selection(self._dealer, rows), Batch)

    def observe(self, seat: ArrayLike) -> Bytes:
        """Observations for one seat, or for a seat per game."""
        seats = arguments.seats(seat, len(self), self.game.num_players)
        with self._lock:
            return self._dealer.engine.observations(None, seats)

    def history(self, seat: ArrayLike) -> History:
        """What one seat, or a seat per game, has witnessed. Needs `history=`."""
        seats = arguments.seats(seat, len(self), self.game.num_players)
        with self._lock:
            return self._dealer.history(None, seats, self._dealer.options.history)

    def state(self) -> Bytes:
        """The whole truth, laid out as `game.state_fields` says, with absolute seats."""
        with self._lock:
            return self._dealer.book.state(self._dealer.engine.columns())

    @property
    def running(self) -> Flags:
        """For each game, whether it has not ended."""
        with self._lock:
            return self._dealer.engine.running

    @property
    def scores(self) -> NDArray[np.int64]:
        """Lives or tokens, (games, seats)."""
        with self._lock:
            scores = self._dealer.engine.column(self._dealer.book.score_field)
            return scores[:, : self.game.num_players].astype(np.int64, order="C")

    @property
    def seeds(self) -> NDArray[np.int64]:
        """The seed of each game."""
        with self._lock:
            return self._dealer.engine.seed.astype(np.int64)

    def table(self, i: int, seat: int | None = None) -> Table:
        """Game `i` in plain data; with a seat, None for each card that it cannot see."""
        with self._lock:
            return DrawnTable(self._dealer.table(i, self._observer(seat)), self._dealer.book)

    def events(self, i: int, seat: int | None = None) -> list[Event]:
        """All that has happened in game `i`, as far as the seat saw it. Needs `record=True`."""
        with self._lock:
            return self._dealer.events(i, self._observer(seat))

    def _observer(self, seat: object) -> Observer:
        return None if seat is None else checks.integer(seat, 0, self.game.num_players - 1, "seat")

    def replay(self, i: int) -> Replay:
        """Game `i` so far. Needs `record=True`."""
        with self._lock:
            return self._dealer.replays(self._dealer.row(i))[0]

    def final(self) -> "Batch":
        """The games that the last step ended, as they stood, in index order."""
        with self._lock:
            return Batch(self._dealer.final())

    def clone(self, indices: ArrayLike | None = None) -> "Batch":
        """A copy of the chosen games, repeats allowed, or of all."""
        rows = np.arange(len(self)) if indices is None else arguments.indices(indices, len(self))
        checks.integer(len(rows), 0, MAX_SIZE, "the size of a batch")
        arguments.window(self._dealer.options.logged, len(rows))
        with self._lock:
            return Batch(self._dealer.take(rows))

    def resample(self, seat: ArrayLike, seed: Seed = None) -> "Batch":
        """A copy in which all that the seat (one, or one per game) cannot know is drawn afresh."""
        seats = arguments.seats(seat, len(self), self.game.num_players)
        with self._lock:
            window = self._dealer.options.history
            return Batch(self._dealer.resampled(np.arange(len(self)), seats, seed, window))

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return pickles.saved(self._dealer)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._dealer, self._lock = pickles.restored(state), RLock()
