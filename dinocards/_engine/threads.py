"""Splitting a kernel's games over plain threads.

Numba's own `prange` is no use here: on GNU OpenMP it kills forked children, and it changes
torch's thread count.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import TypeVar

MAX_THREADS = 256
SMALLEST_SHARE = 1024  # games; fewer take less time than waking a thread

Result = TypeVar("Result")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, as a forked child inherits a pool but not its threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="dinocards")


class ThreadSplitter:
    """The calling thread and its helpers.

    Helpers wake late, and a caller that has to wait for one falls asleep too. So the caller's
    share grows whenever it has waited, and shrinks slowly while it has not.
    """

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._own_share = 1.0  # relative to a helper's

    def share_out(self, work: Callable[[int, int], Result], size: int) -> dict[int, Result]:
        """Call `work(start, stop)` for shares of `size` games; gives the results by start."""
        helpers = min(self._threads, size // SMALLEST_SHARE) - 1
        if helpers < 1:
            return {0: work(0, size)}
        own = int(size * self._own_share / (self._own_share + helpers))
        edges = [own + (size - own) * helper // helpers for helper in range(helpers + 1)]
        pool = _pool(os.getpid())
        others = {start: pool.submit(work, start, stop) for start, stop in pairwise(edges)}
        try:
            first = work(0, own)
        finally:
            late = [other for other in others.values() if not other.done()]
            if late:
                wait(late)  # no thread may still be writing when an interrupt reaches the caller
        self._own_share = min(max(self._own_share * (1.02 if late else 0.996), 0.5), 2.0)
        return {0: first} | {start: other.result() for start, other in others.items()}
