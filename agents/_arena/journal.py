"""An arena's recording, and the files beside it. Nothing is changed until a game has ended."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import numpy as np

from dinocards._core.agent import Agent
from dinocards._engine.policies import Compilable
from dinocards._util.arrays import Indices
from dinocards._util.files import FilePath, check_outputs, claimed, expanded, is_stream
from dinocards.agents._arena import identities
from dinocards.agents._arena.line_file import LineFile
from dinocards.agents._arena.play import Outcomes, Sitting, Tables
from dinocards.agents._arena.resuming import UNRECORDED, EarlierGames
from dinocards.agents._arena.transcript import Transcript, check_not_shared, transcript_beside
from dinocards.agents._fingerprints import fingerprint_of
from dinocards.replays._writing import line_of


def files_beside(record: FilePath | None) -> list[Path]:
    if not isinstance(record, str | os.PathLike) or is_stream(record) or expanded(record).is_dir():
        return []
    return [transcript_beside(record), identities.identities_beside(record)]


class Journal:
    """Where an agent may be slow, each game is written the moment that it ends."""

    def __init__(self, players: Mapping[str, Agent], with_prompts: bool) -> None:
        self.transcript, self._players = Transcript(players, with_prompts), players
        self._at_once = not all(isinstance(each, Compilable) for each in players.values())
        self._earlier: EarlierGames | None = None
        self._games: LineFile | None = None
        self._has_begun = True
        self._files = ExitStack()

    def open(
        self, path: FilePath, overwrite: bool, resumed: tuple[Tables, int] | None, trust: bool
    ) -> None:
        """`resumed` is the arena's tables and its number of deals."""
        enter, self._path = self._files.enter_context, path
        if is_stream(path):
            self._games, self._at_once = enter(LineFile(path, None)), False
            return
        replies = transcript_beside(path) if self.transcript.models else None
        enter(claimed(path, replies, overwrite=True))
        self._fingerprints = {name: fingerprint_of(each) for name, each in self._players.items()}
        if resumed is not None and expanded(path).exists():
            self._earlier = earlier = EarlierGames(path, *resumed, self.transcript.models)
            identities.check_same(path, self._fingerprints, earlier.names, trust)
            if replies is not None:
                self.transcript.resume(path, earlier)
        else:
            if replies is not None and replies.exists():
                check_not_shared(path)
            check_outputs(path, replies, overwrite=overwrite)
            if not overwrite:
                identities.read(path)  # without its recording it is of no use, if it is ours
        self._has_begun = False
        self._files.callback(self._forget_agents_without_games)
        self._games = enter(LineFile(path, self._earlier.count if self._earlier else None))
        if replies is not None:
            enter(self.transcript.opened(replies))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._files.__exit__(*error)

    def catch_up(self, sitting: Sitting) -> tuple[Sitting, Outcomes | None]:
        """The games that are still to be played, and outcomes in which the others' are right."""
        if self._earlier is None:
            self._lines = np.full(len(sitting.deal), UNRECORDED)
        else:
            self._lines = self._earlier.lines_of(sitting)
        self.to_play = np.flatnonzero(self._lines == UNRECORDED)
        if len(self.to_play) == len(self._lines):
            return sitting, None
        assert self._earlier is not None
        assert self._earlier.outcomes is not None
        return sitting.take(self.to_play), self._earlier.outcomes.take(self._lines)

    def games_ended(self, playing: Sitting, rows: Indices) -> None:
        if self._at_once:
            self._begin()
        # Replies come first, since a recorded game without them could not be resumed.
        self.transcript.close(rows)
        if self._at_once and self._games is not None:
            self._write(playing, rows)

    def table_ended(self, sitting: Sitting, playing: Sitting) -> None:
        if self._games is None:
            return
        if not self._at_once and len(self.to_play):
            self._write(playing, np.arange(len(self.to_play)))
        self._games.place(self._lines)
        self.transcript.place(sitting)

    def finish(self) -> None:
        """If no game was left to play, a kill's traces are still there."""
        if self._earlier is not None and (self._earlier.is_torn or self.transcript.is_untidy):
            self._begin()

    def _write(self, playing: Sitting, rows: Indices) -> None:
        assert self._games is not None
        self._begin()
        lone_seats = playing.seat[rows] * (playing.pair[0] != playing.pair[1])
        for alike in np.split(rows, np.flatnonzero(np.diff(lone_seats)) + 1):
            replays = playing.batch.replays(alike, playing.players(alike[0]))
            text = "".join(map(line_of, replays))
            self._lines[self.to_play[alike]] = self._games.add(text, len(replays))

    def _forget_agents_without_games(self) -> None:
        if self._has_begun and not expanded(self._path).exists():  # the first write failed
            identities.identities_beside(self._path).unlink(missing_ok=True)

    def _begin(self) -> None:
        if self._has_begun:
            return
        assert self._games is not None
        self._has_begun = True
        if self._earlier is None:
            os.truncate(expanded(self._path), 0)  # no old game may pass for these agents'
        else:
            self._games.keep_only(np.arange(self._games.count))
            self.transcript.tidy()
        identities.write(self._path, self._fingerprints)
