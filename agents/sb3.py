"""Self-play for Stable-Baselines3, as one callback."""

import copy
from collections import deque
from typing import Any

from dinocards import Agent
from dinocards._util import checks
from dinocards._util.extras import require
from dinocards.agents._adapters import from_sb3
from dinocards.toolkit import agent_seed, checked_seed

require("stable_baselines3", "sb3")

from stable_baselines3.common.callbacks import BaseCallback  # noqa: E402

MAX_POOL = 1_000  # as the environments take
__all__ = ["SelfPlayCallback"]


class SelfPlayCallback(BaseCallback):
    """A Stable-Baselines3 callback that makes a model play against frozen copies of itself.

    The copies replace the opponents that the environment had. The first is made when training
    starts.

    Args:
        every: The number of the learner's steps between one copy and the next.
        pool_size: How many of the latest copies play.
        seed: The seed with which the copies sample from their policies.
    """

    def __init__(self, every: int = 50_000, pool_size: int = 3, seed: int | None = 0) -> None:
        super().__init__()
        self._every = checks.integer(every, 1, 10**15, "every")
        self._pool: deque[Agent] = deque(maxlen=checks.integer(pool_size, 1, MAX_POOL, "pool_size"))
        self._seed = checked_seed(seed)
        self._copied_at = 0

    @property
    def pool(self) -> list[Agent]:
        """The copies that are playing, oldest first."""
        return list(self._pool)

    def _on_training_start(self) -> None:
        self._seat_a_copy()

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps - self._copied_at >= self._every:
            self._seat_a_copy()

    def _on_step(self) -> bool:
        return True

    def _seat_a_copy(self) -> None:
        model: Any = self.model
        self._copied_at = steps = model.num_timesteps
        normalizer = copy.deepcopy(model.get_vec_normalize_env())
        seed = agent_seed(self._seed, steps)
        self._pool.append(
            from_sb3(
                _Frozen(model),
                deterministic=False,
                seed=seed,
                name=f"self at {steps:,}",
                vec_normalize=normalizer,
            )
        )
        self.training_env.env_method("set_opponents", self.pool)


class _Frozen:
    """All that `from_sb3` needs of a model, without its envs and buffers."""

    def __init__(self, model: Any) -> None:
        policy = model.policy
        # The last distribution is part of a graph, which cannot be copied.
        last = getattr(getattr(policy, "action_dist", None), "distribution", None)
        self.policy = copy.deepcopy(policy, {id(policy.optimizer): None, id(last): None})
        self.observation_space, self.action_space = model.observation_space, model.action_space

    def get_vec_normalize_env(self) -> None:
        return None
