"""A learner as the arrays and counters that resuming needs."""

import copy
import re

from torch import Tensor

from dinocards.agents._own_network import arrays_of, fill
from dinocards.agents._tensor_files import Arrays
from dinocards.agents.selfplay._ppo import Learner


def arrays(learner: Learner) -> Arrays:
    return arrays_of(_tensors(learner))


def counters(learner: Learner) -> dict[str, int]:
    return {
        "updates": learner.updates,
        "descents": learner.optimiser.steps,
        "pool": len(learner.pool),
        "critic_updates": learner.critic_updates,
    }


def restore(learner: Learner, saved: Arrays, counts: dict[str, int]) -> None:
    learner.updates, learner.optimiser.steps = counts["updates"], counts["descents"]
    learner.critic_updates = counts["critic_updates"]
    learner.pool = [copy.deepcopy(learner.network) for _ in range(counts["pool"])]
    if "mean" in saved:
        saved = _from_format_1(saved, counts["pool"])
    fill(_tensors(learner), saved, "the saved run")


def _tensors(learner: Learner) -> dict[str, Tensor]:
    tensors = learner.network.state_dict(prefix="network.")
    for number, state in enumerate(learner.optimiser.states):
        tensors |= {f"optimiser.{number}.{name}": tensor for name, tensor in state.items()}
    for number, past in enumerate(learner.pool):
        tensors |= past.state_dict(prefix=f"pool.{number}.")
    return tensors


def _from_format_1(saved: Arrays, pool: int) -> Arrays:
    """It numbers the matrices, and has one `mean` and `scale` for the network and its pool."""
    owners = ["network", *(f"pool.{number}" for number in range(pool))]
    upgraded: Arrays = {}
    for name, array in saved.items():
        if name in ("mean", "scale"):
            upgraded |= {f"{owner}.{name}": array for owner in owners}
        else:
            upgraded[re.sub(r"^(network|pool\.\d+)\.", r"\1.matrices.", name)] = array
    return upgraded
