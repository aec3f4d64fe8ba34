"""Rendering one game of a batch, for every kind of environment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dinocards._core import checks
from dinocards._core.batch import Batch
from dinocards._core.rulebook import SPECTATOR, Viewer

RENDER_MODES = ("human", "ansi", "rgb_array")
RENDER_FPS = 2


@dataclass(frozen=True)
class Renderer:
    mode: str | None
    viewer: Viewer

    @classmethod
    def checked(cls, mode: object, seat: object, num_players: int) -> "Renderer":
        """`seat` is None for a spectator, a seat, or "all"."""
        viewer: Viewer = SPECTATOR
        if isinstance(seat, str) and checks.normal(seat) == "all":
            viewer = None
        elif seat is not None:
            viewer = checks.integer(seat, 0, num_players - 1, 'render_seat, unless None or "all",')
        return cls(
            None if mode is None else checks.choice(mode, RENDER_MODES, "render_mode"), viewer
        )

    def render(self, batch: Batch, index: int = 0) -> Any:
        book = batch.game._book
        table = batch._table(index, self.viewer)
        if self.mode == "rgb_array":
            from dinocards._drawing import picture_of, raster

            return np.array(raster.image(picture_of(book, table)))
        text = book.describe(table, book.seat_names)
        if self.mode == "human":
            print(text, end="\n\n")
            return None
        return text
