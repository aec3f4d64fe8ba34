"""Whether SOAP earns its place: self-play with it, and with Adam at several learning rates.

    python -m benchmarks.selfplay_optimiser

All get the same time, so Adam's cheaper steps buy it more decisions. Each agent then plays alone at
a table of `pretrained`, on deals that nothing was tuned on.
"""

import argparse
import statistics
from collections.abc import Sequence
from unittest.mock import patch

import dinocards
from dinocards import agents, toolkit
from dinocards.agents.selfplay import Settings, _optimiser, train

GAMES = list(toolkit.games())
ARENA_SEED = 4_000_000
HEAD = (
    "| Game | Optimiser | Seconds | Decisions | Edge, by seed | Mean |\n|---|---|--:|--:|---|--:|"
)


def edge(name: str, agent: dinocards.Agent, games: int) -> float:
    """In points, at a table of `pretrained`."""
    players = [agent, "pretrained"]
    result = agents.arena(name, players, games, ARENA_SEED, one_way=True, progress=False)
    return 100 * result.matchups[0].edge.value


def row(name: str, optimiser: str, seconds: float, runs: Sequence[tuple[int, float]]) -> str:
    """Of runs that each give their decisions and their edge."""
    steps, edges = zip(*runs, strict=True)
    cells = [name, optimiser, f"{seconds:g}", f"{statistics.mean(steps) / 1e6:.1f}M"]
    cells += [", ".join(f"{each:+.2f}" for each in edges), f"{statistics.mean(edges):+.2f}"]
    return f"| {' | '.join(cells)} |"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--game", choices=GAMES)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument(
        "--rates", type=float, nargs="+", default=[3e-3, 6e-3, 12e-3], help="Adam's"
    )
    parser.add_argument("--seeds", type=int, nargs="+", default=[10, 11, 12])
    parser.add_argument("--games", type=int, default=400_000, help="for each agent")
    args = parser.parse_args(argv)
    # A matrix with a side beyond the longest gets plain Adam.
    contenders = [("SOAP", _optimiser.MAX_PRECONDITIONED, Settings.learning_rate)]
    contenders += [("Adam", 0, rate) for rate in args.rates]
    print(HEAD)
    for name in [args.game] if args.game else GAMES:
        train(name, steps=1, settings=Settings(tables=8, arena_games=0))  # compiles
        runs: list[list[tuple[int, float]]] = [[] for _ in contenders]
        for seed in args.seeds:
            for done, (_, longest, rate) in zip(runs, contenders, strict=True):
                settings = Settings(learning_rate=rate, arena_games=0)
                with patch.object(_optimiser, "MAX_PRECONDITIONED", longest):
                    run = train(name, minutes=args.seconds / 60, seed=seed, settings=settings)
                done.append((run.steps, edge(name, run.agent, args.games)))
        for done, (optimiser, _, rate) in zip(runs, contenders, strict=True):
            print(row(name, f"{optimiser}, {rate:g}", args.seconds, done), flush=True)


if __name__ == "__main__":
    main()
