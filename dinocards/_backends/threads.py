"""Splitting a kernel's games over plain threads.

Numba's own `prange` is no use here: on GNU OpenMP it kills forked children, and it changes
torch's thread count.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

MAX_THREADS = 256
SMALLEST_SHARE = 1024  # games; fewer take less time than waking a thread

Result = TypeVar("Result")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, as a forked child inherits a pool but not its threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="dinocards")


def shared_out(work: Callable[[int, int], Result], size: int, threads: int) -> list[Result]:
    """Call `work(start, stop)` for shares of `size` games, and return the results in order."""
    shares = min(threads, size // SMALLEST_SHARE)
    if shares < 2:
        return [work(0, size)]
    edges = [size * share // shares for share in range(shares + 1)]
    pool = _pool(os.getpid())
    others = [pool.submit(work, edges[share], edges[share + 1]) for share in range(1, shares)]
    try:
        first = work(0, edges[1])
    finally:
        wait(others)  # no thread may still be writing when an interrupt reaches the caller
    return [first, *(other.result() for other in others)]
