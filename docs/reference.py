"""Rewrite api.md and cli.md from the code: `python -m docs.reference`."""

import argparse
import dataclasses
import inspect
from collections import Counter
from collections.abc import Iterator
from typing import Any

from dinocards.agents.selfplay import Settings
from docs import surface
from docs.generate import FOLDER, table

API_INTRODUCTION = """# API reference

These names are public, and later releases keep them working. Whatever starts with an underscore is
private, and `help()` has the details. For `make`, `agents.load` and the environments it documents
every keyword, and a misspelt one is a `ValueError` that suggests the right one.
`python -m docs.reference` generates this page.
"""
CLI_INTRODUCTION = """# Command line

`python -m dinocards` is the same as `dinocards`. `GAME` is `very-bad-lands` or `super-tooth`.
An agent is {agents}.
Games and steps count from 0. A mistake gets one line on standard error and exit status 2.
`python -m docs.reference` generates this page.
"""
ALIASES = {"AgentLike": "The type of an agent, a built-in agent's name or a checkpoint's path."}
FLAG_HEADER = ("Argument", "Meaning")


def summary(value: Any) -> str:
    text = (inspect.getdoc(value) or "").partition("\n\n")[0]
    return " ".join(text.split()).replace("|", "\\|")


def entry(name: str, value: Any) -> tuple[str, str]:
    return f"`{name}{surface.signature(value) if callable(value) else ''}`", summary(value)


def described(name: str, kind: type) -> Iterator[str]:
    yield f"### `{name}`\n\n{summary(kind)}"
    members = surface.members(kind)
    if kind is Settings:
        yield "The [command line reference](cli.md#training-settings) lists its fields."
    elif fields := [f"`{member}`" for member, each in members.items() if each is None]:
        yield f"Fields: {', '.join(fields)}."
    if rows := [entry(member, each) for member, each in members.items() if each is not None]:
        yield table(("Member", "Meaning"), rows)


def api() -> str:
    parts = [API_INTRODUCTION.rstrip()]
    for module in surface.MODULES:
        parts.append(f"## `{module}`")
        exported = dict(surface.exported(module))
        classes = {name: value for name, value in exported.items() if inspect.isclass(value)}
        rows, first_names = [], {}
        for name, value in exported.items():
            if name not in classes:
                if not inspect.isfunction(value):
                    rows.append((f"`{name}`", ALIASES[name]))
                    continue
                first = first_names.setdefault(value, name)
                rows.append(
                    entry(name, value) if first == name else (f"`{name}`", f"As `{first}`.")
                )
        if rows:
            parts.append(table(("Function", "Meaning"), rows))
        for name, kind in classes.items():
            parts += described(name, kind)
    return "\n\n".join(parts) + "\n"


def flag(action: argparse.Action, agents: str) -> tuple[str, str]:
    """Its row, without the list of `agents`, which the introduction gives once."""
    value = "" if action.nargs == 0 else action.metavar or action.dest.upper()
    words = " ".join([*action.option_strings[-1:], str(value)]).strip()
    meaning = (action.help or "") % vars(action)
    meaning = meaning.replace(f": {agents}", "").replace(agents, "an agent")
    return f"`{words}`", meaning.replace("|", "\\|")


def settings() -> str:
    rows = [
        (
            f"`{each.name}`",
            f"{each.default:,}",
            f"{each.metadata['low']:,}",
            f"{each.metadata['high']:,}",
            each.metadata["meaning"],
        )
        for each in dataclasses.fields(Settings)
    ]
    return table(("Setting", "Default", "Least", "Most", "Meaning"), rows)


def cli() -> str:
    commands = surface.commands()
    agents = next(each.help for each in commands["exploit"]._actions if each.dest == "agent")
    group = next(g for g in commands["rules"]._action_groups if g.title == "game options")
    game_options = [flag(action, agents) for action in group._group_actions]
    listed_apart = {"game", *(each.name for each in dataclasses.fields(Settings))}
    flags = {
        name: [
            flag(action, agents)
            for action in surface.arguments(parser)
            if action.dest not in listed_apart or action.option_strings == ["--game"]
        ]
        for name, parser in commands.items()
    }
    uses = Counter(row for rows in flags.values() for row in rows)
    shared = [row for row in uses if uses[row] > 1 and row not in game_options]
    parts = [CLI_INTRODUCTION.format(agents=agents).rstrip()]
    parts += ["## Game options", table(FLAG_HEADER, game_options)]
    parts += ["## Shared flags", table(FLAG_HEADER, shared)]
    for name, rows in flags.items():
        positional = [each for each in commands[name]._actions if not each.option_strings]
        usage = " ".join([name, *(each.metavar or each.dest.upper() for each in positional)])
        also = ["the game options"] * (game_options[0] in rows)
        also += [f"`{row[0].strip('`').split()[0]}`" for row in rows if row in shared]
        parts += [f"## `{usage}`", f"{commands[name].description} It takes {', '.join(also)}."]
        if own := [row for row in rows if row not in shared + game_options]:
            parts.append(table(FLAG_HEADER, own))
    parts += [
        "## Training settings",
        "Each is a field of `selfplay.Settings` and a flag of `train`, such as `--gae-lambda`.",
        settings(),
    ]
    return "\n\n".join(parts) + "\n"


PAGES = {"api.md": api, "cli.md": cli}

if __name__ == "__main__":
    for page, text in PAGES.items():
        (FOLDER / page).write_text(text(), encoding="utf-8")
