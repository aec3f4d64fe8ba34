"""`dinocards rules`: the ruleset in force, as a file to edit."""

import argparse
import json

from dinocards._core.internals import rulebook_of
from dinocards._util.commands import add_json
from dinocards.agents import _flags as flags


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    book = rulebook_of(flags.game_from(args))
    print(json.dumps(book.ruleset, indent=2) if args.json else book.ruleset_toml().rstrip())
