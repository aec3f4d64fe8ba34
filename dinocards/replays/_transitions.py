"""Recorded games as arrays, for offline learning."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dinocards._core import arguments
from dinocards._core.batch import Game, History
from dinocards._engine.interface import Engine
from dinocards._kit.logs import Recalled
from dinocards._kit.states import FINISHED, FORFEITED
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.files import FilePath
from dinocards.replays._verifying import Capture, Playback, playbacks


@dataclass(frozen=True, eq=False)
class Transitions:
    """T decisions: whole games of one `Game`, one after another, each in the order of play.

    The fields whose names start with `final_` have F rows, game by game and seat by seat, with
    what each seat was left with. `final_row` leads there from a decision. Histories and states are
    None unless they were asked for.
    """

    game: Game
    observation: NDArray[np.uint8] = field(repr=False)  # (T, D), for the seat that acts
    action_mask: NDArray[np.bool_] = field(repr=False)  # (T, A)
    action: NDArray[np.int64] = field(repr=False)  # (T,)
    seat: NDArray[np.int64] = field(repr=False)  # (T,)
    returns: NDArray[np.float32] = field(repr=False)  # (T,): what the game paid that seat
    complete: NDArray[np.bool_] = field(repr=False)  # (T,): false in a truncated or open game
    next_row: NDArray[np.int64] = field(repr=False)  # (T,): that seat's next decision, or -1
    index: NDArray[np.int64] = field(repr=False)  # (T,): the game's number in the file
    step: NDArray[np.int64] = field(repr=False)  # (T,): actions before this one in its game
    player: NDArray[np.object_] = field(repr=False)  # (T,): the name of that seat's player
    final_row: NDArray[np.int64] = field(repr=False)  # (T,): that seat's among the F
    final_observation: NDArray[np.uint8] = field(repr=False)  # (F, D)
    history: History | None = field(default=None, repr=False)  # T rows, for the seat that acts
    final_history: History | None = field(default=None, repr=False)  # F rows
    state: NDArray[np.uint8] | None = field(default=None, repr=False)  # (T, S)
    final_state: NDArray[np.uint8] | None = field(default=None, repr=False)  # (F, S)

    def __len__(self) -> int:
        return len(self.action)


def transitions(
    path: FilePath, *, backend: str = "auto", history: int = 0, state: bool = False
) -> Iterator[Transitions]:
    """Stream every decision of a replay file, some thousand games at a time.

    Each game is checked against its record. A broken line, or a game that goes another way, is a
    ValueError after the games before it.

    Args:
        path: The replay file.
        backend: The one that plays the games again.
        history: Also give each seat's last so many events. Chunks then hold fewer games.
        state: Also give the whole truth, as `Batch.state()` does.
    """
    capture = Capture(arguments.window(history), checks.boolean(state, "state"))
    for playback in playbacks(path, backend, capture):
        if len(playback.actions):
            yield _transitions(playback, capture)


def _transitions(playback: Playback, capture: Capture) -> Transitions:
    game, seen, ended = playback.game, playback.captured, playback.engine
    games, seats, seat = len(ended), game.num_players, seen["seat"]
    row = np.arange(games).repeat(playback.lengths)  # (T,): of each decision's game
    final_row = row * seats + seat
    final_games, final_seats = np.divmod(np.arange(games * seats), seats)
    players = np.array([name for replay in playback.replays for name in replay.players], object)
    history = final_history = None
    if capture.history:
        history = History(*(seen[name] for name in Recalled._fields))
        final_history = History(*ended.recall(final_games, final_seats, capture.history))
    return Transitions(
        game=game,
        observation=seen["observation"],
        action_mask=seen["action_mask"],
        action=playback.actions,
        seat=seat,
        returns=_payoffs(ended).take(final_row),
        complete=np.isin(ended.end, (FINISHED, FORFEITED)).repeat(playback.lengths),
        next_row=_next_rows(row, seat, seats),
        index=playback.numbers.repeat(playback.lengths),
        step=np.arange(len(row)) - playback.starts.repeat(playback.lengths),
        player=players.take(final_row),
        final_row=final_row,
        final_observation=ended.observations(final_games, final_seats),
        history=history,
        final_history=final_history,
        state=seen.get("state"),
        final_state=ended.book.state(ended.columns())[final_games] if capture.state else None,
    )


def _payoffs(ended: Engine) -> NDArray[np.float32]:
    """(games, seats)."""
    payoffs = np.zeros((len(ended), ended.book.num_players), np.float32)
    finished, forfeited = ended.end == FINISHED, ended.end == FORFEITED
    payoffs[finished] = ended.spec.win_payoffs[ended.winners[finished]]
    payoffs[forfeited] = ended.spec.forfeit_payoffs[ended.to_play[forfeited]]
    return payoffs


def _next_rows(row: Indices, seat: Indices, seats: int) -> Indices:
    next_row = np.full(len(row), -1)
    for player in range(seats):
        own = (seat == player).nonzero()[0]
        games = row[own]
        next_row[own[:-1]] = np.where(games[:-1] == games[1:], own[1:], -1)
    return next_row
