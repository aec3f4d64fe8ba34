"""Recorded games as arrays, for offline learning."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from dinocards._core.internals import terms_of
from dinocards._util.files import FilePath
from dinocards.replays._rerun import Rerun, reruns

if TYPE_CHECKING:
    from dinocards._core.game import Game


@dataclass(frozen=True, eq=False)
class Transitions:
    """T decisions: whole games of one `Game`, one after another, each in the order of play."""

    game: "Game"
    observation: NDArray[np.uint8] = field(repr=False)  # (T, D), for the seat that acts
    action_mask: NDArray[np.bool_] = field(repr=False)  # (T, A)
    action: NDArray[np.int64] = field(repr=False)  # (T,)
    seat: NDArray[np.int64] = field(repr=False)  # (T,)
    returns: NDArray[np.float32] = field(repr=False)  # (T,): what the game paid that seat
    complete: NDArray[np.bool_] = field(repr=False)  # (T,): false in a truncated or open game
    next_row: NDArray[np.int64] = field(repr=False)  # (T,): that seat's next decision, or -1
    index: NDArray[np.int64] = field(repr=False)  # (T,): the game's number in the file
    step: NDArray[np.int64] = field(repr=False)  # (T,): actions before this one in its game

    def __len__(self) -> int:
        return len(self.action)


def transitions(path: FilePath, *, backend: str = "auto") -> Iterator[Transitions]:
    """Stream every decision of a replay file, some thousand games at a time.

    Each game is checked against its record. A broken line, or a game that goes another way, is a
    ValueError after the games before it. `backend` is the one that plays them again.
    """
    for rerun in reruns(path, backend, observe=True):
        if len(rerun.actions):
            yield _transitions(rerun)


def _transitions(rerun: Rerun) -> Transitions:
    game, lengths, seat = rerun.game, rerun.lengths, rerun.seats
    row = np.arange(len(lengths)).repeat(lengths)
    payoffs = np.zeros((len(lengths), game.num_players), np.float32)
    for each, replay in enumerate(rerun.replays):
        if replay.end == "finished":
            payoffs[each] = terms_of(game).win_payoffs[
                sum(1 << winner for winner in replay.winners)
            ]
        elif replay.end == "forfeit":
            payoffs[each] = terms_of(game).forfeit_payoffs[replay.offender]
    complete = np.array([replay.end in ("finished", "forfeit") for replay in rerun.replays])
    next_row = np.full(len(row), -1)
    for player in range(game.num_players):
        own = (seat == player).nonzero()[0]
        next_row[own[:-1]] = np.where(row[own[:-1]] == row[own[1:]], own[1:], -1)
    return Transitions(
        game=game,
        observation=rerun.observations,
        action_mask=rerun.masks,
        action=rerun.actions,
        seat=seat,
        returns=payoffs[row, seat],
        complete=complete[row],
        next_row=next_row,
        index=rerun.numbers[row],
        step=np.arange(len(row)) - (lengths.cumsum() - lengths)[row],
    )
