"""Compiling a kernel once, and keeping it on disk."""

import hashlib
import pickle
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core import event

from dinocards._engine.numba.intrinsics import OPTIONS
from dinocards._kit.rulebook import Rulebook
from dinocards._util.sources import source_digest

# The package above has the interface, and this one the loops around the rules.
_ENGINE_DIGEST = source_digest("dinocards._engine") + source_digest(__package__)


def key_of(book: Rulebook) -> str:
    """Numba's own cache watches only the file of the outermost function: it would run old rules."""
    facts = f"{book.code_digest} {_ENGINE_DIGEST} {numba.__version__} {numba.config.BOUNDSCHECK}"
    return f"{book.name}_{hashlib.sha256(facts.encode()).hexdigest()[:12]}"


class _Announcer(event.Listener):
    """Says once that a wait is a compile. Numba does not call it when the cache has the code."""

    def __init__(self, what: str) -> None:
        self.what = what

    def on_start(self, _: Any) -> None:
        if self.what:
            print(f"dinocards: compiling {self.what} (first use only)...", file=sys.stderr)
            self.what = ""

    def on_end(self, _: Any) -> None:
        pass


@cache
def _announcer(what: str) -> _Announcer:
    return _Announcer(what)


def compiled(function: Callable[..., Any], signature: tuple[Any, ...], book: Rulebook) -> Any:
    """The function for exactly these types, from the cache on disk if it is there."""
    # Numba names its files after the function. With one signature to a name, processes that
    # start together can only ever write the same code to the same file.
    function.__qualname__ = f"{function.__name__}_{key_of(book)}"
    options = {**OPTIONS, "nogil": True, "no_cfunc_wrapper": True}
    with event.install_listener("numba:compile", _announcer(book.title)):
        try:
            return numba.njit(signature, cache=True, **options)(function)
        # No folder can be written, the disk is full, or the file is damaged. A fault of the
        # compile itself is raised again below.
        except (RuntimeError, OSError, EOFError, pickle.UnpicklingError):
            return numba.njit(signature, **options)(function)
