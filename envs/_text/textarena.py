"""What TextArena's wrappers read of an environment. TextArena itself is never imported here."""

import sys
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self


class ArenaState(NamedTuple):
    """The public part of TextArena's `State`."""

    current_player_id: int
    num_players: int
    done: bool
    role_mapping: Mapping[int, str]


class ArenaPrompt(str):
    """A prompt that gives TextArena's messages when it is iterated over, as its wrappers do.

    They are given once, as by TextArena's own games, or a wrapper would keep them twice.
    """

    _messages: Iterator[Any]

    def __new__(cls, text: str, messages: list[Any]) -> Self:
        prompt = super().__new__(cls, text)
        prompt._messages = iter(messages)
        return prompt

    def __iter__(self) -> Iterator[Any]:
        return self._messages

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def for_wrappers(text: str, opening: str, news: str, board: str) -> str:
    """The text, which TextArena's wrappers can also take apart if the program uses TextArena."""
    if (textarena := sys.modules.get("textarena")) is None:
        return text
    kinds = textarena.ObservationType
    parts = (opening, kinds.PROMPT), (news, kinds.GAME_MESSAGE), (board, kinds.GAME_BOARD)
    return ArenaPrompt(text, [(textarena.GAME_ID, part, kind) for part, kind in parts if part])
