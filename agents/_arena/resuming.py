"""The games that a stopped arena recorded, so that they need not be played again."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from dinocards._core.arguments import MAX_SIZE
from dinocards._core.internals import dealer_of, rulebook_of
from dinocards._core.replay import Replay, game_of
from dinocards._util import checks
from dinocards._util.files import FilePath
from dinocards.agents._arena.play import Sitting, Tables
from dinocards.agents._fit import differences
from dinocards.replays._reading import CutOffError, read
from dinocards.replays._writing import write

Key = tuple[str, tuple[str, ...], int]  # the table's agent, the players and the seed
_ADVICE = "resume with the same game, agents, seed and options, and no fewer games"
_DEALS_AT_ONCE = 4096


class EarlierGames:
    """Refuses a file that holds any game of another arena, before anything is written."""

    def __init__(self, path: FilePath, tables: Tables, deals: int) -> None:
        self._path = path
        self.actions: dict[Key, NDArray[np.int16]] = {}
        numbers, lineups = rulebook_of(tables.game).action_numbers, tables.lineups()
        for index, replay in enumerate(self._whole_games()):
            players = tuple(replay.players)
            # With two players, two matchups have the same line-up.
            keys = [(table, players, replay.seed) for table in lineups.get(players, ())]
            free = [key for key in keys if key not in self.actions]
            if problem := _misfit(replay, tables) or _unseated(replay, keys, free):
                raise ValueError(f"game {index} of {path} {problem}; {_ADVICE}")
            self.actions[free[0]] = np.array([numbers[name] for name in replay.actions], np.int16)
        self._check_seeds(tables, deals)

    def _whole_games(self) -> Iterator[Replay]:
        with suppress(CutOffError):  # a kill may tear the last write
            yield from read(self._path)

    def _check_seeds(self, tables: Tables, deals: int) -> None:
        strays = {seed for *_, seed in self.actions}
        reached = min(deals, len(strays) + MAX_SIZE)  # no run gets further than a batch ahead
        for first in range(0, reached, _DEALS_AT_ONCE):
            if strays:
                some = np.arange(first, min(first + _DEALS_AT_ONCE, deals))
                strays -= set(tables.seeds(some).tolist())
        if strays:
            raise ValueError(
                f"{self._path} has {len(strays):,} deals that this arena does not have; {_ADVICE}"
            )

    def tidy_file(self) -> None:
        """So that games can be added to it, however it ends or was saved."""
        write(self._path, self._whole_games())

    def play_again(self, sitting: Sitting) -> None:
        """Bring the sitting's recorded games to their ends."""
        found = {row: self.actions.pop(key, None) for row, key in enumerate(sitting.keys())}
        recorded = {row: actions for row, actions in found.items() if actions is not None}
        lengths = np.zeros(len(found), np.int64)
        script = np.zeros((max(map(len, recorded.values()), default=0), len(found)), np.int16)
        for row, actions in recorded.items():
            lengths[row], script[: len(actions), row] = len(actions), actions
        dealer = dealer_of(sitting.batch)
        try:
            for step, actions in enumerate(script):
                dealer.advance(actions, step < lengths)
            if (sitting.batch.running & (lengths > 0)).any():
                raise ValueError("its actions stop before its end")
        except ValueError as error:
            raise ValueError(f"a game of {self._path} goes another way: {error}") from None


def _misfit(replay: Replay, tables: Tables) -> str:
    theirs, ours = game_of(replay.game, replay.options), tables.game
    if theirs.id != ours.id:
        return f"is of {theirs.id}, not {ours.id}"
    if theirs != ours:
        return f"has other options: {differences(theirs.options, ours.options)}"
    return "is no arena's" if replay.setup or replay.end in ("open", "forfeit") else ""


def _unseated(replay: Replay, keys: list[Key], free: list[Key]) -> str:
    if not keys:
        return f"has the players {checks.show(replay.players)}, who do not meet here"
    return "" if free else "is there twice"
