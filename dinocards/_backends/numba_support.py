"""Turning the scalar rules into machine code: compiled forms of helpers, and the disk cache."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, event
from numba.extending import intrinsic, lower_builtin, overload, register_jitable, type_callable

from dinocards._core import chance, scalar

# Nothing is allocated, so there is no need for reference counts, which would cost more than the
# rules. Nothing is divided by zero, so there is no need for Python's check.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INLINED = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


@cache
def _register(function: Callable[..., Any]) -> None:
    register_jitable(**_INLINED)(function)


def make_compilable(module: ModuleType, but: tuple[object, ...] = ()) -> None:
    """Let compiled code call the module's functions, which remain plain Python too."""
    for function in vars(module).values():
        own = inspect.isfunction(function) and function.__module__ == module.__name__
        if own and function not in but:
            _register(function)


make_compilable(scalar, but=(scalar.note, scalar.scratch))
_register(chance.hash_unsigned)
_register(chance.below_unsigned)
_register(chance.next_seed)


@overload(chance.below, jit_options=_INLINED)
def _below(bound, seed, stream, index):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    below_unsigned = chance.below_unsigned
    return lambda bound, seed, stream, index: np.int64(
        below_unsigned(np.uint64(bound), np.uint64(seed), np.uint64(stream), np.uint64(index))
    )


@type_callable(scalar.note)
def _type_note(context: Any) -> Any:
    return lambda game, kind, a=None, b=None, c=None: types.none


@lower_builtin(scalar.note, types.VarArg(types.Any))
def _lower_note(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.get_dummy_value()


_SCRATCH = types.NestedArray(types.uint8, (scalar.SCRATCH_SIZE,))


@type_callable(scalar.scratch)
def _type_scratch(context: Any) -> Any:
    return lambda: _SCRATCH


@lower_builtin(scalar.scratch)
def _lower_scratch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = cgutils.alloca_once(builder, ir.IntType(8), size=scalar.SCRATCH_SIZE)
    size, one = (context.get_constant(types.intp, n) for n in (scalar.SCRATCH_SIZE, 1))
    cgutils.memset(builder, data, size, 0)
    row = context.make_array(_SCRATCH)(context, builder)
    context.populate_array(row, data=data, shape=[size], strides=[one], itemsize=one, meminfo=None)
    return row._getvalue()


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, words: builder.ctpop(words[0])


@intrinsic
def bits_of(typing: Any, flags: Any, start: Any) -> Any:
    """64 bytes from `start` as 64 bits. The caller makes sure that there are that many."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(flags)(context, builder, arguments[0]).data
        vector = ir.VectorType(ir.IntType(8), 64)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
        loaded = builder.load(address, align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", loaded, vector(None)), ir.IntType(64))

    return types.uint64(flags, types.int64), generate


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


def compiled(function: Callable[..., Any], signature: tuple[Any, ...], what: str, key: str) -> Any:
    """The function for exactly these types, from the cache on disk if `key` is there."""
    # Numba names its files after the function. With one signature to a name, processes that
    # start together can only ever write the same code to the same file.
    function.__qualname__ = f"{function.__name__}_{key}"
    options = {**_OPTIONS, "nogil": True, "no_cfunc_wrapper": True}
    with event.install_listener("numba:compile", _announcer(what)):
        try:
            return numba.njit(signature, cache=True, **options)(function)
        except Exception:  # no writable folder, a full disk or a damaged file; else it fails again
            return numba.njit(signature, **options)(function)
