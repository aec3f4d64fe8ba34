"""The kernel behind a Stepper, for one game, whose arrays would cost more to pass than to play."""

# ruff: noqa: RUF005 (Numba joins tuples with + alone)

from collections.abc import Callable
from typing import Any, NamedTuple

from dinocards._engine.interface import SKIP, Position
from dinocards._engine.numba.autoplay import EmptyArrays
from dinocards._engine.numba.llvm.pointers import call_at

OBSERVE = -100  # less a seat, in place of an action: only make that seat's observation


class KernelArgs(NamedTuple):
    """All that the kernel works on."""

    step: int  # that kernel's address
    own: Any  # its first arguments
    empty: EmptyArrays
    numbers: Any  # the action, and the seat
    seen: Any  # (1, features) of bytes
    masks: Any  # (1, actions)
    observations: Any  # (2, features) of floats: the acting seat's, and another's


def step_one_kernel() -> Callable[..., Position]:
    def step_one(args: Any, action: int) -> Position:
        own, empty, numbers, seen = args.own, args.empty, args.numbers, args.seen
        games, acting = own[0], action > OBSERVE
        numbers[0], numbers[1] = action if acting else SKIP, OBSERVE - action
        no_pay = empty.floats, empty.floats, empty.flag, empty.flag, empty.flags
        look = empty.rows, acting, seen, args.masks, numbers[1:]
        call_at(args.step, own + (numbers[:1], False, games) + no_pay + look + (0, 1))
        out = args.observations[0 if acting else 1]
        for feature in range(len(out)):
            out[feature] = seen[0, feature]
        return games[0].to_play, games[0].end

    return step_one
