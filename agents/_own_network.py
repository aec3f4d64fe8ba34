"""A user's torch network: how it is made, recognised in a file, and played.

A probe is a network's outputs on a few inputs. It tells whether a copy, or a class that is given
for a checkpoint, is the same network.
"""

import copy
import json
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import nn

from dinocards import Batch, Game, View
from dinocards._util import checks
from dinocards.agents._fingerprints import hashed, scope_parts
from dinocards.agents._inputs import InputArrays, checked_forward, network_inputs
from dinocards.agents._loading import load
from dinocards.agents._policy import Floats, SoftmaxAgent, chunks
from dinocards.agents._stored import check_class_name
from dinocards.agents._tensor_files import Arrays, Facts
from dinocards.agents._torch_state import flatten_state, load_into, unflatten_state
from dinocards.toolkit import scope_of, shown_to, window_of

_PROBE_GAMES, _PROBE_STEPS = 32, 12
_SAVED_ROWS = 8
_TOLERANCE, _COARSE_TOLERANCE = 1e-3, 5e-2  # with room for another processor's order of sums


def qualified_name(function: Any) -> str:
    """As `package.module:name`. It is kept as a record, and never imported."""
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


class NetworkFactory(NamedTuple):
    """A network's class, or a function that makes one, and its keywords."""

    make: Callable[..., nn.Module]
    options: dict[str, Any]

    @classmethod
    def of(cls, network: Any, options: object) -> "NetworkFactory":
        if isinstance(network, nn.Module) or not callable(network):
            raise ValueError(
                "network must be a torch.nn.Module's class, which is called with the game and "
                f"network_options, not {checks.show(network)}"
            )
        given = dict(checks.mapping({} if options is None else options, "network_options"))
        try:
            # It is made from what a checkpoint will hold, so it cannot differ once it is loaded.
            return cls(network, json.loads(json.dumps(given, allow_nan=False)))
        except (TypeError, ValueError) as error:
            raise ValueError(f"network_options are saved as JSON, and {error}") from None

    @property
    def name(self) -> str:
        return qualified_name(self.make)

    def facts(self) -> Facts:
        return {"name": self.name, "options": self.options}

    def build(self, game: Game) -> nn.Module:
        try:
            network = self.make(game, **copy.deepcopy(self.options))
        except TypeError as error:
            raise ValueError(
                f"cannot make the network {self.name} from the game and the options "
                f"{checks.show(self.options)}: {checks.printable(str(error))}"
            ) from error
        if not isinstance(network, nn.Module):
            raise ValueError(f"{self.name} gave {checks.show(network)}, not a torch.nn.Module")
        return network

    def copy_of(self, network: nn.Module, game: Game) -> nn.Module:
        """Made as a checkpoint's is, from the class and the state, and checked to play alike.

        `deepcopy` would fail on a kept activation, and share a compiled `forward`.
        """
        if getattr(network, "deep_copy_is_exact", False):
            return copy.deepcopy(network)
        state = unflatten_state(*flatten_state(network.state_dict()), "a copy")
        twin = self._with_state(state, game, "a copy")
        trained = {id(each) for each in network.parameters() if each.requires_grad}
        if any(id(each) in trained for each in twin.parameters()):
            raise ValueError(f"{self.name} must make a network with weights of its own each time")
        device, inputs = next(network.parameters()).device, probe_inputs(network, game)
        original, copied = _probe_outputs(network, inputs), _probe_outputs(twin, inputs)
        if not _are_close(original, copied, on_a_gpu=device.type != "cpu"):
            raise ValueError(
                f"{self.name} plays differently once it is made anew from its state_dict, so no "
                "checkpoint of it would be right. Keep all that it learns, counts or draws in "
                "parameters, persistent buffers or get_extra_state"
            )
        return twin.to(device)

    def _with_state(self, state: Mapping[str, Any], game: Game, source: object) -> nn.Module:
        with torch.random.fork_rng(devices=[]):  # its first weights are thrown away
            torch.default_generator.seed()
            network = self.build(game)
        load_into(network, state, source)
        return network.eval()

    def load(self, arrays: Arrays, facts: Facts, game: Game, source: object) -> nn.Module:
        """The network of a checkpoint or a saved run, if this is the class that it was made by."""
        state = unflatten_state(arrays, facts.get("layout"), source)
        network = self._with_state(state, game, source)
        self.check_class(network, facts, source)
        return self.copy_of(network, game)

    def check_class(self, network: nn.Module, facts: Facts, source: object) -> None:
        """Refuse `network`, which holds the state of that file, if another class saved it."""
        probe = facts.get("probe")
        scope = probe.get("scope", "game") if isinstance(probe, dict) else "game"
        if scope != scope_of(network):
            raise ValueError(
                f"{source} was trained with the history_scope {checks.show(scope)}, but "
                f"{self.name} has {scope_of(network)!r}; use the class as it was then"
            )
        if "probe" not in facts:
            check_class_name(facts["network"]["name"], self.name, source)
        elif not _matches_probe(network, probe):
            raise ValueError(
                f"{source} gave other outputs than {self.name} does with the same weights; "
                "use the class as it was when it was trained"
            )


class NetworkAgent(SoftmaxAgent):
    """It plays on the CPU, by a network that nothing else holds."""

    def __init__(
        self,
        network: nn.Module,
        factory: NetworkFactory,
        seed: int,
        name: str,
        greedy: bool = False,
    ) -> None:
        super().__init__(seed, name, greedy)
        self.network, self.factory = network.cpu().eval(), factory
        self.history_window, self.history_scope = window_of(network) or 0, scope_of(network)

    @property
    def fingerprint(self) -> str:
        state = flatten_state(self.network.state_dict())
        return hashed(state, self.factory.options, self.greedy, *scope_parts(self))

    def made_greedy(self) -> Self:
        agent = copy.copy(self)
        agent.greedy = True
        return agent

    def _logits(self, view: View) -> Iterator[Floats]:
        return (logits for logits, _ in self._outputs(view))

    def _values(self, view: View) -> Iterator[Floats]:
        # A critic that learned with the state cannot be trusted without it.
        if not getattr(self.network, "uses_state", False):
            yield from (value for _, value in self._outputs(view))

    def _outputs(self, view: View) -> Iterator[tuple[Floats, Floats]]:
        inputs = InputArrays(
            observation=view.observation, action_mask=view.action_mask, seat=view.seat
        )
        if self.history_window:
            inputs = inputs.with_history(shown_to(self, view).history, self.history_window)
        for rows in chunks(view):
            chunk = InputArrays({name: array[rows] for name, array in inputs.items()})
            with torch.no_grad():
                outputs = checked_forward(self.network, chunk.tensors("cpu"))
            logits, value = (each.numpy() for each in outputs[:2])
            if not np.isfinite(logits[chunk["action_mask"]]).all():
                raise ValueError(f"agent {self.name!r} gave a legal action NaN or infinity")
            yield logits, value


def probe_inputs(network: nn.Module, game: Game) -> InputArrays:
    """Some games in mid-play, as the network would see them in training."""
    batch = _probe_games(game, window_of(network) or 0, scope_of(network, game))
    view = batch.view()
    return network_inputs(network, batch, view.seat, view.observation, view.action_mask)


@lru_cache(8)
def _probe_games(game: Game, window: int, scope: str) -> Batch:
    batch = game.batch(_PROBE_GAMES, backend="numpy", history=window, history_scope=scope)
    agent = load("random", game)
    batch.reset(seed=0)
    for _ in range(_PROBE_STEPS):
        batch.step(agent.act(batch.view()))
    return batch


@torch.no_grad()
def _probe_outputs(network: nn.Module, inputs: InputArrays) -> Floats:
    """The legal actions' logits and the values, in one row, as outside training."""
    stateless = InputArrays({name: part for name, part in inputs.items() if name != "state"})
    device = next(network.parameters(), torch.empty(0)).device
    with torch.random.fork_rng(devices=[]):  # a network may draw noise even as it plays
        torch.default_generator.manual_seed(0)
        logits, value, _ = checked_forward(network, stateless.tensors(device))
    return np.append(logits.cpu().numpy()[inputs["action_mask"]], value.cpu().numpy())


def _are_close(first: Floats, second: Floats, on_a_gpu: bool) -> bool:
    has_16_bits = not (first.view(np.uint32) & 0x1FFF).any()
    tolerance = _COARSE_TOLERANCE if on_a_gpu or has_16_bits else _TOLERANCE
    atol = tolerance * np.abs(first[np.isfinite(first)]).max(initial=1)
    return first.shape == second.shape and np.allclose(first, second, 0, atol, equal_nan=True)


def probe_of(network: nn.Module, game: Game) -> Facts:
    """For a checkpoint. It holds the inputs themselves, so that it suits any game options."""
    inputs = probe_inputs(network, game).take(np.arange(_SAVED_ROWS))
    kept = {name: part for name, part in inputs.items() if name != "state"}
    if "events" in kept:
        kept["events"] = kept["events"][:, : kept["length"].max()]
    return {
        "positions": {name: part.tolist() for name, part in kept.items()},
        "window": window_of(network) or 0,
        "scope": scope_of(network),
        "answers": _probe_outputs(network, inputs).tolist(),
    }


def _matches_probe(network: nn.Module, probe: Any) -> bool:
    """Whether the network gives the outputs that the probe recorded."""
    try:
        if probe["window"] != (window := window_of(network) or 0):
            return False
        types = {"key": np.uint64, "action_mask": np.bool_}
        inputs = InputArrays(
            {n: np.array(part, types.get(n, np.int64)) for n, part in probe["positions"].items()}
        )
        if window:
            padding = window - inputs["events"].shape[1]
            inputs["events"] = np.pad(inputs["events"], [(0, 0), (0, padding), (0, 0)])
        expected = np.array(probe["answers"], np.float32).ravel()
        return _are_close(expected, _probe_outputs(network, inputs), on_a_gpu=False)
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError, RuntimeError):
        return False  # it cannot even take those inputs
