"""TorchRL's PPO on the vector environment, against random opponents."""

import gymnasium
import torch
from common import arguments, mlp, report
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.data import Binary
from torchrl.envs import DTypeCastTransform, GymWrapper, default_info_dict_reader
from torchrl.modules import MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

ENVS, ROLLOUT = 256, 4096

args = arguments(__doc__, steps=300_000)
features, actions = args.game.observation_size, len(args.game.actions)

# TorchRL resets games itself, and refuses Gymnasium's default mode.
games = gymnasium.make_vec(args.env_id, ENVS, autoreset_mode="disabled")
env = GymWrapper(games, categorical_action_encoding=True)
masks = Binary(shape=(ENVS, actions), dtype=torch.int8)
env.set_info_dict_reader(default_info_dict_reader(["action_mask"], spec=[masks]))
env = env.append_transform(DTypeCastTransform(torch.int8, torch.bool, ["action_mask"]))
env.set_seed(args.seed)

network = mlp(features, actions)
actor = ProbabilisticActor(
    TensorDictModule(network, ["observation"], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(mlp(features, 1), in_keys=["observation"])
advantage = GAE(gamma=0.99, lmbda=0.8, value_network=critic)
loss = ClipPPOLoss(actor, critic, entropy_coeff=0.01, normalize_advantage=True)
optimiser = torch.optim.Adam(loss.parameters(), lr=1e-3)

rollouts = -(-args.steps // ROLLOUT)
for rollout in Collector(env, actor, frames_per_batch=ROLLOUT, total_frames=rollouts * ROLLOUT):
    with torch.no_grad():
        decisions = advantage(rollout).reshape(-1)
    for _ in range(2):
        for rows in torch.randperm(ROLLOUT).chunk(8):
            parts = loss(decisions[rows])
            optimiser.zero_grad()
            (parts["loss_objective"] + parts["loss_critic"] + parts["loss_entropy"]).backward()
            optimiser.step()

report(args, "torchrl", network)
