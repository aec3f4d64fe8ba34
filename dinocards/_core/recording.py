"""What a recording batch keeps beside each game's seed: its setup and its actions. And digests."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._kit.events import EventCache
from dinocards._kit.rulebook import Rulebook, Table
from dinocards._kit.states import States
from dinocards._util.arrays import Indices
from dinocards._util.json_columns import canonical, lines

_FEW_TABLES = 16  # fewer are encoded faster one by one


@dataclass
class Recording:
    setups: NDArray[Any]  # (games,): a checked setup or None
    actions: NDArray[np.int16]  # (games, room); a game's `steps` says how many count
    event_cache: EventCache = field(default_factory=EventCache)  # shared with all copies

    @classmethod
    def empty(cls, size: int) -> "Recording":
        return cls(np.empty(size, object), np.zeros((size, 16), np.int16))

    def take(self, rows: Indices) -> "Recording":
        return Recording(self.setups[rows], self.actions[rows], self.event_cache)

    def make_room(self, step: int) -> None:
        """For the action that follows so many."""
        if step >= (room := self.actions.shape[1]):
            wider = np.zeros((len(self.actions), max(2 * room, step + 1)), np.int16)
            wider[:, :room] = self.actions
            self.actions = wider

    def write(self, steps: NDArray[Any], actions: Indices) -> None:
        """Note each game's next action. One that is not played is overwritten by the next."""
        steps = steps.astype(np.int64)  # gathered once from the games' states
        self.make_room(int(steps.max(initial=0)))
        firsts = np.arange(0, self.actions.size, self.actions.shape[1])
        # One index, and no cast on the way, is several times as fast.
        self.actions.reshape(-1)[firsts + steps] = actions.astype(np.int16)

    def played(self, steps: NDArray[Any]) -> NDArray[np.int16]:
        """The actions that count, game by game."""
        places = np.arange(steps.max(initial=0), dtype=steps.dtype)
        return self.actions[:, : len(places)][places < steps[:, None]]


def digest_of(table: Table) -> str:
    return _digest(canonical(table).encode())


def digests_of(book: Rulebook, states: States) -> list[str]:
    """`digest_of` each game's table."""
    if (count := len(states.games)) < _FEW_TABLES:
        return list(map(digest_of, book.tables(states, None)))
    return list(map(_digest, lines(book.tables_as_json(states), count).encode().split(b"\n")[:-1]))


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:16]
