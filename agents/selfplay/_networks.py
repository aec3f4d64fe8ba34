"""The network of a run: ours or the user's, new or from a checkpoint, and as an agent or a file."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import torch
from torch import nn

import dinocards.agents._checkpoints as checkpoints
from dinocards import Game
from dinocards._util import checks
from dinocards.agents._fit import identity
from dinocards.agents._inputs import InputArrays, checked_forward
from dinocards.agents._loading import load
from dinocards.agents._own_network import NetworkAgent, NetworkFactory, probe_inputs, probe_of
from dinocards.agents._policy import PolicyAgent, SoftmaxAgent
from dinocards.agents._tensor_files import Facts
from dinocards.agents._torch_state import flatten_state
from dinocards.agents.selfplay._folder import MAX_STATE_BYTES
from dinocards.agents.selfplay._manifest import Manifest
from dinocards.agents.selfplay._mlp import Mlp
from dinocards.agents.selfplay._settings import MAX_ROLLOUT_BYTES, Settings
from dinocards.toolkit import AgentLike, name_of

_TRAINING_PASSES = 3
_ROOM_FOR_A_HEADER = 2**22


def new_network(manifest: Manifest, factory: NetworkFactory | None) -> nn.Module:
    game, settings = manifest.game, manifest.settings
    if factory is None:
        return Mlp.fresh(game, settings.width, settings.depth, manifest.seed)
    torch.default_generator.manual_seed(manifest.seed)
    return factory.build(game)


def warm_start(
    manifest: Manifest, init: AgentLike, factory: NetworkFactory | None
) -> tuple[nn.Module, NetworkFactory | None]:
    """The network of `init`. The manifest takes its size."""
    game, source = manifest.game, f"init {name_of(init)!r}"
    agent = load(init, game, network=factory and factory.make)
    if isinstance(agent, NetworkAgent):
        theirs = agent.factory
        if factory and factory.options and factory.options != theirs.options:
            raise ValueError(f"{source} has the network_options {checks.show(theirs.options)}")
        manifest.inherits_value = _values_another_reward(agent, manifest)
        return theirs.copy_of(agent.network, game), theirs
    if not isinstance(agent, PolicyAgent):
        raise ValueError(f"{source} is no network; give a checkpoint, a run's folder or champion")
    if factory is not None:
        raise ValueError(f"{source} holds the built-in network, so {factory.name} cannot use it")
    policy, value = agent.weights()
    widths = [len(layer.bias) for layer in policy[:-1]]
    if len(set(widths)) != 1:
        raise ValueError(f"{source} must have hidden layers of one width, not {widths}")
    manifest.settings = replace(manifest.settings, width=widths[0], depth=len(widths))
    value = None if _values_another_reward(agent, manifest) else value
    return Mlp.from_layers(game, policy, value, manifest.seed), None


def _values_another_reward(agent: SoftmaxAgent, manifest: Manifest) -> bool:
    return checkpoints.reward_valued([manifest.recipe()]) not in (None, agent.reward_valued)


def architecture(network: nn.Module, factory: NetworkFactory | None) -> Facts:
    """What processes must share, to exchange gradients and weights."""
    parts = {name: list(getattr(part, "shape", ())) for name, part in network.state_dict().items()}
    return {
        "options": factory and factory.options,
        "frozen": [name for name, each in network.named_parameters() if not each.requires_grad],
        "lacks a value": getattr(network, "lacks_value", False),
        **{name: shape for name, shape in parts.items() if not name.endswith("_extra_state")},
    }


def set_precision(network: nn.Module, settings: Settings, device: torch.device) -> None:
    """Without the instructions, bfloat16 is emulated, and far slower than float32."""
    has_it = torch.cpu._is_avx512_bf16_supported()  # noqa: SLF001 (torch 2.8 has no public test)
    if isinstance(network, Mlp) and settings.precision == 16 and device.type == "cpu" and has_it:
        network.compute_dtype = torch.bfloat16


@torch.no_grad()
def check_own_network(
    network: nn.Module, factory: NetworkFactory, game: Game, settings: Settings
) -> None:
    """Try it on a few games, so that it is refused before anything is written."""
    name, inputs = type(network).__name__, probe_inputs(network, game)
    logits, value, _ = checked_forward(network.cpu().eval(), inputs.tensors("cpu"))
    if not any(each.requires_grad for each in network.parameters()):
        raise ValueError(f"{name} has no parameters to train")
    if not (logits[inputs["action_mask"]].isfinite().all() and value.isfinite().all()):
        raise ValueError(f"{name} gives NaN or infinity before any training; see to its forward")
    for part, tensor in network.state_dict().items():
        if nn.parameter.is_lazy(tensor):
            raise ValueError(f"{name}'s lazy layer {part} has no shape, as forward never used it")
    arrays = flatten_state(network.state_dict()).arrays
    for part, array in arrays.items():
        if np.isnan(array).any():
            raise ValueError(f"{name}'s {part} holds NaN, which a checkpoint cannot")

    weights = sum(array.nbytes for array in arrays.values())
    row = sum(array.nbytes for array in inputs.values()) // len(inputs["seat"])
    for what, size, most in (
        ("weights", weights, checkpoints.MAX_BYTES - _ROOM_FOR_A_HEADER),
        ("pool", weights * (settings.pool_size + 3), MAX_STATE_BYTES // 2),
        ("inputs in a rollout", row * settings.tables * settings.rollout, MAX_ROLLOUT_BYTES),
    ):
        if size > most:
            raise ValueError(f"{name}'s {what} would take {size:,} bytes; the limit is {most:,}")

    if "state" in inputs:
        _check_logits_ignore_state(network, inputs)
    perturbed = factory.copy_of(network, game)
    for each in perturbed.parameters():  # weights that start at 0 would hide a dependence
        if each.requires_grad:
            each.add_(torch.randn_like(each), alpha=0.1)
    if "state" in inputs:
        _check_logits_ignore_state(perturbed, inputs)
    # In train() mode it may change something that it does not save. Only the policy is tested.
    with suppress(TypeError, AttributeError):
        for _ in range(_TRAINING_PASSES):
            checked_forward(perturbed.train(), replace(inputs.tensors("cpu"), state=None))
    factory.copy_of(perturbed.eval(), game)


def _check_logits_ignore_state(network: nn.Module, inputs: InputArrays) -> None:
    name = type(network).__name__
    with_state = checked_forward(network, inputs.tensors("cpu"))[0]
    problem = "inputs.state is None outside training, so only the value may depend on it"
    try:
        without_state = checked_forward(network, replace(inputs.tensors("cpu"), state=None))[0]
    except (TypeError, AttributeError) as error:
        raise ValueError(f"{name} fails without the state ({error}): {problem}") from error
    if not torch.allclose(with_state, without_state, atol=1e-5):
        raise ValueError(f"{name}'s logits change with the state: {problem}")


def as_agent(
    network: nn.Module, factory: NetworkFactory | None, manifest: Manifest, seed: int
) -> SoftmaxAgent:
    agent: SoftmaxAgent
    if factory is not None:
        agent = NetworkAgent(factory.copy_of(network, manifest.game), factory, seed, "selfplay")
    else:
        assert isinstance(network, Mlp)
        policy, value = network.exported()
        agent = PolicyAgent(policy, seed, "selfplay", value=value)
    agent.reward_valued = checkpoints.reward_valued([*manifest.earlier, manifest.recipe()])
    return agent.made_for(identity(manifest.game))


def probe_facts(network: nn.Module, factory: NetworkFactory | None, game: Game) -> Facts:
    """What lets a file tell the network's class from another, as that plays on the CPU."""
    if factory is None:
        return {}
    return {"probe": probe_of(factory.copy_of(network, game).cpu(), game)}


def as_checkpoint(network: nn.Module, manifest: Manifest, probe: Facts) -> bytes:
    game, training = manifest.game, [*manifest.earlier, manifest.recipe()]
    if manifest.network is not None:
        arrays, layout = flatten_state(network.state_dict())
        about = {"network": manifest.network, "layout": layout, **probe}
        return checkpoints.encode_own(arrays, about, game, training)
    assert isinstance(network, Mlp)
    policy, value = network.exported()
    return checkpoints.encode(policy, game, training, value)
