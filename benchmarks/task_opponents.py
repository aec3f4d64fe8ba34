"""Train the networks that sit at the tasks' frozen tables.

    python -m benchmarks.task_opponents --out runs/opponents

The files that ship, in agents/tasks/_weights, are part of the tasks and are never replaced. Another
processor rounds differently, so it trains networks of the same styles but not the same weights.
"""

import argparse
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import dinocards
from dinocards.agents import selfplay

GAMES = [("very_bad_lands", 4), ("super_tooth", 2), ("super_tooth", 4), ("very_bad_lands", 6)]
FIRST_SEED = 7001  # far from the seeds that people train with
SMALL = selfplay.Settings(width=32, arena_games=0)


class Recipe(NamedTuple):
    steps: int
    settings: selfplay.Settings
    opponent: str | None = None


RECIPES = {
    "novice": Recipe(150_000, replace(SMALL, width=16, tables=256)),
    "erratic": Recipe(1_500_000, replace(SMALL, entropy=0.5, entropy_fade=0)),
    "narrow": Recipe(1_500_000, replace(SMALL, width=8, depth=1, tables=512)),
    "naive": Recipe(3_000_000, SMALL, opponent="random"),
    "veteran": Recipe(10_000_000, replace(SMALL, width=96)),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--out", type=Path, default=Path("runs/opponents"))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every budget")
    args = parser.parse_args(argv)
    args.out.mkdir(parents=True, exist_ok=True)
    for game in (dinocards.make(*each) for each in GAMES):
        for seed, (name, recipe) in enumerate(RECIPES.items(), FIRST_SEED):
            file = args.out / f"{name}-{game.id}-{game.num_players}.safetensors"
            if file.exists():
                continue
            with TemporaryDirectory() as folder:
                options = recipe._asdict() | {"steps": max(round(recipe.steps * args.scale), 1)}
                selfplay.train(game, folder, seed=seed, **options)
                shutil.copyfile(Path(folder) / "agent.safetensors", file)
            print(f"Wrote {file}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
