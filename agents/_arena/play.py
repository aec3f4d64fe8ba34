"""Playing the same deals at every table of an arena."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dinocards._core.agent import Agent, history_for
from dinocards._core.batch import Batch
from dinocards._core.game import Game, varied
from dinocards._core.internals import dealer_of, rulebook_of
from dinocards._core.play_out import playing_out
from dinocards._kit.arrays import Flags, Indices
from dinocards._kit.chance import SLOT_STREAM, derived_seeds
from dinocards._kit.states import TRUNCATED
from dinocards._util import checks

Pair = tuple[str, str]  # the agent that sits alone, and the one in all other seats


class Split:
    """The groups that `by` puts seats in, and the game to play so that they can be compared."""

    def __init__(self, game: Game, by: str | None) -> None:
        self.game = game
        self.by = None
        self.labels: Sequence[str] = ()
        self.assumed: Mapping[str, str] = {}
        self.field = None
        if by is None:
            return
        groupings = rulebook_of(game).groupings()
        self.by = checks.choice(by, ("seat", *groupings), f"way to split {game.name} results by")
        self.labels = [str(seat) for seat in range(game.num_players)]
        if self.by in groupings:
            self.field, self.labels, self.assumed, options, obstacle = groupings[self.by]
            if obstacle:
                raise ValueError(f"cannot split by {self.by}: {obstacle}")
            self.game = varied(game, **options)

    def groups(self, batch: Batch) -> Indices:
        """(games, seats): an index into `labels`."""
        seats = self.game.num_players
        if self.field is None:
            return np.broadcast_to(np.arange(seats), (len(batch), seats))
        return dealer_of(batch).engine.column(self.field)[:, :seats].astype(np.int64)


class Played(NamedTuple):
    """Finished games of one pair. If its two names are the same, these games give par."""

    pair: Pair
    batch: Batch
    deal: Indices  # (games,), consecutive and repeated for each rotation
    seat: Indices  # (games,), of the lone agent
    winners: Flags  # (games, seats)
    truncated: Flags  # (games,)


class Tables:
    def __init__(
        self,
        split: Split,
        players: Mapping[str, Agent],
        pairs: Sequence[Pair],
        seed: int,
        backend: str,
        record: bool,
    ) -> None:
        self._game, self._players, self._seed = split.game, players, seed
        self._backend = split.game.batch(1, backend=backend).backend
        self._record = record
        contests = [(alone, table) for alone, table in pairs if alone != table]
        self._pairs = [*dict.fromkeys((table, table) for _, table in pairs), *contests]
        self.rotations = split.game.num_players if contests else 1
        self.games_per_deal = len(self._pairs) + len(contests) * (self.rotations - 1)

    def play(self, deals: Indices, on_ended: Callable[[int], object]) -> Iterator[Played]:
        """These deals at every table, first at those that give par."""
        seats = self._game.num_players
        for alone, table in self._pairs:
            if alone == table:
                deal, seat = deals, deals % seats
            else:
                deal, seat = np.tile(deals, seats), np.arange(seats).repeat(len(deals))
            # No game follows another in its slot, so none is cut short and none is favoured.
            batch = self._game.batch(
                len(deal),
                backend=self._backend,
                autoreset=False,
                record=self._record,
                history=history_for([self._players[alone], self._players[table]]),
            )
            dealer = dealer_of(batch)
            dealer.deal(derived_seeds(self._seed, SLOT_STREAM, deal))
            self._play_out(batch, seat, alone, table, on_ended)
            winners = dealer.terms.winner_flags[dealer.engine.winners]
            truncated = dealer.engine.end == TRUNCATED
            yield Played((alone, table), batch, deal, seat, winners, truncated)

    def _play_out(
        self, batch: Batch, seat: Indices, alone: str, table: str, on_ended: Callable[[int], object]
    ) -> None:
        """`Batch.play_out`, but with the lone agent in a seat of its own in each game."""
        names = list(dict.fromkeys([alone, table]))
        at_table = np.arange(self._game.num_players) != seat[:, None]
        players = (at_table * (len(names) - 1)).astype(np.int32)
        before = len(batch)
        for left in playing_out(batch, [self._players[name] for name in names], players, names):
            on_ended(before - left)
            before = left
