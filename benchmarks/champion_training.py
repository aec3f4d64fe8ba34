"""Train the networks that ship as `champion`, by self-play alone, and `expert`'s beliefs.

    python -m benchmarks.champion_training very_bad_lands 4

A stopped run goes on where it was. Its folder, runs/champion/GAME-PLAYERS, gets agent.safetensors
and beliefs.safetensors.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import dinocards
from dinocards import agents
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents import selfplay
from dinocards.agents._beliefs import Beliefs

MILLIONS_OF_DECISIONS = {
    "very_bad_lands": {2: 120, 3: 60, 4: 180, 5: 50, 6: 50, 7: 15, 8: 15, 9: 15, 10: 15},
    "super_tooth": {2: 90, 3: 70, 4: 200},
}
BELIEF_STEPS = {2: 8000, 3: 8000, 4: 8000, 5: 3000, 6: 3000} | dict.fromkeys(range(7, 11), 1500)
DRAFT, DEAL, NONE = {}, {"dinosaurs": "deal"}, {"dinosaurs": "none"}
MIX = {"very_bad_lands": [DRAFT] * 5 + [DEAL] * 2 + [NONE]}
SETTINGS = selfplay.Settings(
    depth=3,
    tables=4096,
    minibatches=16,
    learning_rate=0.004,
    rate_fade=1,
    entropy=0.05,
    entropy_fade=2,
    keep_share=0.7,
    pool_share=0,
    arena_games=0,
)
# Two players can both lose Very Bad Lands. Only under `zero_sum` is self-play's aim then to be
# unexploitable, so that network trains on for half as long again, and ends less sure of itself.
DUEL_MIX = [DRAFT] * 3 + [DEAL] + [NONE] * 4
DUEL_SETTINGS = replace(
    SETTINGS,
    learning_rate=0.002,
    entropy=0.06,
    entropy_fade=1,
    barrier=0.2,
    gae_lambda=0,
    keep_share=1,
)


def train(game: dinocards.Game, folder: Path, steps: int, **options: Any) -> None:
    saved = folder / "run.json"
    if not saved.exists() or json.loads(saved.read_text("utf-8"))["steps"] < steps:
        selfplay.train(game, folder, steps=steps, resume=saved.exists(), progress=True, **options)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game")
    parser.add_argument("players", type=int)
    parser.add_argument("--steps", type=int, help="instead of the shipped network's budget")
    parser.add_argument("--belief-steps", type=int, help="likewise")
    parser.add_argument("--out", type=Path, default=Path("runs/champion"))
    args = parser.parse_args(argv)
    game = dinocards.make(args.game, args.players)
    steps = args.steps or MILLIONS_OF_DECISIONS[game.name][game.num_players] * 1_000_000
    settings = SETTINGS if steps >= 50_000_000 else replace(SETTINGS, tables=2048)
    folder, mix = args.out / f"{game.name}-{game.num_players}", MIX.get(game.name)
    if (game.name, game.num_players) == ("very_bad_lands", 2):
        start = folder.with_name(f"{folder.name}-start")
        train(game, start, steps, settings=settings, mix=mix)
        game, mix = dinocards.make(game.id, 2, reward="zero_sum"), DUEL_MIX
        train(game, folder, -(-steps // 2), settings=DUEL_SETTINGS, mix=mix, init=start)
    else:
        train(game, folder, steps, settings=settings, mix=mix)

    games = [dinocards.make(game.id, **game.options | options) for options in mix or [DRAFT]]
    belief_steps = args.belief_steps or BELIEF_STEPS[game.num_players]
    beliefs = Beliefs.learned(games, agents.load(folder, game), belief_steps, seed=0)
    content = tensor_files.encode("beliefs", beliefs._asdict(), {"steps": belief_steps})
    tensor_files.write(folder / "beliefs.safetensors", content)
    print(f"Wrote {folder}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
