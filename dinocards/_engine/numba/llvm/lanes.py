"""The compiled form of `_kit/lanes.py`: LLVM vectors, which suit any processor."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from dinocards._engine.numba.llvm.intrinsics import address_in, has_feature, register_helpers
from dinocards._kit import lanes
from dinocards._kit.lanes import MOST_ONE_HOTS, NARROW, WIDE

_INT = ir.IntType(64)
_NUMBERS = (types.Integer, types.Boolean)
# For `write_one_hots`, by size and then by entry.
_ENTRIES = [
    divmod(entry, max(size, 1)) for size in range(WIDE + 1) for entry in range(MOST_ONE_HOTS)
]
_OWNERS = bytes(owner for owner, _ in _ENTRIES)
_NUMBERS_OF_OWNERS = bytes(number + 1 for _, number in _ENTRIES)


class LanesType(types.Type):
    def __init__(self, count: int, width: int, signed: bool = False) -> None:
        """A width of 1 bit is for flags."""
        self.count, self.width, self.signed = count, width, signed
        super().__init__(f"Lanes({count}, {width}, {signed})")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.IntType(self.width), self.count)


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, kind.vector)


def _compiles(function: Any, typer: Any, *patterns: tuple[Any, ...]) -> Callable[[Any], Any]:
    """Give `function` the result that `typer` names, and the decorated function's code."""

    def register(generate: Any) -> Any:
        type_callable(function)(lambda context: typer)
        for pattern in patterns or [(types.VarArg(types.Any),)]:
            lower_builtin(function, *pattern)(
                lambda context, builder, signature, values: generate(
                    _Code(context, builder, signature.return_type),
                    *zip(signature.args, values, strict=True),
                )
            )
        return generate

    return register


Typed = tuple[Any, Any]  # a Numba type and an LLVM value


class _Code:
    """Writes the instructions of one call."""

    def __init__(self, context: Any, builder: Any, result: Any) -> None:
        self.context, self.builder, self.result = context, builder, result

    def converted(self, given: Typed, to: LanesType) -> Any:
        """Lanes at another width, or a number in every lane."""
        kind, value = given
        if isinstance(kind, LanesType):
            if kind.width < to.width:
                return (self.builder.sext if kind.signed else self.builder.zext)(value, to.vector)
            return self.builder.trunc(value, to.vector) if kind.width > to.width else value
        number = self.builder.trunc(self.number(given), to.vector.element)
        first = self.builder.insert_element(to.vector(None), number, ir.IntType(32)(0))
        return self.shuffled(first, [0] * to.count)

    def number(self, given: Typed) -> Any:
        return self.context.cast(self.builder, given[1], given[0], types.int64)

    def shuffled(self, vector: Any, order: Any) -> Any:
        """An index just past the end gives 0."""
        indices = ir.VectorType(ir.IntType(32), len(order))(list(order))
        return self.builder.shuffle_vector(vector, vector.type(None), indices)

    def pointer(self, row: Typed, start: Any, vector: Any) -> Any:
        address = address_in(self.context, self.builder, *row, start)
        return self.builder.bitcast(address, vector.as_pointer())

    def store(self, row: Typed, start: Any, vector: Any) -> None:
        self.builder.store(vector, self.pointer(row, start, vector.type), align=1)

    def constant(self, name: str, data: bytes, start: Any, vector: Any) -> Any:
        """A vector from bytes that are kept with the code."""
        kept = self.context.insert_unique_const(
            self.builder.module, name, cgutils.make_bytearray(data)
        )
        address = self.builder.gep(kept, [_INT(0), start])
        return self.builder.load(self.builder.bitcast(address, vector.as_pointer()), align=1)

    def call(self, name: str, result: Any, *values: Any) -> Any:
        signature = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, values)

    def reduced(self, how: str, vector: Any) -> Any:
        name = f"llvm.vector.reduce.{how}.v{vector.type.count}{vector.type.element}"
        return self.call(name, vector.type.element, vector)

    def picked(self, source: Any, indices: Any) -> Any:
        builder, count = self.builder, indices.type.count
        if not has_feature(self.context, "avx2"):
            result = indices.type(None)
            indices = builder.and_(indices, indices.type(source.type.count - 1))
            for lane in map(ir.IntType(32), range(count)):
                entry = builder.extract_element(source, builder.extract_element(indices, lane))
                result = builder.insert_element(result, entry, lane)
            return result
        # One instruction looks up NARROW entries, in each half of a register.
        name = "llvm.x86.ssse3.pshuf.b.128" if count == NARROW else "llvm.x86.avx2.pshuf.b"
        parts = [
            self.call(name, indices.type, self.shuffled(source, order * (count // NARROW)), indices)
            for first in range(0, source.type.count, NARROW)
            for order in [list(range(first, first + NARROW))]
        ]
        beyond = builder.icmp_signed(">", indices, indices.type(NARROW - 1))
        return builder.select(beyond, parts[-1], parts[0])


def _of_row(row: Any) -> LanesType:
    count = NARROW if row.shape[-1] <= NARROW else WIDE
    return LanesType(count, row.dtype.bitwidth, row.dtype.signed)


def _common(*kinds: Any, flags_stay: bool = False) -> LanesType | None:
    """The widest of the lanes; numbers adapt to them."""
    given = [kind for kind in kinds if isinstance(kind, LanesType)]
    if len({kind.count for kind in given}) != 1:
        return None
    widest = max(given, key=lambda kind: (kind.width, kind.signed))
    are_flags = flags_stay and not any(isinstance(kind, types.Integer) for kind in kinds)
    return widest if widest.width > 1 or are_flags else LanesType(widest.count, 8)


_PAIRS = [
    (LanesType, LanesType),
    *((LanesType, number) for number in _NUMBERS),
    *((number, LanesType) for number in _NUMBERS),
]


def _arithmetic(name: str, instruction: str, *, flags_stay: bool = False) -> None:
    def generate(code: _Code, left: Typed, right: Typed) -> Any:
        first, second = (code.converted(each, code.result) for each in (left, right))
        for flags, other in ((left, second), (right, first)):
            is_flag = flags[0] == types.boolean or getattr(flags[0], "width", 0) == 1
            if instruction == "mul" and is_flag:  # processors cannot multiply bytes
                return code.builder.select(flags[1], other, other.type(None))
        return getattr(code.builder, instruction)(first, second)

    def typer(left: Any, right: Any) -> LanesType | None:
        return _common(left, right, flags_stay=flags_stay)

    for function in (getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")):
        _compiles(function, typer, *_PAIRS)(generate)


def _comparison(function: Any, symbol: str) -> None:
    def typer(left: Any, right: Any) -> LanesType | None:
        return (common := _common(left, right)) and LanesType(common.count, 1)

    @_compiles(function, typer, *_PAIRS)
    def _(code: _Code, left: Typed, right: Typed) -> Any:
        common: Any = _common(left[0], right[0])
        compare = code.builder.icmp_signed if common.signed else code.builder.icmp_unsigned
        return compare(symbol, code.converted(left, common), code.converted(right, common))


_arithmetic("lshift", "shl")
_arithmetic("rshift", "lshr")
for _name in ("add", "sub", "mul"):
    _arithmetic(_name, _name)
for _name, _instruction in {"and": "and_", "or": "or_", "xor": "xor"}.items():
    _arithmetic(_name, _instruction, flags_stay=True)
for _name, _symbol in {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
}.items():
    _comparison(getattr(operator, _name), _symbol)


@_compiles(operator.invert, lambda values: _common(values, flags_stay=True), (LanesType,))
def _invert(code: _Code, values: Typed) -> Any:
    return code.builder.not_(values[1])


@_compiles(
    operator.getitem,
    lambda values, index: types.int64 if isinstance(values, LanesType) else None,
    (LanesType, types.Integer),
)
def _entry(code: _Code, values: Typed, index: Typed) -> Any:
    if values[0].width == 1:
        return code.builder.and_(
            code.builder.lshr(_bits(code, values), code.number(index)), _INT(1)
        )
    entry = code.builder.extract_element(values[1], index[1])
    return (code.builder.sext if values[0].signed else code.builder.zext)(entry, _INT)


@_compiles(lanes.lanes, lambda row: _of_row(row))
def _lanes(code: _Code, row: Typed) -> Any:
    return _lanes_in(code, row, (types.int64, _INT(0)))


@_compiles(lanes.lanes_in, lambda rows, index: _of_row(rows))
def _lanes_in(code: _Code, rows: Typed, index: Typed) -> Any:
    size = rows[0].shape[-1]
    start = code.builder.mul(code.number(index), _INT(size * code.result.width // 8))
    loaded = code.builder.load(code.pointer(rows, start, code.result.vector), align=1)
    count = code.result.count
    return code.shuffled(loaded, [lane if lane < size else count + lane for lane in range(count)])


@_compiles(lanes.window, lambda row, start: LanesType(WIDE, 8))
def _window(code: _Code, row: Typed, start: Typed) -> Any:
    return code.builder.load(code.pointer(row, code.number(start), code.result.vector), align=1)


@_compiles(lanes.numbered, lambda row: LanesType(_of_row(row).count, 8))
def _numbered(code: _Code, row: Typed) -> Any:
    return code.result.vector(list(range(code.result.count)))


@_compiles(lanes.put, lambda row, values: types.none)
def _put(code: _Code, row: Typed, values: Typed) -> None:
    whole = code.converted(values, LanesType(values[0].count, row[0].dtype.bitwidth))
    code.store(row, _INT(0), code.shuffled(whole, range(row[0].nitems)))


@_compiles(lanes.add, lambda row, index, amount: types.none)
def _add(code: _Code, row: Typed, index: Typed, amount: Typed) -> None:
    kind = _of_row(row[0])
    whole, builder = _Code(code.context, code.builder, kind), code.builder
    there = builder.icmp_unsigned("==", _numbered(whole, row), code.converted(index, kind))
    change = builder.select(there, code.converted(amount, kind), kind.vector(None))
    _put(code, row, (kind, builder.add(_lanes(whole, row), change)))


@_compiles(lanes.size_of, lambda row: types.int64)
def _size_of(code: _Code, row: Typed) -> Any:
    kind = _of_row(row[0])
    return _total(code, (kind, _lanes(_Code(code.context, code.builder, kind), row)))


@_compiles(lanes.write, lambda out, start, values: types.none)
def _write(code: _Code, out: Typed, start: Typed, values: Typed) -> None:
    code.store(out, code.number(start), code.converted(values, LanesType(values[0].count, 8)))


@_compiles(lanes.write_one_hots, lambda out, start, size, numbers, count: types.none)
def _write_one_hots(
    code: _Code, out: Typed, start: Typed, size: Typed, numbers: Typed, count: Typed
) -> None:
    """WIDE entries at a time. Dividing is slow, so an entry's owner and number are looked up."""
    builder, piece = code.builder, LanesType(WIDE, 8)
    first, of_size = code.number(start), builder.mul(code.number(size), _INT(MOST_ONE_HOTS))
    length = builder.mul(code.number(size), code.number(count))
    source = code.converted(numbers, LanesType(NARROW, 8))
    end = builder.append_basic_block("written")
    for written in range(0, MOST_ONE_HOTS, WIDE):
        at = builder.add(of_size, _INT(written))
        owners = code.picked(source, code.constant("owners", _OWNERS, at, piece.vector))
        wanted = code.constant("numbers", _NUMBERS_OF_OWNERS, at, piece.vector)
        hot = builder.zext(builder.icmp_unsigned("==", owners, wanted), piece.vector)
        code.store(out, builder.add(first, _INT(written)), hot)
        more = builder.append_basic_block("more")
        builder.cbranch(builder.icmp_signed(">", length, _INT(written + WIDE)), more, end)
        builder.position_at_end(more)
    builder.branch(end)
    builder.position_at_end(end)


@_compiles(lanes.where, lambda flags, chosen, otherwise: _common(flags, chosen, otherwise))
def _where(code: _Code, flags: Typed, *options: Typed) -> Any:
    return code.builder.select(flags[1], *(code.converted(each, code.result) for each in options))


@_compiles(lanes.pick, lambda source, indices: LanesType(indices.count, 8, source.signed))
def _pick(code: _Code, *given: Typed) -> Any:
    return code.picked(*(code.converted(each, LanesType(each[0].count, 8)) for each in given))


@_compiles(
    lanes.each_pair_of,
    lambda rows, firsts, seconds, count: LanesType(firsts.count, 8, rows.dtype.signed),
)
def _each_pair_of(code: _Code, rows: Typed, firsts: Typed, seconds: Typed, count: Typed) -> Any:
    """A load for each lane in use."""
    builder, wide = code.builder, LanesType(code.result.count, 16)
    starts = builder.mul(code.converted(firsts, wide), wide.vector(rows[0].shape[-1]))
    places = builder.add(starts, code.converted(seconds, wide))
    result = cgutils.alloca_once_value(builder, code.result.vector(None))
    end = builder.append_basic_block("loaded")
    for lane in map(_INT, range(code.result.count)):
        more = builder.append_basic_block("more")
        builder.cbranch(builder.icmp_signed("<", lane, code.number(count)), more, end)
        builder.position_at_end(more)
        place = builder.zext(builder.extract_element(places, lane), _INT)
        entry = builder.load(code.pointer(rows, place, ir.IntType(8)))
        builder.store(builder.insert_element(builder.load(result), entry, lane), result)
    builder.branch(end)
    builder.position_at_end(end)
    return builder.load(result)


register_helpers(lanes.each_of, lanes.onward_from)


@_compiles(lanes.rest, lambda values: values)
def _rest(code: _Code, values: Typed) -> Any:
    return code.shuffled(values[1], range(1, code.result.count + 1))


def _conversion(function: Any, width: int, *, signed: bool) -> None:
    @_compiles(function, lambda values: LanesType(values.count, width, signed))
    def _(code: _Code, values: Typed) -> Any:
        return code.converted(values, code.result)


_conversion(lanes.unsigned, 8, signed=False)
_conversion(lanes.signed, 8, signed=True)
_conversion(lanes.widened, 16, signed=False)


@_compiles(lanes.bits, lambda flags: types.int64)
def _bits(code: _Code, flags: Typed) -> Any:
    return code.builder.zext(code.builder.bitcast(flags[1], ir.IntType(flags[0].count)), _INT)


@_compiles(lanes.total, lambda values: types.int64)
def _total(code: _Code, values: Typed) -> Any:
    if values[0].width == 1:
        return code.builder.ctpop(_bits(code, values))
    return code.builder.zext(code.reduced("add", values[1]), _INT)


@_compiles(lanes.least, lambda values: types.int64)
def _least(code: _Code, values: Typed) -> Any:
    if values[0].signed:
        return code.builder.sext(code.reduced("smin", values[1]), _INT)
    return code.builder.zext(code.reduced("umin", values[1]), _INT)


@_compiles(lanes.running_total, lambda values: values)
def _running_total(code: _Code, values: Typed) -> Any:
    """Within each NARROW lanes first, as moving bytes between halves of a register is slow."""
    passed, count = values[1], values[0].count
    for reach in (1, 2, 4, 8):
        order = [lane - reach if lane % NARROW >= reach else count for lane in range(count)]
        passed = code.builder.add(passed, code.shuffled(passed, order))
    carried = [NARROW - 1 if lane >= NARROW else count for lane in range(count)]
    return code.builder.add(passed, code.shuffled(passed, carried))
