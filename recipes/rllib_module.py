"""An RLModule that masks illegal actions, and a training loop that does not start Ray."""

import os
from typing import Any

os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # read when ray is imported

import ray
import torch
from common import mlp
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED_LIFETIME


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """For observations with the keys "observation" and "action_mask"."""

    def setup(self) -> None:
        features = self.observation_space["observation"].shape[0]
        self.policy, self.value = mlp(features, self.action_space.n), mlp(features, 1)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, torch.Tensor]:
        seen = batch[Columns.OBS]
        logits = self.policy(seen["observation"]).masked_fill(seen["action_mask"] == 0, -1e9)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.value(batch[Columns.OBS]["observation"]).squeeze(-1)


def train_in_process(config: PPOConfig, runner: Any, steps: int) -> dict[str, Any]:
    """What `config.build_algo().train()` does, without a cluster. Returns the last metrics."""
    learner = config.build_learner(spaces=runner.get_spaces())
    size, metrics = config.train_batch_size_per_learner, {}
    for sampled in range(size, steps + size, size):
        metrics = learner.update(
            episodes=runner.sample(num_timesteps=size),
            timesteps={NUM_ENV_STEPS_SAMPLED_LIFETIME: sampled},
            num_epochs=config.num_epochs,
            minibatch_size=config.minibatch_size,
            shuffle_batch_per_epoch=True,
        )
        runner.set_state({"rl_module": learner.module.get_state()})
        runner.get_metrics()  # which lets go of the finished episodes
    if ray.is_initialized():
        raise RuntimeError("Ray was started, which this loop is meant to avoid")
    return metrics
