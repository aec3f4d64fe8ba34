"""Self-play PPO in one file, on public names alone: copy it, and change what you like.

    python recipes/selfplay_ppo.py very_bad_lands --steps 4000000

One network plays every seat. `selfplay.advantages` gives each seat the credit for its own
decisions, which is where a turn-based game differs from the single-agent case.
"""

import argparse
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

import dinocards
from dinocards import agents
from dinocards.agents import selfplay

TABLES, ROLLOUT = 512, 64  # a seat's last decision of a rollout is lost, so keep rollouts long
EPOCHS, MINIBATCHES = 2, 8
LEARNING_RATE, ENTROPY = 2e-3, 0.05  # both fall to 0 over the run
CLIP, GAE_LAMBDA, MAX_GRADIENT_NORM = 0.2, 0.6, 1.0
WIDTH = 128


class Network(nn.Module):
    def __init__(self, game: dinocards.Game) -> None:
        super().__init__()
        # Most features are 0 or 1, and a few are counts, which would drown them.
        bounds = torch.ones(game.observation_size)
        for field in game.fields.values():
            bounds[field.slice] = max(field.bound, 1)
        self.scale = nn.Buffer(bounds.rsqrt())
        self.body = nn.Sequential(
            *(nn.Linear(game.observation_size, WIDTH), nn.ReLU()),
            *(nn.Linear(WIDTH, WIDTH), nn.ReLU()),
        )
        self.logits, self.value = nn.Linear(WIDTH, len(game.actions)), nn.Linear(WIDTH, 1)

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Categorical, Tensor]:
        hidden = self.body(observation * self.scale)
        logits = self.logits(hidden).masked_fill(~mask, -1e9)
        return Categorical(logits=logits, validate_args=False), self.value(hidden)[:, 0]


class Player:
    """The network as an agent, for the arena, the environments or the replay viewer."""

    name = "selfplay_ppo"

    def __init__(self, network: Network) -> None:
        self.network = network

    @torch.no_grad()
    def policy(self, view: dinocards.View) -> Categorical:
        return self.network(torch.tensor(view.observation), torch.tensor(view.action_mask))[0]

    def act(self, view: dinocards.View) -> np.ndarray:
        return self.policy(view).sample().numpy()

    def probabilities(self, view: dinocards.View) -> np.ndarray:
        """With these it has an exact exploitability."""
        return self.policy(view).probs.numpy()


class Decisions(NamedTuple):
    observation: Tensor
    mask: Tensor
    action: Tensor
    log_probability: Tensor
    value: Tensor
    advantage: Tensor

    def take(self, rows: Tensor) -> "Decisions":
        return Decisions(*(part[rows] for part in self))


@torch.no_grad()
def play(network: Network, batch: dinocards.Batch) -> Decisions:
    """A rollout, less what cannot be learned from."""
    seen, outcomes = [], []
    for _ in range(ROLLOUT):
        view = batch.view()
        seat = view.seat
        observation, mask = torch.tensor(view.observation), torch.tensor(view.action_mask)
        del view  # one that is still held gets a copy of its games at the step
        policy, value = network(observation, mask)
        action = policy.sample()
        step = batch.step(action.numpy())
        seen.append((observation, mask, action, policy.log_prob(action), value))
        hopes = final_values(network, batch, step)
        outcomes.append((seat, value.numpy(), step.reward, step.terminated, step.truncated, hopes))

    by_step = map(np.stack, zip(*outcomes, strict=True))
    advantage, known = selfplay.advantages(*by_step, gae_lambda=GAE_LAMBDA)
    decisions = Decisions(*map(torch.cat, zip(*seen, strict=True)), torch.tensor(advantage.ravel()))
    return decisions.take(torch.tensor(known.ravel()))


def final_values(network: Network, batch: dinocards.Batch, step: dinocards.Step) -> np.ndarray:
    """What each seat could still have expected, in games that were cut off at `max_steps`."""
    values = np.zeros_like(step.reward)
    if step.truncated.any():
        final, ended = batch.final(), step.terminated | step.truncated
        anything = torch.ones(len(final), len(batch.game.actions), dtype=torch.bool)
        for seat in range(batch.game.num_players):
            values[ended, seat] = network(torch.tensor(final.observe(seat)), anything)[1].numpy()
    return values


def loss_of(network: Network, old: Decisions, entropy_weight: float) -> Tensor:
    policy, value = network(old.observation, old.mask)
    ratio = (policy.log_prob(old.action) - old.log_probability).exp()
    advantage = (old.advantage - old.advantage.mean()) / (old.advantage.std() + 1e-6)
    gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
    error = value - (old.value + old.advantage)
    return (error.square() - gain - entropy_weight * policy.entropy()).mean()


def train(game: dinocards.Game, steps: int, seed: int) -> Network:
    torch.manual_seed(seed)
    network = Network(game)
    optimiser = torch.optim.Adam(network.parameters())
    batch = game.batch(TABLES)
    batch.reset(seed=seed)
    updates = -(-steps // (TABLES * ROLLOUT))
    for update in range(updates):
        remaining = 1 - update / updates
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * remaining
        decisions = play(network, batch)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(decisions.action)).chunk(MINIBATCHES):
                optimiser.zero_grad()
                loss_of(network, decisions.take(rows), ENTROPY * remaining).backward()
                nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT_NORM)
                optimiser.step()
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game", nargs="?", default="very_bad_lands", type=dinocards.make)
    parser.add_argument("--steps", type=int, default=4_000_000, help="decisions, by all seats")
    parser.add_argument("--games", type=int, default=10_000, help="to test")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    torch.set_num_threads(1)  # this network is too small to gain from more
    player = Player(train(args.game, args.steps, args.seed))
    print(agents.arena(args.game, [player, "heuristic"], args.games, args.seed, one_way=True))


if __name__ == "__main__":
    main()
