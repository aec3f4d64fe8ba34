"""A user's torch network: how it is made, named in a file, and played."""

import copy
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import nn

from dinocards._core.agent import shown_to, window_of
from dinocards._core.batch import Game, View
from dinocards._util import checks
from dinocards.agents._fingerprints import hashed
from dinocards.agents._inputs import Positions, outputs_of
from dinocards.agents._policy import Floats, SoftmaxAgent, chunks
from dinocards.agents._probes import answers, are_alike, passes, trial_positions
from dinocards.agents._tensor_files import Arrays, Facts
from dinocards.agents._torch_state import load_into, packed, unpacked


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

    def copy_of(self, network: nn.Module, game: Game) -> nn.Module:
        """Made as a checkpoint's is, from the class and the state, and checked to play alike.

        `deepcopy` would fail on a kept activation, and share a compiled `forward`.
        """
        if getattr(network, "deep_copy_is_exact", False):
            return copy.deepcopy(network)
        twin = self._holding(unpacked(*packed(network.state_dict()), "a copy"), game, "a copy")
        trained = {id(each) for each in network.parameters() if each.requires_grad}
        if any(id(each) in trained for each in twin.parameters()):
            raise ValueError(f"{self.name} must make a network with weights of its own each time")
        device, positions = next(network.parameters()).device, trial_positions(network, game)
        if not are_alike(
            answers(network, positions), answers(twin, positions), device.type != "cpu"
        ):
            raise ValueError(
                f"{self.name} plays differently once it is made anew from its state_dict, so no "
                "checkpoint of it would be right. Keep all that it learns, counts or draws in "
                "parameters, persistent buffers or get_extra_state"
            )
        return twin.to(device)

    def _holding(self, state: Mapping[str, Any], game: Game, source: object) -> nn.Module:
        with torch.random.fork_rng(devices=[]):  # its first weights are thrown away
            torch.default_generator.seed()
            network = self.build(game)
        load_into(network, state, source)
        return network.eval()

    def loaded(self, arrays: Arrays, facts: Facts, game: Game, source: object) -> nn.Module:
        """The network of a checkpoint or a saved run, if this is the class that it was made by."""
        network = self._holding(unpacked(arrays, facts.get("layout"), source), game, source)
        self.check_class(network, facts, source)
        return self.copy_of(network, game)

    def check_class(self, network: nn.Module, facts: Facts, source: object) -> None:
        """`network` holds the state of that file. Without a probe, only its name can tell."""
        if "probe" in facts:
            if not passes(network, facts["probe"]):
                raise ValueError(
                    f"{source} gave other outputs than {self.name} does with the same weights; "
                    "use the class as it was when it was trained"
                )
        elif (saved := _bare(facts["network"]["name"])) != _bare(self.name):
            raise ValueError(
                f"{source} is not of the class {self.name}. If that is the same network under a "
                f"new name, pass a subclass of it that is called {checks.show(saved)}"
            )


def _bare(name: str) -> str:
    """Without the module, which is `__main__` in the script that trained it."""
    return name.rpartition(":")[2].rpartition(".")[2]


class NetworkAgent(SoftmaxAgent):
    """It plays on the CPU, by a network that nothing else holds."""

    def __init__(
        self, network: nn.Module, blueprint: Blueprint, seed: int, name: str, greedy: bool = False
    ) -> None:
        super().__init__(seed, name, greedy)
        self.network, self.blueprint = network.cpu().eval(), blueprint
        self.history_window = window_of(network) or 0

    @property
    def fingerprint(self) -> str:
        return hashed(packed(self.network.state_dict()), self.blueprint.options, self._greedy)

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
