"""Ctrl-C and SIGTERM, at moments when they do no harm. Only the main thread ever gets them."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self, TypeVar

Result = TypeVar("Result")
_terminated = threading.Event()


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def tidy_sigterm() -> Iterator[None]:
    """A SIGTERM that would kill at once acts as Ctrl-C, and kills at the end of the block."""
    if not _in_main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if _terminated.is_set():
            _terminated.clear()  # the first process of a container lives on
            signal.raise_signal(signal.SIGTERM)


def _interrupt(number: int, frame: object) -> None:
    if not _terminated.is_set():  # a scheduler and a launcher may each send one
        _terminated.set()
        raise KeyboardInterrupt


def stop_if_terminated() -> None:
    """For code that carries on after Ctrl-C, as it must not after SIGTERM."""
    if _terminated.is_set():
        raise KeyboardInterrupt


class _Abandoned(BaseException):
    """Not an Exception, so that it passes through the handlers of other people's code."""


class HeldSignals:
    """Python's handlers wait for `deliver` or the block's end. A second Ctrl-C does not wait."""

    def __init__(self) -> None:
        self.received: list[int] = []
        self._handlers: dict[int, Any] = {}
        self._may_abandon = False

    def __enter__(self) -> Self:
        for number in (signal.SIGINT, signal.SIGTERM):
            if _in_main_thread() and callable(signal.getsignal(number)):
                self._handlers[number] = signal.signal(number, self._hold)
        return self

    def __exit__(self, error: object, *details: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if error is None:
            self.deliver()

    def _hold(self, number: int, frame: object) -> None:
        if number == signal.SIGINT and number in self.received:
            raise KeyboardInterrupt
        self.received.append(number)
        if self._may_abandon:
            self._may_abandon = False
            raise _Abandoned

    def deliver(self) -> None:
        while self.received and _in_main_thread():
            number = self.received.pop(0)
            self._handlers[number](number, None)

    def unless_signalled(self, work: Callable[[], Result]) -> Result | None:
        """For work that can be dropped halfway. The signal that drops it stays held."""
        try:
            self._may_abandon = True
            result = None if self.received else work()
            self._may_abandon = False
        except _Abandoned:
            return None
        finally:
            self._may_abandon = False
        return result
