"""The one rule for threads and Ctrl-C, in batches and in every environment.

Threads take turns. A change that is cut short is never seen half done: it is whole or undone, or
else the games are refused until they are all reset.
"""

from threading import RLock
from typing import Any

INTERRUPTED = "a step or a reset was interrupted halfway; call reset() to start every game again"


class Guard:
    """Hold `lock` for a change, and keep `is_changing` set while it is half done."""

    def __init__(self, is_changing: bool = False) -> None:
        self.lock, self.is_changing = RLock(), is_changing

    def wait(self) -> None:
        """For a reader that has found `is_changing` set."""
        with self.lock:
            if self.is_changing:
                raise RuntimeError(INTERRUPTED)

    def __reduce__(self) -> tuple[Any, ...]:
        with self.lock:
            return Guard, (self.is_changing,)
