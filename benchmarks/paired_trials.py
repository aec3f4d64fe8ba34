"""Self-play on the values of all actions, for Very Bad Lands. `champion_training` runs it.

At each decision, every legal action is tried on the same cards, as a search would. A trial ends
with the round, since nothing hidden outlasts that, and is scored by a small second network that
knows only the lives and the Dinosaurs. So most of the luck that a policy gradient sees cancels out.

The loss is a cross-entropy in which each action counts by how far it beat the worst one. At its
minimum, the largest logit is that of the action with the best mean. Unlike a policy gradient, it
pulls hardest where the network is sure and wrong, which is how it learns the rare cases in which
powers and cards combine. A policy gradient is added, to settle the close decisions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dinocards import Batch, Game, Step
from dinocards._util.arrays import Bytes, Flags, Indices
from dinocards.agents._guesses import is_at_deal
from dinocards.agents._policy import Floats, Layer, PackedLegal, PolicyAgent, draw
from dinocards.agents.selfplay import Inputs
from dinocards.agents.selfplay._mlp import Mlp
from dinocards.agents.selfplay._optimiser import Soap

_ILLEGAL = -1e4  # as a logit
_LOSS_SCALE = 30  # keeps the gradients well above the optimiser's epsilon
_LEAST_PRIORITY = 0.03  # the value learns even from decisions whose actions all came to the same
_WARM_UP = 100  # gradient steps
_FIRST_PLAYS = 150  # in which only the values of deals are learned
_ROWS_IN_A_BLOCK = 2048  # torch compiles a bfloat16 product anew for each shape that it meets
_DEAL_WIDTH, _DEAL_RATE, _MOST_LIVES = 64, 5e-3, 5


@dataclass(frozen=True)
class Plan:
    """Pairs are the values at the start and at the end. A sharpness multiplies the logits."""

    steps: int  # gradient steps
    tables: dict[str, int]  # for each value of the option `dinosaurs`
    policy_reward: str = "win_loss"  # the value always predicts the game's own
    minibatch: int = 3072
    learning_rate: float = 4e-3
    weight_decay: float = 0.03
    keep_share: float = 0.6  # of the decisions, which are drawn by the size of their gradients
    epochs: int = 1
    value_weight: float = 0.15
    gradient_weight: tuple[float, float] = 0.5, 3  # of the policy gradient
    gradient_sharpness: float = 3
    sharpness: tuple[float, float] = 4, 10  # in play
    active_share: float = 0.25  # of a layer's units; the compiled network skips all the others


class Rows(NamedTuple):
    """Decisions to learn from."""

    observation: Bytes
    legal: Flags  # (rows, actions)
    leads: Floats  # (rows, actions): by how much each trial beat the worst, in the policy's reward
    value: Floats  # (rows,)
    weight: Floats  # (rows,): undoes the bias of the draw

    def take(self, rows: Indices) -> "Rows":
        return Rows._make(part.take(rows, axis=0) for part in self)


class Endings(NamedTuple):
    """Games whose round has just ended."""

    features: Bytes  # of the next deal
    first_player: Indices  # at that deal
    is_over: Flags
    reward: Floats  # (games, seats)


class Choices(NamedTuple):
    """Each game's legal actions, and (most legal, games) of their logits."""

    legal: PackedLegal
    logits: Floats

    def chances(self, sharpness: float) -> Floats:
        odds = np.exp((self.logits - self.logits.max(axis=0)) * np.float32(sharpness))
        return odds / odds.sum(axis=0)


class DealValues:
    """What each seat can expect at a deal. Seats count from the First Player, who acts there."""

    def __init__(self, game: Game) -> None:
        self._dinosaurs, self._lives = (game.fields[name].slice for name in ("dinosaurs", "lives"))
        size = self.features(np.zeros((1, game.observation_size), np.uint8)).shape[1]
        self._network = nn.Sequential(
            *(nn.Linear(size, _DEAL_WIDTH), nn.ReLU(inplace=True)),
            *(nn.Linear(_DEAL_WIDTH, _DEAL_WIDTH), nn.ReLU(inplace=True)),
            nn.Linear(_DEAL_WIDTH, game.num_players),
        )
        self._optimiser = Soap(list(self._network.parameters()))

    def features(self, observation: Bytes) -> Bytes:
        lives = (observation[:, self._lives] > least for least in range(1, _MOST_LIVES))
        return np.concatenate([observation[:, self._dinosaurs], *lives], axis=1, dtype=np.uint8)

    def endings(self, step: Step, rows: Indices) -> Endings:
        features = self.features(step.observation.take(rows, axis=0))
        return Endings(features, step.seat[rows], _has_ended(step)[rows], step.reward[rows])

    @torch.no_grad()
    def worth(self, endings: Endings) -> Floats:
        """(games, seats), in the games' own seats."""
        size = len(endings.features)
        features = np.pad(endings.features, [(0, -size % _ROWS_IN_A_BLOCK), (0, 0)])
        with torch.autocast("cpu", torch.bfloat16):
            values = self._network(torch.from_numpy(features).bfloat16())[:size].float().numpy()
        values = _turned(values, -endings.first_player)
        return np.where(endings.is_over[:, None], endings.reward, values)

    def learn(self, features: Bytes, worth: Floats, decay: float) -> None:
        errors = self._network(torch.from_numpy(features).float()) - torch.from_numpy(worth)
        gradients = torch.autograd.grad(errors.square().mean(), self._optimiser.parameters)
        self._optimiser.step(list(gradients), _DEAL_RATE * decay)


def _turned(by_seat: Floats, first: Indices) -> Floats:
    seats = by_seat.shape[1]
    return np.take_along_axis(by_seat, (np.arange(seats) + first[:, None]) % seats, axis=1)


def _has_ended(step: Step) -> Flags:
    return step.terminated | step.truncated


class Tables:
    """Games that the network plays against itself, and in which its actions are tried."""

    def __init__(self, game: Game, size: int, deals: DealValues, rng: np.random.Generator) -> None:
        self._game, self._deals, self._rng = game, deals, rng
        self._batch = game.batch(size)
        self._step = self._batch.reset(seed=int(rng.integers(2**53)))
        self._deal = deals.features(self._step.observation)  # of each game's present round
        self._first_player = np.full(size, -1)  # of that round, once one has been seen to begin

    def choices(self, unsharpened: PolicyAgent) -> Choices:
        legal = PackedLegal.of(self._step.action_mask)
        table = unsharpened.probabilities(self._batch.view())
        chances = table.take(legal.actions + np.arange(len(table)) * table.shape[1])
        logits = np.log(chances.astype(np.float32) + 1e-30)
        return Choices(legal, np.where(legal.valid, logits, _ILLEGAL))

    def tried(self, agent: PolicyAgent, choices: Choices, plan: Plan, spent: float) -> Rows:
        """Try each game's actions, and draw the decisions that have the most to teach."""
        legal, step = choices.legal, self._step
        game, option = legal.valid.T.nonzero()
        worth = self._played(self._batch.clone(game), legal.actions[option, game], agent)
        own, leads = np.zeros((2, *legal.valid.shape), np.float32)
        own[option, game] = worth[np.arange(len(game)), step.seat[game]]
        if plan.policy_reward == "zero_sum":
            leads[option, game] = -worth.mean(axis=1)
        leads += own
        leads = (leads - leads.min(axis=0, where=legal.valid, initial=np.inf)) * legal.valid

        priority = _gradient_norms(choices, leads, plan, spent) + _LEAST_PRIORITY
        chance = np.minimum(priority * (plan.keep_share / priority.mean()), 1)
        kept = np.flatnonzero(self._rng.random(len(chance)) < chance)
        mask = step.action_mask[kept]
        by_action = np.zeros(mask.shape, np.float32)
        by_action[mask] = leads.T[kept][legal.valid.T[kept]]
        value = (own * choices.chances(_at(plan.sharpness, spent))).sum(axis=0)[kept]
        return Rows(step.observation[kept], mask, by_action, value, plan.keep_share / chance[kept])

    def _played(self, trials: Batch, actions: Indices, agent: PolicyAgent) -> Floats:
        """(trials, seats): what each is worth at the next deal."""
        rows, ended, endings = np.arange(len(trials)), [], []
        while True:
            step = trials.step(actions)
            is_over = is_at_deal(self._game, step) | _has_ended(step)
            ended.append(rows[is_over])
            endings.append(self._deals.endings(step, np.flatnonzero(is_over)))
            if is_over.all():
                break
            trials, rows = trials.clone(np.flatnonzero(~is_over)), rows[~is_over]
            actions = agent.act(trials.view())
        found = self._deals.worth(Endings._make(map(np.concatenate, zip(*endings, strict=True))))
        worth = np.empty_like(found)
        worth[np.concatenate(ended)] = found
        return worth

    def play(self, choices: Choices, sharpness: float, share: float = 1) -> tuple[Bytes, Floats]:
        """Move that share of the games on. Returns the deal and worth of each round that ends."""
        actions = choices.legal.action_at(draw(choices.chances(sharpness), self._rng))
        moves = self._rng.random(len(actions)) < share
        self._step = step = self._batch.step(actions, moves)
        at_deal, has_ended = is_at_deal(self._game, step) & moves, _has_ended(step)
        rows = np.flatnonzero((at_deal | has_ended) & (self._first_player >= 0))
        worth = self._deals.worth(self._deals.endings(step, rows))
        rounds = self._deal[rows], _turned(worth, self._first_player[rows])
        self._first_player[has_ended] = -1
        self._first_player[at_deal] = step.seat[at_deal]
        self._deal[at_deal] = self._deals.features(step.observation[at_deal])
        return rounds


def scaled(layers: Sequence[Layer], factor: float) -> list[Layer]:
    """The same network, with its outputs multiplied."""
    return [*layers[:-1], Layer(*(part * np.float32(factor) for part in layers[-1]))]


def agent_of(network: Mlp, sharpness: float, seed: int) -> PolicyAgent:
    layers, value = network.exported()
    return PolicyAgent(scaled(layers, sharpness), seed, "champion", value=value)


def _at(pair: tuple[float, float], spent: float) -> float:
    return pair[0] + (pair[1] - pair[0]) * spent


def train(game: Game, network: Mlp, plan: Plan, seed: int) -> Iterator[None]:
    """Train the network in place. Yields after each gradient step."""
    torch.manual_seed(seed)
    rng, deals = np.random.default_rng(seed), DealValues(game)
    tables = [Tables(game.replace(dinosaurs=k), n, deals, rng) for k, n in plan.tables.items()]
    plain = agent_of(network, 1, seed)
    for _ in range(_FIRST_PLAYS):  # not all move, or their rounds would stay in step
        rounds = [each.play(each.choices(plain), plan.sharpness[0], 0.9) for each in tables]
        _learn_deals(deals, rounds, 1)

    optimiser, waiting = Soap(list(network.parameters())), []
    while optimiser.steps < plan.steps:
        spent = optimiser.steps / plan.steps
        sharpness, rounds = _at(plan.sharpness, spent), []
        plain, agent = (agent_of(network, k, int(rng.integers(2**53))) for k in (1, sharpness))
        for each in tables:
            choices = each.choices(plain)
            waiting.append(each.tried(agent, choices, plan, spent))
            rounds.append(each.play(choices, sharpness))
        _learn_deals(deals, rounds, 1 - spent)

        rows = Rows._make(map(np.concatenate, zip(*waiting, strict=True)))
        order = rng.permutation(len(rows.value))
        rest, used = np.split(order, [len(order) % plan.minibatch])
        waiting = [rows.take(rest)]
        excess = _excess_activity(agent, rows.observation[order[:256]], plan.active_share)
        minibatches = np.array([rng.permutation(used) for _ in range(plan.epochs)])
        for some in minibatches.reshape(-1, plan.minibatch)[: plan.steps - optimiser.steps]:
            _learn(network, optimiser, rows.take(some), plan, excess)
            yield


def _learn_deals(deals: DealValues, rounds: list[tuple[Bytes, Floats]], decay: float) -> None:
    features, worth = map(np.concatenate, zip(*rounds, strict=True))
    if len(features):
        deals.learn(features, worth, decay)


def _excess_activity(agent: PolicyAgent, observation: Bytes, share: float) -> list[float]:
    """For each hidden layer, by what part of `share` it has too many units above 0."""
    signals, excess = observation.astype(np.float32), []
    for weight, bias in agent.weights()[0][:-1]:
        signals = np.maximum(signals @ weight + bias, 0)
        excess.append(max(float((signals > 0).mean()) / share - 1, 0))
    return excess


def policy_losses(logits: Tensor, legal: Tensor, leads: Tensor, plan: Plan, spent: float) -> Tensor:
    logits = logits + _ILLEGAL * ~legal
    cross_entropy = -(leads * logits.log_softmax(dim=1)).sum(dim=1)
    expected = (leads * (logits * plan.gradient_sharpness).softmax(dim=1)).sum(dim=1)
    return cross_entropy - _at(plan.gradient_weight, spent) * expected


def _gradient_norms(choices: Choices, leads: Floats, plan: Plan, spent: float) -> Floats:
    """Of `policy_losses` by the logits, which torch would take much longer over."""
    sharp = choices.chances(plan.gradient_sharpness)
    advantages = leads - (sharp * leads).sum(axis=0)
    gradient = choices.chances(1) * leads.sum(axis=0) - leads
    gradient -= _at(plan.gradient_weight, spent) * plan.gradient_sharpness * sharp * advantages
    return np.linalg.norm(gradient, axis=0)


def _learn(network: Mlp, optimiser: Soap, rows: Rows, plan: Plan, excess: list[float]) -> None:
    observation, legal, leads, target, weight = map(torch.from_numpy, rows)
    spent = optimiser.steps / plan.steps
    seats: Any = None  # the network reads only the observation
    logits, value = network(Inputs(observation, legal, seats))
    losses = policy_losses(logits, legal, leads, plan, spent)
    loss = (weight * (losses + plan.value_weight * (value - target).square())).mean()

    rate = plan.learning_rate * min((optimiser.steps + 1) / _WARM_UP, 1) * (1 - spent)
    optimiser.step(list(torch.autograd.grad(loss * _LOSS_SCALE, optimiser.parameters)), rate)
    with torch.no_grad():
        for matrix, too_many in zip(network.matrices, [*excess, 0], strict=True):
            matrix.mul_(1 - plan.weight_decay * rate)
            matrix[-1] -= 2 * too_many * rate  # its biases
