"""One minibatch's way through a loss: its arguments, its result and what is logged of it."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dinocards._util import checks
from dinocards.agents._inputs import checked_forward
from dinocards.agents._policy import Floats, PackedLegal
from dinocards.agents.selfplay._collector import Choices
from dinocards.agents.selfplay._losses import Loss, Outputs, Samples
from dinocards.agents.selfplay._mlp import Mlp
from dinocards.agents.selfplay._settings import Settings

METRICS = ("policy_loss", "value_loss", "log_probability", "entropy", "kl", "clip_fraction")
MAX_LOGGED = 100  # numbers from one call of a loss
ILLEGAL = -1e9  # an action's log probability. Minus infinity would make the entropy NaN
_LEAST_ODDS = np.finfo(np.float32).tiny  # of a legal action, so that its log is finite


class Minibatch(NamedTuple):
    choices: Choices
    returns: Floats  # (rows,): the value's target
    advantages: Floats  # (rows,)
    importance: Floats  # (rows,): undoes the bias of `priority_sample`


def loss_arguments(
    network: nn.Module, minibatch: Minibatch, settings: Settings, progress: float
) -> tuple[Samples, Outputs]:
    """Few actions are legal, so what has a column for every action is made only on demand."""
    device, choices = next(network.parameters()).device, minibatch.choices
    inputs, legal = choices.inputs.tensors(device), PackedLegal.of(choices.inputs["action_mask"])
    # A user's network may change its inputs in place.
    shown = inputs if isinstance(network, Mlp) else choices.inputs.tensors(device)
    logits, value, extra = checked_forward(network, shown)
    actions, valid, chosen, old_probability, old_value, target, advantage, weight = (
        torch.from_numpy(array).to(device) for array in (*legal, *choices[2:], *minibatch[1:])
    )

    def old_log_probs() -> Tensor:
        odds = choices.odds[: len(legal.valid)].T[legal.valid.T]
        old_logits = np.full(logits.shape, ILLEGAL, np.float32)
        old_logits[choices.inputs["action_mask"]] = np.log(np.maximum(odds, _LEAST_ODDS))
        return torch.from_numpy(old_logits).to(device).log_softmax(dim=1)

    @torch.enable_grad()  # the result is kept, and may be asked for first where that is off
    def all_log_probs() -> Tensor:
        return logits.where(inputs.action_mask, ILLEGAL).log_softmax(dim=1)

    samples = Samples(
        inputs=inputs,
        action=actions.gather(0, chosen[None])[0],
        advantage=advantage,
        target=target,
        old_value=old_value,
        weight=weight,
        progress=progress,
        settings=settings,
        _old_log_probs=old_log_probs,
    )
    packed = logits.T.gather(0, actions).where(valid, ILLEGAL)  # (most legal, rows)
    log_probs = packed.log_softmax(dim=0)
    return samples, Outputs(
        value=value,
        extra=extra,
        log_ratio=log_probs.gather(0, chosen[None])[0] - old_probability.log(),
        entropy=-(packed.softmax(dim=0) * log_probs).sum(dim=0),
        mean_log_prob=(log_probs * valid).sum(dim=0) / valid.sum(dim=0),
        _log_probs=all_log_probs,
    )


def checked_loss(loss: Loss, samples: Samples, outputs: Outputs) -> tuple[Tensor, dict[str, Any]]:
    """The loss of a minibatch, and all that is logged of it."""
    given: Any = loss(samples, outputs)
    total, logged = given if isinstance(given, tuple) and len(given) == 2 else (given, {})
    if not (isinstance(total, Tensor) and total.numel() == 1 and isinstance(logged, Mapping)):
        raise ValueError(
            "loss must return a scalar tensor, or one and a dict of numbers to log, "
            f"not {_described(given)}"
        )
    if not total.requires_grad:
        raise ValueError("loss has no gradient; compute it from outputs, and do not detach it")
    numbers = statistics(samples, outputs)
    for name, number in checks.items([*logged.items()], "what a loss logs", MAX_LOGGED):
        try:
            numbers[name] = number.detach().item() if isinstance(number, Tensor) else number + 0.0
            is_sound = isinstance(name, str) and np.ndim(numbers[name]) == 0
        except (TypeError, RuntimeError):
            is_sound = False
        if not is_sound:
            raise ValueError(
                f"a loss logs single numbers by name, not {checks.show(name)}: {_described(number)}"
            )
    return total.sum(), numbers


def _described(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_described, value[:4]))})"
    if isinstance(value, Tensor):
        return f"a tensor of shape {tuple(value.shape)}"
    return checks.show(value)


@torch.no_grad()
def statistics(samples: Samples, outputs: Outputs) -> dict[str, Any]:
    """Of the policy, whatever the loss."""
    ratio = outputs.log_ratio.exp()
    by_row = {
        "entropy": outputs.entropy,
        "kl": ratio - 1 - outputs.log_ratio,
        "clip_fraction": (ratio - 1).abs() > samples.settings.clip,
    }
    return {name: samples.mean(each) for name, each in by_row.items()}


def means(logged: list[dict[str, Any]]) -> dict[str, float]:
    """Over the minibatches that logged each number. An update may have had no choices."""
    by_name = defaultdict(list)
    for metrics in logged or [dict.fromkeys(METRICS, 0)]:
        for name, number in metrics.items():
            by_name[name].append(float(number))
    return {name: sum(numbers) / len(numbers) for name, numbers in by_name.items()}
