"""CFR+ on a RoundTree: one round of Very Bad Lands, in which each tries to lose the fewest lives.

python recipes/round_cfr.py --dinosaurs oviraptor protoceratops plesiosaurus
"""

import argparse

import numpy as np

import dinocards
from dinocards.agents.exploit import RoundTree

parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("--dinosaurs", nargs="+", default=["none"] * 3, help="one for each seat")
parser.add_argument("--iterations", type=int, default=100)
args = parser.parse_args()

game = dinocards.make("very_bad_lands", len(args.dinosaurs), dinosaurs=args.dinosaurs)
tree = RoundTree(game)
payoffs = tree.outcomes - tree.outcomes.mean(axis=1, keepdims=True)  # (outcomes, seats)


def in_proportion(weights: np.ndarray) -> np.ndarray:
    """A policy. It is even in a state whose weights are all 0."""
    weights = np.where(tree.totals(weights) > 0, weights, 1)
    return weights / tree.totals(weights)


def mean_gain(policy: np.ndarray) -> float:
    earned = tree.outcome_chances(policy) @ payoffs
    return (tree.best_response_values(policy, payoffs) - earned).mean()


regrets, played = np.zeros((2, len(tree.action)))  # a number for each choice
for iteration in range(1, args.iterations + 1):
    for seat in range(game.num_players):  # the seats take turns to learn
        policy = in_proportion(regrets)
        values = tree.action_values(policy, payoffs)
        is_own = tree.seat[tree.state] == seat
        regrets = np.maximum(regrets + is_own * (values - tree.totals(policy * values)), 0)
    played += iteration**2 * tree.reach(in_proportion(regrets))
    if iteration in (1, 3, 10, 30) or iteration == args.iterations:
        print(
            f"Iteration {iteration}: a best response gains {mean_gain(in_proportion(played)):.6f}"
        )

# The view of the information states says what each of them is.
average, card = (
    in_proportion(played),
    game.fields["card"].of(tree.view().observation).argmax(axis=1),
)
keeps = (tree.seat[tree.state] == 0) & (tree.action == game.actions.index("keep"))
shares = [average[keeps & (card[tree.state] == value)].mean() for value in range(11)]
print("The First Player keeps a 1 to an 11 in this share of its states:", np.round(shares, 2))
