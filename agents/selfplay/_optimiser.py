"""SOAP (Vyas et al., 2024): Adam, in the axes along which a matrix's gradients are uncorrelated.

On networks this small it adds little to the cost of a step, and learns much more from it.
"""

import torch
from torch import Tensor

MOMENTUM_DECAY, SQUARE_DECAY = 0.9, 0.99
STEPS_BETWEEN_TURNS = 32
_EPSILON = 1e-7


class Soap:
    def __init__(self, matrices: list[Tensor]) -> None:
        self.matrices = matrices
        self.steps = 0
        self.states = [_blank_state(matrix) for matrix in matrices]

    @torch.no_grad()
    def step(self, gradients: list[Tensor], rate: float) -> None:
        self.steps += 1
        rate *= (1 - SQUARE_DECAY**self.steps) ** 0.5 / (1 - MOMENTUM_DECAY**self.steps)
        for matrix, gradient, state in zip(self.matrices, gradients, self.states, strict=True):
            left, right = state["left_axes"], state["right_axes"]
            turned = left.T @ gradient @ right
            state["momentum"].lerp_(turned, 1 - MOMENTUM_DECAY)
            state["square"].lerp_(turned.square_(), 1 - SQUARE_DECAY)
            direction = state["momentum"] / state["square"].sqrt().add_(_EPSILON)
            matrix.addmm_(left @ direction, right.T, alpha=-rate)
            state["left_covariance"].addmm_(gradient, gradient.T, beta=SQUARE_DECAY)
            state["right_covariance"].addmm_(gradient.T, gradient, beta=SQUARE_DECAY)
            if self.steps % STEPS_BETWEEN_TURNS == 0:
                _turn(state)


def _blank_state(matrix: Tensor) -> dict[str, Tensor]:
    state = {"momentum": torch.zeros_like(matrix), "square": torch.zeros_like(matrix)}
    for side, size in zip(("left", "right"), matrix.shape, strict=True):
        state[f"{side}_covariance"] = matrix.new_zeros(size, size)
        state[f"{side}_axes"] = torch.eye(size, device=matrix.device)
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
