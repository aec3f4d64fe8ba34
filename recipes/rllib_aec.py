"""Check that RLlib's PPO plays all seats of the AEC environment legally, with a finite loss."""

import pettingzoo
from common import arguments
from rllib_module import MaskedModule, train_in_process

# isort: split
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune import register_env

import dinocards.envs  # noqa: F401  (registers the games)

args = arguments(__doc__, steps=1024)

game_id = f"dinocards/{args.game.id}"
register_env("aec", lambda config: PettingZooEnv(pettingzoo.make("aec", game_id, illegal="raise")))
config = (
    PPOConfig()
    .environment("aec", disable_env_checking=True)  # RLlib's check ignores the mask
    .env_runners(num_env_runners=0, batch_mode="complete_episodes")
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *args, **kwargs: "shared")
    .rl_module(
        rl_module_spec=MultiRLModuleSpec(
            rl_module_specs={"shared": RLModuleSpec(module_class=MaskedModule)}
        )
    )
    .training(train_batch_size_per_learner=512, minibatch_size=256, num_epochs=1)
    .debugging(seed=args.seed)
)
runner = MultiAgentEnvRunner(config=config)
loss = float(train_in_process(config, runner, args.steps)["shared"]["total_loss"])

if not abs(loss) < 1e6:
    raise SystemExit(f"failed: the PPO loss is {loss}")
print(f"at least {args.steps} legal decisions in whole games, PPO loss {loss:.3f}")
