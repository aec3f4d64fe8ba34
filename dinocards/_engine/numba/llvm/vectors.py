"""Rows of 32-bit numbers that stay in registers: LLVM vectors, which suit any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from dinocards._engine.numba.llvm.pointers import entry_of

_INT, _LANE = ir.IntType(64), ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, number: Any, count: int) -> None:
        self.number, self.count = number, count
        super().__init__(f"Vector({number}, {count})")


@register_model(VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        number = manager.lookup(kind.number).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, kind.count))


def _address(context: Any, builder: Any, kind: Any, pointer: Any, start: Any, count: int) -> Any:
    first = entry_of(context, builder, kind, pointer, start, _INT(count))
    vector = ir.VectorType(context.get_data_type(kind.dtype), count)
    return builder.bitcast(first, vector.as_pointer())


def _in_every_lane(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), number, _LANE(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_LANE, vector.count)(None))


@intrinsic(prefer_literal=True)
def load(typing: Any, pointer: Any, start: Any, count: Any) -> Any:
    """`pointer[start : start + count]`, for a constant count."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        at = _address(context, builder, pointer, given[0], given[1], count.literal_value)
        return builder.load(at, align=1)

    return VectorType(pointer.dtype, count.literal_value)(pointer, types.int64, count), generate


@intrinsic
def store(typing: Any, pointer: Any, start: Any, vector: Any) -> Any:
    """Bytes may be stored as floats."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        at, values = _address(context, builder, pointer, given[0], given[1], vector.count), given[2]
        if vector.number != pointer.dtype:
            values = builder.uitofp(
                values, context.get_value_type(VectorType(pointer.dtype, vector.count))
            )
        builder.store(values, at, align=1)

    return types.none(pointer, types.int64, vector), generate


@intrinsic(prefer_literal=True)
def zeros(typing: Any, number: Any, count: Any) -> Any:
    kind = VectorType(number.dtype, count.literal_value)
    return kind(number, count), lambda context, *_: context.get_value_type(kind)(None)


@intrinsic
def plus_product(typing: Any, total: Any, vector: Any, factor: Any) -> Any:
    """`total + vector * factor`, where the factor is a number or another vector."""
    is_vector = isinstance(factor, VectorType)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        factors = given[2] if is_vector else _in_every_lane(builder, given[2], given[0].type)
        if isinstance(total.number, types.Integer):
            return builder.add(given[0], builder.mul(given[1], factors))
        fused = ("contract",)
        return builder.fadd(given[0], builder.fmul(given[1], factors, flags=fused), flags=fused)

    return total(total, total, total if is_vector else total.number), generate


def _above_zero(builder: Any, kind: VectorType, vector: Any) -> Any:
    if isinstance(kind.number, types.Float):
        return builder.fcmp_ordered(">", vector, vector.type(None))
    return builder.icmp_unsigned(">", vector, vector.type(None))


@intrinsic
def positive_bits(typing: Any, vector: Any) -> Any:
    """A bit for each of 64 floats or bytes that is above zero."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.bitcast(_above_zero(builder, vector, given[0]), _INT)

    return types.uint64(vector), generate


@intrinsic
def rectified(typing: Any, vector: Any) -> Any:
    """With 0 for each number below it."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.select(_above_zero(builder, vector, given[0]), given[0], given[0].type(None))

    return vector(vector), generate


@intrinsic
def sum_of(typing: Any, vector: Any) -> Any:
    """Of a power of two of floats, by adding half to half."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        rest = given[0]
        while half := rest.type.count // 2:
            places = (ir.VectorType(_LANE, half)(list(range(at, at + half))) for at in (0, half))
            rest = builder.fadd(*(builder.shuffle_vector(rest, rest, each) for each in places))
        return builder.extract_element(rest, _LANE(0))

    return vector.number(vector), generate
