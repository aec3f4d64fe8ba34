"""Add a regulariser to PPO, train it from three seeds, and print its score on a task.

python recipes/regulariser.py lands-2-plain
dinocards train --task lands-2 --algorithm ppo --loss recipes.regulariser:loss --out runs/tsallis
"""

import argparse

from dinocards.agents import selfplay, tasks


def loss(samples: selfplay.Samples, outputs: selfplay.Outputs) -> tuple:
    """PPO's, with a fading bonus for Tsallis entropy, which protects rare actions."""
    ppo, logged = selfplay.ppo_loss(samples, outputs)
    roots = (outputs.log_probs / 2).exp()  # of the probabilities, and 0 for illegal actions
    tsallis = samples.mean(2 * (roots.sum(dim=1) - 1))
    return ppo - 0.1 * (1 - samples.progress) ** 2 * tsallis, logged | {"tsallis": tsallis}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("task", nargs="?", default="lands-2-plain", type=tasks.get)
    parser.add_argument("--steps", type=int, help="in place of the task's budget")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    # The new bonus replaces PPO's own, and no learning curve is measured.
    method = {"loss": loss, "settings": selfplay.Settings(entropy=0, arena_games=0)}
    runs = [
        selfplay.train(args.task, steps=args.steps, seed=seed, algorithm="ppo", **method)
        for seed in range(args.seeds)
    ]
    print(args.task.evaluate({f"seed {seed}": run.agent for seed, run in enumerate(runs)}))
