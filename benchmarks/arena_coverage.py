"""How often the arena's 95% intervals hold the truth, over many small arenas of real games.

The truth is one large arena on other deals. Run: python -m benchmarks.arena_coverage
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import dinocards
from dinocards import agents

# The deterministic third player makes a deal's games more alike, and gives ratings to check.
PLAYERS = {
    "heuristic": "heuristic",
    "random": "random",
    "first": agents.from_function(lambda observation, mask: mask.argmax(axis=1)),
}


def estimates(result: agents.ArenaResult) -> Iterator[tuple[str, Any, Any]]:
    """The kind, identity and estimate of each interval."""
    for matchup in result.matchups:
        yield "win rate", matchup.against, matchup.win_rate
        yield "edge", matchup.against, matchup.edge
        for label, group in matchup.groups.items():
            yield f"win rate by {result.by}", (matchup.against, label), group.win_rate
            yield f"edge by {result.by}", (matchup.against, label), group.edge
    for name, rating in result.ratings.items():
        yield "rating", name, rating


def coverage(
    game: dinocards.Game, by: str, sizes: Sequence[int], trials: int, truth_games: int
) -> Iterator[tuple[int, dict[str, float]]]:
    players = PLAYERS | {"heuristic": agents.load("heuristic", game)}

    def run(games: int, seed: int) -> Iterator[tuple[str, Any, Any]]:
        result = agents.arena(game, players, games, seed, by=by, one_way=True, progress=False)
        return estimates(result)

    truth = {(kind, key): each.value for kind, key, each in run(truth_games, 0)}
    for games in sizes:
        held = defaultdict(list)
        for seed in range(1, trials + 1):
            for kind, key, each in run(games, seed):
                held[kind].append(each.low <= truth[kind, key] <= each.high)
        yield games, {kind: float(np.mean(each)) for kind, each in held.items()}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--games", type=int, nargs="+", default=[100, 1000], help="in each arena")
    parser.add_argument("--trials", type=int, default=400, help="arenas of each size")
    parser.add_argument("--truth", type=int, default=200_000, help="games that give the truth")
    args = parser.parse_args(argv)
    error = (0.95 * 0.05 / args.trials) ** 0.5
    print(f"{args.trials:,} arenas a line, so a standard error of {100 * error:.1f} points or less")
    for name, by in ("very_bad_lands", "dinosaur"), ("super_tooth", "seat"):
        for games, held in coverage(dinocards.make(name), by, args.games, args.trials, args.truth):
            shares = ", ".join(f"{kind} {share:.1%}" for kind, share in held.items())
            print(f"{name}, {games:,} games: {shares}", flush=True)


if __name__ == "__main__":
    main()
