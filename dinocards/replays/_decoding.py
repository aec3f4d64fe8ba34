"""The fast way to read a line as we write it.

Its head, which is the format, the game and the options, is the same in many lines, so the parser
checks that once. msgspec decodes and checks the rest. Any other line, and any with a fault, is left
to the parser whole, so that errors are worded in one place.
"""

from enum import Enum
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np
from msgspec import Meta

from dinocards._core.agent import MAX_PLAYER_NAME
from dinocards._core.batch import Game
from dinocards._kit.chance import SEED_LIMIT
from dinocards._kit.states import END_NAMES
from dinocards.replays._reading import HEADS_KEPT, EncodedReplay, Parser

_LONGEST_LINE = 2**18  # characters; it bounds the memory of the heads that are kept
_TAIL_START = ',"seed":'


class _Action(bytes, Enum):
    """An action's index as an int16, which msgspec looks up by its value, the action's name."""

    def __new__(cls, name: str, index: int) -> Self:
        member = bytes.__new__(cls, np.int16(index).tobytes())
        member._value_ = name
        return member


@lru_cache(HEADS_KEPT)
def _action_type(names: tuple[str, ...]) -> Any:
    members: Any = {f"action_{index}": (name, index) for index, name in enumerate(names)}
    return _Action("Action", members)


def _tail_type(game: Game) -> type[msgspec.Struct]:
    """What follows the options, for a game without a setup."""
    seats = game.num_players
    seat = Annotated[int, Meta(ge=0, lt=seats)]
    name = Annotated[str, Meta(max_length=MAX_PLAYER_NAME)]
    action: Any = _action_type(game.actions)
    fields: list[Any] = [
        ("seed", Annotated[int, Meta(ge=0, lt=SEED_LIMIT)]),
        ("setup", None),
        ("players", Annotated[tuple[name, ...], Meta(min_length=seats, max_length=seats)]),
        ("actions", Annotated[list[action], Meta(max_length=game.max_steps)]),
        ("end", Literal[END_NAMES]),
        ("winners", Annotated[tuple[seat, ...], Meta(max_length=seats)]),
        ("digest", Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]),
        ("offender", seat | None, None),
    ]
    return msgspec.defstruct("Tail", fields, forbid_unknown_fields=True, gc=False)


@lru_cache(2048)
def _ascending(seats: tuple[int, ...]) -> list[int]:
    return sorted(set(seats))


class _TailDecoder:
    def __init__(self, game: Game) -> None:
        self._game, self._decode = game, msgspec.json.Decoder(_tail_type(game)).decode
        self._strings = 9 + game.num_players  # seven keys, the end, the digest and the names

    def decode(self, number: int, text: str) -> EncodedReplay | None:
        try:
            tail: Any = self._decode(text)
        except (msgspec.DecodeError, RecursionError):
            return None
        steps, is_forfeit = len(tail.actions), tail.end == "forfeit"
        # msgspec takes the last of a key that is there twice, which shows in the count of quotes.
        strings = self._strings + is_forfeit + steps
        if text.count('"') != 2 * strings or is_forfeit != (tail.offender is not None):
            return None
        return EncodedReplay(
            number,
            self._game,
            tail.seed,
            tail.setup,
            tail.players,
            b"".join(tail.actions),
            steps,
            tail.end,
            tail.offender,
            _ascending(tail.winners),
            tail.digest,
        )


class Decoder:
    """For the lines of one file."""

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._decoder_after = lru_cache(HEADS_KEPT)(self._tail_decoder)
        # The last head, since comparing it is faster than finding and hashing the next.
        self._head = ""
        self._decoder: _TailDecoder | None = None

    def decode(self, number: int, text: str) -> EncodedReplay | None:
        """None for a line that is left to the parser."""
        if len(text) > _LONGEST_LINE or not text.isascii() or not text.startswith('{"format":'):
            return None
        if not (text.startswith(self._head) and text.startswith(_TAIL_START, len(self._head))):
            self._head = text.partition(_TAIL_START)[0]
            self._decoder = self._decoder_after(self._head) if self._head != text else None
        if self._decoder is None:
            return None
        return self._decoder.decode(number, "{" + text[len(self._head) + 1 :])

    def _tail_decoder(self, head: str) -> _TailDecoder | None:
        try:
            return _TailDecoder(self._parser.game_in(head + "}"))
        except (ValueError, RecursionError):
            return None
