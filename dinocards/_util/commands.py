"""What any of our programs needs: numbers as people type them, and errors in one line."""

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Callable
from typing import NoReturn

from dinocards._util import checks

REFUSED, INTERRUPTED = 2, 130


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say("error", f"{message} (see {self.prog} --help)")
        self.exit(REFUSED)


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """An argument type that takes 1000000, 1_000_000, 1,000,000 and 1e6."""

    def parse(text: str) -> int:
        plain = re.sub(r"[,_](?=[0-9]{3}(?![0-9]))", "", text.strip().lower())
        written = re.fullmatch(r"([0-9]{1,20})(?:e([0-9]{1,2}))?", plain)
        if written and low <= (number := int(written[1]) * 10 ** int(written[2] or 0)) <= high:
            return number
        raise argparse.ArgumentTypeError(
            f"must be a whole number from {low:,} to {high:,}, not {checks.show(text)}"
        )

    return parse


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="report as JSON")


def exit_status(command: Callable[[], int | None]) -> int:
    """Run a command, with a line on standard error for each warning and for a refusal."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *where, **more: say("warning", message)
            status = command()
        sys.stdout.flush()
    except BrokenPipeError:
        # As in `dinocards ... | head`. Python would flush again, and complain, on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        return REFUSED
    except (ValueError, ImportError, MemoryError) as error:
        say("error", str(error) or "out of memory")
        return REFUSED
    except KeyboardInterrupt:
        print("\ndinocards: interrupted", file=sys.stderr)
        return INTERRUPTED
    return status or 0


def say(level: str, message: object) -> None:
    print(f"dinocards: {level}: {checks.printable(str(message))}", file=sys.stderr)
