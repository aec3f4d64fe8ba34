"""Playing round after round with compiled policies, and no return to Python in between.

In a round each policy is asked once, about all the games in which it is to act, and then those
games move. Python asks its agents in the same order, so a seed gives the same games either way.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._engine.policies import CompiledPolicy
from dinocards._kit.arrays import Bytes, Flags, Indices, Words

MAX_DEALS = 1_000  # in a row, none of which gives the learner a turn
TOO_MANY_DEALS = -1
ANY_SEAT = -1
TICKETS = 2**32  # an opponent's weight is a share of these
ENDLESS = 2**62  # rounds

# Plays at most so many rounds. Gives the number of games that are still due, or TOO_MANY_DEALS.
Rounds = Callable[[int], int]
Players = NDArray[np.int32]  # (games, seats): an index into a list of agents or policies


class Seating(NamedTuple):
    policies: Sequence[CompiledPolicy]
    players: Players


class Learners(NamedTuple):
    """A seat in each game at which the rounds stop. Each new game draws its seats by its seed."""

    seat: int  # in every game, or ANY_SEAT
    thresholds: Words  # for each policy of the pool, the first ticket of the next one
    autoreset: bool
    seats: Indices  # (games,)
    given: Indices  # (games,): what precedes the rounds: an action, FORFEIT, SKIP or BEGIN
    # What the rounds lead to. `Engine.finals` has the games that were followed by another.
    reward: NDArray[np.float32]  # (games,)
    terminated: Flags  # (games,)
    truncated: Flags  # (games,)
    observations: Bytes  # (games, features)
    masks: Flags  # (games, actions); a game that has ended allows action 0

    @classmethod
    def blank(
        cls, seat: int, thresholds: Words, autoreset: bool, seats: Indices, shape: tuple[int, int]
    ) -> "Learners":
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


NO_LEARNERS = Learners.blank(ANY_SEAT, np.empty(0, np.uint64), False, np.empty(0, np.int64), (0, 0))
