"""Telling agents apart by what they hold, since a name can come to mean another agent."""

import hashlib
import inspect
import json

import numpy as np

from dinocards.toolkit import scope_of


def fingerprint_of(agent: object) -> str | None:
    """Its attribute `fingerprint`, which changes when its way of playing does. None if unknown.

    Neither a wrapper nor a subclass of one of our agents inherits that agent's.
    """
    if (found := inspect.getattr_static(agent, "fingerprint", None)) is None:
        return None
    is_inherited = isinstance(found, property) and _is_ours(found.fget)
    if is_inherited and ("act" in vars(agent) or not _is_ours(type(agent))):
        return None
    given = agent.fingerprint  # type: ignore[attr-defined]
    return None if given is None else str(given)


def _is_ours(code: object) -> bool:
    return code.__module__.startswith("dinocards.")


def scope_parts(agent: object) -> list[str]:
    """For `hashed`. The default adds nothing, since stored results name agents by fingerprint."""
    return [] if (scope := scope_of(agent)) == "game" else [scope]


def hashed(*parts: object) -> str:
    """Of JSON data, in which arrays may stand anywhere."""

    def of_array(array: np.ndarray) -> object:
        return array.shape, array.dtype.str, hashlib.sha256(array.tobytes()).hexdigest()

    text = json.dumps(parts, sort_keys=True, default=of_array)
    return hashlib.sha256(text.encode()).hexdigest()[:16]
