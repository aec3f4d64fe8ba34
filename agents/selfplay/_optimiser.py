"""The optimisers: SOAP, or any of torch's behind the same few methods."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from dinocards._util import checks
from dinocards.agents._tensor_files import Facts
from dinocards.agents._torch_state import as_real, check_names, check_shapes

BETA1, BETA2 = 0.9, 0.99
PRECONDITION_EVERY = 32  # steps
# A matrix with a longer side gets plain Adam, as vectors do: eigenvectors cost its cube.
MAX_PRECONDITIONED = 2048
_EPSILON = 1e-7


class TorchOptimiser:
    """A `torch.optim.Optimizer` whose groups' learning rates keep their proportions."""

    def __init__(self, make: Callable[[list[Tensor]], Any], parameters: list[Tensor]) -> None:
        self._inner = inner = make([*parameters])
        if not isinstance(inner, torch.optim.Optimizer):
            raise ValueError(f"optimizer gave {checks.show(inner)}, not a torch.optim.Optimizer")
        self.parameters = [each for group in inner.param_groups for each in group["params"]]
        if not {*map(id, self.parameters)} <= {*map(id, parameters)}:
            raise ValueError(
                "optimizer may train only the parameters that it is given, as no others are "
                "saved; make them part of your network"
            )
        self._rates = [
            checks.number(group.get("lr"), 0, 1, "the optimizer's lr")
            for group in inner.param_groups
        ]
        self.own_rate = max(self._rates)
        self.steps = 0
        # As it was made: some optimisers keep running figures among their options.
        made = {"class": type(inner).__name__, **inner.defaults, "lr": self._rates}
        self.options: Facts = json.loads(json.dumps(made, default=lambda x: type(x).__name__))

    def state_dict(self, prefix: str) -> dict[str, Any]:
        return {f"{prefix}torch": self._inner.state_dict()}

    def load_state_dict(self, saved: Mapping[str, Any], prefix: str, source: str) -> None:
        check_names(self.state_dict(prefix), saved, source)
        try:
            self._inner.load_state_dict(saved[f"{prefix}torch"])
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            raise ValueError(
                f"{source} does not fit this optimizer: {checks.show(error)}"
            ) from None

    def step(self, gradients: list[Tensor], rate: float) -> None:
        """`rate` is that of the fastest group."""
        self.steps += 1
        for group, own in zip(self._inner.param_groups, self._rates, strict=True):
            group["lr"] = rate * own / self.own_rate if self.own_rate else rate
        for parameter, gradient in zip(self.parameters, gradients, strict=True):
            parameter.grad = torch.empty_like(parameter)
            as_real(parameter.grad).copy_(gradient)
        self._inner.step()
        for parameter in self.parameters:  # or every copy of the network would carry them
            parameter.grad = None


class Soap:
    """SOAP (Vyas et al., 2024): Adam, in the eigenbasis of each matrix's gradient covariance.

    On small networks it adds little to the cost of a step, and learns much more from it. It is no
    `torch.optim.Optimizer`, as making one of those spends over a second on imports.
    """

    def __init__(self, parameters: list[Tensor]) -> None:
        self.parameters = parameters
        self.steps = 0
        self.states = [_initial_state(as_real(parameter)) for parameter in parameters]

    def state_dict(self, prefix: str) -> dict[str, Tensor]:
        return {
            f"{prefix}{number}.{name}": tensor
            for number, state in enumerate(self.states)
            for name, tensor in state.items()
        }

    def load_state_dict(self, saved: Mapping[str, Any], prefix: str, source: str) -> None:
        moments = self.state_dict(prefix)
        check_shapes(moments, saved, source)
        for name, tensor in moments.items():
            tensor.copy_(saved[name])

    @torch.no_grad()
    def step(self, gradients: list[Tensor], rate: float) -> None:
        self.steps += 1
        rate *= (1 - BETA2**self.steps) ** 0.5 / (1 - BETA1**self.steps)
        parameters = map(as_real, self.parameters)  # as the gradients of complex ones are given
        for parameter, given, state in zip(parameters, gradients, self.states, strict=True):
            gradient = given.reshape_as(state["momentum"]).float()
            if "left_axes" not in state:
                parameter.add_(_adam(state, gradient).view_as(parameter), alpha=-rate)
                continue
            left, right = state["left_axes"], state["right_axes"]
            direction = left @ _adam(state, left.T @ gradient @ right) @ right.T
            parameter.add_(direction.view_as(parameter), alpha=-rate)
            state["left_covariance"].addmm_(gradient, gradient.T, beta=BETA2)
            state["right_covariance"].addmm_(gradient.T, gradient, beta=BETA2)
            if self.steps % PRECONDITION_EVERY == 0:
                _update_eigenbasis(state)


def _adam(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    state["momentum"].lerp_(gradient, 1 - BETA1)
    state["square"].lerp_(gradient.square(), 1 - BETA2)
    return state["momentum"] / state["square"].sqrt().add_(_EPSILON)


def _initial_state(parameter: Tensor) -> dict[str, Tensor]:
    """A tensor of more dimensions counts as a matrix. The keys are those of saved runs."""
    shape = parameter.flatten(1).shape if parameter.ndim > 1 else parameter.shape
    state = {part: torch.zeros(shape, device=parameter.device) for part in ("momentum", "square")}
    if len(shape) == 2 and max(shape) <= MAX_PRECONDITIONED:
        for side, size in zip(("left", "right"), shape, strict=True):
            state[f"{side}_covariance"] = torch.zeros(size, size, device=parameter.device)
            state[f"{side}_axes"] = torch.eye(size, device=parameter.device)
    return state


def _update_eigenbasis(state: dict[str, Tensor]) -> None:
    """Take the covariances' eigenvectors as axes, and carry the running averages over to them."""
    changes = []
    for side in ("left", "right"):
        # In double precision: unused features leave many equal eigenvalues.
        covariance = state[f"{side}_covariance"]
        precise = (covariance if covariance.is_cuda else covariance.cpu()).double()  # mps has none
        axes = torch.linalg.eigh(precise).eigenvectors.float().to(covariance.device)
        changes.append(axes.T @ state[f"{side}_axes"])
        state[f"{side}_axes"].copy_(axes)
    left, right = changes
    state["momentum"].copy_(left @ state["momentum"] @ right.T)
    state["square"].copy_(left.square() @ state["square"] @ right.square().T)
