"""Per-seat credit for people who write their own loop."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinocards._util import checks


def advantages(
    seat: ArrayLike,
    value: ArrayLike,
    reward: ArrayLike,
    terminated: ArrayLike,
    truncated: ArrayLike | None = None,
    final_value: ArrayLike | None = None,
    discount: float = 1.0,
    gae_lambda: float = 0.95,
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Generalised advantages along each seat's own decisions, and which of them are known.

    A decision's successor is the same seat's next one in that game, and its reward is all that the
    seat was paid in between. One with neither a successor nor an end in the arrays is not known,
    and gets 0; the decision before it bootstraps from its value. Both results are (T, games).

    Args:
        seat, value: (T, games): who acted at `t`, and that seat's value estimate.
        reward: (T, games, seats), as a Batch gave it for the action at `t`.
        terminated, truncated: (T, games), likewise.
        final_value: Shaped like `reward`: each seat's value where a game was truncated.
        discount: From one decision of a seat to its next.
        gae_lambda: 0 trusts the value estimates, 1 only the rewards.
    """
    discount = checks.number(discount, 0, 1, "discount")
    gae_lambda = checks.number(gae_lambda, 0, 1, "gae_lambda")
    rewards = np.asarray(reward, np.float64)
    if rewards.ndim != 3:
        raise ValueError(f"reward must have shape (T, games, seats), not {rewards.shape}")
    steps, games, seats = rewards.shape
    actors = _shaped(seat, "seat", (steps, games))
    if actors.dtype.kind not in "iu" or ((actors < 0) | (actors >= seats)).any():
        raise ValueError(f"seat must hold whole numbers from 0 to {seats - 1}")
    values = _shaped(value, "value", actors.shape).astype(np.float64)
    ended = _shaped(terminated, "terminated", actors.shape).astype(np.bool_)
    hopes = np.zeros_like(rewards)
    if truncated is not None:
        cut = _shaped(truncated, "truncated", actors.shape).astype(np.bool_) & ~ended
        ended |= cut
        if final_value is not None:
            hopes[cut] = _shaped(final_value, "final_value", rewards.shape)[cut]
        elif cut.any():
            raise ValueError("some games were truncated, so final_value is needed")

    advantage, known = np.zeros(actors.shape, np.float32), np.zeros(actors.shape, np.bool_)
    # For each seat of each game, what lies ahead of step t: its lambda-return, if there is one.
    ahead, has_future = np.zeros((games, seats)), np.zeros((games, seats), np.bool_)
    for t in reversed(range(steps)):
        ahead[ended[t]], has_future[ended[t]] = discount * hopes[t, ended[t]], True
        ahead += rewards[t]
        actor = np.arange(games), actors[t]
        known[t] = has_future[actor]
        advantage[t] = gain = np.where(known[t], ahead[actor] - values[t], 0)
        ahead[actor], has_future[actor] = discount * (values[t] + gae_lambda * gain), True
    return advantage, known


def _shaped(given: ArrayLike, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    array = np.asarray(given)
    if array.shape != shape or array.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must be numbers of shape {shape}, to match reward, "
            f"not {array.dtype} of shape {array.shape}"
        )
    return array
