"""The network of a run: ours or the user's, new or from a checkpoint, and as an agent or a file."""

import copy
from dataclasses import replace

import torch
from torch import nn

from dinocards._core.agent import AgentLike, history_for, load
from dinocards._core.game import Game
from dinocards._core.names import name_of
from dinocards._util import checks
from dinocards.agents import _checkpoints as checkpoints
from dinocards.agents._fit import identity
from dinocards.agents._own_network import Blueprint, NetworkAgent, arrays_of, outputs_of
from dinocards.agents._policy import PolicyAgent, SoftmaxAgent
from dinocards.agents.selfplay._folder import MAX_STATE_BYTES
from dinocards.agents.selfplay._manifest import Manifest
from dinocards.agents.selfplay._mlp import Mlp
from dinocards.agents.selfplay._ppo import shown
from dinocards.agents.selfplay._settings import MAX_ROLLOUT_BYTES, Settings

_TRIAL_GAMES, _TRIAL_STEPS = 32, 12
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
        return copy.deepcopy(agent.network), theirs
    if not isinstance(agent, PolicyAgent):
        raise ValueError(f"{source} is no network; give a checkpoint, a run's folder or champion")
    if blueprint is not None:
        raise ValueError(f"{source} holds the built-in network, so {blueprint.name} cannot use it")
    policy, value = agent.weights()
    widths = [len(layer.bias) for layer in policy[:-1]]
    if len(set(widths)) != 1:
        raise ValueError(f"{source} must have hidden layers of one width, not {widths}")
    manifest.settings = replace(manifest.settings, width=widths[0], depth=len(widths))
    return Mlp.like(game, policy, value, manifest.seed), None


def set_precision(network: nn.Module, settings: Settings, device: torch.device) -> None:
    """Without the instructions, bfloat16 is emulated, and far slower than float32."""
    has_it = torch.cpu._is_avx512_bf16_supported()  # noqa: SLF001 (torch 2.8 has no public test)
    if isinstance(network, Mlp) and settings.precision == 16 and device.type == "cpu" and has_it:
        network.products = torch.bfloat16


@torch.no_grad()
def check(network: nn.Module, game: Game, settings: Settings) -> None:
    """Try it on a few games, so that it is refused before anything is written."""
    name = type(network).__name__
    batch = game.batch(_TRIAL_GAMES, history=history_for([network]))
    step, agent = batch.reset(seed=0), load("random", game)
    for _ in range(_TRIAL_STEPS):
        step = batch.step(agent.act(batch.view()))
    positions = shown(network, batch, step.seat, step.observation, step.action_mask)
    outputs_of(network.cpu().eval(), positions.inputs("cpu"))
    if not any(each.requires_grad for each in network.parameters()):
        raise ValueError(f"{name} has no parameters to train")

    weights = sum(array.nbytes for array in arrays_of(network.state_dict()).values())
    row = sum(array.nbytes for array in positions.values()) // _TRIAL_GAMES
    for what, size, most in (
        ("weights", weights, checkpoints.MAX_BYTES - _ROOM_FOR_A_HEADER),
        ("pool", weights * (settings.pool_size + 3), MAX_STATE_BYTES // 2),
        ("inputs in a rollout", row * settings.tables * settings.rollout, MAX_ROLLOUT_BYTES),
    ):
        if size > most:
            raise ValueError(f"{name}'s {what} would take {size:,} bytes; the limit is {most:,}")

    if "state" in positions:
        shaken = copy.deepcopy(network)  # weights that start at 0 would hide a dependence
        for each in shaken.parameters():
            each.add_(torch.randn_like(each), alpha=0.1)
        informed = outputs_of(shaken, positions.inputs("cpu"))[0]
        del positions["state"]
        problem = "inputs.state is None outside training, so only the value may depend on it"
        try:
            blind = outputs_of(shaken, positions.inputs("cpu"))[0]
        except (TypeError, AttributeError) as error:
            raise ValueError(f"{name} fails without the state ({error}): {problem}") from error
        if not torch.allclose(informed, blind, atol=1e-5):
            raise ValueError(f"{name}'s logits change with the state: {problem}")


def as_agent(
    network: nn.Module, blueprint: Blueprint | None, manifest: Manifest, seed: int
) -> SoftmaxAgent:
    agent: SoftmaxAgent
    if blueprint is not None:
        agent = NetworkAgent(network, blueprint, seed, "selfplay")
    else:
        assert isinstance(network, Mlp)
        policy, value = network.exported()
        agent = PolicyAgent(policy, seed, "selfplay", value=value)
    agent.reward_valued = checkpoints.reward_valued([manifest.recipe()])
    return agent.made_for(identity(manifest.game))


def as_checkpoint(network: nn.Module, manifest: Manifest) -> bytes:
    game, training = manifest.game, [*manifest.earlier, manifest.recipe()]
    if manifest.network is not None:
        arrays = arrays_of(network.state_dict())
        return checkpoints.encode_own(arrays, manifest.network, game, training)
    assert isinstance(network, Mlp)
    policy, value = network.exported()
    return checkpoints.encode(policy, game, training, value)
