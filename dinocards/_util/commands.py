"""What any of our programs needs: numbers as people type them, and errors in one line."""

import argparse
import re
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import NoReturn

from dinocards._util import checks
from dinocards._util.files import FilePath, claimed, is_standard_output
from dinocards._util.streams import ReaderLeftError, guarded_streams, report_may_go_unread

REFUSED, INTERRUPTED, READER_LEFT = 2, 130, 141  # the last two as a shell reports signals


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


@contextmanager
def writing(*paths: str | None, force: bool, sources: Collection[FilePath]) -> Iterator[None]:
    """Hold a command's output files. If one is standard output, the report goes to the other."""
    wanted = [path for path in paths if path is not None]
    with claimed(*wanted, overwrite=force, sources=sources), ExitStack() as stack:
        if any(map(is_standard_output, wanted)):
            stack.enter_context(redirect_stdout(sys.stderr))
        elif wanted:
            stack.enter_context(report_may_go_unread())
        yield


@guarded_streams()
def exit_status(command: Callable[[], int | None]) -> int:
    """Run a command, with a line on standard error for each warning and for a refusal."""
    status = None
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *where, **more: say("warning", message)
            status = command()
        sys.stdout.flush()
    except ReaderLeftError:
        return status or READER_LEFT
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
