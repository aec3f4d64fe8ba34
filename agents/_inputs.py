"""A torch network's inputs: as arrays while they are stored, and as tensors for `forward`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards import Batch, History
from dinocards._util.arrays import Bytes, Flags, Indices
from dinocards.toolkit import window_of

if TYPE_CHECKING:
    import torch

_HISTORY_PARTS = [each.name for each in fields(History)]


@dataclass(frozen=True, eq=False)
class Inputs:
    """The tensors that your network's `forward` is given, with a row for each decision.

    Attributes:
        observation: The acting seat's observation, as float32 of shape (rows, features).
        action_mask: Its legal actions, as bool of shape (rows, actions).
        seat: The acting seat, as int64 of shape (rows,).
        history: A `History` whose arrays are int64 tensors, if the network has a `history_window`.
        state: The game with nothing hidden, as float32, if the network sets `uses_state`. It is
            given in training only.
    """

    observation: "torch.Tensor"
    action_mask: "torch.Tensor"
    seat: "torch.Tensor"
    history: Any = None
    state: "torch.Tensor | None" = None


class InputArrays(dict[str, NDArray[Any]]):
    """The arrays behind `Inputs`, in their own small types."""

    def with_history(self, history: History, window: int) -> Self:
        parts = dict(vars(history))
        if history.events.shape[1] > window:  # it was kept for another player
            first = np.maximum(history.length - window, 0)
            latest = first[:, None, None] + np.arange(window)[:, None]
            parts["events"] = np.take_along_axis(history.events, latest, axis=1)
            parts["length"] = history.length - first
        return type(self)(self | parts)

    def take(self, rows: Indices) -> Self:
        return type(self)({name: array.take(rows, axis=0) for name, array in self.items()})

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})

    def tensors(self, device: "torch.device | str") -> Inputs:
        import torch

        def tensor(name: str, dtype: type) -> torch.Tensor:
            # A copy, so a network may work in place.
            return torch.from_numpy(self[name].astype(dtype)).to(device)

        history: dict[str, Any] = {n: tensor(n, np.int64) for n in _HISTORY_PARTS if n in self}
        return Inputs(
            tensor("observation", np.float32),
            tensor("action_mask", np.bool_),
            tensor("seat", np.int64),
            History(**history) if history else None,
            tensor("state", np.float32) if "state" in self else None,
        )


def network_inputs(
    network: object, batch: Batch, seat: Indices, observation: Bytes, mask: Flags
) -> InputArrays:
    """These, and whatever else the network asks for. The batch has its scope of history."""
    inputs = InputArrays(observation=observation, action_mask=mask, seat=seat)
    if getattr(network, "uses_state", False):
        inputs["state"] = batch.state()
    if window := window_of(network):
        inputs = inputs.with_history(batch.history(seat), window)
    return inputs


def checked_forward(
    network: "torch.nn.Module", inputs: Inputs
) -> tuple["torch.Tensor", "torch.Tensor", tuple[Any, ...]]:
    """The logits and the value as float32, if they have the right shapes, and whatever follows."""
    from torch import Tensor

    given, wanted = network(inputs), [inputs.action_mask.shape, inputs.seat.shape]
    parts = given if isinstance(given, tuple | list) else [given]
    found = [part.shape if isinstance(part, Tensor) else type(part).__name__ for part in parts]
    if found[:2] != wanted:
        names = (each if isinstance(each, str) else str(tuple(each)) for each in found)
        raise ValueError(
            f"{type(network).__name__}.forward must return logits of shape {tuple(wanted[0])} and "
            f"a value of shape {tuple(wanted[1])}, not {' and '.join(names)}"
        )
    return parts[0].float(), parts[1].float(), tuple(parts[2:])
