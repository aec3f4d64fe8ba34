"""The command line. Each command is a module here with `configure(parser)` and `run(args)`."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import dinocards
from dinocards._core.checks import printable

COMMANDS = {
    "simulate": "play many games, and report results and speed",
    "train": "train an agent by self-play",
    "arena": "compare agents",
    "exploit": "measure how far an agent can be exploited",
    "play": "play against agents",
    "replay": "watch, check or export recorded games",
    "bench": "measure throughput on this machine",
    "rules": "print the ruleset in force, as a file to edit",
}
REFUSED, INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(REFUSED, f"dinocards: error: {printable(message)} (see {self.prog} --help)\n")


def build_parser(commands: Sequence[str] = tuple(COMMANDS)) -> argparse.ArgumentParser:
    """Only the modules of `commands` are imported, and only they get their arguments."""
    # Without abbreviations, a new flag cannot break a script that shortened an old one.
    parser = _Parser(prog="dinocards", description=dinocards.__doc__, allow_abbrev=False)
    parser.add_argument("--version", action="version", version=dinocards.__version__)
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        sub = subparsers.add_parser(name, help=summary, description=description, allow_abbrev=False)
        if name in commands:
            import_module(f"{__name__}.{name}").configure(sub)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    args = build_parser(words[:1]).parse_args(words or ["--help"])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *where, **more: _say("warning", message)
            status = import_module(f"{__name__}.{args.command}").run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # As in `dinocards ... | head`. Python would flush again, and complain, on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        _say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return REFUSED
    except (ValueError, ImportError, MemoryError) as error:
        _say("error", str(error) or "out of memory")
        return REFUSED
    except KeyboardInterrupt:
        print("\ndinocards: interrupted", file=sys.stderr)
        return INTERRUPTED
    return status or 0


def _say(level: str, message: object) -> None:
    print(f"dinocards: {level}: {printable(str(message))}", file=sys.stderr)
