"""Games in which one seat is a learner's: play the others until it is its turn.

The Gymnasium environment, the vector environment and Stable-Baselines3's are all this class.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from dinocards._core import arguments
from dinocards._core.batch import Batch
from dinocards._core.game import Game
from dinocards._core.internals import dealer_of
from dinocards._core.replay import Replay
from dinocards._engine.interface import Outcome
from dinocards._kit.arrays import Flags, Indices
from dinocards._kit.chance import SEATING_STREAM, SLOT_STREAM, below_each, next_seed
from dinocards._kit.fields import bounds
from dinocards._util import checks
from dinocards.envs._opponents import Opponents, Pool
from dinocards.envs._rendering import Renderer

MAX_DEALS = 1_000  # in a row, none of which gives the learner a turn
LEARNER = "learner"

Floats = NDArray[np.float32]


class Result(NamedTuple):
    """What a step did to the learner of each game."""

    reward: Floats
    terminated: Flags
    truncated: Flags
    last_observations: dict[int, Floats]  # by game, of those that ended and were dealt again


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
        )
        self.size, self._autoreset = len(self._batch), autoreset
        self._seat = seat
        if seat is not None:
            self._seat = checks.integer(seat, 0, players - 1, "seat, unless None,")
        self._follows_learner = isinstance(render_seat, str) and render_seat.lower() == LEARNER
        shown = None if self._follows_learner else render_seat
        self._renderer = Renderer.checked(render_mode, shown, players)
        self.render_mode = self._renderer.mode
        self.opponents = Opponents(self.game, self.size, opponents, opponent_weights)
        self.observation_space = spaces.Box(0, bounds(self.game.fields), dtype=np.float32)
        self.action_space: spaces.Discrete[Any] = spaces.Discrete(len(self.game.actions))
        self._seats = np.full(self.size, self._seat or 0, np.uint8)
        self._dealt = False

    @property
    def batch(self) -> Batch:
        """The games, to be read and not stepped."""
        if not self._dealt:
            raise ResetNeeded("the games have not been dealt: call reset() first")
        return self._batch

    def ended(self) -> Flags:
        return ~self.batch.running

    @property
    def seats(self) -> Indices:
        return self._seats[: len(self.batch)].astype(np.int64)

    def seat(self, i: int) -> int:
        return int(self._seats[dealer_of(self.batch).row(i)[0]])

    def reset(self, seed: Any, setup: Any = None, where: Flags | None = None) -> None:
        """`Batch.reset`, played on to the learner's first turn. A list of seeds may hold None."""
        marked = np.ones(self.size, np.bool_) if where is None else where
        everywhere = bool(marked.all())
        if not (everywhere or self._dealt):
            raise ResetNeeded("the first reset must start every game; leave out reset_mask")
        seeds = self._seeds(seed)
        with self._all_or_nothing():
            if everywhere:
                self.opponents.restart(None if seeds is None else int(seeds[0]))
            self._deal(seeds, setup, marked)
            self._play_others(None, np.zeros(self.size, np.bool_), setup)
        self._dealt = True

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
        if seed is None and self._dealt:
            return None
        return arguments.seeds(seed, self.size, SLOT_STREAM)

    def step(self, actions: Any, deal: Flags | None = None) -> Result:
        """Play the learner's actions, and on to its next turns. Ended games in `deal` restart."""
        size = self.size
        result = Result(
            np.zeros(size, np.float32), np.zeros(size, np.bool_), np.zeros(size, np.bool_), {}
        )
        joined = ~self.ended()
        with self._all_or_nothing():
            outcome = dealer_of(self._batch).advance(actions)
            self._settle(outcome, result, joined, None)
            if deal is not None and np.count_nonzero(deal):
                self._deal(None, None, deal)
            self._play_others(result, joined, None)
        return result

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        """An opponent that fails, or Ctrl-C, must not leave a game on another seat's turn."""
        batch = self._batch.clone() if self._dealt else self._batch
        before = batch, self._seats.copy(), vars(self.opponents).copy()
        try:
            yield
        except BaseException:
            self._batch, self._seats, seating = before
            vars(self.opponents).update(seating)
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
            joined[rows] = False
            if self._autoreset:
                last = final.observations(None, seats).astype(np.float32)
                result.last_observations.update(zip(rows.tolist(), last, strict=True))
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

    def observations(self) -> Floats:
        return dealer_of(self.batch).engine.observations(None, self.seats).astype(np.float32)

    def masks(self) -> Flags:
        """A game that has ended allows action 0: trainers make NaN of an empty mask."""
        masks = dealer_of(self.batch).engine.masks(None)
        if not self._autoreset:
            masks[:, 0] |= self.ended()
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
