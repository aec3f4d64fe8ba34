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
    """The decisions of some recorded games as arrays, for offline learning.

    There are T rows, one for each decision. The games follow one another, each whole and in the
    order of play. The arrays `final_observation`, `final_history` and `final_state` have F rows
    instead: one for each seat of each game, which shows how the game ended for that seat.

    Attributes:
        game: The `Game` that all these games were played under.
        observation: The acting seat's observation, of shape (T, features).
        action_mask: Its legal actions, of shape (T, actions).
        action: The action that it played, of shape (T,).
        seat: The acting seat, of shape (T,).
        returns: The reward that the game paid that seat in the end, of shape (T,).
        complete: False if the game was truncated or has not ended, of shape (T,).
        next_row: The row of that seat's next decision in the game, or -1, of shape (T,).
        index: The game's number in the file, of shape (T,).
        step: The number of actions before this one in its game, of shape (T,).
        player: The name of that seat's player, of shape (T,).
        final_row: That seat's row in the final arrays, of shape (T,).
        final_observation: Each seat's last observation, of shape (F, features).
        history: The acting seat's history, with T rows. It is None unless it was asked for.
        final_history: Each seat's last history, with F rows. It is None unless it was asked for.
        state: The game with nothing hidden, with T rows. It is None unless it was asked for.
        final_state: The last state, with F rows. It is None unless it was asked for.
    """

    game: Game
    observation: NDArray[np.uint8] = field(repr=False)
    action_mask: NDArray[np.bool_] = field(repr=False)
    action: NDArray[np.int64] = field(repr=False)
    seat: NDArray[np.int64] = field(repr=False)
    returns: NDArray[np.float32] = field(repr=False)
    complete: NDArray[np.bool_] = field(repr=False)
    next_row: NDArray[np.int64] = field(repr=False)
    index: NDArray[np.int64] = field(repr=False)
    step: NDArray[np.int64] = field(repr=False)
    player: NDArray[np.object_] = field(repr=False)
    final_row: NDArray[np.int64] = field(repr=False)
    final_observation: NDArray[np.uint8] = field(repr=False)
    history: History | None = field(default=None, repr=False)
    final_history: History | None = field(default=None, repr=False)
    state: NDArray[np.uint8] | None = field(default=None, repr=False)
    final_state: NDArray[np.uint8] | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.action)


def transitions(
    path: FilePath, *, backend: str = "auto", history: int = 0, state: bool = False
) -> Iterator[Transitions]:
    """Yield every decision of a replay file as arrays, in chunks of up to 2,048 games.

    Each game is played again, and checked against its record.

    Args:
        path: The replay file.
        backend: The backend that plays the games again: "numba", "numpy" or "auto".
        history: How many of each seat's latest events to include. Chunks then hold fewer games.
        state: Whether to include each game with nothing hidden, as `Batch.state()` gives it.

    Raises:
        ValueError: At a broken line or a game that differs from its record, after the games before
            it have been yielded.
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
