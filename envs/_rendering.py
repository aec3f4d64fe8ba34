"""Rendering one game of a batch, for every kind of environment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dinocards._core import checks
from dinocards._core.batch import Batch
from dinocards._core.records import FORFEITED, TRUNCATED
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
        table, stopped = batch._table(index, self.viewer), _why_stopped(batch, index)
        if self.mode == "rgb_array":
            from dinocards._drawing import picture_of, raster

            picture = picture_of(book, table)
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
    end, steps, seat = (batch._engine.column(name)[index] for name in ("end", "steps", "to_play"))
    if end == FORFEITED:
        return f"{batch.game._book.seat_names[seat]} forfeits with an illegal action"
    return f"The game is stopped after {steps} decisions" if end == TRUNCATED else ""
