"""The fast way to read a line as we write it.

Such lines differ in little but their seed, actions, winners and digest. msgspec checks those, and
the parser checks all the rest once. Any other line, and any with a fault, is left to the parser
whole, so that errors are worded in one place.
"""

from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Raw
from numpy.typing import NDArray

from dinocards._core.batch import Game, Replay
from dinocards._kit.chance import SEED_LIMIT
from dinocards.replays._reading import EncodedReplay, Parser

LONGEST_LINE = 2**18  # characters; with `_KEPT`, it bounds the memory of the caches
_KEPT = 64


class _Line(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The keys in the order in which they are written."""

    format: int
    game: str
    options: Raw
    seed: Annotated[int, Meta(ge=0, lt=SEED_LIMIT)]
    setup: None
    players: Raw
    actions: Raw
    end: str
    offender: int | None = None
    winners: list[int]
    digest: Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]


_decode, _encode = msgspec.json.Decoder(_Line).decode, msgspec.json.Encoder().encode
_BLANKS: dict[str, Any] = {"seed": 0, "actions": Raw(b"[]"), "winners": [], "digest": "0" * 16}


class _ActionDecoder:
    """From a JSON list of one game's action names to their indices."""

    def __init__(self, game: Game) -> None:
        names = list[Literal[game.actions]]  # type: ignore[name-defined]
        self._names = msgspec.json.Decoder(Annotated[names, Meta(max_length=game.max_steps)]).decode
        # Joining bytes is twice as fast as filling an array with integers.
        self._bytes = {name: np.int16(i).tobytes() for i, name in enumerate(game.actions)}

    def __call__(self, text: Raw) -> NDArray[np.int16]:
        return np.frombuffer(b"".join(map(self._bytes.__getitem__, self._names(text))), np.int16)


class Decoder:
    """For the lines of one file."""

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._shared = lru_cache(_KEPT)(self._parse_shared)
        self._action_decoder = lru_cache(_KEPT)(_ActionDecoder)

    def decode(self, number: int, text: str) -> EncodedReplay | None:
        """None for a line that is left to the parser."""
        if len(text) > LONGEST_LINE or not text.isascii():
            return None
        try:
            line = _decode(data := text.encode())
            # msgspec would pass over a key that is unknown or there twice.
            if _encode(line) + b"\n" != data:
                return None
            game, like, indices = self._shared(_encode(msgspec.structs.replace(line, **_BLANKS)))
            actions = indices(line.actions)
        except (msgspec.DecodeError, ValueError, RecursionError):
            return None
        if not _are_ascending_seats(line.winners, len(like.players)):
            return None
        return EncodedReplay(
            *(number, game, line.seed, None, like.players, actions),
            *(like.end, like.offender, line.winners, line.digest),
        )

    def _parse_shared(self, blanked: bytes) -> tuple[Game, Replay, _ActionDecoder]:
        game, replay = self._parser.game_and_replay(0, blanked.decode())
        return game, replay, self._action_decoder(game)


def _are_ascending_seats(seats: list[int], players: int) -> bool:
    last = -1
    for seat in seats:
        if seat <= last:
            return False
        last = seat
    return last < players
