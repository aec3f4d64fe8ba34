"""Edges with less variance, worked out from the actions once all games have been played."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from dinocards import Agent
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.progress import ticking_bar
from dinocards.agents._arena.playouts import Playouts, why_not_played_out
from dinocards.agents._arena.schedule import GameKey, Match, Pair, Schedule
from dinocards.agents._arena.statistics import Estimate, Floats, blended, mean_edge
from dinocards.agents._arena.tally import Matchup
from dinocards.replays import Replay
from dinocards.toolkit import agent_seed

_DEALS_AT_ONCE = 32
_FIRST_STREAM = 1000  # of `agent_seed`; the agents themselves have the lowest


class Reducer:
    """It refuses an arena in which it could reduce nothing, before any game is played."""

    def __init__(
        self, schedule: Schedule, players: Mapping[str, Agent], pairs: Sequence[Pair], seed: int
    ) -> None:
        if pairs[0][0] == pairs[0][1]:
            raise ValueError(
                "reduce_variance needs two agents or more: an agent that has all the seats has no "
                "other play to be compared with"
            )
        self._schedule, self._players, self._seed = schedule, players, seed
        tables = dict.fromkeys(table for _, table in pairs)
        self._obstacles = {n: why_not_played_out(players[n], schedule.game) for n in tables}
        if all(self._obstacles.values()):
            causes = [f"{checks.show(name)}: {why}" for name, why in self._obstacles.items()]
            raise ValueError(
                "reduce_variance plays games out with the table's agent, and cannot with "
                + "; nor with ".join(causes)
            )
        self._numbers = {name: number for number, name in enumerate(schedule.game.actions)}
        self._actions: dict[GameKey, Indices] = {}

    def keep(self, games: Iterable[tuple[GameKey, Replay]]) -> None:
        for key, replay in games:
            if len(set(key[1])) > 1 and not self._obstacles[key[0]]:
                self._actions[key] = np.array([self._numbers[a] for a in replay.actions], np.int16)

    def keep_played(self, match: Match) -> None:
        if len(match.batch):
            self.keep(zip(match.keys(), match.batch.replays(), strict=True))

    def reduced(
        self, matchups: Sequence[Matchup], deals: int, progress: bool
    ) -> tuple[Matchup, ...]:
        found, labels = [], self._schedule.split.labels
        with ticking_bar(len(self._actions), "games played out", show=progress) as bar:
            for matchup in matchups:
                if obstacle := self._obstacles[matchup.against]:
                    found.append(replace(matchup, why_not_reduced=obstacle))
                    continue
                pair = matchup.agent, matchup.against
                estimates, groups = self.estimates(pair, deals, bar.update)
                edges = blended(estimates)
                parts = {
                    label: _with_edge(group, mean_edge(edges, groups == labels.index(label)))
                    for label, group in matchup.groups.items()
                }
                found.append(_with_edge(replace(matchup, groups=parts), mean_edge(edges)))
        return tuple(found)

    def estimates(
        self, pair: Pair, deals: int, count: Callable[[int], object]
    ) -> tuple[Floats, Indices]:
        """(deals, seats, baselines), and the group of each game's lone seat, (deals, seats)."""
        schedule, seats, parts = self._schedule, self._schedule.game.num_players, []
        # A matchup's numbers do not depend on which others are played.
        seed = agent_seed(self._seed, _FIRST_STREAM + list(self._players).index(pair[1]))
        playouts = Playouts(schedule.split, self._players[pair[1]], seed, schedule.new_batch)
        for first in range(0, deals, _DEALS_AT_ONCE):
            some = np.arange(first, min(first + _DEALS_AT_ONCE, deals))
            match = schedule.match(pair, some.repeat(seats), np.tile(np.arange(seats), len(some)))
            actions = [self._actions[key] for key in match.keys()]  # noqa: SIM118
            parts.append(playouts.estimates(match.batch.seeds, match.seat, actions))
            count(len(actions))
        estimates, groups = map(np.concatenate, zip(*parts, strict=True))
        return estimates.reshape(deals, seats, -1), groups.reshape(deals, seats)


def _with_edge(matchup: Matchup, edge: Estimate) -> Matchup:
    plain = matchup.edge
    efficiency = ((plain.high - plain.low) / (edge.high - edge.low)) ** 2
    return replace(matchup, edge=edge, plain_edge=plain, efficiency=efficiency)
