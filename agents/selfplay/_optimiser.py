"""SOAP (Vyas et al., 2024): Adam, in the axes along which a matrix's gradients are uncorrelated.

On small networks it adds little to the cost of a step, and learns much more from it.
"""

import torch
from torch import Tensor

from dinocards.agents._torch_state import as_real

MOMENTUM_DECAY, SQUARE_DECAY = 0.9, 0.99
STEPS_BETWEEN_TURNS = 32
LONGEST_SIDE = 2048  # eigenvectors cost its cube. Larger matrices get plain Adam, as vectors do
_EPSILON = 1e-7


class Soap:
    def __init__(self, weights: list[Tensor]) -> None:
        self.weights = weights
        self.steps = 0
        self.states = [_blank_state(as_real(weight)) for weight in weights]

    @torch.no_grad()
    def step(self, gradients: list[Tensor], rate: float) -> None:
        self.steps += 1
        rate *= (1 - SQUARE_DECAY**self.steps) ** 0.5 / (1 - MOMENTUM_DECAY**self.steps)
        weights = map(as_real, self.weights)  # as the gradients of complex ones are given
        for weight, given, state in zip(weights, gradients, self.states, strict=True):
            gradient = given.reshape_as(state["momentum"]).float()
            if "left_axes" not in state:
                weight.add_(_adam(state, gradient).view_as(weight), alpha=-rate)
                continue
            left, right = state["left_axes"], state["right_axes"]
            direction = left @ _adam(state, left.T @ gradient @ right) @ right.T
            weight.add_(direction.view_as(weight), alpha=-rate)
            state["left_covariance"].addmm_(gradient, gradient.T, beta=SQUARE_DECAY)
            state["right_covariance"].addmm_(gradient.T, gradient, beta=SQUARE_DECAY)
            if self.steps % STEPS_BETWEEN_TURNS == 0:
                _turn(state)


def _adam(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    state["momentum"].lerp_(gradient, 1 - MOMENTUM_DECAY)
    state["square"].lerp_(gradient.square(), 1 - SQUARE_DECAY)
    return state["momentum"] / state["square"].sqrt().add_(_EPSILON)


def _blank_state(weight: Tensor) -> dict[str, Tensor]:
    """A tensor of more dimensions counts as a matrix."""
    shape = weight.flatten(1).shape if weight.ndim > 1 else weight.shape
    state = {part: torch.zeros(shape, device=weight.device) for part in ("momentum", "square")}
    if len(shape) == 2 and max(shape) <= LONGEST_SIDE:
        for side, size in zip(("left", "right"), shape, strict=True):
            state[f"{side}_covariance"] = torch.zeros(size, size, device=weight.device)
            state[f"{side}_axes"] = torch.eye(size, device=weight.device)
    return state


def _turn(state: dict[str, Tensor]) -> None:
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
