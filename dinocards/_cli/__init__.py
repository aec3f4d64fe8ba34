"""The command line. Each command is a module here with `configure(parser)` and `run(args)`."""

import argparse
import sys
from collections.abc import Sequence

import dinocards
from dinocards._cli import (
    arena,
    bench,
    compile,
    evaluate,
    exploit,
    play,
    replay,
    review,
    rules,
    simulate,
    train,
)
from dinocards._util.commands import Parser, exit_status
from dinocards.agents._flags import with_fallbacks_told

COMMANDS = {
    "simulate": (simulate, "play many games, and report results and speed"),
    "train": (train, "train an agent by self-play"),
    "evaluate": (evaluate, "score agents on a named task, or list the tasks"),
    "arena": (arena, "compare agents"),
    "exploit": (exploit, "measure how far an agent can be exploited"),
    "play": (play, "play against agents"),
    "replay": (replay, "watch, check or export recorded games"),
    "review": (review, "find the decisions that cost most in recorded games"),
    "bench": (bench, "measure throughput on this machine"),
    "compile": (compile, "compile all code now, so that no later start waits for it"),
    "rules": (rules, "print the ruleset in force, as a file to edit"),
}


def build_parser() -> argparse.ArgumentParser:
    # Without abbreviations, a new flag cannot break a script that shortened an old one.
    parser = Parser(prog="dinocards", description=dinocards.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=dinocards.__version__)
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (module, summary) in COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        sub = subparsers.add_parser(name, help=summary, description=description, allow_abbrev=False)
        module.configure(sub)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    args = build_parser().parse_args(words or ["--help"])
    return exit_status(lambda: with_fallbacks_told(COMMANDS[args.command][0].run, args))
