"""The games that a stopped arena recorded, so that they need not be played again."""

from collections.abc import Collection, Iterator

import numpy as np

from dinocards._core.arguments import MAX_SIZE
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.files import FilePath
from dinocards.agents._arena.play import Key, Outcomes, Sitting, Tables
from dinocards.agents._fit import differences
from dinocards.replays._reading import CutOffError
from dinocards.replays._rerun import Rerun, Watch, reruns
from dinocards.replays._skimming import Script

UNRECORDED = -1  # in place of a line's number
_ADVICE = "resume with the same game, agents, seed and options, and no fewer games"
_DEALS_AT_ONCE = 4096


class EarlierGames:
    """Verifies each game, and refuses a file that holds any of another arena. It writes nothing."""

    def __init__(self, path: FilePath, tables: Tables, deals: int, models: Collection[str]) -> None:
        self._path, self._tables, self._deals = path, tables, deals
        self._lineups = tables.lineups()
        self._lines: dict[Key, int] = {}
        # For each game with a language model: its move at each step at which it had a choice.
        self.asked: dict[Key, dict[int, str]] = {}
        self.is_torn = False
        parts = []
        for rerun in self._whole_games(Watch(0, False) if models else None):
            keys = [*map(self._key_of, rerun.replays)]
            parts.append(Outcomes.of(rerun.engine, tables.split))
            if models:
                self.asked |= dict(zip(keys, _asked(rerun, models), strict=True))
        if strays := self._stray_seeds({seed for *_, seed in self._lines}):
            raise ValueError(
                f"{path} has {len(strays):,} deals that this arena does not have; {_ADVICE}"
            )
        self.count = len(self._lines)
        self.names = {name for players in {key[1] for key in self._lines} for name in players}
        self.outcomes = Outcomes(*map(np.concatenate, zip(*parts, strict=True))) if parts else None

    def _whole_games(self, watch: Watch | None) -> Iterator[Rerun]:
        try:
            yield from reruns(self._path, self._tables.backend, watch)
        except CutOffError:  # a kill may tear the last write
            self.is_torn = True

    def _key_of(self, script: Script) -> Key:
        players = tuple(script.players)
        problem = self._misfit(script)
        # With two players, two matchups have the same line-up.
        for table in () if problem else self._lineups.get(players, ()):
            if (key := (table, players, script.seed)) not in self._lines:
                self._lines[key] = script.number
                return key
            problem = "is there twice"
        problem = problem or f"has the players {checks.show(script.players)}, who do not meet here"
        raise ValueError(f"game {script.number} of {self._path} {problem}; {_ADVICE}")

    def _misfit(self, script: Script) -> str:
        theirs, ours = script.game, self._tables.game
        if theirs != ours:
            if theirs.id != ours.id:
                return f"is of {theirs.id}, not {ours.id}"
            return f"has other options: {differences(theirs.options, ours.options)}"
        return "is no arena's" if script.setup or script.end in ("open", "forfeit") else ""

    def _stray_seeds(self, seeds: set[int]) -> set[int]:
        # No run gets further than a batch ahead of its file.
        reached = min(self._deals, len(self._lines) + len(seeds) + MAX_SIZE)
        for first in range(0, reached, _DEALS_AT_ONCE):
            if seeds:
                some = np.arange(first, min(first + _DEALS_AT_ONCE, self._deals))
                seeds = seeds - set(self._tables.seeds(some).tolist())
        return seeds

    def are_of_this_arena(self, keys: Collection[Key]) -> bool:
        meet = all(table in self._lineups.get(players, ()) for table, players, _ in keys)
        return meet and not self._stray_seeds({seed for *_, seed in keys})

    def lines_of(self, sitting: Sitting) -> Indices:
        return np.array([self._lines.get(key, UNRECORDED) for key in sitting.keys()])  # noqa: SIM118


def _asked(rerun: Rerun, models: Collection[str]) -> Iterator[dict[int, str]]:
    seats, has_choice = rerun.seen["seat"], rerun.seen["action_mask"].sum(axis=1) > 1
    for script, start in zip(rerun.replays, rerun.starts.tolist(), strict=True):
        yield {
            step: rerun.game.actions[action]
            for step, action in enumerate(script.actions.tolist())
            if has_choice[start + step] and script.players[seats[start + step]] in models
        }
