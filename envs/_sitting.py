"""Playing the other seats of some games, until it is the learner's turn in each.

Agents of ours do that in one compiled call. Any others are asked round by round, in the same order.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._core.batch import Batch
from dinocards._core.internals import dealer_of
from dinocards._core.play_out import policies_of
from dinocards._engine.interface import (
    ANY_SEAT,
    BEGIN,
    ENDLESS,
    MAX_DEALS,
    SKIP,
    TOO_MANY_DEALS,
    Autoplay,
    Engine,
    LearnerBuffers,
    Seating,
    StepRewards,
)
from dinocards._kit.arrays import Bytes, Flags, Indices, OwnsArrays
from dinocards._kit.chance import SEATING_STREAM, below_each, next_seed
from dinocards.envs._opponents import Opponents

_MOST_RECORDED = 2**24  # actions for which compiled code may be given room in advance


class NoTurnError(ValueError):
    def __init__(self) -> None:
        super().__init__(
            f"{MAX_DEALS:,} games in a row ended before the learner's first turn; "
            "change the seat, max_steps, the ruleset or the setup"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return ValueError, self.args


class Finals(NamedTuple):
    """Games that ended and were followed by others."""

    rows: Indices
    games: Engine
    seats: Indices  # the learner's


class Played(NamedTuple):
    """What became of each learner, and what it finds. Every array is fresh but `observations`."""

    reward: NDArray[np.float32]
    terminated: Flags
    truncated: Flags
    finals: list[Finals]
    observations: Bytes
    masks: Flags


class Compiled(NamedTuple):
    seating: Seating
    learners: LearnerBuffers
    rounds: Autoplay
    ends: memoryview  # each game's `end`, which is read faster so


def masks_of(batch: Batch) -> Flags:
    """A game that has ended allows action 0, since trainers make NaN of an empty mask."""
    engine = dealer_of(batch).engine
    masks = engine.masks(None)
    masks[:, 0] |= ~engine.running
    return masks


class Sitting(OwnsArrays):
    """With `autoreset`, a game that ends is followed at once by the next; else it stands still."""

    def __init__(self, batch: Batch, seat: int | None, autoreset: bool) -> None:
        self.batch, self._seat, self._autoreset = batch, seat, autoreset
        self.seats = np.full(len(batch), seat or 0)  # the learner's
        self.opponents = Opponents(batch.game, len(batch))
        self.has_setups = False  # in the recording, where compiled code cannot clear them
        self._compiled: Compiled | None = None  # until anything else changes the games

    def copy(self) -> "Sitting":
        """With the same agents."""
        twin = object.__new__(Sitting)
        vars(twin).update(
            vars(self), seats=self.seats.copy(), opponents=self.opponents.copy(), _compiled=None
        )
        if dealer_of(self.batch).is_dealt:
            twin.batch = self.batch.clone()
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_compiled": None}

    def compiled(self) -> Compiled | None:
        """None unless compiled code can play all the opponents."""
        dealer, opponents, compiled = dealer_of(self.batch), self.opponents, self._compiled
        policies = policies_of(opponents.agents, dealer)
        if compiled and compiled.seating[0] == policies and compiled.seating[1] is opponents.drawn:
            return compiled
        self._compiled = None
        if policies is None:
            return None
        if dealer.recording is not None:
            if dealer.size * dealer.spec.max_steps > _MOST_RECORDED:
                return None
            dealer.recording.make_room(dealer.spec.max_steps)
        seating = Seating(policies, opponents.drawn)
        seat = ANY_SEAT if self._seat is None else self._seat
        shape = dealer.book.observation_size, len(dealer.book.actions)
        learners = LearnerBuffers.blank(
            seat, opponents.thresholds, self._autoreset, self.seats, shape
        )
        rounds = dealer.autoplay(seating, learners)
        learners.given[:] = SKIP
        rounds(0)  # which fills in the masks
        self._compiled = Compiled(seating, learners, rounds, dealer.engine.end.data)
        return self._compiled

    def deal(self, seeds: Any, setup: Any, where: Flags) -> Played:
        """`Batch.reset`, and on to the learner's first turn."""
        self._compiled = None
        self.has_setups |= setup is not None and dealer_of(self.batch).recording is not None
        self._deal(seeds, setup, where)
        return self._by_asking(None, setup)

    def play(self, given: Indices, compiled: Compiled | None) -> Played:
        """`given` is a legal action, FORFEIT, SKIP, or BEGIN for the slot's next game."""
        if compiled is None:
            self._compiled = None
            return self._by_asking(given, None)
        dealer, learners = dealer_of(self.batch), compiled.learners
        seats = self.seats.copy() if self._autoreset else self.seats
        seeds = dealer.engine.seed.copy() if self.has_setups else None
        learners.given[:] = given
        self.run(compiled)
        if seeds is not None and dealer.recording is not None:
            dealer.recording.setups[dealer.engine.seed != seeds] = None
            self.has_setups = any(dealer.recording.setups)
        finals = []
        if self._autoreset and len(rows := (learners.terminated | learners.truncated).nonzero()[0]):
            finals.append(Finals(rows, dealer.engine.finals(rows), seats[rows]))
        paid = learners.reward.copy(), learners.terminated.copy(), learners.truncated.copy()
        return Played(*paid, finals, learners.observations, learners.masks.copy())

    def run(self, compiled: Compiled) -> None:
        """The compiled call alone. After a NoTurnError, the games must be dealt again."""
        dealer_of(self.batch).before_whole_change()
        if compiled.rounds(ENDLESS) == TOO_MANY_DEALS:
            self._compiled = None
            raise NoTurnError
        self.opponents.dismiss_idle()

    def _by_asking(self, given: Indices | None, setup: Any) -> Played:
        dealer, size = dealer_of(self.batch), len(self.seats)
        flags = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
        paid = Played(np.zeros(size, np.float32), *flags, [], np.empty(0, np.uint8), flags[0])
        joined = np.zeros(size, np.bool_)  # the games in which the learner has had a turn
        if given is not None:
            joined = (given != BEGIN) & (given != SKIP)
            if np.count_nonzero(joined):
                outcome = dealer.apply(np.where(joined, given, SKIP), self._autoreset)
                self._settle(outcome, paid, joined, None)
            if np.count_nonzero(given == BEGIN):
                self._deal(None, None, given == BEGIN)
        deals: Any = 0
        while np.count_nonzero(
            due := (dealer.engine.to_play != self.seats) & dealer.engine.running
        ):
            outcome = dealer.apply(self.opponents.actions(self.batch, due), self._autoreset)
            if (missed := self._settle(outcome, paid, joined, setup)) is not None:
                deals += missed
                if np.max(deals) >= MAX_DEALS:
                    raise NoTurnError
        seen = dealer.engine.observations(None, self.seats)
        return paid._replace(observations=seen, masks=masks_of(self.batch))

    def _settle(
        self, outcome: StepRewards, paid: Played, joined: Flags, setup: Any
    ) -> Flags | None:
        """Pay for the games that just ended. Deal again, and mark, any that the learner missed."""
        ended = outcome.terminated | outcome.truncated
        if not np.count_nonzero(ended):
            return None
        rows = ended.nonzero()[0]
        final = dealer_of(self.batch).final().engine
        missed = None
        if np.count_nonzero(had_a_turn := joined[rows]) < len(rows):
            missed = ended & ~joined
            seeds = self.batch.seeds
            seeds[rows] = next_seed(final.seed)
            self._deal(seeds, setup, missed)
            rows, final = rows[had_a_turn], final.take(had_a_turn.nonzero()[0])
        if len(rows):
            seats = self.seats[rows]
            paid.reward[rows] = outcome.reward[rows, seats]
            paid.terminated[rows] = outcome.terminated[rows]
            paid.truncated[rows] = outcome.truncated[rows]
            joined[rows] = False
            if self._autoreset:
                paid.finals.append(Finals(rows, final, seats))
                self._take_seats(rows)
        return missed

    def _deal(self, seeds: Any, setup: Any, where: Flags) -> None:
        dealer_of(self.batch).deal(seeds, setup, where)
        self._take_seats(where.nonzero()[0])

    def _take_seats(self, rows: Indices) -> None:
        seeds = dealer_of(self.batch).engine.seed[rows]
        if self._seat is None:
            self.seats[rows] = below_each(self.batch.game.num_players, seeds, SEATING_STREAM, 0)
        self.opponents.draw(rows, seeds)
