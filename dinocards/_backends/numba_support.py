"""The compiled forms of the helpers that scalar rules and kernels call.

Overloads have no annotations, because Numba compares their signatures with the lambdas' own.
"""

# mypy: allow-untyped-defs
# ruff: noqa: ANN001, ANN202

import inspect
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, overload, register_jitable, type_callable

from dinocards._core import chance, scalar

# Nothing is allocated, so there is no need for reference counts, which would cost more than the
# rules. Nothing is divided by zero, so there is no need for Python's check.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INLINED = {**OPTIONS, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
WORKBENCH_SIZE = 8192  # bytes: it stays in the first-level cache, and holds the widest row
SPARE = 64  # for `copy_row` and `bits_of`, which run past the end of a row


@cache
def _register(function: Callable[..., Any]) -> None:
    register_jitable(**_INLINED)(function)


def make_compilable(module: ModuleType) -> None:
    """Let compiled code call the module's functions, which remain plain Python too."""
    for function in vars(module).values():
        if inspect.isfunction(function) and function.__module__ == module.__name__:
            _register(function)


_register(scalar.left_of)
_register(scalar.take_card)
_register(chance.hash_unsigned)
_register(chance.below_unsigned)
_register(chance.next_seed)


@overload(chance.below, jit_options=_INLINED)
def _below(bound, seed, stream, index):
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


def _on_stack(function: Callable[[], Any], size: int, *, zeroed: bool) -> None:
    """Compile calls of `function` to a row of bytes in the caller's own frame."""
    row_type = types.NestedArray(types.uint8, (size,))
    type_callable(function)(lambda context: lambda: row_type)

    @lower_builtin(function)
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.alloca_once(builder, ir.IntType(8), size=size)
        length = context.get_constant(types.intp, size)
        if zeroed:
            cgutils.memset(builder, data, length, 0)
        return _row(context, builder, row_type, data, length)


def _row(context: Any, builder: Any, row_type: Any, data: Any, length: Any) -> Any:
    row = context.make_array(row_type)(context, builder)
    one = context.get_constant(types.intp, 1)
    context.populate_array(
        row, data=data, shape=[length], strides=[one], itemsize=one, meminfo=None
    )
    return row._getvalue()


def workbench() -> Any:
    """Room in compiled code to build WORKBENCH_SIZE bytes of output, with some to spare."""
    raise NotImplementedError("only compiled code has a workbench")


_on_stack(scalar.scratch, scalar.SCRATCH_SIZE, zeroed=True)
_on_stack(workbench, WORKBENCH_SIZE + SPARE, zeroed=False)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    is_pointer = isinstance(array_type, types.CPointer)
    data = array if is_pointer else context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, ir.IntType(8).as_pointer()), [offset])


@intrinsic
def copy_bytes(typing: Any, target: Any, start: Any, source: Any, first: Any, count: Any) -> Any:
    """`memcpy` between contiguous arrays."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        to = _address(context, builder, target, given[0], given[1])
        of = _address(context, builder, source, given[2], given[3])
        cgutils.raw_memcpy(builder, to, of, given[4], 1)

    return types.none(target, types.int64, source, types.int64, types.int64), generate


@intrinsic
def clear(typing: Any, row: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        cgutils.memset(
            builder, _address(context, builder, row, given[0], given[1].type(0)), given[1], 0
        )

    return types.none(row, types.int64), generate


@intrinsic
def row_at(typing: Any, bench: Any, start: Any, length: Any) -> Any:
    """`bench[start : start + length]` as a bare pointer, whose indices need no test for sign.

    Under NUMBA_BOUNDSCHECK it is an array, so that the checks cover it.
    """
    row_type = types.uint8[::1] if numba.config.BOUNDSCHECK else types.CPointer(types.uint8)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        data = _address(context, builder, bench, given[0], given[1])
        if isinstance(row_type, types.CPointer):
            return data
        return _row(context, builder, row_type, data, given[2])

    return row_type(bench, types.int64, types.int64), generate


@overload(scalar.copy_row, jit_options=_INLINED)
def _copy_row(target, start, source, first):
    return lambda target, start, source, first: copy_bytes(
        target, start, source, first, len(source) - first
    )


@intrinsic
def _store_one_hot(typing: Any, target: Any, start: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 16)
        everywhere = _in_every_lane(builder, given[2], 16)
        hot = builder.icmp_unsigned("==", everywhere, vector(list(range(1, 17))))
        address = _address(context, builder, target, given[0], given[1])
        builder.store(builder.zext(hot, vector), builder.bitcast(address, vector.as_pointer()), 1)

    return types.none(target, types.int64, types.uint8), generate


@overload(scalar.put_one_hot, jit_options=_INLINED)
def _put_one_hot(target, start, size, number):
    def put(target, start, size, number):
        _store_one_hot(target, start, np.uint8(number))
        return start + size

    return put


@intrinsic
def _kind_at(typing: Any, counts: Any, rank: Any) -> Any:
    """How many of the running totals of the counts are at most `rank`."""
    size = scalar.SCRATCH_SIZE

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector, lanes = ir.VectorType(ir.IntType(8), size), ir.VectorType(ir.IntType(32), size)
        address = _address(context, builder, counts, given[0], ir.IntType(64)(0))
        passed = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        for reach in (1 << power for power in range(size.bit_length() - 1)):
            moved = lanes([size] * reach + list(range(size - reach)))
            passed = builder.add(passed, builder.shuffle_vector(passed, vector(None), moved))
        before = builder.icmp_unsigned("<=", passed, _in_every_lane(builder, given[1], size))
        return builder.zext(
            builder.ctpop(builder.bitcast(before, ir.IntType(size))), ir.IntType(64)
        )

    return types.int64(counts, types.uint8), generate


@overload(scalar.take_from_pile, jit_options=_INLINED)
def _take_from_pile(counts, rank):
    def take(counts, rank):
        kind = _kind_at(counts, np.uint8(rank))
        counts[kind] -= 1
        return kind

    return take


@intrinsic
def _sum_of(typing: Any, counts: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), scalar.SCRATCH_SIZE)
        address = _address(context, builder, counts, given[0], ir.IntType(64)(0))
        loaded = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
        name = f"llvm.vector.reduce.add.v{vector.count}i8"
        add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector.element, [vector]), name
        )
        return builder.zext(builder.call(add, [loaded]), ir.IntType(64))

    return types.int64(counts), generate


@overload(scalar.size_of, jit_options=_INLINED)
def _size_of(counts):
    return lambda counts: _sum_of(counts)


def _in_every_lane(builder: Any, byte: Any, size: int) -> Any:
    lane = ir.IntType(32)
    first = builder.insert_element(ir.VectorType(byte.type, size)(None), byte, lane(0))
    return builder.shuffle_vector(first, first, ir.VectorType(lane, size)([0] * size))


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, words: builder.ctpop(words[0])


@intrinsic
def bits_of(typing: Any, flags: Any, start: Any) -> Any:
    """64 bytes from `start` as 64 bits. The caller makes sure that there are that many."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        address = builder.bitcast(
            _address(context, builder, flags, *arguments), vector.as_pointer()
        )
        loaded = builder.load(address, align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", loaded, vector(None)), ir.IntType(64))

    return types.uint64(flags, types.int64), generate
