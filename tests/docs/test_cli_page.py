"""docs/cli.md lists what the parser accepts, with the parser's defaults."""

import dataclasses
import re
from pathlib import Path

import pytest

from dinocards import _cli
from dinocards.agents._loading import NAMED_AGENTS
from dinocards.agents.selfplay import Settings

PAGE = (Path(__file__).parents[2] / "docs/cli.md").read_text(encoding="utf-8")
# By anchor, or for a command by its name.
SECTIONS = {
    re.sub(r"`| [A-Z]+", "", title).lower().replace(" ", "-"): body
    for title, body in re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", PAGE, re.M)
}
(COMMANDS,) = (each.choices for each in _cli.build_parser()._actions if each.dest == "command")


def rows(section):
    """Each flag of the section's table, with its default. A setting is a flag too."""
    found = re.findall(r"^\| `(?:--)?([\w-]+).*?` \| `?(.*?)`? ?\|", SECTIONS[section], re.M)
    return {f"--{name.replace('_', '-')}": default for name, default in found}


def listed(command):
    also = SECTIONS[command].partition("It also takes")[2]
    flags = {flag: rows("shared-flags")[flag] for flag in re.findall(r"`(--[\w-]+)`", also)}
    for group in set(re.findall(r"\(#([\w-]+)\)", also)) - {"shared-flags"}:
        flags |= rows(group)
    return flags | rows(command)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_the_flags_and_defaults_that_are_listed(command):
    actions = [each for each in COMMANDS[command]._actions if each.dest != "help"]
    flags = {each.option_strings[-1]: each for each in actions if each.option_strings}
    assert set(listed(command)) == set(flags)
    for flag, shown in listed(command).items():
        # Some defaults are filled in after parsing, and only the help has them.
        stated = re.search(r"default: ([\w.,]*\w)\)?$", flags[flag].help)
        default = stated[1] if stated else flags[flag].default
        if default is not None and default is not False:
            assert shown.removeprefix("At ").replace(",", "") == str(default).replace(",", ""), flag


def test_every_built_in_agent_is_named():
    introduction = PAGE.partition("\n## ")[0]
    assert [name for name in NAMED_AGENTS if f"`{name}`" not in introduction] == []


def test_the_settings_have_their_limits_and_their_help():
    for each in dataclasses.fields(Settings):
        row = "| `{}` | {:,} | {low:,} | {high:,} | {meaning} |\n"
        assert row.format(each.name, each.default, **each.metadata) in SECTIONS["training-settings"]
