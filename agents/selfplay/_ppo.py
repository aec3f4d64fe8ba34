"""The algorithm: masked PPO, with one policy for all seats and a pool of its past versions."""

from operator import call

import numpy as np
import torch
from torch import Tensor

from dinocards._core.agent import AgentLike, load
from dinocards._core.game import Game
from dinocards._kit.chance import SEED_LIMIT
from dinocards.agents._policy import Floats, Menu
from dinocards.agents._tensor_files import Arrays
from dinocards.agents.selfplay._credit import Choices
from dinocards.agents.selfplay._network import Network
from dinocards.agents.selfplay._optimiser import Soap
from dinocards.agents.selfplay._settings import Settings
from dinocards.agents.selfplay._tables import Patience, Tables
from dinocards.agents.selfplay._team import Team

METRICS = ("policy_loss", "value_loss", "entropy", "kl", "clip_fraction")
MAX_GRADIENT_NORM = 1.0
_NEVER = -1e9  # the logit of padding; minus infinity would make the entropy NaN


class Learner:
    def __init__(self, game: Game, settings: Settings, seed: int, team: Team) -> None:
        self.game, self.settings, self.seed, self.team = game, settings, seed, team
        self.network = Network.fresh(game, settings, seed, team.device)
        # Processes may have been given seeds of their own.
        team.follow([self.network.mean, self.network.scale, *self.network.matrices])
        self.optimiser = Soap(self.network.matrices)
        self.pool = [self.network.copy()]
        self.updates = 0

    def sit_down(self, opponent: AgentLike | None) -> None:
        """Deal. Each process, and each resumption, gets games of its own."""
        self._rng = np.random.default_rng([self.seed, self.updates, self.team.rank])
        deals, choices = self._rng.integers(SEED_LIMIT, size=2).tolist()
        agent = None if opponent is None else load(opponent, self.game, choices)
        self.tables = Tables(self.game, self.settings, agent, deals)

    def update(self, remaining: float, patience: Patience = call) -> dict[str, float]:
        """Play a rollout and learn from it. `remaining` is the share of the budget left."""
        settings, network = self.settings, self.network
        past = self.pool[self._rng.integers(len(self.pool))]
        choices, returns = self.tables.play(network, past, patience)
        advantages = returns - choices.value
        if len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-6)

        measured = []
        for _ in range(settings.epochs):
            # A fixed number of steps, however many choices there are, keeps processes in time.
            for rows in np.array_split(self._rng.permutation(len(returns)), settings.minibatches):
                terms = losses(
                    network, choices.take(rows), returns[rows], advantages[rows], settings
                )
                policy_loss, value_loss, entropy = terms[:3]
                loss = policy_loss + settings.value_weight * value_loss
                self._descend(loss - settings.entropy * remaining * entropy, remaining)
                measured.append(torch.stack(terms).detach())
        self.team.follow(network.matrices)  # unlike machines round differently

        self.updates += 1
        if self.updates % settings.pool_every == 0:
            self.pool = [*self.pool, network.copy()][-settings.pool_size :]
        means = torch.stack(measured).mean(dim=0).tolist()
        return dict(zip(METRICS, means, strict=True)) | {"choices": len(returns)}

    def _descend(self, loss: Tensor, remaining: float) -> None:
        gradients = self.team.average(list(torch.autograd.grad(loss, self.network.matrices)))
        norm = torch.stack([gradient.norm() for gradient in gradients]).norm()
        if not norm.isfinite():
            raise ValueError("training has diverged; lower learning_rate")
        shrink = (MAX_GRADIENT_NORM / norm).clamp(max=1)
        rate = self.settings.learning_rate * remaining
        self.optimiser.step([gradient * shrink for gradient in gradients], rate)

    def arrays(self) -> Arrays:
        """All that resuming needs, besides `counters`."""
        return {name: tensor.detach().cpu().numpy() for name, tensor in self._tensors().items()}

    def counters(self) -> dict[str, int]:
        return {"updates": self.updates, "descents": self.optimiser.steps, "pool": len(self.pool)}

    def restore(self, arrays: Arrays, counters: dict[str, int]) -> None:
        self.updates, self.optimiser.steps = counters["updates"], counters["descents"]
        self.pool = [self.network.copy() for _ in range(counters["pool"])]
        for name, tensor in self._tensors().items():
            if name not in arrays or arrays[name].shape != tensor.shape:
                raise ValueError(f"the saved run lacks {name} of shape {tuple(tensor.shape)}")
            tensor.detach().copy_(torch.tensor(arrays[name]))

    def _tensors(self) -> dict[str, Tensor]:
        tensors = {"mean": self.network.mean, "scale": self.network.scale}
        for depth, state in enumerate(self.optimiser.states):
            tensors[f"network.{depth}"] = self.network.matrices[depth]
            tensors |= {f"optimiser.{depth}.{name}": tensor for name, tensor in state.items()}
            tensors |= {f"pool.{n}.{depth}": old.matrices[depth] for n, old in enumerate(self.pool)}
        return tensors


def losses(
    network: Network, choices: Choices, returns: Floats, advantages: Floats, settings: Settings
) -> list[Tensor]:
    """The means over a minibatch of each of `METRICS`."""
    outputs = network(choices.observation)
    menu = Menu.of(choices.mask)
    # One gather fetches the legal logits and the value, so the backward pass is one scatter.
    columns = np.vstack([menu.actions, np.full(len(returns), outputs.shape[1] - 1)])
    wanted, padding, place, probability, target, advantage = (
        torch.from_numpy(array).to(outputs.device)
        for array in (
            columns + np.arange(len(returns)) * outputs.shape[1],
            ~menu.offered * np.float32(_NEVER),
            choices.place,
            choices.probability,
            returns,
            advantages,
        )
    )
    fetched = outputs.flatten().gather(0, wanted.flatten()).view_as(wanted)
    logits, value = fetched[:-1] + padding, fetched[-1]  # (places, rows), (rows,)

    log_policy = logits.log_softmax(dim=0)
    log_ratio = log_policy.gather(0, place[None])[0] - probability.log()
    ratio = log_ratio.exp()
    clipped = ratio.clamp(1 - settings.clip, 1 + settings.clip)
    terms = (
        -torch.minimum(ratio * advantage, clipped * advantage),
        (value - target).square(),
        -logits.softmax(dim=0) * log_policy,
        ratio.detach() - 1 - log_ratio.detach(),
        ratio != clipped,
    )
    return [term.sum() / max(len(returns), 1) for term in terms]
