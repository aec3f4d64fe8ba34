"""How many cores there are to work on."""

import os


def usable_cores() -> int:
    """Those that this process may use, which in a container or on a cluster are not all."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
