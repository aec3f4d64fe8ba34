"""The `pretrained` agents against tables of `heuristic` and `random`, and how they were made.

    python -m benchmarks.selfplay_pretrained

The commands are read from the agents' own files. The status is 1 if any agent is not clearly
above par against `heuristic`.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import dinocards
from benchmarks.selfplay_minutes import percent
from dinocards import agents
from dinocards._games import NAMES, find
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._checkpoints import MAX_BYTES
from dinocards.agents._shipped import weights_file
from dinocards.agents.selfplay import Settings
from dinocards.agents.selfplay._settings import UNSAVED

ARENA_SEED = 3_000_000  # used for nothing else, so no agent or setting was chosen on these games


def shipped() -> list[dinocards.Game]:
    games = [dinocards.make(name, n) for name in NAMES for n in find(name).player_counts]
    return [game for game in games if weights_file("pretrained", game).is_file()]


def commands(game: dinocards.Game) -> list[str]:
    """One for each part of the run, with the flags that changed."""
    file, name = Path(str(weights_file("pretrained", game))), game.name.replace("_", "-")
    before, lines = asdict(Settings()) | {"seed": 0}, list[str]()
    for part in tensor_files.read("agent", file, MAX_BYTES)[1]["training"]:
        now = {"steps": part["budget_steps"], "seed": part["seed"], "opponent": part["opponent"]}
        now |= part["settings"]
        now |= {key: value for key, value in UNSAVED.items() if key not in now}
        flags = [f"--{k.replace('_', '-')} {v}" for k, v in now.items() if v != before.get(k)]
        start = "--resume" if lines else f"--players {game.num_players}"
        out = f"--out runs/{name}-{game.num_players}"
        lines.append(" ".join(["dinocards train", name, start, *flags, out]))
        before = now
    return lines


def measure(game: dinocards.Game, games: int) -> dict[str, Any]:
    players = ["pretrained", "heuristic", "random"]
    result = agents.arena(game, players, games, ARENA_SEED, one_way=True, progress=False)
    strong, weak = result["pretrained", "heuristic"], result["pretrained", "random"]
    return {
        "game": game.name,
        "players": game.num_players,
        "won": strong.win_rate,
        "par": strong.par_win_rate.value,
        "edge": strong.edge,
        "verdict": strong.verdict,
        "won_against_random": weak.win_rate,
        "par_against_random": weak.par_win_rate.value,
        "commands": commands(game),
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--games", type=int, default=40_000, help="against each opponent")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    rows = [measure(game, args.games) for game in shipped()]
    if args.json:
        print(json.dumps(rows))
    else:
        print("| Game | Players | Won against `heuristic` | Par | Edge | Won against `random` |")
        print("|---" * 6 + "|")
        for row in rows:
            edge = "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * each for each in row["edge"]))
            print(
                f"| {row['game']} | {row['players']} | {percent(row['won'])} | {row['par']:.1%} "
                f"| {edge} | {percent(row['won_against_random'])} |"
            )
        print("", *(line for row in rows for line in row["commands"]), sep="\n")
    return int(any(row["verdict"] != "above par" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
