"""Compiled rules that write their game's log as they play.

A game with a log has a type of its own, so the rules are compiled apart for it, and a batch
without history pays nothing.
"""

# mypy: allow-untyped-defs
# ruff: noqa: ANN001, ANN002, ANN202

import operator
from types import ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, signature
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
)

from dinocards._engine.numba.intrinsics import (
    CACHE_LINE,
    INLINED,
    copy_bytes,
    fetch_ahead,
    make_compilable,
    register_helpers,
)
from dinocards._kit import default_log, logs
from dinocards._kit.helpers_numba import note
from dinocards._kit.logs import (
    EVENT_BYTES,
    MAX_SEATS,
    OTHER,
    PLAYS,
    SEAT,
    SECRET,
    column_of,
    public_stamp,
    stamp,
)

_EVENTS_AHEAD = 12
_LOG_MODULES: dict[Any, ModuleType] = {}  # by the type of a game's state

register_helpers(logs.word_of, logs.packed, column_of, stamp, public_stamp)
make_compilable(default_log)


def make_loggable(state: Any, log: ModuleType) -> None:
    _LOG_MODULES[state] = log
    make_compilable(log)


class LoggedGame(types.Type):
    """Has all the fields of its state, and these parts besides."""

    def __init__(self, state: Any, rules: Any, head: Any, ring: Any) -> None:
        self.parts = {"state": state, "rules": rules, "head": head, "ring": ring}
        super().__init__(f"LoggedGame({state})")


@register_model(LoggedGame)
class _Model(models.StructModel):
    def __init__(self, manager: Any, kind: LoggedGame) -> None:
        super().__init__(manager, kind, list(kind.parts.items()))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = LoggedGame

    def generic_resolve(self, kind: LoggedGame, name: str) -> Any:
        return kind.parts.get(name) or kind.parts["state"].typeof(name)


@lower_getattr_generic(LoggedGame)
def _get(context: Any, builder: Any, kind: LoggedGame, value: Any, name: str) -> Any:
    game, state = context.make_helper(builder, kind, value), kind.parts["state"]
    if name in kind.parts:
        return getattr(game, name)
    return context.get_getattr(state, name)(context, builder, state, game.state, name)


@lower_setattr_generic(LoggedGame)
def _set(context: Any, builder: Any, call: Any, values: Any, name: str) -> Any:
    kind, given = call.args
    store = context.get_setattr(name, signature(types.none, kind.parts["state"], given))
    return store(builder, (context.make_helper(builder, kind, values[0]).state, values[1]))


# What the step kernel calls. `kept` is None, or the heads and rings of the games and the finals.


@intrinsic
def logged(typing: Any, game: Any, rules: Any, kept: Any, row: Any) -> Any:
    """The game, as one whose `note`s go to its log if there is one."""
    if kept == types.none:
        return game(game, rules, kept, row), lambda context, builder, _, given: given[0]

    def generate(context: Any, builder: Any, call: Any, given: Any) -> Any:
        head, ring = (
            context.get_function(operator.getitem, signature(part, kept[at], row))(
                builder, (builder.extract_value(given[2], at), given[3])
            )
            for at, part in enumerate(parts)
        )
        return cgutils.make_anonymous_struct(builder, (given[0], given[1], head, ring))

    parts = kept[0].dtype, kept[1].copy(ndim=2)
    return LoggedGame(game, rules, *parts)(game, rules, kept, row), generate


def open_log(game: Any) -> None:
    raise NotImplementedError


def fetch_head(kept: Any, row: Any) -> None:
    raise NotImplementedError


def fetch_ring(kept: Any, row: Any) -> None:
    raise NotImplementedError


def keep_final_log(kept: Any, row: Any, slot: int) -> None:
    raise NotImplementedError


@overload(open_log, jit_options=INLINED)
def _open_log(game):
    def restart(game):
        head = game.head
        head.public = head.total = 0
        for seat in range(MAX_SEATS):
            head.private[seat] = head.decided[seat] = 0
        note(game, "start")

    return restart if isinstance(game, LoggedGame) else lambda game: None


@overload(fetch_head, jit_options=INLINED)
def _fetch_head(kept, row):
    return (
        (lambda kept, row: None)
        if kept == types.none
        else lambda kept, row: fetch_ahead(kept[0], row)
    )


@overload(fetch_ring, jit_options=INLINED)
def _fetch_ring(kept, row):
    def fetch(kept, row):
        """Where the next events go. Rules wait for their own writes, and so for any cache miss."""
        total, room = kept[0][row].total, kept[1].shape[1]
        for ahead in range(0, _EVENTS_AHEAD, CACHE_LINE // EVENT_BYTES):
            fetch_ahead(kept[1], 2 * (np.int64(row) * room + (total + ahead & room - 1)))

    return fetch if kept != types.none else lambda kept, row: None


@overload(keep_final_log, jit_options=INLINED)
def _keep_final_log(kept, row, slot):
    def keep(kept, row, slot):
        heads, rings, final_heads, final_rings = kept
        final_heads[slot] = heads[row]
        size = rings.shape[1] * EVENT_BYTES
        copy_bytes(final_rings, slot * size, rings, np.int64(row) * size, size)

    return keep if kept != types.none else lambda kept, row, slot: None


@overload(note, jit_options=INLINED, prefer_literal=True)
def _note(game, kind, *details):
    if isinstance(game, LoggedGame) and isinstance(kind, types.StringLiteral):
        write = getattr(_LOG_MODULES[game.parts["state"]], kind.literal_value)
        return lambda game, kind, *details: write(game, *details)
    return None


@overload(logs.log_event, jit_options=INLINED)
def _log_event(game, event, times=1):
    def log_event(game, event, times=1):
        first, second = logs.packed(event)
        for _ in range(np.int64(times)):
            _add(game.head, game.ring, first, second)

    return log_event


def _add(head: Any, ring: Any, first: int, second: int) -> None:
    number = head.total
    head.total = number + 1
    place = np.uint64(number & len(ring) - 1)
    ring[place, 0], ring[place, 1] = first, second
    head.public += public_stamp(number, first, second)
    seat, other = column_of(first, SEAT), column_of(first, OTHER)
    if first & SECRET - 1 == PLAYS:
        head.decided[np.uint64(seat - 1)] = number
    if first & SECRET:
        head.private[np.uint64(seat - 1)] += stamp(number, first, second)
        if other:
            head.private[np.uint64(other - 1)] += stamp(number, first, second)


register_helpers(_add)
