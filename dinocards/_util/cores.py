"""How many cores there are to work on."""

import os
from contextlib import suppress
from pathlib import Path

from dinocards._util import checks

MAX_THREADS = 256
# Microseconds of CPU time in each period, in Linux's two kinds of control group.
_QUOTAS = (
    [Path("/sys/fs/cgroup/cpu.max")],
    [Path(f"/sys/fs/cgroup/cpu/cpu.cfs_{each}_us") for each in ("quota", "period")],
)


def usable_cores() -> int:
    """Those that this process may use, which in a container or on a cluster are not all."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    # Under a quota all cores show, but threads that wait on them would use up the time.
    for files in _QUOTAS:
        with suppress(OSError, ValueError):  # no such control group, or no limit
            quota, period = map(int, " ".join(map(Path.read_text, files)).split())
            if quota > 0:
                cores = min(cores, max(quota // period, 1))
    return cores


def checked_threads(threads: object) -> int:
    """None is one for each core."""
    if threads is None:
        return min(usable_cores(), MAX_THREADS)
    return checks.integer(threads, 1, MAX_THREADS, "threads")
