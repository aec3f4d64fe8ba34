"""The compiled forms of the helpers that rules and kernels call.

Overloads have no annotations, because Numba compares their signatures with the lambdas' own.
"""

# mypy: allow-untyped-defs
# ruff: noqa: ANN001, ANN202

import inspect
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import infer_global, make_overload_template
from numba.extending import intrinsic, lower_builtin, overload, type_callable

from dinocards._engine.numba.llvm.pipeline import HelperCompiler
from dinocards._kit import chance, helpers_numba
from dinocards._util.arrays import CACHE_LINE

# Nothing is allocated, so there is no need for reference counts, which would cost more than the
# rules. Nothing is divided by zero, so there is no need for Python's check.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
INLINED = {
    **OPTIONS,
    **{"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True},
    "pipeline_class": HelperCompiler,
}
SPARE = 64  # for `lanes.write` and `bits_where`, which run past the end of a row


@cache
def inline(function: Callable[..., Any]) -> Any:
    """Let compiled code call this function, which remains plain Python too."""
    plain = make_overload_template(function, lambda *_, **__: function, INLINED, False, "never")

    class Widened(plain):  # type: ignore[misc,valid-type]
        def generic(self, given, named):
            """Or Numba would compile it again for each width of integer that it is called with."""
            return super().generic(tuple(map(_widened, given)), named)

    infer_global(function, types.Function(Widened))
    return function


def _widened(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


def register_helpers(*functions: Callable[..., Any]) -> None:
    for function in functions:
        inline(function)


def make_compilable(module: ModuleType) -> None:
    """`register_helpers` for the module's functions, and those that it has from its own folder."""
    folder = module.__package__ or module.__name__
    for function in vars(module).values():
        if inspect.isfunction(function) and f"{function.__module__}.".startswith(f"{folder}."):
            inline(function)


register_helpers(helpers_numba.left_of, helpers_numba.take_card, helpers_numba.seats_from)
register_helpers(
    chance.unmixed, chance.mixed, chance.scaled, chance.below_unsigned, chance.next_seed
)


@overload(chance.below, jit_options=INLINED)
def _below(bound, seed, stream, index):
    below_unsigned = chance.below_unsigned
    return lambda bound, seed, stream, index: np.int64(
        below_unsigned(np.uint64(bound), np.uint64(seed), np.uint64(stream), np.uint64(index))
    )


@overload(chance.derived_seed, jit_options=INLINED)
def _derived_seed(seed, stream, index):
    mixed, unmixed = chance.mixed, chance.unmixed
    return lambda seed, stream, index: np.int64(
        mixed(unmixed(np.uint64(seed), np.uint64(stream), np.uint64(index))) >> np.uint64(11)
    )


@type_callable(helpers_numba.note)
def _type_note(context: Any) -> Any:
    """A game that keeps a log is of another type, for which history.py has the code."""
    return lambda game, kind, a=None, b=None, c=None, d=None: (
        types.none if isinstance(game, types.Record) else None
    )


@lower_builtin(helpers_numba.note, types.Record, types.VarArg(types.Any))
def _lower_note(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.get_dummy_value()


def as_array(context: Any, builder: Any, kind: Any, data: Any, length: Any) -> Any:
    """Memory as a flat array of this type, or as it is if the type is a pointer."""
    if isinstance(kind, types.CPointer):
        return data
    array = context.make_array(kind)(context, builder)
    size = context.get_constant(types.intp, kind.dtype.bitwidth // 8)
    context.populate_array(
        array, data=data, shape=[length], strides=[size], itemsize=size, meminfo=None
    )
    return array._getvalue()  # noqa: SLF001 (Numba's documented way to finish a struct)


_SCRATCH = types.NestedArray(types.uint8, (helpers_numba.SCRATCH_SIZE,))
type_callable(helpers_numba.scratch)(lambda context: lambda: _SCRATCH)


@lower_builtin(helpers_numba.scratch)
def _lower_scratch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = cgutils.alloca_once(builder, ir.IntType(8), size=_SCRATCH.nitems)
    length = context.get_constant(types.intp, _SCRATCH.nitems)
    cgutils.memset(builder, data, length, 0)
    return as_array(context, builder, _SCRATCH, data, length)


def has_feature(context: Any, name: str) -> bool:
    """Of the processor that the code is for. Numba's cache keeps the code of each apart."""
    return f"+{name}" in context.codegen().magic_tuple()[2].split(",")


def address_in(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    is_pointer = isinstance(array_type, types.CPointer)
    data = array if is_pointer else context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, ir.IntType(8).as_pointer()), [offset])


@intrinsic
def copy_bytes(typing: Any, target: Any, start: Any, source: Any, first: Any, count: Any) -> Any:
    """`memcpy` between contiguous arrays."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        to = address_in(context, builder, target, given[0], given[1])
        of = address_in(context, builder, source, given[2], given[3])
        cgutils.raw_memcpy(builder, to, of, given[4], 1)

    return types.none(target, types.int64, source, types.int64, types.int64), generate


@intrinsic
def own_copy(typing: Any, record: Any) -> Any:
    """A record on the stack, where no output can overlap it, so that loops need not reread it."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        copy = cgutils.alloca_once(builder, given[0].type.pointee)
        copy.align = CACHE_LINE
        cgutils.raw_memcpy(builder, copy, given[0], ir.IntType(64)(record.size), 1)
        return copy

    return record(record), generate


@intrinsic
def clear(typing: Any, array: Any, first: Any, count: Any) -> Any:
    """Zero `count` entries of a contiguous array, counted as if it were flat."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        size = given[1].type(context.get_abi_sizeof(context.get_data_type(array.dtype)))
        start = address_in(context, builder, array, given[0], builder.mul(given[1], size))
        cgutils.memset(builder, start, builder.mul(given[2], size), 0)

    return types.none(array, types.int64, types.int64), generate


@intrinsic
def fetch_ahead(typing: Any, array: Any, index: Any) -> Any:
    """Have this item brought towards the cache. An index beyond the array does no harm."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        size, small = context.get_abi_sizeof(context.get_data_type(array.dtype)), ir.IntType(32)
        start = builder.mul(given[1], given[1].type(size))
        first = address_in(context, builder, array, given[0], start)
        kind = ir.FunctionType(ir.VoidType(), [first.type, small, small, small])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0i8")
        for line in range(0, size, CACHE_LINE):
            builder.call(fetch, [builder.gep(first, [small(line)]), small(0), small(2), small(1)])

    return types.none(array, types.int64), generate


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, words: builder.ctpop(words[0])


def _cleared_in_turn(word: Any, rank: int) -> Any:
    for _ in range(rank):
        word &= word - np.uint64(1)
    return word


@intrinsic
def bit_at_rank(typing: Any, word: Any, rank: Any) -> Any:
    """The position of the set bit that has `rank` set bits below it."""
    arguments = types.uint64, types.int64

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        number = given[0].type
        if has_feature(context, "bmi2"):
            kind = ir.FunctionType(number, [number, number])
            deposit = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.bmi.pdep.64")
            rest = builder.call(deposit, [builder.shl(number(1), given[1]), given[0]])
        else:
            rest = context.compile_internal(
                builder, _cleared_in_turn, types.uint64(*arguments), given
            )
        return builder.cttz(rest, cgutils.false_bit)

    return types.int64(*arguments), generate


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.cttz(given[0], cgutils.true_bit)

    return types.uint64(types.uint64), generate


@intrinsic
def bits_where(typing: Any, row: Any, start: Any, value: Any) -> Any:
    """A bit for each of 64 bytes from `start` that has the value. There must be that many."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector, lane = ir.VectorType(ir.IntType(8), 64), ir.IntType(32)
        address = address_in(context, builder, row, given[0], given[1])
        loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        first = builder.insert_element(vector(None), given[2], lane(0))
        values = builder.shuffle_vector(first, first, ir.VectorType(lane, 64)(None))
        return builder.bitcast(builder.icmp_unsigned("==", loaded, values), ir.IntType(64))

    return types.uint64(row, types.int64, types.uint8), generate
