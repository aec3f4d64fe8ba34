"""Helpers for each game's `rules_numba`, which play one game, compiled or as plain Python."""

from typing import Any

from dinocards._kit.lanes import Lanes, where
from dinocards._kit.states import Row

SCRATCH_SIZE = 32


def note(game: Any, kind: str, *details: object) -> None:
    """Tell the game's listener what has just happened. Compiled code leaves these calls out."""
    game.listener(kind, *details)


def scratch() -> Row:
    """A row of zeros, each up to 255, for use inside the caller. Compiled, it is on the stack."""
    return [0] * SCRATCH_SIZE


def left_of(seat: int, distance: int, num_players: int) -> int:
    """The seat `distance` places clockwise, for a distance up to `num_players`."""
    ahead = seat + distance + 0  # the 0 makes the compiled sum of two unsigned bytes signed
    return (ahead - num_players if ahead >= num_players else ahead) & 0xFF  # so never negative


def seats_from(seat: int, places: Lanes, num_players: int) -> Lanes:
    """`left_of` for each of several places."""
    ahead = places + seat
    return where(ahead >= num_players, ahead - num_players, ahead)


def take_card(counts: Row, kinds: int, rank: int) -> int:
    """Remove the card of that rank from a pile kept as counts per kind, and return its kind."""
    kind = 0
    passed = 0
    for index in range(kinds - 1):
        passed += counts[index]
        kind += passed <= rank  # no early exit: a mispredicted branch costs more than the rest
    counts[kind] -= 1
    return kind
