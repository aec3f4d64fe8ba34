"""The games that a stopped arena recorded, so that they need not be played again."""

from collections.abc import Collection, Iterator
from contextlib import suppress

import numpy as np

from dinocards import Game, replays
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.files import FilePath
from dinocards._util.lines import CutOffError
from dinocards.agents._arena.schedule import GameKey, Match, Outcomes, Schedule
from dinocards.agents._fit import differences

UNRECORDED = -1  # in place of a line's number
_ADVICE = "resume with the same game, agents, seed and options, and no fewer games"
_DEALS_AT_ONCE = 4096
_MOST_DEALS_AHEAD = 2**24  # of its file, that a run can have got: no batch is larger


class EarlierGames:
    """Verifies each game, and refuses a file that holds any of another arena. It writes nothing."""

    def __init__(self, path: FilePath, schedule: Schedule, deals: int) -> None:
        self._path, self._schedule, self._deals = path, schedule, deals
        self._lineups = schedule.lineups()
        self._lines: dict[GameKey, int] = {}
        self.is_torn = False
        parts = []
        try:
            for games in replays.verify(path, backend=schedule.backend):
                self._add(games)
                parts.append(Outcomes.of(games.batch, schedule.split))
        except CutOffError:  # a kill may tear the last write
            self.is_torn = True
        if strays := self._stray_seeds({seed for *_, seed in self._lines}):
            raise ValueError(
                f"{path} has {len(strays):,} deals that this arena does not have; {_ADVICE}"
            )
        self.count = len(self._lines)
        self.names = {name for players in {key[1] for key in self._lines} for name in players}
        self.outcomes = Outcomes(*map(np.concatenate, zip(*parts, strict=True))) if parts else None

    def _add(self, games: replays.Verified) -> None:
        misfit = _misfit(games.batch.game, self._schedule.game)
        columns = games.index.tolist(), games.batch.seeds.tolist(), games.players
        for line, seed, players, setup, end in zip(*columns, games.setup, games.end, strict=True):
            is_foreign = setup or end in ("open", "forfeit")
            problem = misfit or (
                "is no arena's" if is_foreign else self._claim(line, players, seed)
            )
            if problem:
                raise ValueError(f"game {line} of {self._path} {problem}; {_ADVICE}")

    def _claim(self, line: int, players: tuple[str, ...], seed: int) -> str:
        """Take the line for the game of this arena that it holds, or say why it holds none."""
        if players not in self._lineups:
            return f"has the players {checks.show(list(players))}, who do not meet here"
        # With two players, two matchups have the same line-up.
        for opponent in self._lineups[players]:
            if (key := (opponent, players, seed)) not in self._lines:
                self._lines[key] = line
                return ""
        return "is there twice"

    def _stray_seeds(self, seeds: set[int]) -> set[int]:
        reached = min(self._deals, len(self._lines) + len(seeds) + _MOST_DEALS_AHEAD)
        for first in range(0, reached, _DEALS_AT_ONCE):
            if seeds:
                some = np.arange(first, min(first + _DEALS_AT_ONCE, self._deals))
                seeds = seeds - set(self._schedule.seeds(some).tolist())
        return seeds

    def are_of_this_arena(self, keys: Collection[GameKey]) -> bool:
        meet = all(opponent in self._lineups.get(players, ()) for opponent, players, _ in keys)
        return meet and not self._stray_seeds({seed for *_, seed in keys})

    def lines_of(self, match: Match) -> Indices:
        return np.array([self._lines.get(key, UNRECORDED) for key in match.keys()])  # noqa: SIM118

    def games(self) -> Iterator[tuple[GameKey, replays.Replay]]:
        """Before anything more is written to the file."""
        keys = sorted(self._lines, key=self._lines.__getitem__)
        return zip(keys, replays.read(self._path), strict=False)  # which stops at a torn line

    def choices_of(self, names: Collection[str]) -> dict[GameKey, dict[int, str]]:
        """For each game: the move of these agents at each step at which they had a choice."""
        by_line: dict[int, dict[int, str]] = {line: {} for line in self._lines.values()}
        with suppress(CutOffError):
            for chunk in replays.transitions(self._path, backend=self._schedule.backend):
                rows = np.isin(chunk.player, list(names)) & (chunk.action_mask.sum(axis=1) > 1)
                columns = (each[rows].tolist() for each in (chunk.index, chunk.step, chunk.action))
                for line, step, action in zip(*columns, strict=True):
                    by_line[line][step] = chunk.game.actions[action]
        return {key: by_line[line] for key, line in self._lines.items()}


def _misfit(theirs: Game, ours: Game) -> str:
    if theirs.id != ours.id:
        return f"is of {theirs.id}, not {ours.id}"
    if theirs != ours:
        return f"has other options: {differences(theirs.options, ours.options)}"
    return ""
