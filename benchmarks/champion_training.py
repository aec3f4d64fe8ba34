"""Train the networks that ship as `champion`, by self-play alone.

    python -m benchmarks.champion_training very_bad_lands 4

A stopped run goes on where it was. The checkpoint is runs/champion/GAME-PLAYERS/agent.safetensors.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import dinocards
from dinocards.agents import selfplay

MILLIONS_OF_DECISIONS = {
    "very_bad_lands": {2: 120, 3: 60, 4: 180, 5: 50, 6: 50, 7: 15, 8: 15, 9: 15, 10: 15},
    "super_tooth": {2: 90, 3: 70, 4: 200},
}
MIX = {"very_bad_lands": [{}] * 5 + [{"dinosaurs": "deal"}] * 2 + [{"dinosaurs": "none"}]}


def settings_for(steps: int) -> selfplay.Settings:
    return selfplay.Settings(
        depth=3,
        tables=4096 if steps >= 50_000_000 else 2048,
        minibatches=16,
        learning_rate=0.004,
        rate_fade=1,
        entropy=0.05,
        entropy_fade=2,
        pool_share=0,
        arena_games=0,
    )


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game")
    parser.add_argument("players", type=int)
    parser.add_argument("--steps", type=int, help="instead of the shipped network's budget")
    parser.add_argument("--out", type=Path, default=Path("runs/champion"))
    args = parser.parse_args(argv)
    game = dinocards.make(args.game, args.players)
    steps = args.steps or MILLIONS_OF_DECISIONS[game.name][game.num_players] * 1_000_000
    folder = args.out / f"{game.name}-{game.num_players}"
    result = selfplay.train(
        game,
        folder,
        steps=steps,
        settings=settings_for(steps),
        mix=MIX.get(game.name),
        resume=(folder / "run.json").exists(),
        progress=True,
    )
    print(f"{result.steps:,} decisions in {result.seconds / 60:.1f} minutes: {folder}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
