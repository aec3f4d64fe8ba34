"""Check that Tianshou's multi-agent DQN plays the AEC environment legally, with finite losses."""

import pettingzoo
from common import arguments
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import dinocards.envs  # noqa: F401  (registers the games)

args = arguments(__doc__, steps=2000)


def make_env() -> PettingZooEnv:
    return PettingZooEnv(pettingzoo.make("aec", f"dinocards/{args.game.id}", illegal="raise"))


def make_dqn() -> DQN:
    network = Net(state_shape=args.game.observation_size, action_shape=len(args.game.actions))
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.5)
    return DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), target_update_freq=10)


env, envs = make_env(), DummyVectorEnv([make_env] * 4)
envs.seed(args.seed)
seats = MultiAgentOffPolicyAlgorithm(algorithms=[make_dqn() for _ in env.agents], env=env)
buffer = VectorReplayBuffer(args.steps, len(envs))
collector = Collector(seats, envs, buffer, exploration_noise=True)
with policy_within_training_step(seats.policy):
    played = collector.collect(n_step=args.steps, reset_before_collect=True)
    losses = list(seats.update(buffer, args.steps).get_loss_stats_dict().values())

games = played.n_collected_episodes
paid = games and bool((abs(played.returns) == 1).all())
if not paid or not losses or not all(abs(loss) < 1e6 for loss in losses):
    raise SystemExit(f"failed: the returns are {played.returns}, and the losses {losses}")
print(f"{args.steps} legal decisions, {games} whole games, DQN loss at most {max(losses):.3f}")
