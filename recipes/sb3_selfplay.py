"""MaskablePPO against its own past versions: the usual script, and one callback.

python recipes/sb3_selfplay.py very_bad_lands --steps 1000000
"""

import argparse

import torch
from sb3_contrib import MaskablePPO

import dinocards
from dinocards import agents
from dinocards.agents.sb3 import SelfPlayCallback
from dinocards.envs.sb3 import make_vec_env


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game", nargs="?", default="very_bad_lands", type=dinocards.make)
    parser.add_argument("--steps", type=int, default=1_000_000, help="of the learner's seat")
    parser.add_argument("--games", type=int, default=10_000, help="to test")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)  # this network is too small to gain from more
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env(args.game, n_envs=512),
        learning_rate=lambda remaining: 2e-3 * remaining,
        n_steps=16,
        batch_size=1024,
        n_epochs=2,
        gae_lambda=0.6,
        ent_coef=0.01,
        seed=args.seed,
    )
    model.learn(args.steps, callback=SelfPlayCallback(seed=args.seed))
    players = [agents.from_sb3(model), "heuristic"]
    print(agents.arena(args.game, players, args.games, args.seed, one_way=True))


if __name__ == "__main__":
    main()
