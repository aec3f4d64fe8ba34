"""What an environment shows its learners: the options `history` and `memory`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from dinocards._core import arguments
from dinocards._core.game import Game
from dinocards._engine.interface import Engine
from dinocards._kit.arrays import Indices
from dinocards._kit.fields import Fields, bounds, in_sight, size_of
from dinocards._util import checks

Observations = Any  # an array with a row for each game, or with `history` a dict of those


class Observer:
    def __init__(self, game: Game, history: object, memory: object) -> None:
        self.window = arguments.window(history)
        self._game, self._remembers = game, checks.boolean(memory, "memory")
        self.size = size_of(self.fields)

    @property
    def fields(self) -> Fields:
        return self._game.fields if self._remembers else in_sight(self._game.fields)

    def parts(self) -> dict[str, Any]:
        """The space of each entry of an observation that is a Dict."""
        parts: dict[str, Any] = {
            "observation": spaces.Box(0, bounds(self.fields), dtype=np.float32)
        }
        if self.window:
            highest = np.tile(bounds(self._game.event_fields).astype(np.int16), (self.window, 1))
            parts["history"] = spaces.Box(0, highest, dtype=np.int16)
            parts["history_length"] = spaces.Discrete(self.window + 1)
        return parts

    def space(self) -> spaces.Space[Any]:
        return spaces.Dict(self.parts()) if self.window else self.parts()["observation"]

    def observe(
        self, games: Engine, seats: Indices, seen: NDArray[Any] | None = None
    ) -> Observations:
        """Fresh arrays. `seen` is the seats' observations, if they have been made already."""
        if seen is None:
            seen = games.observations(None, seats)
        features = (seen if self._remembers else seen[:, : self.size]).astype(np.float32)
        if not self.window:
            return features
        history = games.recall(None, seats, self.window)
        return {
            "observation": features,
            "history": history.events,
            "history_length": history.length,
        }


def by_row(observations: Observations, rows: Indices) -> Iterable[tuple[int, Any]]:
    """Each of these games' rows with its observation."""
    if isinstance(observations, dict):
        observations = [one_of(observations, at) for at in range(len(rows))]
    return zip(rows.tolist(), observations, strict=True)


def one_of(observations: Observations, row: int) -> Any:
    if isinstance(observations, dict):
        return {key: part[row] for key, part in observations.items()}
    return observations[row]
