"""The type of a game that has a log.

The rules are compiled apart for it, so a batch without histories pays nothing.
"""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, signature
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)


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


@intrinsic
def logged(typing: Any, game: Any, rules: Any, kept: Any, row: Any) -> Any:
    """The game, as one whose `note`s go to its log if there is one. See history.py."""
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
