"""A user's torch network: how it is made, named in a file, and played."""

import copy
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from dinocards._core.agent import shown_to, window_of
from dinocards._core.game import Game
from dinocards._core.view import View
from dinocards._util import checks
from dinocards.agents._inputs import Inputs, Positions
from dinocards.agents._policy import Floats, SoftmaxAgent, chunks
from dinocards.agents._tensor_files import Arrays, Facts


class Blueprint(NamedTuple):
    """A network's class, or a function that makes one, and its keywords."""

    make: Callable[..., nn.Module]
    options: dict[str, Any]

    @classmethod
    def of(cls, network: Any, options: object) -> "Blueprint":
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
        named: Any = self.make if hasattr(self.make, "__qualname__") else type(self.make)
        return f"{named.__module__}:{named.__qualname__}"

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


def outputs_of(network: nn.Module, inputs: Inputs) -> tuple[Tensor, Tensor]:
    """The logits and the value as float32, if they have the right shapes."""
    given, wanted = network(inputs), [inputs.action_mask.shape, inputs.seat.shape]
    parts = given if isinstance(given, tuple | list) else [given]
    found = [part.shape if isinstance(part, Tensor) else type(part).__name__ for part in parts]
    if found != wanted:
        shown = (each if isinstance(each, str) else str(tuple(each)) for each in found)
        raise ValueError(
            f"{type(network).__name__}.forward must return logits of shape {tuple(wanted[0])} and "
            f"a value of shape {tuple(wanted[1])}, not {' and '.join(shown)}"
        )
    return parts[0].float(), parts[1].float()


def arrays_of(tensors: Mapping[str, Tensor]) -> Arrays:
    """As a file holds them: float32 or int64."""
    return {
        name: tensor.detach().to("cpu", _stored_type(tensor)).numpy()
        for name, tensor in tensors.items()
    }


def _stored_type(tensor: Tensor) -> torch.dtype:
    return torch.float32 if tensor.is_floating_point() else torch.int64


def fill(tensors: Mapping[str, Tensor], arrays: Arrays, source: object) -> None:
    """Copy the arrays into the tensors of the same names, or refuse them all."""
    for name in sorted(tensors.keys() | arrays.keys()):
        there = arrays[name].shape if name in arrays else "absent"
        here = tuple(tensors[name].shape) if name in tensors else "absent"
        if there != here:
            raise ValueError(
                f"{source} does not fit this network: "
                f"{checks.show(name)} is {there} there and {here} here"
            )
    for name, tensor in tensors.items():
        tensor.detach().copy_(torch.tensor(arrays[name]))


class NetworkAgent(SoftmaxAgent):
    """It plays by a copy of the network as that was when the agent was made, on the CPU."""

    def __init__(
        self, network: nn.Module, blueprint: Blueprint, seed: int, name: str, greedy: bool = False
    ) -> None:
        super().__init__(seed, name, greedy)
        self.network, self.blueprint = copy.deepcopy(network).cpu().eval(), blueprint
        self.history_window = window_of(network) or 0

    def made_greedy(self) -> Self:
        agent = copy.copy(self)
        vars(agent).update(_greedy=True)
        return agent

    def _logits(self, view: View) -> Iterator[Floats]:
        return (logits for logits, _ in self._outputs(view))

    def _values(self, view: View) -> Iterator[Floats]:
        # A critic that learned with the state cannot be trusted without it.
        if not getattr(self.network, "uses_state", False):
            yield from (value for _, value in self._outputs(view))

    def _outputs(self, view: View) -> Iterator[tuple[Floats, Floats]]:
        positions = Positions(
            observation=view.observation, action_mask=view.action_mask, seat=view.seat
        )
        if self.history_window:
            positions = positions.with_history(shown_to(self, view).history, self.history_window)
        for rows in chunks(view):
            chunk = Positions({name: array[rows] for name, array in positions.items()})
            with torch.no_grad():
                logits, value = (t.numpy() for t in outputs_of(self.network, chunk.inputs("cpu")))
            if not np.isfinite(logits[chunk["action_mask"]]).all():
                raise ValueError(f"agent {self.name!r} gave a legal action NaN or infinity")
            yield logits, value
