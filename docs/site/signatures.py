"""Tells mkdocstrings, which reads the source without running it, what is only known at run time."""

import dataclasses
import inspect
from typing import Any

import griffe


class RunTimeFacts(griffe.Extension):
    def on_function(self, *, func: griffe.Function, **_: Any) -> None:
        """`@keywords` adds shared options to a function's signature and docstring."""
        if not any(each.callable_path.endswith(".keywords") for each in func.decorators):
            return
        function = griffe.dynamic_import(func.path)
        if "options" in func.parameters:
            del func.parameters["options"]
        for name, each in inspect.signature(function).parameters.items():
            if name not in func.parameters:
                kind, default = griffe.ParameterKind.keyword_only, repr(each.default)
                func.parameters.add(
                    griffe.Parameter(name, annotation=each.annotation, kind=kind, default=default)
                )
        func.docstring.value = function.__doc__

    def on_class(self, *, cls: griffe.Class, **_: Any) -> None:
        if cls.name == "Settings":  # its fields keep their help beside their limits
            lines = ["", "", "Args:"]
            for each in dataclasses.fields(griffe.dynamic_import(cls.path)):
                lines.append(f"    {each.name}: {each.metadata['meaning']}")
                cls.parameters[each.name].default = repr(each.default)
            cls.docstring.value += "\n".join(lines)
        # A constructor whose arguments are not documented is not for users.
        parts = [cls, cls.members.get("__init__")]
        if parts[1] and not any("Args:" in p.docstring.value for p in parts if p.docstring):
            cls.del_member("__init__")
