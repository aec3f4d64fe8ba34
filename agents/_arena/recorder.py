"""An arena's recording, and the files beside it. Nothing is changed until a game has ended."""

import json
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import numpy as np

from dinocards import Agent, replays
from dinocards._engine.policies import Compilable
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.files import FilePath, check_outputs, claimed, expanded, is_stream, replacing
from dinocards._util.lines import OrderedLineWriter
from dinocards._util.text import as_text, from_json, or_windows
from dinocards._util.words import listed
from dinocards.agents._arena.replies import ReplyLog, check_not_shared, replies_beside
from dinocards.agents._arena.resuming import UNRECORDED, EarlierGames
from dinocards.agents._arena.schedule import GameKey, Match, Outcomes, Schedule
from dinocards.agents._fingerprints import fingerprint_of

AGENTS_FORMAT = 1  # of the file that says which agents played, by their fingerprints
_MOST_CHARACTERS = 1_000_000  # of that file
Fingerprints = Mapping[str, str | None]  # by display name


def files_beside(record: FilePath | None) -> list[Path]:
    if not isinstance(record, str | os.PathLike) or is_stream(record) or expanded(record).is_dir():
        return []
    return [replies_beside(record), agents_beside(record)]


class Recorder:
    """Where an agent may be slow, each game is written the moment that it ends."""

    def __init__(self, players: Mapping[str, Agent], with_prompts: bool) -> None:
        self.reply_log, self._players = ReplyLog(players, with_prompts), players
        self._at_once = not all(isinstance(each, Compilable) for each in players.values())
        self._earlier: EarlierGames | None = None
        self._games: OrderedLineWriter | None = None
        self._has_begun = True
        self._files = ExitStack()

    def open(
        self, path: FilePath, overwrite: bool, resumed: tuple[Schedule, int] | None, trust: bool
    ) -> None:
        """`resumed` is the arena's schedule and its number of deals."""
        enter, self._path = self._files.enter_context, path
        if is_stream(path):
            self._games, self._at_once = enter(OrderedLineWriter(path, None)), False
            return
        replies = replies_beside(path) if self.reply_log.models else None
        enter(claimed(path, replies, overwrite=True))
        self._fingerprints = {name: fingerprint_of(each) for name, each in self._players.items()}
        if resumed is not None and expanded(path).exists():
            self._earlier = earlier = EarlierGames(path, *resumed)
            _check_same_agents(path, self._fingerprints, earlier.names, trust)
            if replies is not None:
                self.reply_log.resume(path, earlier)
        else:
            if replies is not None and replies.exists():
                check_not_shared(path)
            check_outputs(path, replies, overwrite=overwrite)
            if not overwrite:
                read_agents(path)  # without its recording it is of no use, if it is ours
        self._has_begun = False
        self._files.callback(self._forget_agents_without_games)
        self._games = enter(OrderedLineWriter(path, self._earlier.count if self._earlier else None))
        if replies is not None:
            enter(self.reply_log.opened(replies))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._files.__exit__(*error)

    def earlier_games(self) -> Iterable[tuple[GameKey, replays.Replay]]:
        return () if self._earlier is None else self._earlier.games()

    def catch_up(self, match: Match) -> tuple[Match, Outcomes | None]:
        """The games that are still to be played, and outcomes in which the others' are right."""
        if self._earlier is None:
            self._lines = np.full(len(match.deal), UNRECORDED)
        else:
            self._lines = self._earlier.lines_of(match)
        self.to_play = np.flatnonzero(self._lines == UNRECORDED)
        if len(self.to_play) == len(self._lines):
            return match, None
        assert self._earlier is not None
        assert self._earlier.outcomes is not None
        return match.take(self.to_play), self._earlier.outcomes.take(self._lines)

    def games_ended(self, playing: Match, rows: Indices) -> None:
        if self._at_once:
            self._begin()
        # Replies come first, since a recorded game without them could not be resumed.
        self.reply_log.close(rows)
        if self._at_once and self._games is not None:
            self._write(playing, rows)

    def match_ended(self, match: Match, playing: Match) -> None:
        if self._games is None:
            return
        if not self._at_once and len(self.to_play):
            self._write(playing, np.arange(len(self.to_play)))
        self._games.place(self._lines)
        self.reply_log.place(match)

    def finish(self) -> None:
        """If no game was left to play, a kill's traces are still there."""
        if self._earlier is not None and (self._earlier.is_torn or self.reply_log.is_untidy):
            self._begin()

    def _write(self, playing: Match, rows: Indices) -> None:
        assert self._games is not None
        self._begin()
        lone_seats = playing.seat[rows] * (playing.pair[0] != playing.pair[1])
        for alike in np.split(rows, np.flatnonzero(np.diff(lone_seats)) + 1):
            games = playing.batch.replays(alike, playing.players(alike[0]))
            text = "".join(map(replays.dumps, games))
            self._lines[self.to_play[alike]] = self._games.write(text, len(games))

    def _forget_agents_without_games(self) -> None:
        if self._has_begun and not expanded(self._path).exists():  # the first write failed
            agents_beside(self._path).unlink(missing_ok=True)

    def _begin(self) -> None:
        if self._has_begun:
            return
        assert self._games is not None
        self._has_begun = True
        if self._earlier is None:
            os.truncate(expanded(self._path), 0)  # no old game may pass for these agents'
        else:
            self._games.keep_only(np.arange(self._games.count))
            self.reply_log.tidy()
        _write_agents(self._path, self._fingerprints)


def agents_beside(record: FilePath) -> Path:
    return expanded(record).with_name(f"{expanded(record).name}.agents.json")


def _write_agents(record: FilePath, fingerprints: Fingerprints) -> None:
    with replacing(agents_beside(record)) as scratch:
        content = {"format": AGENTS_FORMAT, "agents": fingerprints}
        scratch.write_text(json.dumps(content, indent=2) + "\n", encoding="ascii")


def read_agents(record: FilePath) -> Fingerprints:
    if not (path := agents_beside(record)).is_file():
        return {}
    try:
        with as_text(path.open("rb")) as file:
            content = from_json(or_windows(file.read(_MOST_CHARACTERS)))
        content = checks.mapping(content, "it")
        checks.integer(content.get("format"), 1, AGENTS_FORMAT, "its format")
        return checks.mapping(content.get("agents"), "agents")
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is no list of an arena's agents ({error}); move it") from None


def _check_same_agents(
    record: FilePath, now: Fingerprints, names: Collection[str], trust: bool
) -> None:
    """`names` are the agents that have played in the recorded games."""
    then = read_agents(record)
    known = [name for name in now if name in names and now[name] and then.get(name)]
    if changed := [checks.show(name) for name in known if now[name] != then[name]]:
        raise ValueError(
            f"{record} was played by other agents than those now called {listed(changed)}: "
            "their weights or settings differ. Record to another file, or start again with "
            "--force (overwrite=True) in place of --resume"
        )
    unknown = [checks.show(name) for name in now if name in names and name not in known]
    if unknown and not trust:
        raise ValueError(
            f"cannot tell whether {record} was played by the agents that are now called "
            f"{listed(unknown)}. If it was, resume with --trust-agents (trust_agents=True)"
        )
