"""Compiling a kernel once, and keeping it in the user's cache folder."""

import gc
import hashlib
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import numba
import numpy as np
import platformdirs
from numba.core import caching, event
from numba.core.registry import cpu_target

from dinocards._engine.interface import INTERFACE_DIGEST
from dinocards._engine.numba import llvm
from dinocards._engine.numba.llvm.intrinsics import OPTIONS
from dinocards._engine.numba.llvm.pipeline import KernelCompiler
from dinocards._kit.rulebook import KIT_DIGEST, Rulebook
from dinocards._util.signals import HeldSignals
from dinocards._util.sources import UNKNOWN_SOURCE, source_digest

_ENGINE_DIGEST = (
    INTERFACE_DIGEST + KIT_DIGEST + source_digest(__package__) + source_digest(llvm.__name__)
)
MAX_FOLDERS = 64  # of a few MB each. One release on one kind of processor uses about 6
_SEALED = "[0-9a-f]" * 16  # how the name of a `_seal` ends
_LONGEST_WAIT = 60  # seconds, for another process, which may have been suspended


class Subject(NamedTuple):
    """What a kernel is compiled for, where that is not just a game. A Rulebook has the same."""

    name: str  # in the names of its files
    title: str  # in the notice
    code_digest: str = ""  # of what it is compiled from outside the engine


def key_of(book: Rulebook | Subject) -> str:
    """Numba's own cache watches only the file of the outermost function: it would run old rules."""
    facts = f"{book.code_digest} {_ENGINE_DIGEST} {numba.__version__} {numba.config.BOUNDSCHECK}"
    # Numba numbers each processor's file without a lock, so two on a shared disk could swap code.
    facts += f" {cpu_target.target_context.codegen().magic_tuple()} {np.__version__}"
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
    function: Callable[..., Any],
    signature: tuple[Any, ...],
    book: Rulebook | Subject,
    meanwhile: Callable[[], None] = lambda: None,
    **more: bool,
) -> Any:
    """The function for exactly these types, from the cache on disk if it is there.

    `meanwhile` is called if this process is about to compile it into the cache.
    """
    options = {**OPTIONS, "nogil": True, "no_cfunc_wrapper": True, **more}
    options["pipeline_class"] = KernelCompiler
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
            with suppress(OSError):  # there is nowhere to write
                folder, name = cache_folder() / key_of(book), function.__qualname__
                folder.mkdir(parents=True, exist_ok=True)
                with _turn_to_compile(folder, name, book.title, passes) as is_first:
                    if is_first:
                        meanwhile()
                    return _cached(numba.njit(**options)(function), signature, folder)
        if passes.error is not None:
            raise passes.error
        return numba.njit(signature, **options)(function)


def specialised(function: Callable[..., Any], arguments: tuple[Any, ...], digest: str) -> Any:
    """`compiled`, for a function from outside the engine that may be given several signatures."""
    signature = tuple(map(numba.typeof, arguments))
    name = f"{function.__name__}_{hashlib.sha256(str(signature).encode()).hexdigest()[:8]}"
    own = FunctionType(function.__code__, function.__globals__, name, None, function.__closure__)
    module = function.__module__
    return compiled(own, signature, Subject("loops", f"the loops of {module}", module + digest))


def cache_folder() -> Path:
    """Never in the package: pip would leave those files behind, to shadow the next install."""
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR, "dinocards")
    return platformdirs.user_cache_path("dinocards", appauthor=False) / "kernels"


@contextmanager
def _turn_to_compile(folder: Path, name: str, title: str, passes: _BetweenPasses) -> Iterator[bool]:
    """Wait for any other process that compiles this kernel, and tell whether it is ours to do."""

    def is_missing() -> bool:
        return not all(any(folder.glob(f"*.{name}-*.{kind}.{_SEALED}")) for kind in ("nbi", "nbc"))

    if not is_missing():
        yield False
        return
    from filelock import FileLock, Timeout  # slow to import, and most starts compile nothing

    lock, end = FileLock(folder / f"{name}.lock"), time.monotonic() + _LONGEST_WAIT
    try:
        while not lock.is_locked and time.monotonic() < end:
            try:
                lock.acquire(timeout=0.1, poll_interval=0.02)
            except Timeout:
                _announcer(title).on_start(None)
                passes.on_start(None)
            except OSError:  # some shared disks have no locks
                break
        yield lock.is_locked and is_missing()
    finally:
        lock.release()


def _cached(kernel: Any, signature: tuple[Any, ...], folder: Path) -> Any:
    """Numba runs whatever its files hold, so it is left only those that are as it wrote them."""
    with suppress(OSError):  # a container's image may be read-only
        os.utime(folder)
    kernel._cache = _cache_in(folder)(kernel.py_func)  # noqa: SLF001 (cache=True picks the folder)
    pattern = f"*.{kernel.__qualname__}-*.nb[ic]"
    for file in folder.glob(pattern):
        with suppress(FileNotFoundError):  # another process has just removed it
            if not _seal(file).exists():
                file.unlink()
    kernel.compile(signature)
    kernel.disable_compile()
    if kernel.stats.cache_misses:
        with suppress(OSError):
            for file in folder.glob(pattern):
                _seal(file).touch()
            _forget_least_used(folder.parent)
    return kernel


def _cache_in(folder: Path) -> Any:
    class Locator(caching.InTreeCacheLocator):
        @classmethod
        def from_function(cls, function: Any, file: str) -> "Locator":
            return cls(function, file)

        def get_cache_path(self) -> str:
            return str(folder)

        def get_source_stamp(self) -> None:
            """The folder's name stands for all the source, wherever that is installed."""

    class Files(caching.CompileResultCacheImpl):
        _locator_classes = (Locator,)

    class Cache(caching.FunctionCache):
        _impl_class = Files

    return Cache


def _forget_least_used(cache: Path) -> None:
    """A process that loses its files compiles again."""
    ours = cache.glob(f"*_{'[0-9a-f]' * 12}")
    for folder in sorted(ours, key=os.path.getmtime)[:-MAX_FOLDERS]:
        shutil.rmtree(folder, ignore_errors=True)


def _seal(file: Path) -> Path:
    """An empty file with the checksum in its name, which no crash or other writer can tear."""
    return file.with_name(f"{file.name}.{hashlib.sha256(file.read_bytes()).hexdigest()[:16]}")
