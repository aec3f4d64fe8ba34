"""How strong the default settings make an agent in half a minute, and in three.

    python -m benchmarks.selfplay_minutes

Each budget is a run of its own by the clock, with its checkpoints, logs and arena results, as
`dinocards train GAME --minutes M --seed S` makes it. The agent then plays games that training never
saw, alone at a table of `random` and at one of `heuristic`, in each seat in turn.
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from itertools import product
from typing import Any

import dinocards
from dinocards import agents
from dinocards._games import NAMES
from dinocards.agents.selfplay import Settings, train

ARENA_SEED = 2_000_000
OPPONENTS = ("random", "heuristic")


def percent(estimate: Sequence[float]) -> str:
    return "{:.1f}% ({:.1f} to {:.1f})".format(*(100 * number for number in estimate))


def measure(
    game: dinocards.Game, minutes: float, seed: int, args: argparse.Namespace
) -> dict[str, Any]:
    settings = Settings(arena_games=min(Settings.arena_games, args.games))
    with tempfile.TemporaryDirectory() as out:
        run = train(game, out, minutes=minutes, seed=seed, settings=settings, threads=args.threads)
        players = [out, *OPPONENTS]
        result = agents.arena(game, players, args.games, ARENA_SEED, one_way=True, progress=False)
    row = {"game": game.name, "players": game.num_players, "minutes": minutes, "seed": seed}
    rates = {m.against: {"won": m.win_rate, "lost": m.loss_rate} for m in result.matchups}
    return row | {"steps": run.steps, "seconds": run.seconds} | rates


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--game", choices=NAMES)
    parser.add_argument("--players", type=int, nargs="+", default=[4])
    parser.add_argument("--minutes", type=float, nargs="+", default=[0.5, 3])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--games", type=int, default=20_000, help="against each opponent")
    parser.add_argument("--json", action="store_true", help="a line for each run")
    args = parser.parse_args(argv)
    if not args.json:
        print(
            "| Game | Players | Minutes | Seed | Decisions | Won against `random` "
            "| Lost against `random` | Won against `heuristic` |"
        )
        print("|---" * 8 + "|")
    names = [args.game] if args.game else NAMES
    for name, players, minutes, seed in product(names, args.players, args.minutes, args.seeds):
        row = measure(dinocards.make(name, players), minutes, seed, args)
        rates = [*row["random"].values(), row["heuristic"]["won"]]
        cells = [name, players, f"{minutes:g}", seed, f"{row['steps'] / 1e6:.1f}M"]
        line = "| " + " | ".join(map(str, [*cells, *map(percent, rates)])) + " |"
        print(json.dumps(row) if args.json else line, flush=True)


if __name__ == "__main__":
    main()
