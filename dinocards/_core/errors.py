"""Errors and warnings that more than one module raises."""

import importlib
from types import ModuleType

FORFEIT_ADVICE = (
    "Choose among the actions that the mask allows. With sb3-contrib, pass action_masks= to "
    "predict and evaluate with MaskableEvalCallback."
)


class IllegalActionError(ValueError):
    """An action that exists, but that the rules do not allow in this position."""

    __module__ = "dinocards"


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this needs {module.partition('.')[0]}, which cannot be imported ({error}); "
            f'in a clone of dinocards, run: pip install ".[{extra}]"'
        ) from error
