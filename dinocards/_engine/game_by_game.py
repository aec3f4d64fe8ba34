"""The NumPy backend of a game that has no `rules_numpy`: its one set of rules, uncompiled."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from dinocards._kit import action_bits
from dinocards._kit.columns import Columns, ObservationWriter
from dinocards._kit.lanes import MOST_ONE_HOTS
from dinocards._kit.rulebook import Rulebook
from dinocards._kit.states import RUNNING, plain
from dinocards._util.arrays import Bytes, Flags, Indices, Words


class GameByGame:
    """Has the functions of `rules_numpy` and `observe_numpy`, as loops in plain Python."""

    def __init__(self, book: Rulebook) -> None:
        self._book, self._rules = book, book.plain_rules

    def begin(self, games: Columns, _: Any) -> None:
        for _row, game in self._changing(games):
            self._book.rules_numba.begin(game, self._rules, game.stack)

    def play(self, games: Columns, _: Any, actions: Indices, where: Flags) -> None:
        for row, game in self._changing(games):
            if where[row]:
                self._book.rules_numba.play(game, self._rules, game.stack, int(actions[row]))

    def resample(self, games: Columns, _: Any, seats: Bytes) -> None:
        for row, game in self._changing(games):
            self._book.observe_numba.resample(game, self._rules, int(seats[row]))

    def allow(self, games: Columns, _: Any) -> Words:
        actions = len(self._book.actions)
        masks = np.zeros((len(games), actions), np.bool_)
        for row, game in enumerate(plain(games.states().games)):
            if game.end == RUNNING:
                mask = [0] * (actions + MOST_ONE_HOTS)  # lanes write past the end
                self._book.rules_numba.allow(game, self._rules, mask)
                masks[row] = mask[:actions]
        return action_bits.packed(masks)

    def observe(self, games: Columns, _: Any, seats: Bytes, out: ObservationWriter) -> None:
        for row, game in enumerate(plain(games.states().games)):
            out.whole(row, self._book.observation_of(game, int(seats[row])))

    def _changing(self, games: Columns) -> Iterator[tuple[int, Any]]:
        """Each game in plain Python, with its notes going to its log. Changes are copied back."""
        states = games.states()
        for row, game in enumerate(plain(states.games)):
            game.stack, game.rules = states.stacks[row].tolist(), self._rules
            game.listener = lambda *noted: None
            if games.listener:
                game.listener = partial(self._log, game)
                game.add_to_log = partial(games.listener.add, np.array([row]))
            yield row, game
            states.games[row] = tuple(getattr(game, name) for name in games.arrangement.places)
        games.fill(states.games)

    def _log(self, game: Any, kind: str, *details: Any) -> None:
        getattr(self._book.log, kind)(game, *details)
