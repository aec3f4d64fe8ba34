"""A learner as the arrays and counters that resuming needs."""

import re
from typing import Any

from dinocards.agents._tensor_files import Arrays
from dinocards.agents._torch_state import (
    Packed,
    check_shapes,
    load_into,
    packed,
    unpacked,
)
from dinocards.agents.selfplay._ppo import Learner

_SOURCE = "the saved run"


def saved(learner: Learner) -> Packed:
    return packed(_state(learner))


def counters(learner: Learner) -> dict[str, int]:
    return {
        "updates": learner.updates,
        "descents": learner.optimiser.steps,
        "pool": len(learner.pool),
        "critic_updates": learner.critic_updates,
    }


def restore(
    learner: Learner, arrays: Arrays, counts: dict[str, int], layout: object = None
) -> None:
    learner.updates, learner.optimiser.steps = counts["updates"], counts["descents"]
    learner.critic_updates = counts["critic_updates"]
    learner.pool = [learner.copy_of(learner.network) for _ in range(counts["pool"])]
    if "mean" in arrays:
        arrays = _from_format_1(arrays, counts["pool"])
    state = unpacked(arrays, layout, _SOURCE)

    def taken(prefix: str) -> dict[str, Any]:
        names = [name for name in state if name.startswith(prefix)]
        return {name.removeprefix(prefix): state.pop(name) for name in names}

    load_into(learner.network, taken("network."), _SOURCE)
    for number, past in enumerate(learner.pool):
        load_into(past, taken(f"pool.{number}."), _SOURCE)
    check_shapes(averages := _optimiser_state(learner), state, _SOURCE)
    for name, tensor in averages.items():
        tensor.copy_(state[name])


def _state(learner: Learner) -> dict[str, Any]:
    state = learner.network.state_dict(prefix="network.") | _optimiser_state(learner)
    for number, past in enumerate(learner.pool):
        state |= past.state_dict(prefix=f"pool.{number}.")
    return state


def _optimiser_state(learner: Learner) -> dict[str, Any]:
    return {
        f"optimiser.{number}.{name}": tensor
        for number, state in enumerate(learner.optimiser.states)
        for name, tensor in state.items()
    }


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
