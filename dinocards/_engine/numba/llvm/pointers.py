"""Memory and functions by address, so that kernels that are compiled apart can call each other.

A *pointer* is faster than an array, as its indices need no test for sign. Under NUMBA_BOUNDSCHECK
it is a flat array, so that the checks cover it.
"""

import operator
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)
from numpy.typing import NDArray

from dinocards._engine.numba.llvm.intrinsics import address_in, as_array
from dinocards._util.arrays import CACHE_LINE, aligned

_INT = ir.IntType(64)
MOST_PINNED = 512


def pointer_to(number: Any) -> Any:
    return number[::1] if numba.config.BOUNDSCHECK else types.CPointer(number)


def entry_of(context: Any, builder: Any, kind: Any, pointer: Any, start: Any, count: Any) -> Any:
    """The address of `pointer[start]`, from which `count` entries are to be used."""
    if isinstance(kind, types.CPointer):
        return builder.gep(pointer, [start])
    array = context.make_array(kind)(context, builder, pointer)
    if numba.config.BOUNDSCHECK:
        for index in start, builder.add(start, builder.sub(count, _INT(1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [start])


@intrinsic
def part(typing: Any, pointer: Any, start: Any, length: Any) -> Any:
    """`pointer[start : start + length]`."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        data = entry_of(context, builder, pointer, *given)
        return as_array(context, builder, signature.return_type, data, given[2])

    return pointer_to(pointer.dtype)(pointer, types.int64, types.int64), generate


@intrinsic
def entries_of(typing: Any, array: Any) -> Any:
    """A contiguous array as a pointer to all its entries."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        parts = context.make_array(array)(context, builder, given[0])
        return as_array(context, builder, signature.return_type, parts.data, parts.nitems)

    return pointer_to(array.dtype)(array), generate


@intrinsic
def row_at(typing: Any, array: Any, start: Any, length: Any) -> Any:
    """`part` for the bytes of any contiguous array. They may reach past its end."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        data = address_in(context, builder, array, given[0], given[1])
        return as_array(context, builder, signature.return_type, data, given[2])

    return pointer_to(types.uint8)(array, types.int64, types.int64), generate


@intrinsic(prefer_literal=True)
def on_stack(typing: Any, number: Any, length: Any) -> Any:
    """Scratch memory of a constant length in the caller's frame, which no other thread shares."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        entry = context.get_data_type(number.dtype)
        data = cgutils.alloca_once(builder, entry, size=length.literal_value)
        data.align = CACHE_LINE
        return as_array(context, builder, signature.return_type, data, _INT(length.literal_value))

    return pointer_to(number.dtype)(number, length), generate


class Packed(NamedTuple):
    """A named tuple of integers, arrays and more such tuples, as compiled code reads it.

    A parameter of the type `kind` takes the address of `words`. Its `[0]` is the tuple, with a
    pointer for each array.
    """

    kind: Any
    words: NDArray[np.int64]
    arrays: list[NDArray[Any]]  # to which the words point


def packed(fields: tuple[Any, ...]) -> Packed:
    words: list[int] = []
    arrays: list[NDArray[Any]] = []
    checked = numba.config.BOUNDSCHECK

    def add(field: Any) -> Any:
        if isinstance(field, tuple):
            return types.BaseTuple.from_types([add(each) for each in field], type(field))
        if not isinstance(field, np.ndarray):
            words.append(field)
            return types.int64
        arrays.append(array := aligned(field))
        address, size, step = array.ctypes.data, array.size, array.itemsize
        # The longer form is Numba's `arystruct_t`, without an owner.
        words.extend([0, 0, size, step, address, size, step] if checked else [address])
        return pointer_to(numba.from_dtype(array.dtype))

    return Packed(types.CPointer(add(fields)), np.array(words, np.int64), arrays)


class Pinned(types.CPointer):
    """The address of a tuple, from `pinned` or `pin`. Its `[0]` is the tuple.

    It has a named tuple's fields, and one that is a named tuple is again an address. Passing that
    to a helper takes far less compiling than passing the arrays.
    """


register_model(Pinned)(models.PointerModel)


def _field_of(kind: Pinned, name: str) -> Any:
    field = kind.dtype[kind.dtype.fields.index(name)]
    return Pinned(field) if isinstance(field, types.BaseNamedTuple) else field


@infer_getattr
class _Fields(AttributeTemplate):
    key = Pinned

    def generic_resolve(self, kind: Pinned, name: str) -> Any:
        return _field_of(kind, name)


@lower_getattr_generic(Pinned)
def _get_field(context: Any, builder: Any, kind: Pinned, pointer: Any, name: str) -> Any:
    at, field = (
        cgutils.gep_inbounds(builder, pointer, 0, kind.dtype.fields.index(name)),
        _field_of(kind, name),
    )
    return at if isinstance(field, Pinned) else context.unpack_value(builder, field, at)


@intrinsic
def pin(typing: Any, fields: Any) -> Any:
    """A tuple's copy in the caller's frame."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        copy = cgutils.alloca_once(builder, context.get_data_type(fields))
        context.pack_value(builder, fields, given[0], copy)
        return copy

    return Pinned(fields)(fields), generate


@intrinsic
def pin_in(typing: Any, words: Any, fields: Any) -> Any:
    """The address of a tuple's copy in an array of MOST_PINNED words."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = context.get_data_type(fields)
        assert context.get_abi_sizeof(kind) <= 8 * MOST_PINNED
        copy = address_in(context, builder, words, given[0], _INT(0))
        context.pack_value(builder, fields, given[1], builder.bitcast(copy, kind.as_pointer()))
        return builder.ptrtoint(copy, _INT)

    return types.int64(words, fields), generate


@lower_builtin(operator.getitem, Pinned, types.Integer)
def _get_tuple(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    return context.unpack_value(builder, signature.return_type, given[0])


@unbox(Pinned)
def _unbox(kind: Pinned, address: Any, c: Any) -> Any:
    pointer = c.pyapi.long_as_voidptr(address)
    return NativeValue(c.builder.bitcast(pointer, c.context.get_value_type(kind)))


def pinned(fields: tuple[Any, ...]) -> NDArray[np.int64]:
    """Integers, arrays, None and tuples of those, in place, as compiled code reads them.

    Numba would take each array apart at each call. The caller keeps the arrays alive.
    """
    words: list[int] = []

    def add(field: Any) -> None:
        if isinstance(field, tuple):
            for each in field:
                add(each)
        elif isinstance(field, np.ndarray):  # Numba's `arystruct_t`, without an owner
            words.extend([0, 0, field.size, field.itemsize, field.ctypes.data])
            words.extend(field.shape + field.strides)
        else:
            words.append(field or 0)

    add(fields)
    return np.array(words, np.int64)


@cache
def address_of(kernel: Any) -> int:
    """Of what `cache.compiled` gave, for `call_at`."""
    (code,) = kernel.overloads.values()
    return code.library.get_pointer_to_function(code.fndesc.llvm_func_name)


@cache
def entry_point_of(kernel: Any) -> Any:
    """The kernel without Numba's check of its arguments' types, which costs more than a game."""
    (code,) = kernel.overloads.values()
    return code.entry_point


@intrinsic
def call_at(typing: Any, address: Any, arguments: Any) -> Any:
    """Call a kernel that gives an integer, or None for 0. Nothing checks the tuple of arguments.

    Integers are passed as int64, and may stand for pointers, or pointers for them.
    """
    kinds = [types.int64 if isinstance(kind, types.Integer) else kind for kind in arguments]
    kinds = [types.unliteral(kind) for kind in kinds]

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        each = zip(cgutils.unpack_tuple(builder, given[1]), arguments, kinds, strict=True)
        values = [context.cast(builder, *value_and_types) for value_and_types in each]
        convention = context.call_conv
        shape = convention.get_function_type(types.int64, kinds)
        function = builder.inttoptr(given[0], shape.as_pointer())
        status, result = convention.call_function(builder, function, types.int64, kinds, values)
        if numba.config.BOUNDSCHECK:  # nothing else raises
            with builder.if_then(status.is_error):
                convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.int64, arguments), generate


def _word(builder: Any, address: Any, index: Any) -> Any:
    return builder.gep(builder.inttoptr(address, _INT.as_pointer()), [index])


@intrinsic
def word_at(typing: Any, address: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load(_word(builder, *given))

    return types.int64(types.int64, types.int64), generate


@intrinsic
def set_word_at(typing: Any, address: Any, index: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        builder.store(given[2], _word(builder, *given[:2]))

    return types.none(types.int64, types.int64, types.int64), generate


@intrinsic
def watch_word(typing: Any, address: Any, index: Any) -> Any:
    """`word_at`, for one that other threads write. What they wrote before it can then be read."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.load_atomic(_word(builder, *given), "acquire", 8)

    return types.int64(types.int64, types.int64), generate


@intrinsic
def publish_word(typing: Any, address: Any, index: Any, word: Any) -> Any:
    """`set_word_at`, for one that other threads watch."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        builder.store_atomic(given[2], _word(builder, *given[:2]), "release", 8)

    return types.none(types.int64, types.int64, types.int64), generate


@intrinsic
def add_to_word(typing: Any, address: Any, index: Any, amount: Any) -> Any:
    """Watch and publish in one indivisible step. It gives the word as it was."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.atomic_rmw("add", _word(builder, *given[:2]), given[2], "acq_rel")

    return types.int64(types.int64, types.int64, types.int64), generate


@intrinsic
def call_c(typing: Any, function: Any) -> Any:
    """Call a C function that has no parameters, and drop its result."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        shape = ir.FunctionType(ir.VoidType(), [])
        builder.call(builder.inttoptr(given[0], shape.as_pointer()), [])

    return types.none(types.int64), generate


@intrinsic
def double_from(typing: Any, function: Any, state: Any) -> Any:
    """Call a NumPy bit generator's `next_double`, as `Generator.random` does."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        shape = ir.FunctionType(ir.DoubleType(), [_INT])
        return builder.call(builder.inttoptr(given[0], shape.as_pointer()), [given[1]])

    return types.float64(types.int64, types.int64), generate
