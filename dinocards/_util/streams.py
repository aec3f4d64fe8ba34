"""A command's standard output and error, whose readers may leave as `head` does."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any

_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)  # the second is Windows'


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
def guarded_streams() -> Iterator[None]:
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
