"""Reading a serialised state as data.

OpenSpiel writes a state's actions, and then a pickle of its attributes. A state whose actions start
with the seed is played again, and its pickle is not opened. A resample has no such actions, so the
bytes of its arrays are taken out of the pickle, without calling anything that it names.
"""

import base64
import io
import pickle
import pickletools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from dinocards._core.batch import rulebook_of
from dinocards._core.single import SingleGame
from dinocards._kit.logs import EVENT_BYTES, HEAD, room_for
from dinocards._util import checks
from dinocards.envs._open_spiel.state import SpielState, batch_for

MAX_STATE = 2**22  # characters
_FORM = re.compile(
    r"(history=((?:-?\d{1,9}:\d{1,9},?)*+)\s+move_number=\d{1,9})\s+__dict__=([\w+/=]*)\s*",
    re.ASCII,
)
_NAMES = {
    ("dinocards.envs._open_spiel.position", "Position"),
    ("dinocards._core.single", "SingleGame"),
    ("dinocards._core.batch", "Batch"),
    ("dinocards", "make"),
    ("functools", "partial"),
    ("dinocards._core.game", "_remake"),
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    ("numpy._core.multiarray", "_reconstruct"),
    ("numpy._core.numeric", "_frombuffer"),
}


class _Call:
    """Stands for whatever a pickle would have called, and keeps what that would have been given."""

    given: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *given: Any) -> None:
        self.given = given

    def __call__(self) -> "_Call":
        return self

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Inert(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Call]:
        if (module, name) not in _NAMES:
            raise ValueError(f"it would call {checks.show(f'{module}.{name}')}")
        return type(name, (_Call,), {})  # a class of its own, since a pickle can change one


def state_in(text: str, game: Any, unpickling: Callable[[str], SpielState]) -> SpielState:
    """`unpickling` is OpenSpiel's reader, which is given only a pickle that is made here."""
    if len(text) > MAX_STATE:
        raise ValueError(f"a serialised state is over the limit of {MAX_STATE:,} characters")
    try:
        if not (parts := _FORM.fullmatch(text.lstrip("\ufeff \t\r\n"))):
            raise ValueError("it must have the lines history=, move_number= and __dict__=")
        _, history, encoded = parts.groups()
        moves = [move.partition(":") for move in history.split(",") if move]
        if moves and moves[0][0] == "-1":
            return _played_again(game, [int(action) for _, _, action in moves])
        position = _position(game, base64.b64decode(encoded))
    except (ValueError, TypeError, LookupError, AttributeError, pickle.PickleError) as error:
        raise ValueError(f"this is no serialised state of {game}: {error}") from None
    own = base64.b64encode(pickle.dumps(vars(SpielState(game, position)))).decode()
    history = ",".join(f"{int(player)}:{int(action)}" for player, _, action in moves)
    return unpickling(f"history={history}\nmove_number={len(moves)}\n__dict__={own}")


def _played_again(game: Any, actions: list[int]) -> SpielState:
    state = SpielState(game)
    for action in actions:
        state.apply_action(action)
    return state


def _position(game: Any, data: bytes) -> SingleGame | None:
    """It plays on the NumPy backend, since compiled code would trust every byte."""
    if any(code.name.endswith("PUT") for code, _, _ in pickletools.genops(data)):
        raise ValueError("its pickle numbers its objects, which could take any amount of memory")
    if (position := _Inert(io.BytesIO(data)).load()["position"]) is None:
        return None
    saved, played = position.given[0].state, game.played
    made = saved["game"]  # by a partial, or in 0.1.0 by a function of the id and the options
    if ((*made.state[1], made.state[2]) if made.state else made.given) != (
        played.id,
        played.options,
    ):
        raise ValueError("it is of another game, or of other options")
    games, _, heads, rings = (
        array.state[-1] if array.state else array.given[0] for array in saved["games"]
    )
    window, book = max(game.window, 1), rulebook_of(played)
    room = room_for(max(window, book.round_events))
    if len(rings) != room * EVENT_BYTES:  # 0.1.0 kept no more than the window
        room = room_for(window)
    arrays = (
        np.frombuffer(games, book.state_dtype).reshape(1),
        np.empty((1, 0), np.uint8),
        np.frombuffer(heads, HEAD).reshape(1),
        np.frombuffer(rings, np.int64).reshape(1, room, 2),
    )
    batch = batch_for(game, "numpy")
    batch.__setstate__(batch.__getstate__() | {"games": arrays})
    return SingleGame(batch)
