"""Train sb3-contrib's MaskablePPO against built-in opponents, and print its arena result.

    python -m dinocards.agents.maskable_ppo super_tooth --out model.zip

`train` is meant to be read and copied: it uses nothing of dinocards but `make_vec_env`.
"""

import argparse
import json
import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from dinocards import Agent, Game
from dinocards._util.commands import Parser, add_json, exit_status, whole_number, writing
from dinocards._util.extras import require
from dinocards._util.files import replacing
from dinocards._util.signals import stop_if_terminated
from dinocards.agents import _flags as flags
from dinocards.agents import arena, from_sb3

__all__: list[str] = []

STEPS = 2_000_000
ENVS = 512
ROLLOUT = 16  # steps of each env between updates
MINIBATCHES = 8
LEARNING_RATE = 2e-3  # at first; it falls to nothing
EVALUATIONS, EVALUATION_GAMES = 10, 500


def train(game: Game, opponents: Any, steps: int, envs: int, seed: int) -> Any:
    """The model after `steps` of its own decisions, or as it stood at Ctrl-C."""
    require("sb3_contrib", "sb3")
    import torch
    from sb3_contrib import MaskablePPO
    from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
    from stable_baselines3.common.callbacks import BaseCallback

    from dinocards.envs.sb3 import make_vec_env

    class Report(BaseCallback):
        def _on_step(self) -> bool:
            print(
                f"{self.num_timesteps:>12,} steps {time.monotonic() - start:5.0f} s   "
                f"mean reward {evaluation.last_mean_reward:+.2f}",
                file=sys.stderr,
            )
            return True

    start = time.monotonic()
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env(game, envs, opponents=opponents),
        # Stable-Baselines3 counts a rollout as spent before it learns from it.
        learning_rate=lambda remaining: LEARNING_RATE * min(remaining + envs * ROLLOUT / steps, 1),
        n_steps=ROLLOUT,
        batch_size=envs * ROLLOUT // MINIBATCHES,
        n_epochs=2,
        gae_lambda=0.8,  # a game's result is mostly luck, so lean on the critic
        ent_coef=0.01,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
    )
    # The plain EvalCallback would play without masks.
    evaluation = MaskableEvalCallback(
        make_vec_env(game, EVALUATION_GAMES, seed + 2**32, opponents=opponents),
        n_eval_episodes=EVALUATION_GAMES,
        eval_freq=max(steps // envs // EVALUATIONS, ROLLOUT),
        callback_after_eval=Report(),
        verbose=0,
    )
    try:
        model.learn(steps, callback=evaluation)
    except KeyboardInterrupt:
        print(f"\nInterrupted after {model.num_timesteps:,} steps.", file=sys.stderr)
    return model


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="python -m dinocards.agents.maskable_ppo",
        description="Train MaskablePPO against built-in opponents, and print its arena result.",
        allow_abbrev=False,
    )
    flags.add_game(parser)
    flags.add_agent_options(parser)
    parser.add_argument(
        "--opponents",
        default="random",
        metavar="A,B",
        help=f"a pool, each of {flags.AGENT_HELP} (default: random)",
    )
    for flag, default, most, meaning in (
        ("--steps", STEPS, 10**12, "decisions of the learner to train on"),
        ("--envs", ENVS, 2**16, "games at a time"),
        ("--games", 10_000, 10**12, "games against each opponent in the arena"),
        ("--threads", 1, 256, "torch's threads"),
    ):
        parser.add_argument(
            flag,
            type=whole_number(1, most),
            default=default,
            metavar="N",
            help=f"{meaning} (default: {default:,})",
        )
    # Stable-Baselines3 seeds NumPy's global generator, which takes 32 bits.
    seeds = whole_number(0, 2**32 - 1)
    parser.add_argument("--seed", type=seeds, default=0, help="default: 0")
    parser.add_argument("--out", metavar="FILE", help="keep the model, for MaskablePPO.load")
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")
    add_json(parser)
    return parser


def _run(args: argparse.Namespace) -> None:
    game = flags.game_from(args)
    names = list(dict.fromkeys(name.strip() for name in args.opponents.split(",")))
    pool = [flags.agent_from(name, game, args.seed, i, args=args) for i, name in enumerate(names)]
    require("torch", "sb3").set_num_threads(args.threads)
    sources = flags.files_read(names, args.ruleset)
    with writing(args.out or None, force=args.force, sources=sources):
        _train_and_test(args, game, dict(zip(names, pool, strict=True)))


def _train_and_test(args: argparse.Namespace, game: Game, opponents: dict[str, Agent]) -> None:
    # The file is opened first, so that a path that cannot be written costs no training.
    with (
        replacing(args.out) if args.out else nullcontext() as scratch,
        scratch.open("wb") if scratch else nullcontext() as file,
    ):
        start = time.monotonic()
        model = train(game, list(opponents.values()), args.steps, args.envs, args.seed)
        seconds = time.monotonic() - start
        if file:
            model.save(file)
    stop_if_terminated()
    players = {"maskable_ppo": from_sb3(model), **opponents}
    result = arena(game, players, args.games, args.seed + 2**33, one_way=True)
    if args.json:
        print(json.dumps({"steps": model.num_timesteps, "seconds": seconds, **result.to_dict()}))
    else:
        print(f"Trained for {model.num_timesteps:,} steps in {seconds:.0f} s.\n\n{result}")


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    return exit_status(lambda: flags.with_fallbacks_told(_run, args))


if __name__ == "__main__":
    sys.exit(main())
