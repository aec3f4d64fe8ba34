"""Tianshou's DQN on the single-agent environment, against random opponents."""

import gymnasium
from common import MaskInObservation, arguments, report
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

ENVS = 32

args = arguments(__doc__, steps=60_000)

# Tianshou's DQN masks its choice if an observation has the keys "obs" and "mask".
envs = DummyVectorEnv(
    [lambda: MaskInObservation(gymnasium.make(args.env_id), "obs", "mask")] * ENVS
)
envs.seed(args.seed * ENVS)

network = Net(
    state_shape=args.game.observation_size,
    action_shape=len(args.game.actions),
    hidden_sizes=[128, 128],
)
policy = DiscreteQLearningPolicy(model=network, action_space=envs.action_space[0], eps_training=0.1)
dqn = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=1e-3),
    gamma=0.95,
    n_step_return_horizon=3,
    target_update_freq=100,
)
buffer = VectorReplayBuffer(100_000, ENVS)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=Collector(dqn, envs, buffer, exploration_noise=True),
        max_epochs=1,
        epoch_num_steps=args.steps,
        collection_step_num_env_steps=8 * ENVS,
        update_step_num_gradient_steps_per_sample=1 / 32,
        batch_size=256,
        verbose=False,
        show_progress=False,
    )
)

report(args, "tianshou", lambda observation: network(observation)[0])
