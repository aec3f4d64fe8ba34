"""What a batch returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Step:
    """The result of `reset` or `step`, for B games and N seats. Every array is fresh."""

    observation: NDArray[np.uint8]  # (B, D), for the seat to act
    action_mask: NDArray[np.bool_]  # (B, A); all false only in a game that has ended
    seat: NDArray[np.int64]  # (B,)
    reward: NDArray[np.float32]  # (B, N), by absolute seat, for the action just taken
    terminated: NDArray[np.bool_]  # (B,): the game ended with that action
    truncated: NDArray[np.bool_]  # (B,): it reached max_steps
    winners: NDArray[np.bool_]  # (B, N), of the games that just terminated
