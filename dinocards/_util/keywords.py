"""Public functions with many keywords: one text for those they share, and help with a slip."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from dinocards._util import checks

Function = TypeVar("Function", bound=Callable[..., Any])


def keywords(*shared_help: str) -> Callable[[Function], Function]:
    """Add these sections to the docstring. An unknown keyword is a ValueError with a hint."""

    def decorate(function: Function) -> Function:
        known = [name for name in inspect.signature(function).parameters if name != "self"]

        @wraps(function)
        def checked(*arguments: Any, **given: Any) -> Any:
            for name in given:
                if (meant := checks.choice(name, known, "option")) != name:
                    raise ValueError(f"the option {checks.show(name)} is spelt {meant!r}")
            return function(*arguments, **given)

        sections = [function.__doc__ or "", *shared_help]
        checked.__doc__ = "\n\n".join(map(inspect.cleandoc, sections))
        return cast(Function, checked)

    return decorate
