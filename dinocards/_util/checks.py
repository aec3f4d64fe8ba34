"""Checks on values that users type. Every refusal names the value and what would be accepted."""

import difflib
import re
import reprlib
import unicodedata
from collections.abc import Collection, Mapping
from numbers import Real
from typing import Any

import numpy as np

_SEPARATORS = re.compile(r"[\s_\-\u2010-\u2015]+")
_MOST_LISTED = 30
_LONGEST_NAME = 1000  # beyond it, no time is spent on spellings


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        return repr(x) if x.bit_length() < 200 else "a huge number"


_BRIEF = _Brief()
_BRIEF.maxstring = _BRIEF.maxother = 60
_BRIEF.maxlevel = 3


def show(value: object) -> str:
    """Quote a user's value in a message: short, on one line, with control codes escaped."""
    return printable(_BRIEF.repr(value.item() if isinstance(value, np.generic) else value))


def printable(text: str) -> str:
    """Escape whatever a terminal would act on instead of showing."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def normal(name: str) -> str:
    """The one spelling of a name: "Hot Sun", "hot-sun" and "HOT_SUN" are all `hot_sun`."""
    return _SEPARATORS.sub("_", unicodedata.normalize("NFC", name.strip().lower()))


def spelt(name: str, choices: Collection[str]) -> str | None:
    """The choice that `name` stands for, however it is spelt."""
    if name in choices:
        return str(name)
    if len(name) > _LONGEST_NAME:
        return None
    return {normal(option): option for option in choices}.get(normal(name))


def unknown(value: object, choices: Collection[str], what: str) -> str:
    """The start of a refusal, with the nearest choice if one is near."""
    problem = f"unknown {what} {show(value)}"
    if isinstance(value, str) and len(value) <= _LONGEST_NAME:
        spellings = {normal(option): option for option in choices}
        for nearest in difflib.get_close_matches(normal(value), spellings, n=1):
            return f"{problem}; did you mean {spellings[nearest]!r}?"
    return problem


def with_list(problem: str, label: str, listed: str) -> str:
    """A refusal, and then what would do."""
    joint = f" {label.capitalize()}" if problem.endswith("?") else f"; {label}"
    return f"{problem}{joint}: {listed or 'nothing'}"


def choice(value: object, choices: Collection[str], what: str) -> str:
    """The choice that `value` names, however it is spelt."""
    if isinstance(value, str) and (found := spelt(value, choices)) is not None:
        return found
    listed = ", ".join(list(choices)[:_MOST_LISTED]) + ", ..." * (len(choices) > _MOST_LISTED)
    raise ValueError(with_list(unknown(value, choices, what), "accepted", listed))


def integer(value: object, low: int, high: int, what: str) -> int:
    """`value` as a Python int from `low` to `high`. Booleans and floats are refused."""
    if type(value) is int and low <= value <= high:
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if whole and low <= (parsed := int(value)) <= high:  # type: ignore[call-overload]
        return parsed
    quoted = isinstance(value, str) and re.fullmatch(r" *-?[0-9]+ *", value)
    raise ValueError(
        f"{what} must be a whole number from {low:,} to {high:,}, not {show(value)}"
        + ("; leave out the quotes" if quoted else "")
    )


def number(value: object, low: float, high: float, what: str) -> float:
    if isinstance(value, Real) and not isinstance(value, bool) and low <= value <= high:  # type: ignore[operator]
        return float(value)
    raise ValueError(f"{what} must be a number from {low:g} to {high:g}, not {show(value)}")


def boolean(value: object, what: str) -> bool:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise ValueError(f"{what} must be true or false, not {show(value)}")


def items(value: object, what: str, most: int, least: int = 0) -> list[Any]:
    """`value` as a list of `least` to `most` entries."""
    if type(value) is list and least <= len(value) <= most:
        return value.copy()
    if not isinstance(value, list | tuple | np.ndarray) or getattr(value, "ndim", 1) == 0:
        raise ValueError(f"{what} must be a list, not {show(value)}")
    if not least <= len(value) <= most:
        wanted = f"{most:,}" if least == most else f"{least} to {most:,}"
        raise ValueError(f"{what} must have {wanted} entries, not {len(value):,}")
    return list(value)


def mapping(value: object, what: str) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{what} must be a table of keys and values, not {show(value)}")
    return value


def keyed(value: object, keys: Collection[str], what: str) -> dict[str, Any]:
    """A mapping with its keys in their one spelling. An unknown key is never ignored."""
    result: dict[str, Any] = {}
    for written, entry in mapping(value, what).items():
        exact = type(written) is str and written in keys
        key = written if exact else choice(written, keys, f"{what} key")
        if key in result:
            raise ValueError(f"{what} has the key {key!r} twice")
        result[key] = entry
    return result
