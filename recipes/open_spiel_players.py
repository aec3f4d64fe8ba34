"""OpenSpiel's IS-MCTS, MCCFR and policy gradient, each against random play in our arena."""

import argparse
import random

import numpy as np
import torch
from open_spiel.python import rl_agent_policy, rl_environment
from open_spiel.python.algorithms import ismcts, mcts, outcome_sampling_mccfr
from open_spiel.python.pytorch import policy_gradient

import dinocards
from dinocards import agents
from dinocards.agents import exploit
from dinocards.envs import open_spiel

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--simulations", type=int, default=50, help="of IS-MCTS, for each decision")
parser.add_argument("--iterations", type=int, default=20_000, help="of MCCFR")
parser.add_argument("--episodes", type=int, default=20_000, help="of the policy gradient")
parser.add_argument("--games", type=int, default=2000, help="to test each")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
torch.set_num_threads(1)
torch.manual_seed(args.seed)
np.random.seed(args.seed)  # OpenSpiel's solver and learner draw from this

# A table learns only where information states recur, so the game is small: two seats, one life.
rules = {"game": "very_bad_lands", "lives": 1}
played = dinocards.make("very_bad_lands", 2, ruleset=rules, dinosaurs="none", reward="zero_sum")
# The observation has what is worth remembering, so tensors need no events. Information states
# that begin anew with each round are finitely many, and a policy on them has an exact value.
game = open_spiel.game(played, history=0, history_scope="round")


def report(name: str, player: object) -> None:
    agent = agents.from_open_spiel(player, seed=args.seed, name=name)
    print(agents.arena(played, [agent, "random"], args.games, args.seed, one_way=True), flush=True)
    if hasattr(agent, "probabilities"):  # a policy has them, and a bot does not
        print(exploit.exploitability(played, agent, method="exact"), flush=True)


# Rollouts only call `choice`, for which Python's generator is far quicker than NumPy's.
rollouts = mcts.RandomRolloutEvaluator(random_state=random.Random(args.seed))
generator = np.random.RandomState(args.seed)
report("ismcts", ismcts.ISMCTSBot(game, rollouts, 1.5, args.simulations, random_state=generator))

solver = outcome_sampling_mccfr.OutcomeSamplingSolver(game)
for _ in range(args.iterations):
    solver.iteration()
report("mccfr", solver.average_policy())

env = rl_environment.Environment(game)
env.seed(args.seed)
sizes = game.information_state_tensor_size(), game.num_distinct_actions()
settings = {"optimizer_str": "adam", "critic_learning_rate": 1e-3, "num_critic_before_pi": 1}
learners = {
    seat: policy_gradient.PolicyGradient(seat, *sizes, batch_size=64, **settings)
    for seat in range(game.num_players())
}
for _ in range(args.episodes):
    step = env.reset()
    while not step.last():
        step = env.step([learners[step.current_player()].step(step).action])
    for learner in learners.values():
        learner.step(step)
report("a2c", rl_agent_policy.JointRLAgentPolicy(game, learners, use_observation=False))
