"""Check that TorchRL plays all seats of the AEC environment legally, with finite losses."""

import pettingzoo
import torch
from common import arguments, mlp
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.envs import MarlGroupMapType, PettingZooWrapper, check_env_specs
from torchrl.modules import MaskedCategorical, ProbabilisticActor, QValueModule
from torchrl.objectives import DQNLoss

import dinocards.envs  # noqa: F401  (registers the games)

args = arguments(__doc__, steps=600)
env = PettingZooWrapper(
    pettingzoo.make("aec", f"dinocards/{args.game.id}", illegal="raise"),
    use_mask=True,
    group_map=MarlGroupMapType.ALL_IN_ONE_GROUP,
    seed=args.seed,
)
check_env_specs(env)

observation, logits = ("agents", "observation", "observation"), ("agents", "logits")
mask, action = ("agents", "action_mask"), ("agents", "action")
network = mlp(args.game.observation_size, len(args.game.actions))
scores = TensorDictModule(network, [observation], [logits])
actor = ProbabilisticActor(
    scores,
    in_keys={"logits": logits, "mask": mask},
    out_keys=[action],
    distribution_class=MaskedCategorical,
)
with torch.no_grad():
    rollout = env.rollout(args.steps, actor, break_when_any_done=False)

values = [action, logits, ("agents", "chosen_action_value")]
greedy = QValueModule("categorical", logits, mask, out_keys=values)
loss = DQNLoss(TensorDictSequential(scores, greedy), action_space="categorical", delay_value=False)
loss.set_keys(action=action, action_value=logits, value=values[2])
loss.set_keys(**{key: ("agents", key) for key in ("reward", "done", "terminated")})
error = loss(rollout)["loss"].item()

games = int(rollout["next", "done"].sum())
if not games or not torch.tensor(error).isfinite():
    raise SystemExit(f"failed: {games} games ended, and the DQN loss is {error}")
print(f"{args.steps} legal decisions, {games} whole games, DQN loss {error:.3f}")
