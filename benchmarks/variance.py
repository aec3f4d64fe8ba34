"""What `reduce_variance` saves, and how often its 95% interval holds the truth.

python -m benchmarks.variance

Each row plays one pool of games at a table of `heuristic`. Arenas of each size are then drawn from
the pool's deals with replacement, and their truth is the pool's mean. As a check on that, the pool
is also cut into separate arenas, whose truth is a large plain arena on other deals.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

import dinocards
from benchmarks.tables import GAMES, percent, print_table
from dinocards import agents
from dinocards.agents._arena.reduction import Reducer
from dinocards.agents._arena.schedule import Schedule, Split
from dinocards.agents._arena.statistics import Floats, blended, mean_edge

AGENTS = ("pretrained", "careless", "random")
PLAYERS = (2, 4)
POOLS = {"very_bad_lands": 2400, "super_tooth": 900}  # games
PAIR = ("agent", "table")


class Careless:
    """`heuristic`, but three moves in ten are random, as a language model's might be."""

    def __init__(self, game: dinocards.Game, seed: int) -> None:
        self._agents = [agents.load(name, game, seed) for name in ("random", "heuristic")]
        self._rng = np.random.default_rng(seed)

    def act(self, view: dinocards.View) -> Any:
        return np.where(self._rng.random(len(view)) < 0.3, *(a.act(view) for a in self._agents))


def players_of(game: dinocards.Game, name: str, seed: int) -> dict[str, Any]:
    agent = Careless(game, seed) if name == "careless" else agents.load(name, game, seed)
    return dict(zip(PAIR, [agent, agents.load("heuristic", game)], strict=True))


def plain(game: dinocards.Game, name: str, games: int) -> tuple[float, float]:
    """The edge, and the variance of one deal's plain edge."""
    players = players_of(game, name, 0)
    rows = agents.arena(game, players, games, 0, one_way=True, rows=True, progress=False).rows
    assert rows is not None
    wins = np.where(rows["agent"] == PAIR[0], rows["won"], -rows["winners"])
    edges = np.bincount(rows["deal"], wins) / game.num_players
    return float(edges.mean()), float(edges.var())


def pool(game: dinocards.Game, name: str, games: int) -> tuple[Floats, float]:
    """The estimates that an arena blends, (deals, seats, baselines), and their CPU seconds."""
    players, deals = players_of(game, name, 1), games // game.num_players
    schedule = Schedule(Split(game, None), players, [PAIR], 1, game.batch, record=True)
    reducer = Reducer(schedule, players, [PAIR], 1)
    for match in schedule.matches(np.arange(deals)):
        schedule.play_out(match, lambda _: None)
        reducer.keep_played(match)
    started = time.process_time()
    return reducer.estimates(PAIR, deals, lambda _: None)[0], time.process_time() - started


def rows(sizes: Sequence[int], trials: int, scale: float) -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    for name, seats, agent in product(GAMES, PLAYERS, AGENTS):
        game, games = dinocards.make(name, seats), max(int(scale * POOLS[name]), *sizes)
        truth, plain_variance = plain(game, agent, int(scale * 200_000))
        estimates, seconds = pool(game, agent, games)
        whole, ratios, coverages = mean_edge(blended(estimates)), [], []
        for size in sizes:
            draws = rng.integers(len(estimates), size=(trials, size // seats))
            values, lows, highs = np.transpose([mean_edge(blended(estimates[d])) for d in draws])
            ratios.append(f"{plain_variance / (size // seats) / values.var():.1f}")
            coverages.append(f"{100 * np.mean((lows <= whole[0]) & (whole[0] <= highs)):.1f}")
        deals = sizes[0] // seats
        starts = range(0, len(estimates) - deals + 1, deals)
        separate = [mean_edge(blended(estimates[first : first + deals])) for first in starts]
        held = f"{sum(low <= truth <= high for _, low, high in separate)} of {len(separate)}"
        facts = [GAMES[name], f"`{agent}`", seats, f"{100 * truth:.1f}", percent(whole)]
        yield [*facts, *ratios, *coverages, held, f"{1000 * seconds / games:.0f}"]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--games", type=int, nargs="+", default=[60, 300], help="in each arena")
    parser.add_argument("--trials", type=int, default=2000, help="arenas drawn for each size")
    parser.add_argument("--scale", type=float, default=1.0, help="of the pools and of the truth")
    args = parser.parse_args(argv)
    by_size = [f"{what}, {size}" for what in ("Ratio", "Coverage") for size in args.games]
    head = ["Game", "Agent", "Players", "True edge", "Reduced edge", *by_size, "Held", "ms"]
    print_table(head, rows(args.games, args.trials, args.scale), labels=2)


if __name__ == "__main__":
    main()
