"""Games in which one seat is a learner's, and opponents play the rest.

The Gymnasium, vector, Stable-Baselines3 and single-seat text environments are all this class.
"""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, NDArray

from dinocards._core import arguments
from dinocards._core.agent import Agent, AgentLike, history_for, load, name_of
from dinocards._core.arguments import IllegalActionError
from dinocards._core.autoplay import Lineup
from dinocards._core.batch import (
    MASK_ADVICE,
    Batch,
    Game,
    Replay,
    accepted,
    apply,
    autoplay,
    before_change,
    deal,
    engine_of,
    guard_of,
    keep_history,
    recording_of,
    row_of,
    undoer,
)
from dinocards._engine.interface import (
    ANY_SEAT,
    BEGIN,
    ENDLESS,
    FORFEIT,
    MAX_DEALS,
    NO_FEATURES,
    SKIP,
    TICKETS,
    TOO_MANY_DEALS,
    Autoplay,
    Engine,
    LearnerBuffers,
    Seating,
)
from dinocards._engine.policies import Compilable
from dinocards._kit.chance import (
    AGENT_STREAM,
    SEATING_STREAM,
    SLOT_STREAM,
    below_each,
    derived_seed,
    next_seed,
)
from dinocards._util import checks
from dinocards._util.arrays import Flags, Indices, OwnsArrays
from dinocards.envs._options import checked_shaping
from dinocards.envs._showing import ObservationFormat, Observations, Renderer, by_row, one_of

LEARNER = "learner"
MAX_POOL = 1_000
_MOST_RECORDED = 2**24  # actions for which compiled code may be given room in advance

Pool = AgentLike | Sequence[AgentLike]
Returned = TypeVar("Returned")


class LearnerStep(NamedTuple):
    """What each game's learner finds after a step or a reset, and what that paid. All is fresh."""

    observations: Observations
    masks: Flags  # a game that has ended allows action 0
    reward: NDArray[np.float32]
    terminated: Flags
    truncated: Flags
    forfeited: Flags
    last_observations: dict[int, Any]  # by game, of those that ended and were dealt again
    last_masks: dict[int, Flags]  # of those among them that `max_episode_steps` stopped


class _Finals(NamedTuple):
    """Games that ended and were followed by others."""

    rows: Indices
    games: Engine
    seats: Indices  # the learner's


class _Compiled(NamedTuple):
    """Good until the games or the opponents change in any other way."""

    seating: Seating
    buffers: LearnerBuffers
    play: Autoplay
    ends: memoryview  # each game's `end`, which is read faster so


class NoTurnError(ValueError):
    def __init__(self) -> None:
        super().__init__(
            f"{MAX_DEALS:,} games in a row ended before the learner's first turn; "
            "change the seat, max_steps, the ruleset or the setup"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return ValueError, self.args


class SingleAgentBatch(OwnsArrays):
    """With `autoreset`, a game that ends is followed at once by the next; else it stands still."""

    def __init__(
        self,
        game: Game,
        size: int,
        options: Mapping[str, Any],
        *,
        autoreset: bool,
        max_episode_steps: int | None = None,
    ) -> None:
        """`options` are SINGLE_AGENT_OPTIONS."""
        of_a_batch = ("backend", "threads", "illegal", "record", "history", "history_scope")
        self._batch = game.batch(size, autoreset=autoreset, **{n: options[n] for n in of_a_batch})
        self.game, self.size, self._autoreset = game, len(self._batch), autoreset
        self.format = ObservationFormat(game, options)
        self.observation_space = self.format.space()
        self.action_space: spaces.Discrete[Any] = spaces.Discrete(len(game.actions))
        self._shaping, self._limit = checked_shaping(options["shaping"]), max_episode_steps
        if (seat := options.get("seat")) is not None:
            seat = checks.integer(seat, 0, game.num_players - 1, "seat, unless None,")
        self._seat, self._seats = seat, np.full(self.size, seat or 0)
        shown, mode = options.get("render_seat"), options.get("render_mode")
        self._follows_learner = isinstance(shown, str) and shown.lower() == LEARNER
        self._renderer = Renderer.checked(mode, None if self._follows_learner else shown, game)
        self.render_mode = self._renderer.mode
        self.dealt = False
        self._steps = np.zeros(self.size, np.int64)  # the learner's, counted only under a limit
        self._has_setups = False  # in the recording, where compiled code cannot clear them
        self._compiled: _Compiled | None = None
        # The pool comes first, and then the members of earlier pools that have games to finish.
        self._opponents = Lineup([], [], np.zeros((self.size, game.num_players), np.int32))
        self._pool: list[AgentLike] = []
        self._seed = self._loaded = 0  # for opponents that are given by name or path
        self.set_opponents(options["opponents"], options.get("opponent_weights"))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        opponents = state["_opponents"]
        super().__setstate__(
            state | {"_opponents": opponents._replace(players=opponents.players.copy())}
        )

    # Reading

    @property
    def batch(self) -> Batch:
        """The games, to be read and not stepped."""
        if not self.dealt:
            raise ResetNeeded("the games have not been dealt: call reset() first")
        return self._batch

    @property
    def seats(self) -> Indices:
        """The learner's."""
        with guard_of(self.batch).lock:
            return self._seats.copy()

    def seat(self, i: int) -> int:
        with guard_of(self.batch).lock:
            return self._seats.item(row_of(self._batch, i).item())

    def ended(self) -> Flags:
        over = ~self.batch.running
        return over if self._limit is None else over | (self._steps >= self._limit)

    def masks(self) -> Flags:
        with guard_of(self.batch).lock:
            return self._masks()

    def _masks(self) -> Flags:
        """A game that has ended allows action 0, since trainers make NaN of an empty mask."""
        engine = engine_of(self._batch)
        masks = engine.masks(None)
        masks[:, 0] |= ~engine.running
        return masks

    def replay(self, i: int) -> Replay:
        with guard_of(self.batch).lock:
            seat, (_, names, drawn) = self.seat(i), self._opponents
            players = [LEARNER if at == seat else names[n] for at, n in enumerate(drawn[i])]
            return self._batch.replays([i], players)[0]

    def render(self, i: int) -> Any:
        if self.render_mode is None:
            warnings.warn("render() does nothing without a render_mode", stacklevel=3)
            return None
        renderer = self._renderer
        if self._follows_learner:
            renderer = Renderer.checked(self.render_mode, self.seat(i), self.game)
        with guard_of(self.batch).lock:
            return renderer.render(self._batch, i)

    # Opponents

    def set_opponents(self, agents: Pool, weights: ArrayLike | None = None) -> None:
        """Games under way keep theirs."""
        several = isinstance(agents, list | tuple)
        pool: list[Any] = checks.items(agents, "opponents", MAX_POOL, 1) if several else [agents]
        thresholds, names = _thresholds(weights, len(pool)), [*map(name_of, pool)]
        with guard_of(self._batch).lock:
            seeds = (
                derived_seed(self._seed, AGENT_STREAM, self._loaded + n) for n in range(len(pool))
            )
            loaded = [load(each, self.game, seed) for each, seed in zip(pool, seeds, strict=True)]
            keep_history(self._batch, history_for(loaded))
            earlier, earlier_names, drawn = self._opponents
            if earlier:
                busy, places = np.unique(drawn, return_inverse=True)
                drawn = places.reshape(drawn.shape).astype(np.int32) + len(pool)
                loaded += [earlier[number] for number in busy]
                names += [earlier_names[number] for number in busy]
            self._opponents, self._pool = Lineup(loaded, names, drawn), pool
            self._thresholds, self._loaded = thresholds, self._loaded + len(pool)

    def _restart_opponents(self, seed: int) -> None:
        """Forget all games. Agents given by name or path start afresh from the seed."""

        def restarted(number: int, given: AgentLike) -> Agent:
            agent, own_seed = (
                self._opponents.agents[number],
                derived_seed(seed, AGENT_STREAM, number),
            )
            # Loading takes many games' time, and only a file can have changed.
            if isinstance(agent, Compilable) and type(given) is str and not _is_a_path(given):
                return agent.reseeded(own_seed)
            return load(given, self.game, own_seed)

        agents = [restarted(*each) for each in enumerate(self._pool)]
        _, names, drawn = self._opponents
        self._opponents = Lineup(agents, names[: len(agents)], np.zeros_like(drawn))
        self._seed, self._loaded = seed, len(agents)

    def _take_seats(self, rows: Indices) -> None:
        """Draw the learner's seat and the opponents of these new games, by their seeds."""
        seeds, players = engine_of(self._batch).seed[rows], self.game.num_players
        if self._seat is None:
            self._seats[rows] = below_each(players, seeds, SEATING_STREAM, 0)
        if len(self._opponents.agents) > 1:
            tickets = below_each(TICKETS, seeds[:, None], SEATING_STREAM, 1 + np.arange(players))
            self._opponents.players[rows] = self._thresholds.searchsorted(tickets, side="right")
            self._dismiss_idle()

    def _dismiss_idle(self) -> None:
        """Let go of earlier pools' members that have finished their games."""
        agents, names, drawn = self._opponents
        if len(agents) > len(self._pool):
            count = max(len(self._pool), drawn.max() + 1)
            self._opponents = Lineup(agents[:count], names[:count], drawn)

    # Resetting and stepping

    def reset(self, seed: Any, setup: Any = None, where: Flags | None = None) -> LearnerStep:
        """`Batch.reset`, played on to the learner's first turn. A list of seeds may hold None."""
        goes_on = seed is None and setup is None
        return self._all_or_nothing(self._reset, goes_on, seed, setup, where)

    def step(self, actions: Any, restart: bool = False) -> LearnerStep:
        """Play the learner's actions, and on to its next turns. `restart` deals ended games."""
        return self._all_or_nothing(self._step, True, actions, restart)

    def forfeit(self) -> LearnerStep:
        """The learner gives up every game, all of which must be running."""
        given = np.full(self.size, FORFEIT)
        return self._all_or_nothing(lambda compiled: self._play(given, compiled)[0], True)

    def as_one_change(self, changes: Callable[[], Returned]) -> Returned:
        """Make several resets and steps, or after an exception none of them."""
        return self._all_or_nothing(lambda _: changes(), False)

    def keep_history(self, window: int) -> None:
        """For another reader of the games than the learner and the opponents."""
        keep_history(self._batch, window)

    def _all_or_nothing(
        self, change: Callable[..., Returned], may_compile: bool, *given: Any
    ) -> Returned:
        """A Python agent can raise in mid-step, so the games are copied first, to go back to.

        A change that is one compiled call cannot be cut short, and skips the copy.
        """
        with guard_of(self._batch).lock:
            compiled = self._compile() if may_compile and self.dealt else None
            undo = before = None
            if compiled is None or self._limit is not None or self._has_setups:
                undo, drawn = undoer(self._batch), self._opponents.players.copy()
                before = vars(self) | {"_seats": self._seats.copy(), "_compiled": None}
                before["_opponents"] = self._opponents._replace(players=drawn)
            try:
                return change(compiled, *given)
            except BaseException as error:
                if undo is not None:
                    undo()
                    vars(self).update(before or {})
                elif type(error) is NoTurnError:
                    self.dealt = False
                raise

    def _reset(
        self, compiled: _Compiled | None, seed: Any, setup: Any, where: Flags | None
    ) -> LearnerStep:
        marked = np.ones(self.size, np.bool_) if where is None else where
        everywhere = where is None or bool(marked.all())
        if not (everywhere or self.dealt):
            raise ResetNeeded("the first reset must start every game; leave out reset_mask")
        if compiled:
            step, _ = self._play_compiled(np.where(marked, BEGIN, SKIP), compiled)
        else:
            seeds = self._seeds(seed)
            if everywhere and seeds is not None:
                self._restart_opponents(int(seeds[0]))
            self._has_setups |= setup is not None and recording_of(self._batch) is not None
            self._deal(seeds, setup, marked)
            step, _ = self._play_by_asking(np.full(self.size, SKIP), setup)
        self._steps, self.dealt = np.where(marked, 0, self._steps), True
        return step

    def _seeds(self, seed: Any) -> NDArray[np.uint64] | None:
        """A seed for each game, or None to go on to the next games."""
        if isinstance(seed, list | tuple) and any(each is None for each in seed):
            given = checks.items(seed, "seeds", self.size, self.size)
            others = self._seeds(None)
            if all(each is None for each in given):
                return others
            if others is None:
                others = next_seed(engine_of(self._batch).seed)
            pairs = zip(given, others.tolist(), strict=True)
            seed = [other if each is None else each for each, other in pairs]
        if seed is None and self.dealt:
            return None
        return arguments.seeds(seed, self.size, SLOT_STREAM)

    def _step(self, compiled: _Compiled | None, actions: Any, restart: bool) -> LearnerStep:
        ended = self.ended()
        given = self._accepted(actions, ended, restart)
        before = _scores(engine_of(self._batch), self._seats) if self._shaping else None
        step, finals = self._play(given, compiled)
        for rows, games, seats in finals:
            step.last_observations.update(by_row(self.format.observe(games, seats), rows))
        if before is not None:
            after = _scores(engine_of(self._batch), self._seats)
            for rows, games, seats in finals:
                after[rows] = _scores(games, seats)
            step.reward[:] += self._shaping * (after - before) * ~ended
        if self._limit is not None:
            self._steps = np.where(ended, 0, self._steps + 1)
            step = self._stop(self._steps >= self._limit, step)
        return step

    def _accepted(self, actions: Any, ended: Flags, restart: bool) -> Indices:
        try:
            if not np.count_nonzero(ended):
                return accepted(self._batch, actions, None)
            if restart:
                asked = None if self._limit is None else ~ended  # the batch knows of other ends
                return np.where(ended, BEGIN, accepted(self._batch, actions, asked))
        except IllegalActionError as error:
            raise IllegalActionError(f"{error}. {MASK_ADVICE}") from None
        raise ResetNeeded(
            f"game {ended.argmax()} has ended and autoreset is disabled: "
            'call reset(options={"reset_mask": terminated | truncated})'
        )

    def _stop(self, late: Flags, step: LearnerStep) -> LearnerStep:
        """Truncate as Gymnasium's TimeLimit does: also a game that has just ended by itself."""
        unfinished = late & ~(step.terminated | step.truncated)
        step.truncated[late] = True
        if self._autoreset:
            self._steps[step.terminated | step.truncated] = 0
            if rows := unfinished.nonzero()[0].tolist():
                step.last_observations.update({r: one_of(step.observations, r) for r in rows})
                step.last_masks.update(zip(rows, step.masks[rows], strict=True))
                fresh, _ = self._play(np.where(unfinished, BEGIN, SKIP), self._compile())
                return step._replace(observations=fresh.observations, masks=fresh.masks)
        return step

    def _play(
        self, given: Indices, compiled: _Compiled | None
    ) -> tuple[LearnerStep, list[_Finals]]:
        """`given` is a legal action, FORFEIT, SKIP, or BEGIN for the slot's next game."""
        if compiled is None:
            return self._play_by_asking(given, None)
        return self._play_compiled(given, compiled)

    # Playing on in compiled code

    def _compile(self) -> _Compiled | None:
        """None unless compiled code can play all the opponents."""
        batch, game, compiled = self._batch, self.game, self._compiled
        engine, drawn = engine_of(batch), self._opponents.players
        policies = self._opponents.policies(game, type(engine))
        if compiled and compiled.seating[0] == policies and compiled.seating[1] is drawn:
            return compiled
        self._compiled = None
        too_long = recording_of(batch) is not None and self.size * game.max_steps > _MOST_RECORDED
        if policies is None or too_long:
            return None
        seating, seat = Seating(policies, drawn), ANY_SEAT if self._seat is None else self._seat
        shape = game.observation_size, len(game.actions)
        buffers = LearnerBuffers.blank(seat, self._thresholds, self._autoreset, self._seats, shape)
        play = autoplay(batch, seating, game.max_steps, buffers)
        buffers.given[:] = SKIP
        play(0, NO_FEATURES)  # which fills in the masks
        self._compiled = _Compiled(seating, buffers, play, engine.end.data)
        return self._compiled

    def _play_compiled(
        self, given: Indices, compiled: _Compiled
    ) -> tuple[LearnerStep, list[_Finals]]:
        engine, recording, found = (
            engine_of(self._batch),
            recording_of(self._batch),
            compiled.buffers,
        )
        seats = self._seats.copy() if self._autoreset else self._seats
        seeds = engine.seed.copy() if self._has_setups else None
        found.given[:] = given
        features = self._run(compiled)
        if seeds is not None and recording is not None:
            recording.setups[engine.seed != seeds] = None
            self._has_setups = any(recording.setups)
        finals = []
        if self._autoreset and len(rows := (found.terminated | found.truncated).nonzero()[0]):
            finals.append(_Finals(rows, engine.finals(rows), seats[rows]))
        seen = self.format.completed(features, engine, self._seats)
        paid = found.reward.copy(), found.terminated.copy(), found.truncated.copy()
        return LearnerStep(seen, found.masks.copy(), *paid, given == FORFEIT, {}, {}), finals

    def _run(self, compiled: _Compiled) -> NDArray[np.float32]:
        """The compiled call, and what the learners see. After a NoTurnError, deal again."""
        before_change(self._batch)
        features = np.empty((self.size, self.format.size), np.float32)
        if compiled.play(ENDLESS, features) == TOO_MANY_DEALS:
            self._compiled, self.dealt = None, False
            raise NoTurnError
        self._dismiss_idle()
        return features

    def play_one(self, action: int) -> tuple[Any, Flags, LearnerBuffers] | None:
        """The shortest way to step a single game, or to BEGIN the next: its observation and mask,
        and buffers that hold its reward and flags.

        It does nothing, and gives None, wherever `step` or `reset` would have more to do or say.
        """
        with guard_of(self._batch).lock:
            if self._shaping or self._has_setups or not self.dealt:
                return None
            if (compiled := self._compile()) is None:
                return None
            found = compiled.buffers
            if action != BEGIN and (compiled.ends[0] or not found.masks.item(action)):
                return None
            found.given[0] = action
            seen = self.format.completed(self._run(compiled), engine_of(self._batch), self._seats)
            return one_of(seen, 0), found.masks[0].copy(), found

    # Playing on by asking, in the same order

    def _play_by_asking(self, given: Indices, setup: Any) -> tuple[LearnerStep, list[_Finals]]:
        self._compiled, batch, finals = None, self._batch, list[_Finals]()
        reward, (terminated, truncated) = (
            np.zeros(self.size, np.float32),
            np.zeros((2, self.size), bool),
        )
        joined = (given != BEGIN) & (given != SKIP)  # the games in which the learner has had a turn

        def play(actions: Indices) -> Flags | bool:
            """Pay for the games that end. Deal again, and mark, any that the learner has missed."""
            paid = apply(batch, actions, self._autoreset)
            ended = paid.terminated | paid.truncated
            if not np.count_nonzero(ended):
                return False
            final, rows, missed = engine_of(batch.final()), ended.nonzero()[0], ended & ~joined
            if np.count_nonzero(missed):
                seeds = batch.seeds
                seeds[rows] = next_seed(final.seed)
                self._deal(seeds, setup, missed)
                rows, final = rows[joined[rows]], final.take(joined[rows].nonzero()[0])
            if len(rows):
                seats = self._seats[rows]
                reward[rows], joined[rows] = paid.reward[rows, seats], False
                terminated[rows], truncated[rows] = paid.terminated[rows], paid.truncated[rows]
                if self._autoreset:
                    finals.append(_Finals(rows, final, seats))
                    self._take_seats(rows)
            return missed

        if np.count_nonzero(joined):
            play(np.where(joined, given, SKIP))
        if np.count_nonzero(given == BEGIN):
            self._deal(None, None, given == BEGIN)
        deals: Any = 0
        while np.count_nonzero(due := self._opponents_are_due()):
            if (missed := play(self._opponents.actions(batch, due))) is not False:
                deals += missed
                if deals.max() >= MAX_DEALS:
                    raise NoTurnError
        seen = self.format.observe(engine_of(batch), self._seats), self._masks()
        return LearnerStep(*seen, reward, terminated, truncated, given == FORFEIT, {}, {}), finals

    def _opponents_are_due(self) -> Flags:
        engine = engine_of(self._batch)
        return (engine.to_play != self._seats) & engine.running

    def _deal(self, seeds: Any, setup: Any, where: Flags) -> None:
        deal(self._batch, seeds, setup, where)
        self._take_seats(where.nonzero()[0])


def _scores(games: Engine, seats: NDArray[Any]) -> Indices:
    return games.column(games.book.score_field)[np.arange(len(seats)), seats].astype(np.int64)


def _is_a_path(word: str) -> bool:
    return os.path.exists(os.path.expanduser(word))


def _thresholds(weights: ArrayLike | None, count: int) -> NDArray[np.uint64]:
    """For each agent, the first ticket that is not its own or an earlier agent's."""
    shares = np.ones(count)
    if weights is not None:
        try:
            shares = np.array(weights, np.float64)
        except (TypeError, ValueError, OverflowError):
            shares = np.empty(0)
        usable = shares.shape == (count,) and np.isfinite(shares).all()
        if not usable or shares.min() < 0 or shares.max() == 0:
            raise ValueError(
                f"weights must be a number for each of the {count} opponents, none negative and "
                f"not all zero, not {checks.show(weights)}"
            )
    totals = (shares / shares.max()).cumsum()
    return (totals / totals[-1] * TICKETS).astype(np.uint64)
