"""What games are played under: the rules, when they are cut short, and what their ends pay."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dinocards._kit.arrays import Flags
from dinocards._kit.rulebook import Rulebook

REWARDS = ("win_loss", "zero_sum")


@dataclass(frozen=True)
class Terms:
    book: Rulebook
    reward: str
    max_steps: int

    @cached_property
    def winner_flags(self) -> Flags:
        """(sets of winners as bits, seats)."""
        players = self.book.num_players
        return (np.arange(1 << players)[:, None] >> np.arange(players) & 1).astype(np.bool_)

    @cached_property
    def win_payoffs(self) -> NDArray[np.float32]:
        """(sets of winners as bits, seats)."""
        payoffs = 2.0 * self.winner_flags - 1
        if self.reward == "zero_sum":
            payoffs -= payoffs.mean(axis=1, keepdims=True)
        return payoffs.astype(np.float32)

    @cached_property
    def forfeit_payoffs(self) -> NDArray[np.float32]:
        """(offender, seats)."""
        players = self.book.num_players
        if self.reward == "zero_sum":
            return self.win_payoffs[-1 - (1 << np.arange(players))]
        return 0 - np.eye(players, dtype=np.float32)

    @cached_property
    def payoffs(self) -> NDArray[np.float32]:
        """`win_payoffs` and then `forfeit_payoffs`, for a kernel."""
        return np.concatenate([self.win_payoffs, self.forfeit_payoffs])
