"""Our Stable-Baselines3 VecEnv against DummyVecEnv over our single environment.

    python -m benchmarks.vec_env

A step is what MaskablePPO asks of an environment: `get_action_masks`, then `step`. The learner's
random choice is not timed. Contenders take turns, and each figure is the median of its rounds.
"""

import argparse
import json
import statistics
import time
from collections.abc import Sequence

import numpy as np
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from dinocards._games import NAMES
from dinocards.envs._gymnasium import LearnerEnv
from dinocards.envs.sb3 import make_vec_env

WARM_UP = 30  # steps, after which games end at a steady rate


def steps_per_second(env: VecEnv, seconds: float, rng: np.random.Generator) -> float:
    spent, steps = 0.0, 0
    while spent <= seconds:
        start = time.perf_counter()
        masks = get_action_masks(env)
        spent += time.perf_counter() - start
        actions = (masks * (1 + rng.random(masks.shape))).argmax(axis=1)
        start = time.perf_counter()
        env.step(actions)
        spent += time.perf_counter() - start
        steps += env.num_envs
    return steps / spent


def measure(game: str, envs: int, rounds: int, seconds: float) -> dict[str, float]:
    contenders = {
        # The single env at its fastest: without Gymnasium's wrappers, a Monitor or a record.
        "dummy": DummyVecEnv([lambda: LearnerEnv(game, record=False)] * envs),
        "native": make_vec_env(game, envs),
        "heuristic": make_vec_env(game, envs, opponents="heuristic"),
    }
    rng = np.random.default_rng(0)
    for env in contenders.values():
        env.seed(0)
        env.reset()
        for _ in range(WARM_UP):
            steps_per_second(env, 0, rng)
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, env in contenders.items():
            rates[name].append(steps_per_second(env, seconds, rng))
    result = {name: statistics.median(each) for name, each in rates.items()}
    result["native_over_dummy"] = result["native"] / result["dummy"]
    result["heuristic_cost"] = result["native"] / result["heuristic"]
    return result


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--envs", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=0.2, help="for each contender and round")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args(argv)
    results = {game: measure(game, args.envs, args.rounds, args.seconds) for game in NAMES}
    if args.json:
        print(json.dumps(results))
        return
    print(f"Learner's steps per second, {args.envs} envs, 4 players\n")
    print("| Game | DummyVecEnv | Native | Ratio | Native, heuristic opponents | Their cost |")
    print("|---|---|---|---|---|---|")
    for game, row in results.items():
        print(
            f"| {game} | {row['dummy']:,.0f} | {row['native']:,.0f} "
            f"| {row['native_over_dummy']:.1f}x | {row['heuristic']:,.0f} "
            f"| {row['heuristic_cost']:.1f}x |"
        )


if __name__ == "__main__":
    main()
