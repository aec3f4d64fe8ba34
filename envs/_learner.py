"""Games in which one seat is a learner's: play the others until it is its turn.

The Gymnasium environment, the vector environment and Stable-Baselines3's are all this class.
"""

import warnings
from collections.abc import Callable
from threading import get_ident
from typing import Any, NamedTuple, TypeVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from dinocards._core import arguments
from dinocards._core.batch import Batch
from dinocards._core.dealer import IN_USE
from dinocards._core.game import Game
from dinocards._core.internals import dealer_of
from dinocards._core.replay import Replay
from dinocards._engine.interface import Engine, Outcome
from dinocards._kit.arrays import Flags, Indices
from dinocards._kit.chance import SEATING_STREAM, SLOT_STREAM, below_each, next_seed
from dinocards._util import checks
from dinocards.envs._keywords import checked_shaping
from dinocards.envs._observer import Observations, Observer, one_of
from dinocards.envs._opponents import Opponents, Pool
from dinocards.envs._rendering import Renderer

MAX_DEALS = 1_000  # in a row, none of which gives the learner a turn
LEARNER = "learner"

Floats = NDArray[np.float32]
Returned = TypeVar("Returned")


class Turn(NamedTuple):
    """Each game as its learner finds it."""

    observations: Observations
    masks: Flags  # one that has ended allows action 0: trainers make NaN of an empty mask


class Result(NamedTuple):
    """What a step did to the learner of each game."""

    reward: Floats
    terminated: Flags
    truncated: Flags
    gained: Indices  # lives or tokens, counted only for `shaping`
    last_observations: dict[int, Any]  # by game, of those that ended and were dealt again
    last_masks: dict[int, Flags]  # of those among them that `max_episode_steps` stopped


class LearnerGames:
    """With `autoreset`, a game that ends is followed at once by the next; else it stands still."""

    def __init__(
        self,
        game: Game,
        size: int,
        *,
        autoreset: bool,
        opponents: Pool,
        opponent_weights: ArrayLike | None,
        seat: int | None,
        threads: int,
        record: bool,
        backend: str,
        illegal: str,
        render_mode: str | None,
        render_seat: int | str | None,
        history: int,
        memory: bool,
        shaping: float,
        max_episode_steps: int | None = None,
    ) -> None:
        self.game = game
        players = self.game.num_players
        self._batch = self.game.batch(
            size,
            backend=backend,
            threads=threads,
            autoreset=autoreset,
            illegal=illegal,
            record=record,
            history=history,
        )
        self.observer, self._shaping = Observer(game, history, memory), checked_shaping(shaping)
        self.size, self._autoreset = len(self._batch), autoreset
        self._seat = seat
        if seat is not None:
            self._seat = checks.integer(seat, 0, players - 1, "seat, unless None,")
        self._follows_learner = isinstance(render_seat, str) and render_seat.lower() == LEARNER
        shown = None if self._follows_learner else render_seat
        self._renderer = Renderer.checked(render_mode, shown, players)
        self.render_mode = self._renderer.mode
        self.opponents = Opponents(self.game, self.size)
        self.set_opponents(opponents, opponent_weights)
        self.observation_space = self.observer.space()
        self.action_space: spaces.Discrete[Any] = spaces.Discrete(len(self.game.actions))
        self._seats = np.full(self.size, self._seat or 0, np.uint8)
        self._limit = max_episode_steps
        self._steps = np.zeros(self.size, np.int64)  # the learner's, counted only under a limit
        self.dealt = False
        self._mover: int | None = None  # the thread that is in a step or a reset

    @property
    def batch(self) -> Batch:
        """The games, to be read and not stepped."""
        if self._mover is not None and self._mover != get_ident():
            raise RuntimeError(IN_USE)
        if not self.dealt:
            raise ResetNeeded("the games have not been dealt: call reset() first")
        return self._batch

    def set_opponents(self, agents: Pool, weights: ArrayLike | None = None) -> None:
        self.opponents.replace(agents, weights, dealer_of(self._batch).log_at_least)

    def ended(self) -> Flags:
        over = ~self.batch.running
        return over if self._limit is None else over | (self._steps >= self._limit)

    @property
    def seats(self) -> Indices:
        return self._seats[: len(self.batch)].astype(np.int64)

    def seat(self, i: int) -> int:
        return int(self._seats[dealer_of(self.batch).row(i)[0]])

    def reset(self, seed: Any, setup: Any = None, where: Flags | None = None) -> Turn:
        """`Batch.reset`, played on to the learner's first turn. A list of seeds may hold None."""
        return self._all_or_nothing(self._reset, seed, setup, where)

    def _reset(self, seed: Any, setup: Any, where: Flags | None) -> Turn:
        marked = np.ones(self.size, np.bool_) if where is None else where
        everywhere = bool(marked.all())
        if not (everywhere or self.dealt):
            raise ResetNeeded("the first reset must start every game; leave out reset_mask")
        seeds = self._seeds(seed)
        if everywhere:
            self.opponents.restart(None if seeds is None else int(seeds[0]))
        self._deal(seeds, setup, marked)
        self._play_others(None, np.zeros(self.size, np.bool_), setup)
        self._steps, self.dealt = np.where(marked, 0, self._steps), True
        return Turn(self._observations(), self.masks())

    def _seeds(self, seed: Any) -> NDArray[np.uint64] | None:
        """A seed for each game, or None to go on to the next games."""
        if isinstance(seed, list | tuple) and any(each is None for each in seed):
            given = checks.items(seed, "seeds", self.size, self.size)
            if all(each is None for each in given):
                return self._seeds(None)
            others = self._seeds(None)
            if others is None:
                others = next_seed(dealer_of(self._batch).engine.seed)
            pairs = zip(given, others.tolist(), strict=True)
            seed = [other if each is None else each for each, other in pairs]
        if seed is None and self.dealt:
            return None
        return arguments.seeds(seed, self.size, SLOT_STREAM)

    def step(self, actions: Any, restart: bool = False) -> tuple[Turn, Result]:
        """Play the learner's actions, and on to its next turns. `restart` deals ended games."""
        return self._all_or_nothing(self._step, actions, restart)

    def _step(self, actions: Any, restart: bool) -> tuple[Turn, Result]:
        size, ended = self.size, self.ended()
        flags = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
        result = Result(np.zeros(size, np.float32), *flags, np.zeros(size, np.int64), {}, {})
        joined, restarts = ~ended, np.count_nonzero(ended)
        if restarts and not restart:
            raise ResetNeeded(
                f"game {ended.argmax()} has ended and autoreset is disabled: "
                'call reset(options={"reset_mask": terminated | truncated})'
            )
        self._shape(result, joined, -1)
        outcome = dealer_of(self._batch).advance(actions, joined if restarts else None)
        self._settle(outcome, result, joined, None)
        if restarts:
            self._deal(None, None, ended)
        self._play_others(result, joined, None)
        self._shape(result, joined, 1)
        if self._shaping:
            result.reward[:] += self._shaping * result.gained
        if self._limit is not None:
            self._steps = np.where(ended, 0, self._steps + 1)
            self._stop(self._steps >= self._limit, result)
        return Turn(self._observations(), self.masks()), result

    def _shape(self, result: Result, joined: Flags, sign: int) -> None:
        """Count the learner's score in these games towards what it has gained."""
        if self._shaping:
            scores = _scores(dealer_of(self._batch).engine, self._seats)
            result.gained[joined] += sign * scores[joined]

    def _stop(self, late: Flags, result: Result) -> None:
        """Truncate as Gymnasium's TimeLimit does: also a game that has just ended by itself."""
        unfinished = late & ~(result.terminated | result.truncated)
        result.truncated[late] = True
        if not self._autoreset:
            return
        self._steps[result.terminated | result.truncated] = 0
        if rows := unfinished.nonzero()[0].tolist():
            seen = self._observations()
            result.last_observations.update((row, one_of(seen, row)) for row in rows)
            result.last_masks.update(zip(rows, self.masks()[rows], strict=True))
            self._deal(None, None, unfinished)
            self._play_others(None, np.zeros(self.size, np.bool_), None)

    def _all_or_nothing(self, change: Callable[..., Returned], *given: Any) -> Returned:
        """An opponent that fails, or Ctrl-C, must not leave a game on another seat's turn.

        It is no context manager, since Ctrl-C can come between one of those and its block.
        """
        thread, before = get_ident(), None
        if self._mover is not None:
            raise RuntimeError(IN_USE)
        try:
            self._mover = thread
            batch = self._batch.clone() if self.dealt else self._batch
            seating = vars(self.opponents).copy()
            before = batch, self._seats.copy(), self._steps, self.dealt, seating
            returned = change(*given)
            self._mover = None
            return returned
        except BaseException:
            if before is not None:  # no call is made here, so a second Ctrl-C cannot get in
                self._batch, self._seats, self._steps, self.dealt, seating = before
                self.opponents.__dict__ = seating
            self._mover = None
            raise

    def _play_others(self, result: Result | None, joined: Flags, setup: Any) -> None:
        """`joined` marks the games in which the learner has had a turn."""
        batch, opponents, seats = self._batch, self.opponents, self._seats
        dealer = dealer_of(batch)
        deals: Any = 0
        while True:
            due = dealer.engine.to_play != seats
            if not self._autoreset:
                due &= dealer.engine.running
            if not np.count_nonzero(due):
                return
            outcome = dealer.advance(opponents.actions(batch, due), due)
            if (missed := self._settle(outcome, result, joined, setup)) is not None:
                deals += missed
                if np.max(deals) >= MAX_DEALS:
                    raise ValueError(
                        f"{MAX_DEALS:,} games in a row ended before the learner's first turn; "
                        "change the seat, max_steps, the ruleset or the setup"
                    )

    def _settle(
        self, outcome: Outcome, result: Result | None, joined: Flags, setup: Any
    ) -> Flags | None:
        """Pay for the games that just ended. Deal again, and mark, any that the learner missed."""
        ended = outcome.terminated | outcome.truncated
        if not np.count_nonzero(ended):
            return None
        rows = ended.nonzero()[0]
        final = dealer_of(self._batch).final().engine
        missed = None
        if np.count_nonzero(paid := joined[rows]) < len(rows):
            missed = ended & ~joined
            seeds = self._batch.seeds
            seeds[rows] = next_seed(final.seed)
            self._deal(seeds, setup, missed)
            rows, final = rows[paid], final.take(paid.nonzero()[0])
        if result is not None and len(rows):
            seats = self._seats[rows].astype(np.int64)
            result.reward[rows] = outcome.reward[rows, seats]
            result.terminated[rows] = outcome.terminated[rows]
            result.truncated[rows] = outcome.truncated[rows]
            if self._shaping:
                result.gained[rows] += _scores(final, seats)
            joined[rows] = False
            if self._autoreset:
                last = self.observer.observe(final, seats)
                for at, row in enumerate(rows.tolist()):
                    result.last_observations[row] = one_of(last, at)
                self._take_seats(rows)
        return missed

    def _deal(self, seeds: Any, setup: Any, where: Flags) -> None:
        dealer_of(self._batch).deal(seeds, setup, where)
        self._take_seats(where.nonzero()[0])

    def _take_seats(self, rows: Indices) -> None:
        seeds = dealer_of(self._batch).engine.seed[rows]
        if self._seat is None:
            self._seats[rows] = below_each(self.game.num_players, seeds, SEATING_STREAM, 0)
        self.opponents.draw(rows, seeds)

    def _observations(self) -> Observations:
        return self.observer.observe(dealer_of(self.batch).engine, self.seats)

    def masks(self) -> Flags:
        masks = dealer_of(self.batch).engine.masks(None)
        if not self._autoreset:
            masks[:, 0] |= ~self._batch.running
        return masks

    def replay(self, i: int) -> Replay:
        rows = dealer_of(self.batch).row(i)
        players = self.opponents.names(i)
        players[self.seat(i)] = LEARNER
        return dealer_of(self.batch).replays(rows, players)[0]

    def render(self, i: int) -> Any:
        if self.render_mode is None:
            warnings.warn("render() does nothing without a render_mode", stacklevel=3)
            return None
        renderer = self._renderer
        if self._follows_learner:
            renderer = Renderer.checked(self.render_mode, self.seat(i), self.game.num_players)
        return renderer.render(self.batch, i)


def _scores(games: Engine, seats: NDArray[Any]) -> Indices:
    return games.column(games.book.score_field)[np.arange(len(seats)), seats].astype(np.int64)
