"""The built-in algorithms. Each is a loss, an optimiser and settings."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from dinocards.agents.selfplay._losses import Loss, default_loss, mmd_loss, ppo_loss
from dinocards.agents.selfplay._settings import Settings

MakeOptimizer = Callable[[list[Any]], Any]  # from parameters to a torch.optim.Optimizer


class Algorithm(NamedTuple):
    loss: Loss
    optimizer: MakeOptimizer | None  # None is SOAP
    settings: Settings
    unread: tuple[str, ...]  # weights of terms that its loss does not have


def _adam(parameters: list[Any]) -> Any:
    import torch

    return torch.optim.Adam(parameters)


# Every choice is learned from, the entropy bonus is constant, and the rate decays linearly.
_PLAIN = Settings(keep_share=1, barrier=0, entropy_fade=0, warm_up=0, rate_fade=1)
# These did best in the trials of benchmarks/task_tuning.py, for what they cost.
_PPO = replace(_PLAIN, learning_rate=3e-3, entropy=0.1, epochs=2, minibatches=16)
_MMD = replace(_PPO, kl_weight=0.4)

ALGORITHMS = {
    "default": Algorithm(default_loss, None, Settings(), ("kl_weight",)),
    "ppo": Algorithm(ppo_loss, _adam, _PPO, ("barrier", "kl_weight")),
    "mmd": Algorithm(mmd_loss, _adam, _MMD, ("barrier",)),
}
