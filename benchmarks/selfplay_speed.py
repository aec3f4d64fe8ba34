"""Training speed, end to end, beside MaskablePPO.

    python -m benchmarks.selfplay_speed

Ours runs with its default settings, and writes its checkpoints, logs, curve and arena results.
MaskablePPO runs on our own VecEnv against `random`: once with its defaults, and once matched to
our network, tables, rollout, minibatches and epochs. Contenders take turns; figures are medians.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import dinocards
from dinocards import agents
from dinocards._games import NAMES
from dinocards.agents.selfplay import Settings, train
from dinocards.envs.sb3 import make_vec_env

DEFAULT_ENVS = 8  # MaskablePPO's default rollout is 2,048 steps in each


def ours(game: dinocards.Game, settings: Settings, threads: int, seconds: float) -> list[float]:
    """Decisions a second: by all seats, and those that are learned from."""
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        result = train(game, out, minutes=seconds / 60, settings=settings, threads=threads)
        spent = time.perf_counter() - start
        logs = EventAccumulator(f"{out}/logs", size_guidance={"scalars": 0}).Reload()
        learned = sum(event.value for event in logs.Scalars("train/choices"))
    return [result.steps / spent, learned / spent]


def maskable_ppo(game: dinocards.Game, envs: int, seconds: float, **options: Any) -> list[float]:
    """The same. It steps one seat, so its opponents' decisions are estimated as equal in number."""
    model = MaskablePPO("MlpPolicy", make_vec_env(game, envs), seed=0, device="cpu", **options)
    start = time.perf_counter()
    while (spent := time.perf_counter() - start) < seconds or not model.num_timesteps:
        model.learn(1, reset_num_timesteps=False)  # one rollout, and the update from it
    return [model.num_timesteps * game.num_players / spent, model.num_timesteps / spent]


def measure(name: str, args: argparse.Namespace) -> dict[str, dict[str, float]]:
    game = dinocards.make(name)
    settings = Settings(tables=args.tables, arena_games=args.arena_games)
    matched = {
        "n_steps": settings.rollout,
        "batch_size": settings.tables * settings.rollout // settings.minibatches,
        "n_epochs": settings.epochs,
        "policy_kwargs": {
            "net_arch": [settings.width] * settings.depth,
            "activation_fn": torch.nn.ReLU,
        },
    }
    contenders = {
        "dinocards train": partial(ours, game, settings, args.threads),
        "MaskablePPO, matched": partial(maskable_ppo, game, settings.tables, **matched),
    }
    if not args.only_matched:
        contenders["MaskablePPO, defaults"] = partial(maskable_ppo, game, DEFAULT_ENVS)
    # Compiling and importing are over before any clock starts.
    agents.arena(game, ["heuristic", "random"], games=4, progress=False)
    ours(game, Settings(tables=8, arena_games=4), args.threads, 0.001)
    rates: dict[str, list[list[float]]] = {label: [] for label in contenders}
    for _ in range(args.rounds):
        for label, contender in contenders.items():
            rates[label].append(contender(args.seconds))
    return {
        label: dict(zip(("all", "learned"), map(statistics.median, np.array(each).T), strict=True))
        for label, each in rates.items()
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--game", choices=NAMES)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=20, help="for each contender and round")
    parser.add_argument("--threads", type=int, default=1, help="torch's, for all contenders")
    parser.add_argument("--tables", type=int, default=Settings.tables)
    parser.add_argument("--arena-games", type=int, default=Settings.arena_games)
    parser.add_argument("--only-matched", action="store_true")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    torch.set_num_threads(args.threads)
    results = {name: measure(name, args) for name in ([args.game] if args.game else NAMES)}
    if args.json:
        print(json.dumps(results))
        return
    print(f"Decisions a second, 4 players, {args.threads} thread(s)\n")
    print("| Game | Trainer | By all seats | Learned from | Ours, as a multiple of the latter |")
    print("|---|---|---|---|---|")
    for name, rows in results.items():
        for label, row in rows.items():
            ratio = rows["dinocards train"]["learned"] / row["learned"]
            print(f"| {name} | {label} | {row['all']:,.0f} | {row['learned']:,.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
