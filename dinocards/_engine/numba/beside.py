"""A second process that compiles the kernels that will be needed next, on another core.

Nothing depends on it. It only fills the cache, whose locks keep the two from doing the same work.
"""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from threading import Thread

import numba

from dinocards._kit.rulebook import Rulebook
from dinocards._util.cores import usable_cores

_PROGRAM = f"""
import json, pkgutil, sys
from {__package__}.kernels import Kernels

kind, players, ruleset, options, names = json.loads(sys.argv[1])
kernels = Kernels(pkgutil.resolve_name(kind)(players, ruleset, **options), alone=True)
for name in names:
    getattr(kernels, name)
"""


def compile_beside(book: Rulebook, names: Sequence[str]) -> None:
    """Only for our own games, since importing another's module might run a whole program."""
    kind = type(book)
    is_python = os.path.basename(sys.executable or "").lower().startswith("python")
    if usable_cores() == 1 or not is_python or not kind.__module__.startswith("dinocards."):
        return
    given = (
        f"{kind.__module__}:{kind.__name__}",
        book.num_players,
        book.ruleset,
        book.options,
        names,
    )
    variables = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    variables["NUMBA_CACHE_DIR"] = numba.config.CACHE_DIR
    with suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM, json.dumps(given)],
            env=os.environ | variables,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL),  # type: ignore[call-overload]
        )
        atexit.register(_end, process, os.getpid())
        Thread(target=process.wait, daemon=True).start()


def _end(process: "subprocess.Popen[bytes]", parent: int) -> None:
    if os.getpid() == parent:  # and not a forked child
        process.kill()
        process.wait()
