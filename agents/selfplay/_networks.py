"""The network of a run: ours or the user's, new or from a checkpoint, and as an agent or a file."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from dinocards._core.agent import AgentLike, name_of
from dinocards._core.batch import Game
from dinocards._util import checks
from dinocards.agents import _checkpoints as checkpoints
from dinocards.agents._fit import identity
from dinocards.agents._inputs import Positions, outputs_of
from dinocards.agents._loading import load
from dinocards.agents._own_network import Blueprint, NetworkAgent
from dinocards.agents._policy import PolicyAgent, SoftmaxAgent
from dinocards.agents._probes import probe_of, trial_positions
from dinocards.agents._tensor_files import Facts
from dinocards.agents._torch_state import packed
from dinocards.agents.selfplay._folder import MAX_STATE_BYTES
from dinocards.agents.selfplay._manifest import Manifest
from dinocards.agents.selfplay._mlp import Mlp
from dinocards.agents.selfplay._settings import MAX_ROLLOUT_BYTES, Settings

_TRIAL_LESSONS = 3
_ROOM_FOR_A_HEADER = 2**22


def fresh(manifest: Manifest, blueprint: Blueprint | None) -> nn.Module:
    game, settings = manifest.game, manifest.settings
    if blueprint is None:
        return Mlp.fresh(game, settings.width, settings.depth, manifest.seed)
    torch.default_generator.manual_seed(manifest.seed)
    return blueprint.build(game)


def warm(
    manifest: Manifest, init: AgentLike, blueprint: Blueprint | None
) -> tuple[nn.Module, Blueprint | None]:
    """The network of `init`. The manifest takes its size."""
    game, source = manifest.game, f"init {name_of(init)!r}"
    agent = load(init, game, network=blueprint and blueprint.make)
    if isinstance(agent, NetworkAgent):
        theirs = agent.blueprint
        if blueprint and blueprint.options and blueprint.options != theirs.options:
            raise ValueError(f"{source} has the network_options {checks.show(theirs.options)}")
        manifest.inherits_value = _values_another_reward(agent, manifest)
        return theirs.copy_of(agent.network, game), theirs
    if not isinstance(agent, PolicyAgent):
        raise ValueError(f"{source} is no network; give a checkpoint, a run's folder or champion")
    if blueprint is not None:
        raise ValueError(f"{source} holds the built-in network, so {blueprint.name} cannot use it")
    policy, value = agent.weights()
    widths = [len(layer.bias) for layer in policy[:-1]]
    if len(set(widths)) != 1:
        raise ValueError(f"{source} must have hidden layers of one width, not {widths}")
    manifest.settings = replace(manifest.settings, width=widths[0], depth=len(widths))
    value = None if _values_another_reward(agent, manifest) else value
    return Mlp.like(game, policy, value, manifest.seed), None


def _values_another_reward(agent: SoftmaxAgent, manifest: Manifest) -> bool:
    return checkpoints.reward_valued([manifest.recipe()]) not in (None, agent.reward_valued)


def outline(network: nn.Module, blueprint: Blueprint | None) -> Facts:
    """What processes must share, to exchange gradients and weights."""
    parts = {name: list(getattr(part, "shape", ())) for name, part in network.state_dict().items()}
    return {
        "options": blueprint and blueprint.options,
        "frozen": [name for name, each in network.named_parameters() if not each.requires_grad],
        "lacks a value": getattr(network, "lacks_value", False),
        **{name: shape for name, shape in parts.items() if not name.endswith("_extra_state")},
    }


def set_precision(network: nn.Module, settings: Settings, device: torch.device) -> None:
    """Without the instructions, bfloat16 is emulated, and far slower than float32."""
    has_it = torch.cpu._is_avx512_bf16_supported()  # noqa: SLF001 (torch 2.8 has no public test)
    if isinstance(network, Mlp) and settings.precision == 16 and device.type == "cpu" and has_it:
        network.products = torch.bfloat16


@torch.no_grad()
def check(network: nn.Module, blueprint: Blueprint, game: Game, settings: Settings) -> None:
    """Try it on a few games, so that it is refused before anything is written."""
    name, positions = type(network).__name__, trial_positions(network, game)
    logits, value = outputs_of(network.cpu().eval(), positions.inputs("cpu"))
    if not any(each.requires_grad for each in network.parameters()):
        raise ValueError(f"{name} has no parameters to train")
    if not (logits[positions["action_mask"]].isfinite().all() and value.isfinite().all()):
        raise ValueError(f"{name} gives NaN or infinity before any training; see to its forward")
    for part, tensor in network.state_dict().items():
        if nn.parameter.is_lazy(tensor):
            raise ValueError(f"{name}'s lazy layer {part} has no shape, as forward never used it")
    arrays = packed(network.state_dict()).arrays
    for part, array in arrays.items():
        if np.isnan(array).any():
            raise ValueError(f"{name}'s {part} holds NaN, which a checkpoint cannot")

    weights = sum(array.nbytes for array in arrays.values())
    row = sum(array.nbytes for array in positions.values()) // len(positions["seat"])
    for what, size, most in (
        ("weights", weights, checkpoints.MAX_BYTES - _ROOM_FOR_A_HEADER),
        ("pool", weights * (settings.pool_size + 3), MAX_STATE_BYTES // 2),
        ("inputs in a rollout", row * settings.tables * settings.rollout, MAX_ROLLOUT_BYTES),
    ):
        if size > most:
            raise ValueError(f"{name}'s {what} would take {size:,} bytes; the limit is {most:,}")

    if "state" in positions:
        _check_blind_policy(network, positions)
    shaken = blueprint.copy_of(network, game)
    for each in shaken.parameters():  # weights that start at 0 would hide a dependence
        if each.requires_grad:
            each.add_(torch.randn_like(each), alpha=0.1)
    if "state" in positions:
        _check_blind_policy(shaken, positions)
    # In learning it may change something that it does not save. Only the policy is on trial.
    with suppress(TypeError, AttributeError):
        for _ in range(_TRIAL_LESSONS):
            outputs_of(shaken.train(), replace(positions.inputs("cpu"), state=None))
    blueprint.copy_of(shaken.eval(), game)


def _check_blind_policy(network: nn.Module, positions: Positions) -> None:
    name, inputs = type(network).__name__, positions.inputs("cpu")
    informed = outputs_of(network, inputs)[0]
    problem = "inputs.state is None outside training, so only the value may depend on it"
    try:
        blind = outputs_of(network, replace(positions.inputs("cpu"), state=None))[0]
    except (TypeError, AttributeError) as error:
        raise ValueError(f"{name} fails without the state ({error}): {problem}") from error
    if not torch.allclose(informed, blind, atol=1e-5):
        raise ValueError(f"{name}'s logits change with the state: {problem}")


def as_agent(
    network: nn.Module, blueprint: Blueprint | None, manifest: Manifest, seed: int
) -> SoftmaxAgent:
    agent: SoftmaxAgent
    if blueprint is not None:
        agent = NetworkAgent(blueprint.copy_of(network, manifest.game), blueprint, seed, "selfplay")
    else:
        assert isinstance(network, Mlp)
        policy, value = network.exported()
        agent = PolicyAgent(policy, seed, "selfplay", value=value)
    agent.reward_valued = checkpoints.reward_valued([*manifest.earlier, manifest.recipe()])
    return agent.made_for(identity(manifest.game))


def probed(network: nn.Module, blueprint: Blueprint | None, game: Game) -> Facts:
    """What lets a file tell the network's class from another, as that plays on the CPU."""
    if blueprint is None:
        return {}
    return {"probe": probe_of(blueprint.copy_of(network, game).cpu(), game)}


def as_checkpoint(network: nn.Module, manifest: Manifest, probe: Facts) -> bytes:
    game, training = manifest.game, [*manifest.earlier, manifest.recipe()]
    if manifest.network is not None:
        arrays, layout = packed(network.state_dict())
        about = {"network": manifest.network, "layout": layout, **probe}
        return checkpoints.encode_own(arrays, about, game, training)
    assert isinstance(network, Mlp)
    policy, value = network.exported()
    return checkpoints.encode(policy, game, training, value)
