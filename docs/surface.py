"""Everything that users may rely on: the source of api.md and cli.md."""

import argparse
import dataclasses
import inspect
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from typing import Any

import dinocards
from dinocards import _cli
from dinocards.envs.text import TextEnv

MODULES = (
    "dinocards",
    "dinocards.replays",
    "dinocards.toolkit",
    "dinocards.envs.very_bad_lands_v0",
    "dinocards.envs.super_tooth_v0",
    "dinocards.envs.text",
    "dinocards.envs.sb3",
    "dinocards.envs.open_spiel",
    "dinocards.agents",
    "dinocards.agents.selfplay",
    "dinocards.agents.sb3",
    "dinocards.agents.exploit",
)
# Users meet these classes as results, and do not make them.
MADE_FOR_USERS = (dinocards.Game, dinocards.Batch, dinocards.View, TextEnv)


def exported(module_name: str) -> Iterator[tuple[str, Any]]:
    module = import_module(module_name)
    for name in module.__all__:
        if not inspect.ismodule(value := getattr(module, name)):
            yield name, value


def members(kind: type) -> dict[str, Any]:
    """The public methods and properties that dinocards defines, and None for each data field."""
    fields = (
        [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )
    found: dict[str, Any] = dict.fromkeys([*fields, *getattr(kind, "_fields", ())])
    for base in kind.__mro__:
        for name, value in vars(base).items() if base.__module__.startswith("dinocards") else ():
            if inspect.isfunction(value) or isinstance(value, property | cached_property):
                found.setdefault(name, value)
    return {name: value for name, value in found.items() if not name.startswith("_")}


def signature(function: Any) -> inspect.Signature:
    """Without `self`, and without annotations, whose text differs between versions of NumPy."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return inspect.Signature(bare)


def commands() -> dict[str, argparse.ArgumentParser]:
    actions = _cli.build_parser()._actions
    return next(each.choices for each in actions if isinstance(each, argparse._SubParsersAction))


def arguments(parser: argparse.ArgumentParser) -> list[argparse.Action]:
    return [action for action in parser._actions if action.dest != "help"]
