"""The speed of `dinocards train`, end to end, and of MaskablePPO in turns with it.

    python -m benchmarks.training_speed

Ours runs with its default settings, and writes its checkpoints, logs, curve and arena results.
MaskablePPO runs on our VecEnv against `random`, with our network, tables, rollout, minibatches and
epochs.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from sb3_contrib import MaskablePPO

import dinocards
from benchmarks.tables import GAMES, print_table, with_range
from dinocards.agents.selfplay import Progress, Settings, train
from dinocards.envs.sb3 import make_vec_env


def ours(game: dinocards.Game, settings: Settings, seconds: float) -> tuple[float, float]:
    """Decisions a second: those played by all seats, and those learned from."""
    learned: list[float] = []

    def count(progress: Progress) -> None:
        learned.append(progress.metrics["choices"])

    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        result = train(game, out, minutes=seconds / 60, settings=settings, callback=count)
        spent = time.perf_counter() - started
    return result.steps / spent, sum(learned) / spent


def maskable_ppo(game: dinocards.Game, settings: Settings, seconds: float) -> tuple[float, float]:
    """The same. It counts one seat's decisions, so each other seat is taken to make as many."""
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env(game, settings.tables),
        n_steps=settings.rollout,
        batch_size=settings.tables * settings.rollout // settings.minibatches,
        n_epochs=settings.epochs,
        policy_kwargs={
            "net_arch": [settings.width] * settings.depth,
            "activation_fn": torch.nn.ReLU,
        },
        seed=0,
        device="cpu",
    )
    started = time.perf_counter()
    while (spent := time.perf_counter() - started) < seconds or not model.num_timesteps:
        model.learn(1, reset_num_timesteps=False)  # one rollout, and the update from it
    return model.num_timesteps * game.num_players / spent, model.num_timesteps / spent


def rows(settings: Settings, seconds: float, rounds: int) -> Iterator[list[str]]:
    for name, title in GAMES.items():
        game, trainers = dinocards.make(name), (ours, maskable_ppo)
        for trainer in trainers:  # so that compiling and importing are not timed
            trainer(game, Settings(tables=8, arena_games=4), 0.001)
        rates = [[trainer(game, settings, seconds) for trainer in trainers] for _ in range(rounds)]
        own, theirs = np.moveaxis(rates, 0, -1)  # each (played or learned from, rounds)
        yield [title, "`dinocards train`", *map(with_range, own)]
        yield [title, "MaskablePPO", *map(with_range, theirs)]
        yield [title, "Ours divided by MaskablePPO", *map(with_range, own / theirs)]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=15, help="for each trainer and round")
    parser.add_argument("--tables", type=int, default=Settings.tables)
    parser.add_argument("--arena-games", type=int, default=Settings.arena_games)
    args = parser.parse_args(argv)
    torch.set_num_threads(1)
    settings = Settings(tables=args.tables, arena_games=args.arena_games)
    head = ["Game", "Trainer", "Played", "Learned from"]
    print_table(head, rows(settings, args.seconds, args.rounds), labels=2)


if __name__ == "__main__":
    main()
