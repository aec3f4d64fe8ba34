"""Games in which one seat is a learner's: its steps, resets, rewards and observations.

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
from dinocards._core.dealer import IN_USE, MASK_ADVICE
from dinocards._core.errors import IllegalActionError
from dinocards._core.game import Game
from dinocards._core.internals import dealer_of
from dinocards._core.replay import Replay
from dinocards._engine.interface import BEGIN, FORFEIT, SKIP, Engine, LearnerBuffers
from dinocards._kit.arrays import Flags, Indices, OwnsArrays
from dinocards._kit.chance import SLOT_STREAM, next_seed
from dinocards._util import checks
from dinocards.envs._keywords import checked_shaping
from dinocards.envs._observer import Observations, Observer, by_row, one_of
from dinocards.envs._opponents import Opponents, Pool
from dinocards.envs._rendering import Renderer
from dinocards.envs._sitting import Compiled, NoTurnError, Played, Sitting, masks_of

LEARNER = "learner"

Floats = NDArray[np.float32]
Returned = TypeVar("Returned")


class Turn(NamedTuple):
    """Each game as its learner finds it."""

    observations: Observations
    masks: Flags  # one that has ended allows action 0


class Result(NamedTuple):
    """What a step did to the learner of each game."""

    reward: Floats
    terminated: Flags
    truncated: Flags
    forfeited: Flags
    last_observations: dict[int, Any]  # by game, of those that ended and were dealt again
    last_masks: dict[int, Flags]  # of those among them that `max_episode_steps` stopped


class LearnerGames(OwnsArrays):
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
        batch = self.game.batch(
            size,
            backend=backend,
            threads=threads,
            autoreset=autoreset,
            illegal=illegal,
            record=record,
            history=history,
        )
        self.observer, self._shaping = Observer(game, history, memory), checked_shaping(shaping)
        self.size, self._autoreset = len(batch), autoreset
        if seat is not None:
            seat = checks.integer(seat, 0, players - 1, "seat, unless None,")
        self._sitting = Sitting(batch, seat, autoreset)
        self._follows_learner = isinstance(render_seat, str) and render_seat.lower() == LEARNER
        shown = None if self._follows_learner else render_seat
        self._renderer = Renderer.checked(render_mode, shown, players)
        self.render_mode = self._renderer.mode
        self.set_opponents(opponents, opponent_weights)
        self.observation_space = self.observer.space()
        self.action_space: spaces.Discrete[Any] = spaces.Discrete(len(self.game.actions))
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
        return self._sitting.batch

    @property
    def opponents(self) -> Opponents:
        return self._sitting.opponents

    def set_opponents(self, agents: Pool, weights: ArrayLike | None = None) -> None:
        self.opponents.replace(agents, weights, dealer_of(self._sitting.batch).log_at_least)

    def ended(self) -> Flags:
        over = ~self.batch.running
        return over if self._limit is None else over | (self._steps >= self._limit)

    @property
    def seats(self) -> Indices:
        return self._sitting.seats[: len(self.batch)].copy()

    def seat(self, i: int) -> int:
        return int(self._sitting.seats[dealer_of(self.batch).row(i)[0]])

    def reset(self, seed: Any, setup: Any = None, where: Flags | None = None) -> Turn:
        """`Batch.reset`, played on to the learner's first turn. A list of seeds may hold None."""
        goes_on = seed is None and setup is None and self.dealt
        return self._all_or_nothing(self._reset, goes_on, seed, setup, where)

    def _reset(self, compiled: Compiled | None, seed: Any, setup: Any, where: Flags | None) -> Turn:
        marked = np.ones(self.size, np.bool_) if where is None else where
        everywhere = where is None or bool(marked.all())
        if not (everywhere or self.dealt):
            raise ResetNeeded("the first reset must start every game; leave out reset_mask")
        if compiled:
            played = self._sitting.play(np.where(marked, BEGIN, SKIP), compiled)
        else:
            seeds = self._seeds(seed)
            if everywhere and seeds is not None:
                self.opponents.restart(int(seeds[0]))
            played = self._sitting.deal(seeds, setup, marked)
        self._steps, self.dealt = np.where(marked, 0, self._steps), True
        return self._turn(played)

    def _seeds(self, seed: Any) -> NDArray[np.uint64] | None:
        """A seed for each game, or None to go on to the next games."""
        if isinstance(seed, list | tuple) and any(each is None for each in seed):
            given = checks.items(seed, "seeds", self.size, self.size)
            if all(each is None for each in given):
                return self._seeds(None)
            others = self._seeds(None)
            if others is None:
                others = next_seed(dealer_of(self._sitting.batch).engine.seed)
            pairs = zip(given, others.tolist(), strict=True)
            seed = [other if each is None else each for each, other in pairs]
        if seed is None and self.dealt:
            return None
        return arguments.seeds(seed, self.size, SLOT_STREAM)

    def step(self, actions: Any, restart: bool = False) -> tuple[Turn, Result]:
        """Play the learner's actions, and on to its next turns. `restart` deals ended games."""
        return self._all_or_nothing(self._step, self.dealt, actions, restart)

    def _step(self, compiled: Compiled | None, actions: Any, restart: bool) -> tuple[Turn, Result]:
        sitting, ended = self._sitting, self.ended()
        dealer, given = dealer_of(sitting.batch), self._accepted(actions, ended, restart)
        before = _scores(dealer.engine, sitting.seats) if self._shaping else None
        played = sitting.play(given, compiled)
        turn, result = self._turn(played), Result(*played[:3], given == FORFEIT, {}, {})
        for rows, games, seats in played.finals:
            result.last_observations.update(by_row(self.observer.observe(games, seats), rows))
        if before is not None:
            after = _scores(dealer.engine, sitting.seats)
            for rows, games, seats in played.finals:
                after[rows] = _scores(games, seats)
            result.reward[:] += self._shaping * (after - before) * ~ended
        if self._limit is not None:
            self._steps = np.where(ended, 0, self._steps + 1)
            turn = self._stop(self._steps >= self._limit, turn, result)
        return turn, result

    def _accepted(self, actions: Any, ended: Flags, restart: bool) -> Indices:
        dealer = dealer_of(self._sitting.batch)
        try:
            if not np.count_nonzero(ended):
                return dealer.accepted(actions, None)
            if restart:
                asked = None if self._limit is None else ~ended  # the dealer knows of other ends
                return np.where(ended, BEGIN, dealer.accepted(actions, asked))
        except IllegalActionError as error:
            raise IllegalActionError(f"{error}. {MASK_ADVICE}") from None
        raise ResetNeeded(
            f"game {ended.argmax()} has ended and autoreset is disabled: "
            'call reset(options={"reset_mask": terminated | truncated})'
        )

    def _stop(self, late: Flags, turn: Turn, result: Result) -> Turn:
        """Truncate as Gymnasium's TimeLimit does: also a game that has just ended by itself."""
        unfinished = late & ~(result.terminated | result.truncated)
        result.truncated[late] = True
        if self._autoreset:
            self._steps[result.terminated | result.truncated] = 0
            if rows := unfinished.nonzero()[0].tolist():
                result.last_observations.update({r: one_of(turn.observations, r) for r in rows})
                result.last_masks.update(zip(rows, turn.masks[rows], strict=True))
                given = np.where(unfinished, BEGIN, SKIP)
                return self._turn(self._sitting.play(given, self._sitting.compiled()))
        return turn

    def _turn(self, played: Played) -> Turn:
        engine, seats = dealer_of(self._sitting.batch).engine, self._sitting.seats
        return Turn(self.observer.observe(engine, seats, played.observations), played.masks)

    def _all_or_nothing(
        self, change: Callable[..., Returned], may_compile: bool, *given: Any
    ) -> Returned:
        """An opponent that fails, or Ctrl-C, must not leave a game on another seat's turn.

        A change that is one compiled call needs no copy to go back to. This is no context manager,
        since Ctrl-C can come between one of those and its block.
        """
        before = None
        if self._mover is not None:
            raise RuntimeError(IN_USE)
        try:
            self._mover = get_ident()
            compiled = self._sitting.compiled() if may_compile else None
            if compiled is None or self._limit is not None or self._sitting.has_setups:
                before = self._sitting.copy(), self._steps, self.dealt
            returned = change(compiled, *given)
            self._mover = None
            return returned
        except BaseException as error:
            if before is not None:  # no call is made here, so a second Ctrl-C cannot get in
                self._sitting, self._steps, self.dealt = before
            elif type(error) is NoTurnError:
                self.dealt = False
            self._mover = None
            raise

    def play_one(self, action: int) -> LearnerBuffers | None:
        """The shortest way to step a single game, or to BEGIN the next.

        It does nothing, and gives None, wherever `step` or `reset` would have more to do or say.
        """
        sitting = self._sitting
        if self._mover is not None or self._shaping or sitting.has_setups or not self.dealt:
            return None
        try:
            self._mover = get_ident()
            if (compiled := sitting.compiled()) is None:
                return None
            learners = compiled.learners
            if action != BEGIN and (compiled.ends[0] or not learners.masks.item(action)):
                return None
            learners.given[0] = action
            sitting.run(compiled)
            return learners
        except NoTurnError:
            self.dealt = False
            raise
        finally:
            self._mover = None

    def masks(self) -> Flags:
        return masks_of(self.batch)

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
