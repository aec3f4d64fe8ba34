"""Playing the same deals at every table of an arena."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dinocards._core.agent import Agent, history_for
from dinocards._core.batch import Batch, Game, rulebook_of
from dinocards._engine.interface import Engine
from dinocards._kit.chance import SLOT_STREAM, derived_seeds
from dinocards._kit.states import TRUNCATED
from dinocards._util import checks
from dinocards._util.arrays import Bytes, Flags, Indices

Pair = tuple[str, str]  # the agent that sits alone, and the one in all other seats
Key = tuple[str, tuple[str, ...], int]  # the table's agent, the players and the seed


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
            self.game = game.replace(**options)

    def groups(self, games: Engine) -> Indices:
        """(games, seats): an index into `labels`."""
        seats = self.game.num_players
        if self.field is None:
            return np.broadcast_to(np.arange(seats), (len(games), seats))
        return games.column(self.field)[:, :seats].astype(np.int64)


class Sitting(NamedTuple):
    """Some deals at one pair's table. If its two names are the same, these games give par."""

    pair: Pair
    batch: Batch
    deal: Indices  # (games,), consecutive and repeated for each rotation
    seat: Indices  # (games,), of the lone agent

    def players(self, row: int) -> tuple[str, ...]:
        return _lineup(self.pair, self.seat[row], self.batch.game.num_players)

    def keys(self) -> list[Key]:
        """What tells each game from all others of its arena."""
        seats = self.batch.game.num_players
        lineups = [_lineup(self.pair, seat, seats) for seat in range(seats)]
        games = zip(self.seat.tolist(), self.batch.seeds.tolist(), strict=True)
        return [(self.pair[1], lineups[seat], seed) for seat, seed in games]

    def take(self, rows: Indices) -> "Sitting":
        return Sitting(self.pair, self.batch.clone(rows), self.deal[rows], self.seat[rows])


class Outcomes(NamedTuple):
    """How some games ended."""

    seed: Indices  # (games,)
    decisions: Indices  # (games,)
    truncated: Flags  # (games,)
    winners: Flags  # (games, seats)
    scores: Bytes  # (games, seats)
    groups: Bytes  # (games, seats): an index into the labels of the Split

    @classmethod
    def of(cls, games: Engine, split: Split) -> "Outcomes":
        return cls(
            games.seed.astype(np.int64),
            games.steps.astype(np.int64),
            games.end == TRUNCATED,
            games.spec.winner_flags[games.winners],
            games.column(games.book.score_field)[:, : games.book.num_players].copy(),
            split.groups(games).astype(np.uint8),
        )

    def take(self, rows: Indices) -> "Outcomes":
        return Outcomes._make(part[rows] for part in self)


class Played(NamedTuple):
    """A Sitting whose games are over."""

    pair: Pair
    deal: Indices
    seat: Indices
    outcomes: Outcomes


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
        self.split, self.game, self._players, self._seed = split, split.game, players, seed
        self.backend = split.game.batch(1, backend=backend).backend
        self._record = record
        contests = [(alone, table) for alone, table in pairs if alone != table]
        self._pairs = [*dict.fromkeys((table, table) for _, table in pairs), *contests]
        self.rotations = split.game.num_players if contests else 1
        self.games_per_deal = len(self._pairs) + len(contests) * (self.rotations - 1)

    def lineups(self) -> dict[tuple[str, ...], list[str]]:
        """Each way that the seats are filled, with the tables where it is, in the order of play."""
        seats, found = self.game.num_players, defaultdict(list)
        for pair in self._pairs:
            for lineup in {_lineup(pair, seat, seats) for seat in range(seats)}:
                found[lineup].append(pair[1])
        return found

    def seeds(self, deals: Indices) -> Indices:
        return self._dealt(deals).seeds

    def sittings(self, deals: Indices) -> Iterator[Sitting]:
        """These deals at every table, first at those that give par."""
        seats = self.game.num_players
        for alone, table in self._pairs:
            if alone == table:
                deal, seat = deals, deals % seats
            else:
                deal, seat = np.tile(deals, seats), np.arange(seats).repeat(len(deals))
            window = history_for([self._players[alone], self._players[table]])
            yield Sitting((alone, table), self._dealt(deal, window), deal, seat)

    def _dealt(self, deal: Indices, window: int = 0) -> Batch:
        # No game follows another in its slot, so none is cut short and none is favoured.
        batch = self.game.batch(
            len(deal), backend=self.backend, autoreset=False, record=self._record, history=window
        )
        batch.reset(derived_seeds(self._seed, SLOT_STREAM, deal))
        return batch

    def play_out(self, sitting: Sitting, callback: Callable[[Indices], None]) -> None:
        """`Batch.play_out`, with the lone agent in its seat."""
        agents = {name: self._players[name] for name in sitting.pair}
        at_table = np.arange(self.game.num_players) != sitting.seat[:, None]
        sitting.batch.play_out(agents, at_table * (len(agents) - 1), callback)


def _lineup(pair: Pair, lone_seat: int, seats: int) -> tuple[str, ...]:
    return tuple(pair[0] if seat == lone_seat else pair[1] for seat in range(seats))
