"""`champion` alone at tables of the other agents, and its exact exploitability.

    python -m benchmarks.champion

The status is 1 if it is not clearly above par against the strongest of them in every game.
"""

import argparse
import sys
from collections.abc import Sequence

import dinocards
from dinocards import agents
from dinocards._games import NAMES, find
from dinocards.agents._shipped import weights_file
from dinocards.agents.exploit import exploitability

ARENA_SEED = 4_000_000  # used for nothing else, so no agent or setting was chosen on these games
OTHER_DINOSAURS = ("deal", "none")


def points(edge: Sequence[float]) -> str:
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * each for each in edge))


def edge(game: dinocards.Game, rival: str, games: int) -> Sequence[float]:
    result = agents.arena(
        game, ["champion", rival], games, ARENA_SEED, one_way=True, progress=False
    )
    return result.matchups[0].edge


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--games", type=int, default=100_000, help="at each table")
    parser.add_argument("--players", type=int, nargs="+", default=range(2, 11))
    args = parser.parse_args(argv)
    print("| Game | Players | `pretrained` | `heuristic` | The same, deal | The same, none |")
    print("|---|--:|---|---|---|---|")
    lowest = []
    for name in NAMES:
        for players in sorted({*args.players} & {*find(name).player_counts}):
            game = dinocards.make(name, players)
            rivals = ["pretrained"] * weights_file("pretrained", game).is_file() + ["heuristic"]
            edges = [edge(game, rival, args.games) for rival in rivals]
            lowest.append(edges[0][1])
            for option in OTHER_DINOSAURS if "dinosaurs" in game.options else ():
                edges.append(
                    edge(dinocards.make(name, players, dinosaurs=option), "heuristic", args.games)
                )
            cells = [""] * (2 - len(rivals)) + [*map(points, edges), "", ""]
            print(f"| {name} | {players} | {' | '.join(cells[:4])} |", flush=True)
    duel = dinocards.make("very_bad_lands", 2, dinosaurs="none", reward="zero_sum")
    print(f"\nExact exploitability: {exploitability(duel, 'champion').value:.4f}")
    return int(min(lowest) <= 0)


if __name__ == "__main__":
    sys.exit(main())
