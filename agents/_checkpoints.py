"""Agents in files."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

import dinocards.agents._tensor_files as tensor_files
from dinocards import Game
from dinocards._util import checks
from dinocards._util.extras import require
from dinocards._util.files import FilePath, expanded
from dinocards.agents._fit import check_fit, identity
from dinocards.agents._loading import AGENT_FILE
from dinocards.agents._policy import Layer, PolicyAgent, SoftmaxAgent
from dinocards.agents._tensor_files import Arrays, Facts

MAX_BYTES = 2**27
MAX_LAYERS = 16
MAX_WIDTH = 8192
_KIND = "agent"


def load_checkpoint(
    path: FilePath,
    game: Game,
    seed: int,
    *,
    greedy: bool = False,
    network: Callable[..., Any] | None = None,
    any_ruleset: bool = False,
) -> SoftmaxAgent:
    """The agent in a checkpoint, or in a run's folder."""
    file = expanded(path)
    if file.is_dir():
        file /= AGENT_FILE
    arrays, facts = tensor_files.read(_KIND, file, MAX_BYTES)
    check_fit(facts, game, file, any_ruleset)
    name, greedy = checks.printable(str(path)), checks.boolean(greedy, "greedy")
    agent: SoftmaxAgent
    if (own := own_network(facts, file)) is None:
        layers, value = _layers(arrays, game, file)
        agent = PolicyAgent(layers, seed, name, greedy, value)
    elif network is None:
        raise needs_its_class(own, file)
    else:
        require("torch", "train")
        from dinocards.agents._own_network import NetworkAgent, NetworkFactory

        factory = NetworkFactory.of(network, own["options"])
        source = f"{file}, saved from {checks.show(own['name'])},"
        module = factory.load(arrays, facts, game, source)
        agent = NetworkAgent(module, factory, seed, name, greedy)
    agent.reward_valued = reward_valued(facts.get("training"))
    return agent.made_for({key: facts.get(key) for key in identity(game)})


def own_network(facts: Facts, source: object) -> Facts | None:
    """The name and options of a user's network; None for the built-in one."""
    match facts.get("network"):
        case None:
            return None
        case {"name": str(name), "options": dict(options)}:
            return {"name": name, "options": options}
    raise tensor_files.damaged(source, "its network must have a name and options")


def needs_its_class(own: Facts, source: object) -> ValueError:
    return ValueError(
        f"{source} holds the weights of the network {checks.show(own['name'])}, and no code; "
        "pass that class as network=, or with --network package.module:name"
    )


def reward_valued(training: object) -> str | None:
    """The `reward` whose sum in self-play the network's value predicts, if it learned no other."""
    rewards = set(map(_reward_learned, training)) if isinstance(training, list) else set()
    return rewards.pop() if len(rewards) == 1 else None


def _reward_learned(part: object) -> str | None:
    match part:
        case {"inherits_value": True} | {"loss": str()}:  # which may teach the value anything
            return None
        case {"opponent": None, "settings": {"discount": 1}, "options": {"reward": reward}, **rest}:
            mix = rest.get("mix")
            entries = [each for each in mix if isinstance(each, dict)] if type(mix) is list else []
            rewards = {str(each.get("reward", reward)) for each in entries or [{}]}
            return rewards.pop() if len(rewards) == 1 else None
    return None


def encode(
    layers: Sequence[Layer], game: Game, training: list[Facts], value: Layer | None = None
) -> bytes:
    named = [*enumerate(layers), *([("value", value)] if value else [])]
    arrays = {
        f"{name}.{part}": np.asarray(array, np.float32)
        for name, layer in named
        for part, array in layer._asdict().items()
    }
    return tensor_files.encode(_KIND, arrays, identity(game) | {"training": training})


def encode_own(arrays: Arrays, about: Facts, game: Game, training: list[Facts]) -> bytes:
    """`about` has the network's name and options, its state's layout, and a probe."""
    return tensor_files.encode(_KIND, arrays, identity(game) | about | {"training": training})


def _layers(arrays: Arrays, game: Game, source: object) -> tuple[list[Layer], Layer | None]:
    """The policy's, and the value's if there is one."""
    has_value = "value.weight" in arrays
    depth = len(arrays) // 2 - has_value
    names = [*map(str, range(depth)), *["value"] * has_value]
    expected = {f"{name}.{part}" for name in names for part in Layer._fields}
    if not 1 <= depth <= MAX_LAYERS or arrays.keys() != expected:
        raise tensor_files.damaged(
            source, f"it must hold 0.weight, 0.bias and so on, for 1 to {MAX_LAYERS} layers"
        )
    if not all(a.dtype == np.float32 and a.size and np.isfinite(a).all() for a in arrays.values()):
        raise tensor_files.damaged(source, "its layers must be float32, finite and not empty")
    layers = [Layer(arrays[f"{name}.weight"], arrays[f"{name}.bias"]) for name in names]
    widths = [
        game.observation_size,
        *(min(bias.size, MAX_WIDTH) for _, bias in layers[: depth - 1]),
    ]
    shapes = [*pairwise([*widths, len(game.actions)]), (widths[-1], 1)]
    for name, (weight, bias), shape in zip(names, layers, shapes, strict=False):
        if (weight.shape, bias.shape) != (shape, shape[1:]):
            raise tensor_files.damaged(
                source,
                f"layer {name} has the shapes {weight.shape} and {bias.shape}, "
                f"not {shape} and {shape[1:]}",
            )
    return layers[:depth], layers[-1] if has_value else None
