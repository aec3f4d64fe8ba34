"""Rendering one game of a batch, for every kind of environment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dinocards._core.batch import Batch
from dinocards._core.internals import dealer_of, rulebook_of
from dinocards._kit.rulebook import SPECTATOR, Observer
from dinocards._kit.states import FORFEITED, TRUNCATED
from dinocards._util import checks

RENDER_MODES = ("human", "ansi", "rgb_array")
RENDER_FPS = 2


@dataclass(frozen=True)
class Renderer:
    mode: str | None
    observer: Observer

    @classmethod
    def checked(cls, mode: object, seat: object, num_players: int) -> "Renderer":
        """`seat` is None for a spectator, a seat, or "all"."""
        observer: Observer = SPECTATOR
        if isinstance(seat, str) and checks.normal(seat) == "all":
            observer = None
        elif seat is not None:
            observer = checks.integer(
                seat, 0, num_players - 1, 'render_seat, unless None or "all",'
            )
        return cls(
            None if mode is None else checks.choice(mode, RENDER_MODES, "render_mode"), observer
        )

    def render(self, batch: Batch, index: int = 0) -> Any:
        book = rulebook_of(batch.game)
        table, stopped = dealer_of(batch).table(index, self.observer), _why_stopped(batch, index)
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
    engine = dealer_of(batch).engine
    end, steps, seat = engine.end[index], engine.steps[index], engine.to_play[index]
    if end == FORFEITED:
        return f"{rulebook_of(batch.game).seat_names[seat]} forfeits with an illegal action"
    return f"The game is stopped after {steps} decisions" if end == TRUNCATED else ""
