"""Rewrite api.md and cli.md from the code: `python -m docs.reference`."""

import argparse
import inspect
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from docs import surface
from docs.generate import FOLDER, table

API_INTRODUCTION = """# API reference

These names are public, and later releases keep them working. Whatever starts with an underscore,
modules included, is private. The environments' own members are in
[environments.md](environments.md). `python -m docs.reference` writes this page from the code.
"""
CLI_INTRODUCTION = """# Command line

`dinocards` and `python -m dinocards` are the same, and every command has `--help`. `GAME` takes
hyphens or underscores. Games and steps count from 0. A mistake gets one line on standard error
and exit status 2. `python -m docs.reference` writes this page from the code.
"""


def summary(value: Any) -> str:
    text = (inspect.getdoc(value) or "").partition("\n\n")[0]
    return " ".join(text.split()).replace("|", "\\|")


def described(name: str, value: Any) -> Iterator[str]:
    if not inspect.isclass(value):
        yield f"### `{name}{surface.signature(value)}`\n\n{inspect.getdoc(value)}"
        return
    yield f"### class `{name}`\n\n{inspect.getdoc(value)}"
    members = surface.members(value)
    if fields := [f"`{member}`" for member, each in members.items() if each is None]:
        yield f"Fields: {', '.join(fields)}."
    rows = [
        (f"`{member}{surface.signature(each) if callable(each) else ''}`", summary(each))
        for member, each in members.items()
        if each is not None
    ]
    if rows:
        yield table(("Member", "Meaning"), rows)


def api() -> str:
    parts = [API_INTRODUCTION.rstrip()]
    for module in surface.MODULES:
        parts.append(f"## `{module}`\n\n{summary(import_module(module))}")
        for name, value in surface.exported(module):
            parts += described(name, value)
    return "\n\n".join(parts) + "\n"


def flag(action: argparse.Action) -> tuple[str, str]:
    value = "" if action.nargs == 0 else action.metavar or action.dest.upper()
    words = " ".join([*action.option_strings[-1:], str(value)]).strip()
    return f"`{words}`", ((action.help or "") % vars(action)).replace("|", "\\|")


def cli() -> str:
    commands = surface.commands()
    shared = next(g for g in commands["rules"]._action_groups if g.title == "game options")
    game_options = [flag(action) for action in shared._group_actions]
    parts = [CLI_INTRODUCTION.rstrip(), "## Game options\n\nFor every command that takes `GAME`."]
    parts.append(table(("Argument", "Meaning"), game_options))
    for name, parser in commands.items():
        rows = [row for row in map(flag, surface.arguments(parser)) if row not in game_options]
        parts += [
            f"## `dinocards {name}`",
            parser.description,
            table(("Argument", "Meaning"), rows),
        ]
    return "\n\n".join(parts) + "\n"


PAGES = {"api.md": api, "cli.md": cli}

if __name__ == "__main__":
    for page, text in PAGES.items():
        (FOLDER / page).write_text(text(), encoding="utf-8")
