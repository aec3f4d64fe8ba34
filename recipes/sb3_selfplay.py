"""MaskablePPO against its own past versions: the usual script, and one callback.

python recipes/sb3_selfplay.py very_bad_lands --steps 1000000
python recipes/sb3_selfplay.py super_tooth
"""

import argparse

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import dinocards
from dinocards import agents
from dinocards.agents.sb3 import SelfPlayCallback
from dinocards.envs.sb3 import make_vec_env


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game", nargs="?", default="very_bad_lands", type=dinocards.make)
    parser.add_argument("--steps", type=int, default=4_000_000, help="of the learner's seat")
    parser.add_argument("--games", type=int, default=10_000, help="to test")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)  # this network is too small to gain from more
    torch.distributions.Distribution.set_default_validate_args(False)  # which is slow
    # Raw counts would drown the flags. The epsilon keeps rare features from being magnified.
    env = VecNormalize(make_vec_env(args.game, n_envs=1024), norm_reward=False, epsilon=0.1)
    model = MaskablePPO(
        "MlpPolicy",
        env,
        learning_rate=lambda remaining: 3e-3 * max(remaining, 0),  # the last rollout overshoots
        n_steps=8,
        batch_size=1024,
        n_epochs=2,
        gamma=1,  # only the game's result counts, however long it takes
        gae_lambda=0.3,  # that result is mostly luck, so lean on the critic
        ent_coef=0.03,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
        seed=args.seed,
    )
    # One opponent, which is the latest policy: older ones are weaker, and each costs time.
    model.learn(args.steps, callback=SelfPlayCallback(every=1, pool_size=1, seed=args.seed))
    players = [agents.from_sb3(model), "heuristic"]
    print(agents.arena(args.game, players, args.games, args.seed, one_way=True))


if __name__ == "__main__":
    main()
