"""Compiling a kernel once, and keeping it on disk."""

import gc
import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numba
from numba.core import event
from numba.core.registry import cpu_target

from dinocards._engine.interface import INTERFACE_DIGEST
from dinocards._engine.numba.intrinsics import OPTIONS
from dinocards._kit.rulebook import Rulebook
from dinocards._util.signals import HeldSignals
from dinocards._util.sources import UNKNOWN_SOURCE, source_digest

_ENGINE_DIGEST = INTERFACE_DIGEST + source_digest(__package__)


class Subject(NamedTuple):
    """What a kernel is compiled for, where that is not just a game. A Rulebook has the same."""

    name: str  # in the names of its files
    title: str  # in the notice
    code_digest: str = ""  # of what it is compiled from outside the engine


def key_of(book: Rulebook | Subject) -> str:
    """Numba's own cache watches only the file of the outermost function: it would run old rules."""
    facts = f"{book.code_digest} {_ENGINE_DIGEST} {numba.__version__} {numba.config.BOUNDSCHECK}"
    # Numba numbers each processor's file without a lock, so two on a shared disk could swap code.
    facts += f" {cpu_target.target_context.codegen().magic_tuple()}"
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


class _BetweenPasses(event.Listener):
    """Ctrl-C is safe here. In LLVM's callbacks Python would swallow it."""

    def __init__(self, signals: HeldSignals) -> None:
        self.signals = signals
        self.error: Exception | None = None  # a handler's own, which is no fault of the cache

    def on_start(self, _: Any) -> None:
        try:
            self.signals.deliver()
        except Exception as error:
            self.error = error
            raise

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def _uncollected() -> Iterator[None]:
    """Collecting garbage would take a twentieth of a compile."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def compiled(
    function: Callable[..., Any], signature: tuple[Any, ...], book: Rulebook | Subject, **more: bool
) -> Any:
    """The function for exactly these types, from the cache on disk if it is there."""
    options = {**OPTIONS, "nogil": True, "no_cfunc_wrapper": True, **more}
    with (
        HeldSignals() as signals,
        _uncollected(),
        event.install_listener("numba:run_pass", passes := _BetweenPasses(signals)),
        event.install_listener("numba:compile", _announcer(book.title)),
    ):
        # Numba names its files after the function. With one signature to a name, processes that
        # start together can only ever write the same code to the same file.
        function.__qualname__ = f"{function.__name__}_{key_of(book)}"
        if UNKNOWN_SOURCE not in book.code_digest + _ENGINE_DIGEST:
            # Numba finds no source file, on disk or in a zip, or nowhere to write. A fault of the
            # compile itself is raised again below.
            with suppress(RuntimeError, KeyError, ValueError, OSError):
                return _cached(numba.njit(cache=True, **options)(function), signature)
        if passes.error is not None:
            raise passes.error
        return numba.njit(signature, **options)(function)


def _cached(kernel: Any, signature: tuple[Any, ...]) -> Any:
    """Numba runs whatever its files hold, so it is left only those that are as it wrote them."""
    folder, pattern = Path(kernel.stats.cache_path), f"*.{kernel.__qualname__}-*.nb[ic]"
    for file in folder.glob(pattern):
        with suppress(FileNotFoundError):  # another process has just removed it
            if not _seal(file).exists():
                file.unlink()
    kernel.compile(signature)
    kernel.disable_compile()
    if kernel.stats.cache_misses:
        for file in folder.glob(pattern):
            with suppress(OSError):
                _seal(file).touch()
    return kernel


def _seal(file: Path) -> Path:
    """An empty file with the checksum in its name, which no crash or other writer can tear."""
    return file.with_name(f"{file.name}.{hashlib.sha256(file.read_bytes()).hexdigest()[:16]}")
