"""RLlib's PPO on the single-agent environment, against random opponents. Ray is not started."""

import gymnasium
from common import MaskInObservation, arguments, report
from rllib_module import MaskedModule, train_in_process

# isort: split
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.tune import register_env

args = arguments(__doc__, steps=60_000)

register_env(
    "dinocards",
    lambda config: MaskInObservation(gymnasium.make(args.env_id), "observation", "action_mask"),
)
config = (
    PPOConfig()
    .environment("dinocards")
    .env_runners(num_env_runners=0, num_envs_per_env_runner=32)
    .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
    .training(lr=1e-3, lambda_=0.8, entropy_coeff=0.01, use_kl_loss=False, clip_param=0.2)
    .training(train_batch_size_per_learner=2048, minibatch_size=256, num_epochs=3)
    .debugging(seed=args.seed)
)
runner = SingleAgentEnvRunner(config=config)
train_in_process(config, runner, args.steps)

report(args, "rllib", runner.module.policy)
