"""What any of our programs needs: numbers as people type them, errors in one line, and standard
streams whose readers may leave as `head` does.
"""

import argparse
import errno
import io
import os
import re
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, NoReturn

from dinocards._util import checks
from dinocards._util.files import FilePath, claimed, is_standard_output

REFUSED, INTERRUPTED, READER_LEFT = 2, 130, 141  # the last two as a shell reports signals
_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)  # the second is Windows'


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


class ReaderLeftError(BrokenPipeError):
    """Of standard output, where it is no fault, unlike any other broken pipe."""


class _Guarded:
    """A stream that tells what its failures mean, and passes over those that are `forgiven`."""

    def __init__(self, stream: Any, *forgiven: type[OSError]) -> None:
        self._stream, self._forgiven = stream, forgiven

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt("write", text)
        return len(text)

    def flush(self) -> None:
        self._attempt("flush")

    def _attempt(self, method: str, *arguments: str) -> None:
        if self._stream is None:  # the program was started without it
            return
        with suppress(*self._forgiven):
            try:
                getattr(self._stream, method)(*arguments)
            except OSError as error:
                # Python would flush again, and complain, on its way out.
                with suppress(io.UnsupportedOperation), open(os.devnull, "wb") as nowhere:
                    os.dup2(nowhere.fileno(), self._stream.fileno())
                kind = ReaderLeftError if error.errno in _CLOSED_PIPE else OSError
                raise kind(error.errno, error.strerror, "standard output") from None


@contextmanager
def _guarded_streams() -> Iterator[None]:
    """Messages that cannot be written are dropped. Output that nobody reads ends the command."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with redirect_stdout(_Guarded(sys.stdout)), redirect_stderr(_Guarded(sys.stderr, OSError)):
        yield
        with suppress(OSError):  # what a command left unwritten, having failed for another cause
            sys.stdout.flush()


@contextmanager
def report_may_go_unread() -> Iterator[None]:
    """For a command whose work is in its files, and so must be finished."""
    with redirect_stdout(_Guarded(sys.stdout, ReaderLeftError)) as report:
        yield
        report.flush()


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


@_guarded_streams()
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
