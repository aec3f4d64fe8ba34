"""What a loss is given, and the losses of the built-in algorithms.

They use only the methods of tensors, so importing this does not load torch.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dinocards.agents._inputs import Inputs
from dinocards.agents.selfplay._settings import Settings

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True, eq=False)
class Samples:
    """A minibatch of the learner's choices, as a loss is given it. Each tensor has a row for each.

    Attributes:
        inputs: What the network was shown.
        action: The action that was taken, as int64 of shape (rows,).
        advantage: Its GAE advantage, normalised over the rollout, of shape (rows,).
        target: The value's target, which is the lambda-return, of shape (rows,).
        old_value: The value that the network gave at the time, of shape (rows,).
        weight: The importance weight that undoes the bias of `Settings.keep_share`, of shape
            (rows,). `mean` applies it.
        progress: The share of the budget that was spent before this update, from 0 to 1.
        settings: The run's settings.
    """

    inputs: Inputs
    action: "Tensor"
    advantage: "Tensor"
    target: "Tensor"
    old_value: "Tensor"
    weight: "Tensor"
    progress: float
    settings: Settings
    _old_log_probs: Callable[[], "Tensor"] = field(repr=False)

    @cached_property
    def old_log_probs(self) -> "Tensor":
        """The log probabilities of the policy that played, in the form of `Outputs.log_probs`."""
        return self._old_log_probs()

    def mean(self, by_row: "Tensor") -> "Tensor":
        """Estimate the mean of a quantity over the whole rollout, by weighting these rows.

        Args:
            by_row: A number for each row, of shape (rows,).
        """
        if by_row.shape != self.weight.shape:  # or it could broadcast to (rows, rows)
            raise ValueError(
                f"samples.mean takes a number for each row, of shape {tuple(self.weight.shape)}, "
                f"not {tuple(by_row.shape)}"
            )
        return (by_row * self.weight).mean()


@dataclass(frozen=True, eq=False)
class Outputs:
    """What the network now gives for a loss's `Samples`. These tensors carry gradients.

    Attributes:
        value: The acting seat's value, of shape (rows,).
        extra: A tuple of whatever `forward` returned after the logits and the value.
        log_ratio: The log probability of the action that was taken, less its old one, of shape
            (rows,).
        entropy: The policy's entropy in nats, of shape (rows,).
        mean_log_prob: The mean log probability of the legal actions, of shape (rows,).
    """

    value: "Tensor"
    extra: tuple[Any, ...]
    log_ratio: "Tensor"
    entropy: "Tensor"
    mean_log_prob: "Tensor"
    _log_probs: Callable[[], "Tensor"] = field(repr=False)

    @cached_property
    def log_probs(self) -> "Tensor":
        """The policy's log probabilities, of shape (rows, actions). Illegal actions have -1e9."""
        return self._log_probs()

    @property
    def probs(self) -> "Tensor":
        """The policy's probabilities, of shape (rows, actions), with 0 for an illegal action."""
        return self.log_probs.softmax(dim=1)  # `exp` is many times slower where it underflows


Loss = Callable[[Samples, Outputs], "Tensor | tuple[Tensor, Mapping[str, Any]]"]


def ppo_loss(samples: Samples, outputs: Outputs) -> tuple["Tensor", dict[str, "Tensor"]]:
    """Return PPO's loss, and its parts to log: equation 9 of Schulman et al. (2017), negated.

    Args:
        samples: The minibatch.
        outputs: The network's outputs for it.
    """
    settings, advantage = samples.settings, samples.advantage
    ratio = outputs.log_ratio.exp()
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    policy_loss = -samples.mean((ratio * advantage).minimum(clipped * advantage))
    value_loss = samples.mean((outputs.value - samples.target).square())
    bonus = bonus_weight(settings, samples.progress) * samples.mean(outputs.entropy)
    loss = policy_loss + settings.value_weight * value_loss - bonus
    return loss, {"policy_loss": policy_loss, "value_loss": value_loss}


def mmd_loss(samples: Samples, outputs: Outputs) -> tuple["Tensor", dict[str, "Tensor"]]:
    """Return the loss of magnetic mirror descent (Sokota et al., 2023), and its parts to log.

    It is PPO's, plus the KL divergence of the policy from the one that played the rollout. The
    magnet is the uniform policy, so the pull towards it is PPO's entropy bonus.

    Args:
        samples: The minibatch.
        outputs: The network's outputs for it.
    """
    loss, logged = ppo_loss(samples, outputs)
    divergence = (outputs.probs * (outputs.log_probs - samples.old_log_probs)).sum(dim=1)
    reverse_kl = samples.mean(divergence)
    return loss + samples.settings.kl_weight * reverse_kl, logged | {"reverse_kl": reverse_kl}


def default_loss(samples: Samples, outputs: Outputs) -> tuple["Tensor", dict[str, "Tensor"]]:
    """Return the default algorithm's loss, and its parts to log. It is PPO's with a log barrier.

    Args:
        samples: The minibatch.
        outputs: The network's outputs for it.
    """
    loss, logged = ppo_loss(samples, outputs)
    # Entropy alone lets go of an action once it is rare, and it is never tried again.
    settings, log_probability = samples.settings, samples.mean(outputs.mean_log_prob)
    bonus = bonus_weight(settings, samples.progress) * settings.barrier * log_probability
    return loss - bonus, logged | {"log_probability": log_probability}


def bonus_weight(settings: Settings, progress: float) -> float:
    """`entropy_fade` moves the bonus in time, and leaves its mean alone."""
    fade = settings.entropy_fade
    return settings.entropy * (fade + 1) / 2 * (1 - progress) ** fade
