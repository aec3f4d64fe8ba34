"""`dinocards rules`: the ruleset in force, as a file to edit."""

import argparse
import codecs
import json
import sys

from dinocards._core.batch import rulebook_of
from dinocards._util.commands import add_json
from dinocards.agents import _flags as flags


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    book = rulebook_of(flags.game_from(args))
    print(json.dumps(book.ruleset, indent=2) if args.json else _portable(book.ruleset_toml()))


def _portable(toml: str) -> str:
    """Under a code page, only escapes read back: PowerShell's `>` would garble even UTF-8."""
    if codecs.lookup(getattr(sys.stdout, "encoding", None) or "utf-8").name != "utf-8":
        toml = "".join(char if char.isascii() else _escape(ord(char)) for char in toml)
    return toml.rstrip()


def _escape(code: int) -> str:
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
