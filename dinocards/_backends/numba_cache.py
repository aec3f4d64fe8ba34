"""Compiling a kernel once, and keeping it on disk."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core import event, runtime

from dinocards._backends.numba_support import OPTIONS


def source_digest(modules: Iterable[ModuleType]) -> str:
    """A hash of these modules and all that they import from dinocards.

    Numba's own cache watches only the file of the outermost function, and would run stale rules.
    """
    sources: dict[str, bytes] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module.__name__ in sources:
            continue
        source = sources[module.__name__] = Path(str(module.__file__)).read_bytes()
        for origin, names in re.findall(
            r"from (dinocards\S*) import (\([^)]*|.*)", source.decode()
        ):
            parent = import_module(origin)
            found = [vars(parent).get(name) for name in re.findall(r"\w+", names)]
            inner = [each for each in found if inspect.ismodule(each)]
            waiting += inner if hasattr(parent, "__path__") else [parent]
    versions = f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode()
    return hashlib.sha256(versions + b"".join(sorted(sources.values()))).hexdigest()[:12]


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


def _load_quickly(kernel: Any) -> None:
    """Before it loads cached code, Numba imports all that it could compile, and SciPy if that is
    there. It is a third of a start, and the code needs no more than Numba's runtime."""
    with suppress(AttributeError):  # a Numba that is arranged otherwise loads in its own way
        runtime.rtsys.initialize(kernel.targetctx)
        kernel._cache.load_overload = kernel._cache._load_overload


def compiled(function: Callable[..., Any], signature: tuple[Any, ...], what: str, key: str) -> Any:
    """The function for exactly these types, from the cache on disk if `key` is there."""
    # Numba names its files after the function. With one signature to a name, processes that
    # start together can only ever write the same code to the same file.
    function.__qualname__ = f"{function.__name__}_{key}"
    options = {**OPTIONS, "nogil": True, "no_cfunc_wrapper": True}
    with event.install_listener("numba:compile", _announcer(what)):
        try:
            kernel = numba.njit(cache=True, **options)(function)
            _load_quickly(kernel)
            kernel.compile(signature)
            kernel.disable_compile()
            return kernel
        except Exception:  # no writable folder, a full disk or a damaged file; else it fails again
            return numba.njit(signature, **options)(function)
