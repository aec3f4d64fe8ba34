"""A torch `state_dict` as arrays and JSON, and back again without loss."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from dinocards._util import checks
from dinocards.agents._tensor_files import Arrays, Facts

_PLAIN = {"tensor": "float32"}, {"tensor": "int64"}


class FlatState(NamedTuple):
    """`layout` describes each entry that is not simply the array of its name."""

    arrays: Arrays
    layout: Facts


def flatten_state(state: Mapping[str, Any]) -> FlatState:
    arrays: Arrays = {}
    described = {name: _flatten(value, name, arrays) for name, value in state.items()}
    return FlatState(arrays, {name: each for name, each in described.items() if each not in _PLAIN})


def _flatten(value: Any, name: str, arrays: Arrays) -> Facts:
    """Moves the tensors within a module's extra state into `arrays`."""
    if isinstance(value, Tensor) and value.layout == torch.strided and not value.is_quantized:
        tensor = as_real(value.detach().cpu())
        if tensor.dtype != torch.float64:
            tensor = tensor.float() if tensor.is_floating_point() else tensor.long()
        arrays[name] = tensor.numpy()
        return {"tensor": str(value.dtype).removeprefix("torch.")}
    if value is None or type(value) in (bool, int, float, str):
        return {"value": value}
    if type(value) in (list, tuple):
        parts = [_flatten(each, f"{name}/{at}", arrays) for at, each in enumerate(value)]
        return {type(value).__name__: parts}
    if isinstance(value, dict) and all(type(key) in (int, str) for key in value):
        return {"dict": _flatten([[*pair] for pair in value.items()], name, arrays)["list"]}
    raise ValueError(
        f"the state {checks.show(name)} cannot be saved, as it is {checks.show(value)}; "
        "keep to dense tensors, numbers and text, and lists and dicts of those"
    )


def as_real(tensor: Tensor) -> Tensor:
    """A complex tensor gets a last dimension of 2."""
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


def unflatten_state(arrays: Arrays, layout: object, source: object) -> dict[str, Any]:
    """`layout` is None in a file that has only plain entries."""
    left = dict(arrays)
    try:
        state = {name: _unflatten(each, name, left) for name, each in dict(layout or {}).items()}  # type: ignore[call-overload]
    except (TypeError, ValueError, KeyError, RuntimeError) as error:
        raise ValueError(f"{source} has a damaged layout: {checks.show(error)}") from None
    return {name: torch.tensor(array) for name, array in left.items()} | state


def _unflatten(description: Any, name: str, arrays: Arrays) -> Any:
    def each_of(parts: list[Any]) -> list[Any]:
        return [_unflatten(part, f"{name}/{at}", arrays) for at, part in enumerate(parts)]

    match description:
        case {"tensor": str(kind)} if isinstance(dtype := vars(torch).get(kind), torch.dtype):
            tensor = torch.tensor(arrays.pop(name))
            return (torch.view_as_complex(tensor) if dtype.is_complex else tensor).to(dtype)
        case {"value": value}:
            return value
        case {"list": parts}:
            return each_of(parts)
        case {"tuple": parts}:
            return tuple(each_of(parts))
        case {"dict": pairs}:
            return dict(each_of(pairs))
    raise ValueError(description)


def load_into(network: nn.Module, saved: Mapping[str, Any], source: object) -> None:
    """By torch's own loading, which calls a module's hooks and gives lazy layers their shapes."""
    state = network.state_dict()  # which carries each module's version
    check_names(state, saved, source)
    state.update(saved)
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        check_shapes(network.state_dict(), saved, source)
        reason = checks.printable(" ".join(str(error).split())[:300])
        raise ValueError(f"{source} does not fit this network: {reason}") from None


def check_names(own: Mapping[str, Any], saved: Mapping[str, Any], source: object) -> None:
    if own.keys() != saved.keys():
        check_shapes(own, saved, source)
    for name, value in own.items():
        is_complex = [isinstance(v, Tensor) and v.is_complex() for v in (value, saved[name])]
        if is_complex == [True, False]:
            raise ValueError(
                f"{source} lacks the imaginary part of {checks.show(name)}, which dinocards 0.1.0 "
                "did not save; train it again"
            )


def check_shapes(own: Mapping[str, Any], saved: Mapping[str, Any], source: object) -> None:
    def shape(state: Mapping[str, Any], name: str) -> object:
        if name not in state:
            return "absent"
        has_shape = isinstance(state[name], Tensor) and not nn.parameter.is_lazy(state[name])
        return tuple(state[name].shape) if has_shape else "present"

    for name in sorted(own.keys() | saved.keys()):
        there, here = shape(saved, name), shape(own, name)
        if there != here and ("absent" in (there, here) or "present" not in (there, here)):
            raise ValueError(
                f"{source} does not fit this network: "
                f"{checks.show(name)} is {there} there and {here} here"
            )
