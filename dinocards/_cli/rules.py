"""`dinocards rules`: the ruleset in force, as a file to edit."""

import argparse
import json

from dinocards._cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    book = options.game_from(args)._book
    print(json.dumps(book.ruleset, indent=2) if args.json else book.ruleset_toml().rstrip())
