"""What an environment shows: observations to its learners, and a rendering to people."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from dinocards._core import arguments
from dinocards._core.batch import Batch, Game, engine_of, rulebook_of, table_for
from dinocards._engine.interface import Engine
from dinocards._kit.fields import Fields, bounds, in_sight, size_of
from dinocards._kit.rulebook import SPECTATOR, Observer
from dinocards._kit.states import FORFEITED, TRUNCATED
from dinocards._util import checks
from dinocards._util.arrays import Indices

Observations = Any  # an array with a row for each game, or with `history` a dict of those


class ObservationFormat:
    """The options `history`, `history_scope` and `memory`."""

    def __init__(self, game: Game, options: Mapping[str, Any]) -> None:
        self.window = arguments.window(options["history"])
        self._scope = arguments.scope(options["history_scope"], game)
        self._game, self._remembers = game, checks.boolean(options["memory"], "memory")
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
            # A model is saved with its spaces, so this tells `from_sb3` what to show it.
            parts["history"].history_scope = self._scope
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
        return self.completed(features, games, seats)

    def completed(
        self, features: NDArray[np.float32], games: Engine, seats: Indices
    ) -> Observations:
        """With the seats' histories, if they are shown."""
        if not self.window:
            return features
        recall = games.recall_round if self._scope == "round" else games.recall
        history = recall(None, seats, self.window)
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


RENDER_MODES = ("human", "ansi", "rgb_array")
RENDER_FPS = 2


@dataclass(frozen=True)
class Renderer:
    mode: str | None
    observer: Observer

    @classmethod
    def checked(cls, mode: object, seat: object, game: Game) -> "Renderer":
        """`seat` is None for a spectator, a seat, or "all"."""
        observer: Observer = SPECTATOR
        if isinstance(seat, str) and checks.normal(seat) == "all":
            observer = None
        elif seat is not None:
            observer = checks.integer(
                seat, 0, game.num_players - 1, 'render_seat, unless None or "all",'
            )
        return cls(
            None if mode is None else checks.choice(mode, RENDER_MODES, "render_mode"), observer
        )

    def render(self, batch: Batch, index: int = 0) -> Any:
        book = rulebook_of(batch.game)
        table, stopped = table_for(batch, index, self.observer), _why_stopped(batch, index)
        if self.mode == "rgb_array":
            from dinocards._drawing import raster  # which loads Pillow

            picture = book.picture(table, book.seat_names)
            return np.array(raster.image(picture._replace(status=stopped or picture.status)))
        text = book.describe(table, book.seat_names)
        if stopped:  # in place of the last line, which says who is to play
            text = "\n".join([*text.splitlines()[:-1], f"{stopped}."])
        if self.mode == "human":
            print(text, end="\n\n")
            return None
        return text


def _why_stopped(batch: Batch, index: int) -> str:
    """The table of a truncated or forfeited game still waits for a move."""
    engine = engine_of(batch)
    end, steps, seat = engine.end[index], engine.steps[index], engine.to_play[index]
    if end == FORFEITED:
        return f"{rulebook_of(batch.game).seat_names[seat]} forfeits with an illegal action"
    return f"The game is stopped after {steps} decisions" if end == TRUNCATED else ""
