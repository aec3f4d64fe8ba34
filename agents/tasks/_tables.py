"""The edge at frozen tables of opponents, on fixed deals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards import Agent, Batch, Game
from dinocards._util.arrays import Flags, Indices
from dinocards._util.cores import checked_threads
from dinocards._util.progress import ticking_bar
from dinocards.agents._arena.statistics import Estimate, student
from dinocards.agents.tasks._measure import Measured
from dinocards.agents.tasks._opponents import Opponent, policy_of
from dinocards.toolkit import game_seeds, history_for

# These three are part of every task's version.
DEAL_SEED, DRAW_SEED = 8_128_496_028, 8_128_496_029
SLOTS_A_TABLE = 2**20

MIN_DEALS = 5  # at each table; fewer would not support the interval
_GAMES_AT_ONCE = 16_384


@dataclass(frozen=True)
class Tables:
    """A table has an opponent for every seat. The agent replaces each of them in turn."""

    tables: tuple[tuple[str, tuple[str, ...]], ...]  # each one's name, and its opponents by seat
    deals: int  # at each table
    name = "edge"

    @property
    def opponents(self) -> list[str]:
        return list(dict.fromkeys(name for _, seated in self.tables for name in seated))

    @property
    def summary(self) -> str:
        if len(self.tables) == 1:
            return f"edge at a table of {', '.join(self.opponents)}, {self.deals:,} deals"
        return f"edge at {len(self.tables)} frozen tables, {self.deals:,} deals each"

    def protocol(self) -> dict[str, Any]:
        tables = {name: list(seated) for name, seated in self.tables}
        return {"tables": tables, "deals": self.deals}

    def check(self, game: Game, agent: Agent, name: str) -> None:
        """Any agent can have an edge."""

    def of(
        self, game: Game, agent: Agent, name: str, threads: int | None, progress: bool
    ) -> Measured:
        seats = game.num_players
        with ticking_bar(len(self.tables) * self.deals * seats, "games", show=progress) as bar:
            won = self.winners(game, agent, lambda ended: bar.update(len(ended)), threads)
            edges = won.mean(axis=2) - _par(self, game)  # (tables, deals)
        names = [table for table, _ in self.tables]
        parts = [_over_deals(row[None], seats) for row in edges]
        return Measured(_over_deals(edges, seats), dict(zip(names, parts, strict=True)))

    def winners(
        self,
        game: Game,
        agent: Agent | None,
        callback: Callable[[Indices], object] | None = None,
        threads: int | None = 1,
    ) -> Flags:
        """(tables, deals, seats): whether the agent wins in that seat, or else its opponent."""
        seats, names = game.num_players, self.opponents
        policies = [policy_of(name, game) for name in names]
        seating = np.array([[*map(names.index, seated)] for _, seated in self.tables])
        entrants = [] if agent is None else [agent]
        won = np.zeros((len(self.tables), self.deals, seats), np.bool_)
        for table, deal, seat in self._batches(seats if entrants else 1):
            slots, rows = table * SLOTS_A_TABLE + deal, np.arange(len(deal))
            batch = game.batch(
                len(rows),
                threads=checked_threads(threads),
                autoreset=False,
                history=history_for(entrants),
            )
            batch.reset(game_seeds(DEAL_SEED, slots))
            draws = partial(_draws, batch, slots)
            opponents = [Opponent(*each, draws) for each in zip(names, policies, strict=True)]
            players = seating[table]
            if entrants:
                players[rows, seat] = len(opponents)
            batch.play_out([*opponents, *entrants], players, callback)
            if entrants:
                won[table, deal, seat] = batch.winners[rows, seat]
            else:
                won[table, deal] = batch.winners
        return won

    def _batches(self, rotations: int) -> Iterator[Indices]:
        """(3, games): the table, the deal and the entrant's seat."""
        games = np.indices((len(self.tables), self.deals, rotations)).reshape(3, -1)
        for start in range(0, games.shape[1], _GAMES_AT_ONCE):
            yield games[:, start : start + _GAMES_AT_ONCE]


def _draws(batch: Batch, slots: Indices, rows: Indices) -> NDArray[np.float64]:
    """From [0, 1): a hash of the table, the deal and the number of the decision."""
    return game_seeds(DRAW_SEED, slots[rows] * batch.game.max_steps + batch.steps[rows]) / 2**53


@lru_cache(maxsize=8)
def _par(tables: Tables, game: Game) -> NDArray[np.float64]:
    """(tables, deals): the share of the seats that win when the opponents have them all."""
    return tables.winners(game, None).mean(axis=2)


def _over_deals(edges: NDArray[np.float64], seats: int) -> Estimate:
    """The mean of (tables, deals). The tables are fixed, so only the spread within each counts."""
    # As if one more game had gone the other way: deals that all agree are no proof.
    variance = edges.var(axis=1, ddof=1).mean() / edges.size + 1 / (edges.size * seats) ** 2
    mean, margin = float(edges.mean()), student(edges.size - len(edges)) * float(variance) ** 0.5
    return Estimate(mean, mean - margin, mean + margin)
