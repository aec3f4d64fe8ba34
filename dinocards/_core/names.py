"""What agents and players are called in messages, replays and results. All is safe to print."""

import os
from collections import Counter
from collections.abc import Sequence

from dinocards._util import checks
from dinocards._util.words import last_part

MAX_PLAYER_NAME = 200  # characters, in a replay
_ROOM_FOR_A_NUMBER = len(" (99)")


def name_of(agent: object) -> str:
    """As it was given, or the agent's `name`, or its class."""
    if isinstance(agent, str | os.PathLike):
        return checks.printable(str(os.fspath(agent)))
    return checks.printable(str(getattr(agent, "name", type(agent).__name__)))


def player_name(agent: object, room: int = MAX_PLAYER_NAME) -> str:
    """`name_of`, cut to fit a replay."""
    return name_of(agent)[-room:]


def distinct_names(agents: Sequence[object]) -> list[str]:
    """A `player_name` for each of some rivals, numbered where it would repeat."""
    names: list[str] = []
    copies: Counter[str] = Counter()
    for agent in agents:
        name = base = player_name(agent, MAX_PLAYER_NAME - _ROOM_FOR_A_NUMBER)
        while name in names:
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        names.append(name)
    return names


def seat_names(players: Sequence[str], longest: int = MAX_PLAYER_NAME) -> list[str]:
    """A name to show for each seat, with the seat's number where it would not tell them apart."""
    names = [last_part(checks.printable(name), longest).strip() for name in players]
    numbered = [f"{name}#{seat}" for seat, name in enumerate(names)]
    return [
        name if name and names.count(name) == 1 and name not in numbered else numbered[seat]
        for seat, name in enumerate(names)
    ]
