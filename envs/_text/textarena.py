"""What TextArena's wrappers read of an environment. TextArena itself is never imported here."""

import sys
from collections.abc import Iterator
from typing import Any


class ArenaState:
    """The public part of TextArena's `State`. A wrapper keeps it, so it follows the environment."""

    def __init__(self, env: Any) -> None:
        self._env, self.role_mapping = env, dict[int, str]()

    @property
    def current_player_id(self) -> int:
        return int(self._env.view().seat[0])

    @property
    def num_players(self) -> int:
        return self._env.game.num_players

    @property
    def done(self) -> bool:
        return self._env.done


class ArenaPrompt(str):
    """A prompt that gives TextArena's messages when it is iterated over, as its wrappers do."""

    messages: list[Any]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.messages)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def for_wrappers(text: str, opening: str = "", news: str = "", board: str = "") -> str:
    """The text, which TextArena's wrappers can also take apart if the program uses TextArena."""
    if (textarena := sys.modules.get("textarena")) is None:
        return text
    kinds, prompt = textarena.ObservationType, ArenaPrompt(text)
    parts = (opening, kinds.PROMPT), (news, kinds.GAME_MESSAGE), (board, kinds.GAME_BOARD)
    prompt.messages = [(textarena.GAME_ID, part, kind) for part, kind in parts if part]
    return prompt
