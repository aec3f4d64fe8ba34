"""Short LLVM code for what rules do most: reading a field or an entry, and arithmetic.

Numba's own takes an array apart on the stack for each use, and types each operation again, in
several ways. Both give the same machine code in the end, but its way takes far longer to get there.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, lowering
from numba.np import arrayobj

_INT = ir.IntType(64)
_DATA, _SHAPE = 4, 5  # in the struct of an array


class ShortLowering(lowering.Lower):
    def lower_binop(self, result: Any, expression: Any, operator: Any) -> Any:
        signature = self.fndesc.calltypes[expression]
        given = [*map(self._cast_var, (expression.lhs, expression.rhs), signature.args)]
        function = self.context.typing_context.resolve_value_type(operator)
        if operator is not expression.fn:  # as `+=` on numbers, which was typed under that name
            signature = function.get_call_type(self.context.typing_context, signature.args, {})
        value = self.context.get_function(function, signature)(self.builder, given)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        if expression.op == "getattr":
            owner = self.typeof(expression.value.name)
            if isinstance(owner, types.Array) and expression.attr == "shape":
                return self.builder.extract_value(self.loadvar(expression.value.name), _SHAPE)
            if isinstance(owner, types.Record) and isinstance(result, types.NestedArray):
                record, offset = self.loadvar(expression.value.name), owner.offset(expression.attr)
                return self._nested_array(result, record, offset)
        return super().lower_expr(result, expression)

    def _nested_array(self, kind: Any, record: Any, offset: int) -> Any:
        shape, entry = self.context.get_value_type(kind), self.context.get_data_type(kind.dtype)
        sizes = kind.nitems, self.context.get_abi_sizeof(entry)
        array = shape([None, None, *sizes, None, kind.shape, kind.strides])
        data = cgutils.get_record_member(self.builder, record, offset, entry)
        return self.builder.insert_value(array, data, _DATA)

    def lower_getitem(self, result: Any, expression: Any, array: Any, index: Any, call: Any) -> Any:
        if (entry := self._entry(array, index)) is None:
            return super().lower_getitem(result, expression, array, index, call)
        kind = self.typeof(array.name)
        value = arrayobj.load_item(self.context, self.builder, kind, entry)
        return self.context.cast(self.builder, value, kind.dtype, result)

    def lower_setitem(self, array: Any, index: Any, value: Any, call: Any) -> Any:
        if (entry := self._entry(array, index)) is None:
            return super().lower_setitem(array, index, value, call)
        kind = self.typeof(array.name)
        given = self._cast_var(value, kind.dtype)
        return arrayobj.store_item(self.context, self.builder, kind, given, entry)

    def _entry(self, array: Any, index: Any) -> Any:
        """Its address, if the array is contiguous and unchecked, and each axis has an integer."""
        kind, of_index, builder = self.typeof(array.name), self.typeof(index.name), self.builder
        is_tuple = isinstance(of_index, types.BaseTuple)
        kinds = [*of_index] if is_tuple else [of_index]
        if not (
            isinstance(kind, types.Array)
            and (kind.layout, kind.ndim) == ("C", len(kinds))
            and all(isinstance(each, types.Integer) for each in kinds)
            and not self.context.enable_boundscheck
        ):
            return None
        parts, given, offset = self.loadvar(array.name), self.loadvar(index.name), _INT(0)
        for axis, each in enumerate(kinds):
            place = builder.extract_value(given, axis) if is_tuple else given
            place = self.context.cast(builder, place, each, types.int64)
            length = builder.extract_value(parts, [_SHAPE, axis])
            if each.signed:
                from_end = builder.icmp_signed("<", place, _INT(0))
                place = builder.select(from_end, builder.add(place, length), place)
            offset = builder.add(builder.mul(offset, length), place) if axis else place
        return builder.gep(builder.extract_value(parts, _DATA), [offset])
