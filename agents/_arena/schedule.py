"""Which games an arena plays: the same deals for every pair of agents."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dinocards import Agent, Batch, Game
from dinocards._util import checks
from dinocards._util.arrays import Bytes, Flags, Indices
from dinocards.toolkit import game_seeds, history_for

Pair = tuple[str, str]  # the agent that sits alone, and its opponent in all other seats
GameKey = tuple[str, tuple[str, ...], int]  # the opponent, the players and the seed


class Split:
    """The groups that `by` puts seats in, and the game to play so that they can be compared."""

    def __init__(self, game: Game, by: str | None) -> None:
        self.game = game
        self.by = None
        self.labels: Sequence[str] = ()
        self.assumed: Mapping[str, str] = {}
        self.is_grouping = False  # one of the game's own, and not the seat
        if by is None:
            return
        groupings = game.groupings()
        self.by = checks.choice(by, ("seat", *groupings), f"way to split {game.name} results by")
        self.labels = [str(seat) for seat in range(game.num_players)]
        if self.by in groupings:
            grouping = groupings[self.by]
            if grouping.obstacle:
                raise ValueError(f"cannot split by {self.by}: {grouping.obstacle}")
            self.is_grouping, self.labels, self.assumed = True, grouping.labels, grouping.assumed
            self.game = game.replace(**grouping.options)

    def groups(self, batch: Batch) -> Indices:
        """(games, seats): an index into `labels`."""
        if self.is_grouping:
            return batch.groups(str(self.by))
        seats = self.game.num_players
        return np.broadcast_to(np.arange(seats), (len(batch), seats))


class Match(NamedTuple):
    """Some deals between one pair of agents. If the two are the same, these games give par."""

    pair: Pair
    batch: Batch
    deal: Indices  # (games,), consecutive and repeated for each rotation
    seat: Indices  # (games,), of the lone agent

    def players(self, row: int) -> tuple[str, ...]:
        return _lineup(self.pair, self.seat[row], self.batch.game.num_players)

    def keys(self) -> list[GameKey]:
        """What tells each game from all others of its arena."""
        seats = self.batch.game.num_players
        lineups = [_lineup(self.pair, seat, seats) for seat in range(seats)]
        games = zip(self.seat.tolist(), self.batch.seeds.tolist(), strict=True)
        return [(self.pair[1], lineups[seat], seed) for seat, seed in games]

    def take(self, rows: Indices) -> "Match":
        return Match(self.pair, self.batch.clone(rows), self.deal[rows], self.seat[rows])


class Outcomes(NamedTuple):
    """How some games ended."""

    seed: Indices  # (games,)
    decisions: Indices  # (games,)
    truncated: Flags  # (games,)
    winners: Flags  # (games, seats)
    scores: Bytes  # (games, seats)
    groups: Bytes  # (games, seats): an index into the labels of the Split

    @classmethod
    def of(cls, batch: Batch, split: Split) -> "Outcomes":
        # In bytes, since a resumed arena keeps those of all its games.
        scores, groups = batch.scores.astype(np.uint8), split.groups(batch).astype(np.uint8)
        return cls(batch.seeds, batch.steps, batch.truncated, batch.winners, scores, groups)

    def take(self, rows: Indices) -> "Outcomes":
        return Outcomes._make(part[rows] for part in self)


class Schedule:
    """A match for each pair, after one of each opponent against itself, which gives par."""

    def __init__(
        self,
        split: Split,
        players: Mapping[str, Agent],
        pairs: Sequence[Pair],
        seed: int,
        new_batch: Callable[..., Batch],
        record: bool,
    ) -> None:
        self.split, self.game, self._players, self._seed = split, split.game, players, seed
        self.new_batch, self._record = new_batch, record
        self.backend = new_batch(1).backend
        contests = [(alone, opponent) for alone, opponent in pairs if alone != opponent]
        self._pairs = [*dict.fromkeys((opponent, opponent) for _, opponent in pairs), *contests]
        self.rotations = split.game.num_players if contests else 1
        self.games_per_deal = len(self._pairs) + len(contests) * (self.rotations - 1)

    def lineups(self) -> dict[tuple[str, ...], list[str]]:
        """Each way that the seats are filled, with its possible opponents in the order of play."""
        seats, found = self.game.num_players, defaultdict(list)
        for pair in self._pairs:
            for lineup in {_lineup(pair, seat, seats) for seat in range(seats)}:
                found[lineup].append(pair[1])
        return found

    def seeds(self, deals: Indices) -> Indices:
        return self._dealt(deals).seeds

    def matches(self, deals: Indices) -> Iterator[Match]:
        """These deals for every pair, in the order of play."""
        seats = self.game.num_players
        for alone, opponent in self._pairs:
            if alone == opponent:
                deal, seat = deals, deals % seats
            else:
                deal, seat = np.tile(deals, seats), np.arange(seats).repeat(len(deals))
            yield self.match((alone, opponent), deal, seat)

    def match(self, pair: Pair, deal: Indices, seat: Indices) -> Match:
        window = history_for(self._players[name] for name in pair)
        return Match(pair, self._dealt(deal, window), deal, seat)

    def _dealt(self, deal: Indices, window: int = 0) -> Batch:
        # No game follows another in its slot, so none is cut short and none is favoured.
        batch = self.new_batch(len(deal), autoreset=False, record=self._record, history=window)
        batch.reset(game_seeds(self._seed, deal))
        return batch

    def play_out(self, match: Match, callback: Callable[[Indices], None]) -> None:
        """`Batch.play_out`, with the lone agent in its seat."""
        agents = {name: self._players[name] for name in match.pair}
        is_opponent = np.arange(self.game.num_players) != match.seat[:, None]
        match.batch.play_out(agents, is_opponent * (len(agents) - 1), callback)


def _lineup(pair: Pair, lone_seat: int, seats: int) -> tuple[str, ...]:
    return tuple(pair[0] if seat == lone_seat else pair[1] for seat in range(seats))
