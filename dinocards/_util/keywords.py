"""Keywords that several public functions share, stated once with their help."""

import inspect
import textwrap
from collections import ChainMap
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from dinocards._util import checks

Function = TypeVar("Function", bound=Callable[..., Any])


class Option(NamedTuple):
    type: str
    default: Any
    help: str


def keywords(*groups: Mapping[str, Option], **defaults: Any) -> Callable[[Function], Function]:
    """The function takes these groups as `**options`, with any other `defaults`.

    They join its signature and docstring. It is given every default that is not None, and an
    unknown keyword is a ValueError with a hint.
    """
    shared = ChainMap(*reversed(groups))  # not a copy, as a game may be registered later

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = {n: p for n, p in signature.parameters.items() if p.kind is not p.VAR_KEYWORD}
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=defaults.get(name, option.default),
                annotation=option.type,
            )
            for name, option in shared.items()
            if name not in own
        ]
        filled = {each.name: each.default for each in added if each.default is not None}

        @wraps(function)
        def checked(*arguments: Any, **given: Any) -> Any:
            for name in given.keys() - own.keys() - shared.keys():
                known = [each for each in {**own, **shared} if each != "self"]
                meant = checks.choice(name, known, "option")
                raise ValueError(f"the option {checks.show(name)} is spelt {meant!r}")
            return function(*arguments, **filled | given)

        checked.__signature__ = signature.replace(parameters=[*own.values(), *added])  # type: ignore[attr-defined]
        checked.__doc__ = inspect.cleandoc(function.__doc__ or "") + _help(shared)
        return cast(Function, checked)

    return decorate


def _help(options: Mapping[str, Option]) -> str:
    indents = {"initial_indent": " " * 4, "subsequent_indent": " " * 8}
    lines = (textwrap.fill(f"{n}: {each.help}", 96, **indents) for n, each in options.items())  # type: ignore[arg-type]
    return "\n".join(["\n\nKeyword Args:", *lines]) if options else ""
