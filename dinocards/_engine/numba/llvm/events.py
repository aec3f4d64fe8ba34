"""The bytes of four events of a log as `Lanes`, which fill the widest registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from dinocards._engine.numba.llvm.intrinsics import address_in
from dinocards._engine.numba.llvm.lanes import LanesType
from dinocards._kit.logs import EVENT_BYTES

AT_ONCE = 4
_FOUR = LanesType(AT_ONCE * EVENT_BYTES, 8)


def _shuffled(builder: Any, first: Any, second: Any, order: Any) -> Any:
    return builder.shuffle_vector(
        first, second, ir.VectorType(ir.IntType(32), len(order))([*order])
    )


def _loaded(context: Any, builder: Any, kind: Any, ring: Any, place: Any, events: int) -> Any:
    at = address_in(context, builder, kind, ring, builder.mul(place, place.type(EVENT_BYTES)))
    vector = LanesType(events * EVENT_BYTES, 8).vector
    return builder.load(builder.bitcast(at, vector.as_pointer()), align=1)


@intrinsic
def events_at(typing: Any, ring: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return _loaded(context, builder, ring, given[0], given[1], AT_ONCE)

    return _FOUR(ring, types.int64), generate


@intrinsic
def events_from(typing: Any, ring: Any, number: Any, last_place: Any) -> Any:
    """Each is loaded on its own, as the ring may wrap around between any two."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        count, parts = given[1].type, []
        for ahead in range(AT_ONCE):
            place = builder.and_(builder.add(given[1], count(ahead)), given[2])
            parts.append(_loaded(context, builder, ring, given[0], place, 1))
        while len(parts) > 1:
            both = range(2 * parts[0].type.count)
            parts = [
                _shuffled(builder, parts[at], parts[at + 1], both) for at in range(0, len(parts), 2)
            ]
        return parts[0]

    return _FOUR(ring, types.int64, types.int64), generate


@intrinsic
def numbered_bytes(typing: Any) -> Any:
    return _FOUR(), lambda *_: _FOUR.vector([*range(_FOUR.count)])


@intrinsic(prefer_literal=True)
def spread(typing: Any, events: Any, place: Any) -> Any:
    """The byte at a constant place in each event, in all that event's lanes."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        order = [lane - lane % EVENT_BYTES + place.literal_value for lane in range(_FOUR.count)]
        return _shuffled(builder, given[0], given[0], order)

    return _FOUR(_FOUR, place), generate
