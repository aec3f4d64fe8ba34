"""Tells mkdocstrings, which reads the source without running it, what is only known at run time."""

import dataclasses
import inspect
from typing import Any

import griffe


class RunTimeFacts(griffe.Extension):
    def on_function(self, *, func: griffe.Function, **_: Any) -> None:
        """`@keywords` adds shared options to a function's signature and docstring."""
        calls = [each.value for each in func.decorators if each.callable_path.endswith(".keywords")]
        if not calls:
            return
        # The decorator is applied to a blank, as the function's module may need torch or OpenSpiel.
        call, module = compile(str(calls[0]), func.path, "eval"), func.module
        used = [name for name in call.co_names if name in module.members]
        names = {name: griffe.dynamic_import(module.resolve(name)) for name in used}
        blank = eval(call, names)(lambda: None)
        if "options" in func.parameters:
            del func.parameters["options"]
        for name, each in inspect.signature(blank).parameters.items():
            if name not in func.parameters:
                kind, default = griffe.ParameterKind.keyword_only, repr(each.default)
                func.parameters.add(
                    griffe.Parameter(name, annotation=each.annotation, kind=kind, default=default)
                )
        func.docstring.value += blank.__doc__

    def on_class(self, *, cls: griffe.Class, **_: Any) -> None:
        if cls.name == "Settings":  # its fields keep their help beside their limits
            lines = ["", "", "Args:"]
            for each in dataclasses.fields(griffe.dynamic_import(cls.path)):
                lines.append(f"    {each.name}: {each.metadata['meaning']}")
                cls.parameters[each.name].default = repr(each.default)
            cls.docstring.value += "\n".join(lines)
        # Of the special methods, only a constructor whose arguments are documented is for users.
        parts = [each for each in (cls, cls.members.get("__init__")) if each and each.docstring]
        has_arguments = any("Args:" in each.docstring.value for each in parts)
        for name in list(cls.members):
            if name.startswith("__") and not (name == "__init__" and has_arguments):
                cls.del_member(name)
