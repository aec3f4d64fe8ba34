"""An arena's replay file, and the transcript beside it."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, Self

import numpy as np

from dinocards._core.agent import Agent
from dinocards._core.internals import dealer_of
from dinocards._engine.policies import Compilable
from dinocards._kit.arrays import Indices
from dinocards._util.files import FilePath, claimed, expanded, is_stream, replacing
from dinocards.agents._arena.play import Sitting, Tables
from dinocards.agents._arena.resuming import EarlierGames
from dinocards.agents._arena.transcript import Transcript, transcript_beside
from dinocards.replays._writing import Recorder


class Journal:
    """The finished file has its games in the order of the arena's rows.

    Where an agent may be slow, each game is also added to the file the moment that it ends, and a
    copy in that order takes the file's place when the arena is over.
    """

    def __init__(self, players: Mapping[str, Agent], with_prompts: bool) -> None:
        self.transcript = Transcript(players, with_prompts)
        self._may_be_slow = not all(isinstance(each, Compilable) for each in players.values())
        self._earlier: EarlierGames | None = None
        self._in_order: Recorder | None = None
        self._at_once: Recorder | None = None
        self._replies: Recorder | None = None
        self._files = ExitStack()

    def open(self, path: FilePath, overwrite: bool, resumed: tuple[Tables, int] | None) -> None:
        """`resumed` is the arena's tables and its number of deals."""
        enter, goes_on = self._files.enter_context, resumed is not None
        if is_stream(path):
            self._in_order = enter(Recorder(path))
            return
        beside = transcript_beside(path) if self.transcript.models else None
        enter(claimed(path, beside, overwrite=overwrite or goes_on))
        if resumed is not None and (goes_on := expanded(path).exists()):
            self._earlier = EarlierGames(path, *resumed)
            names = {name for _, players, _ in self._earlier.actions for name in players}
            if beside is not None and (beside.exists() or names & self.transcript.models.keys()):
                self.transcript.resume(beside, self._earlier.actions)
            self._earlier.tidy_file()
        if not (self._may_be_slow or goes_on):
            self._in_order = enter(Recorder(path, overwrite=True))
            return
        self._in_order = enter(Recorder(enter(replacing(path)), overwrite=True))
        self._at_once = enter(Recorder(path, overwrite=True, append=goes_on))
        if beside is not None:
            self._replies = enter(Recorder(beside, overwrite=True, append=goes_on))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._files.__exit__(*error)

    def catch_up(self, sitting: Sitting) -> None:
        if self._earlier is not None and self._earlier.actions:
            self._earlier.play_again(sitting)

    def games_ended(self, sitting: Sitting, rows: Indices) -> None:
        # Replies come first, as those of a game that is not recorded are dropped on resuming.
        if self.transcript.models and (lines := self.transcript.closed(rows)) and self._replies:
            self._replies.add_lines("".join(lines), len(lines))
        if self._at_once is not None:
            _record(self._at_once, sitting, rows)

    def table_ended(self, sitting: Sitting) -> None:
        if self._in_order is not None:
            _record(self._in_order, sitting, np.arange(len(sitting.batch)))


def _record(recorder: Recorder, sitting: Sitting, rows: Indices) -> None:
    lone_seats = sitting.seat[rows] * (sitting.pair[0] != sitting.pair[1])
    for alike in np.split(rows, np.flatnonzero(np.diff(lone_seats)) + 1):
        recorder.add(dealer_of(sitting.batch).replays(alike, sitting.players(alike[0])))
