"""Per-seat credit, against a slow and plain calculation."""

import copy
from collections import defaultdict

import numpy as np
import pytest

import dinocards
from dinocards import agents
from dinocards.agents._inputs import InputArrays
from dinocards.agents.selfplay import Settings

torch = pytest.importorskip("torch")

from dinocards.agents.selfplay._collector import Choices, Collector, RolloutBuffer  # noqa: E402
from dinocards.agents.selfplay._mlp import Mlp  # noqa: E402

GAMES = ["super_tooth", "very_bad_lands"]


class PlainBuffer:
    """A list for each seat at each table, and generalised advantages summed term by term."""

    def __init__(self):
        self.playing, self.finished = defaultdict(list), []

    def add(self, table, seat, tag, value):
        self.playing[table, seat].append((tag, float(value)))

    def end(self, table, payoffs):
        for seat, payoff in enumerate(payoffs):
            self.finished.append((self.playing.pop((table, seat), []), float(payoff)))

    def compute_returns(self, discount, gae_lambda):
        stretches, self.finished = self.finished, []
        for key, chain in self.playing.items():
            stretches.append((chain[:-1], discount * chain[-1][1]))
            self.playing[key] = chain[-1:]
        returns = []
        for chain, last_target in stretches:
            targets = [discount * value for _, value in chain[1:]] + [last_target]
            errors = [target - value for target, (_, value) in zip(targets, chain, strict=False)]
            for i, (tag, value) in enumerate(chain):
                advantage = sum((discount * gae_lambda) ** k * e for k, e in enumerate(errors[i:]))
                returns.append((tag, value + advantage))
        return sorted(returns)


def tagged(tags, values):
    blank = np.zeros(len(tags))
    tags, values = np.array(tags, np.int64), np.array(values, np.float32)
    return Choices(InputArrays(seat=blank), blank[None], tags, blank, values)


def known_in(rollout):
    rows = np.flatnonzero(rollout.known)
    return rollout.choices.take(rows), rollout.returns[rows]


@pytest.mark.parametrize("seed", range(12))
def test_returns_follow_each_seat_across_turns_and_rollouts(seed):
    rng = np.random.default_rng(seed)
    tables, seats, rollout = rng.integers(1, 6), rng.integers(2, 6), rng.integers(1, 12)
    discount, gae_lambda = rng.choice([1, 0.9]), rng.choice([0, 0.6, 1])
    buffer, plain, made, taken = RolloutBuffer(tables, seats, rollout), PlainBuffer(), 0, []
    for _ in range(15):
        for _ in range(rollout):
            choosing = np.flatnonzero(rng.random(tables) < 0.8)
            seat, values = rng.integers(seats, size=len(choosing)), rng.normal(size=len(choosing))
            tags = made + np.arange(len(choosing))
            made += len(tags)
            buffer.add(choosing, seat, tagged(tags, values))
            for each in zip(choosing, seat, tags, values, strict=True):
                plain.add(*each)
            ended = np.flatnonzero(rng.random(tables) < 0.1)
            payoffs = rng.normal(size=(len(ended), seats))
            buffer.end(ended, payoffs)
            for each in zip(ended, payoffs, strict=True):
                plain.end(*each)
        samples, returns = known_in(buffer.compute_returns(discount, gae_lambda))
        expected = plain.compute_returns(discount, gae_lambda)
        order = samples.legal_index.argsort()
        assert samples.legal_index[order].tolist() == [tag for tag, _ in expected]
        assert returns[order] == pytest.approx([value for _, value in expected], abs=1e-5)
        taken += samples.legal_index.tolist()
    assert len(taken) == len(set(taken)) == made - len(plain.playing) > 0


def test_a_worked_example():
    buffer = RolloutBuffer(tables=1, seats=2, rollout=4)
    table = np.array([0])
    for tag, (seat, value) in enumerate([(0, 0.2), (1, -0.4), (0, 0.6), (0, 0.8)]):
        buffer.add(table, np.array([seat]), tagged([tag], [value]))
    buffer.end(table, np.array([[1, -1]]))
    assert buffer.compute_returns(1.0, 0.5)[1] == pytest.approx([0.75, -1, 0.9, 1])


def opinionated(game, settings):
    network = Mlp.fresh(game, settings.width, settings.depth, 0)
    network.matrices[-1].data *= 50
    return network


def rollout_of(collector, past, settings):
    collector.collect(past)
    return known_in(collector.buffer.compute_returns(settings.discount, settings.gae_lambda))


@pytest.mark.parametrize(("name", "max_steps"), [(GAMES[0], 70), (GAMES[1], 20)])
def test_real_games_pay_every_seat_once_and_truncation_bootstraps(name, max_steps):
    game = dinocards.make(name, 3, max_steps=max_steps)
    settings = Settings(tables=8, rollout=25, pool_share=0, discount=0.9, gae_lambda=0.8, width=16)
    network, plain = opinionated(game, settings), PlainBuffer()
    collector = Collector(game, network, settings, [], seed=1)
    batch, endings = collector._batch, set()
    real_step = batch.step

    def value(observation):
        policy, last = network.exported()
        for weight, bias in policy[:-1]:
            observation = np.maximum(observation @ weight + bias, 0)
        return (observation @ last.weight + last.bias)[0]

    def watched_step(actions):
        view = batch.view()
        for i in np.flatnonzero(view.action_mask.sum(axis=1) > 1):
            plain.add(i, view.seat[i], view.observation[i].tobytes(), value(view.observation[i]))
        step = real_step(actions)
        for row, i in enumerate(np.flatnonzero(step.terminated | step.truncated)):
            values = [0.9 * value(batch.final().observe(seat)[row]) for seat in range(3)]
            plain.end(i, values if step.truncated[i] else step.reward[i])
            endings.add(bool(step.truncated[i]))
        return step

    batch.step = watched_step
    for _ in range(8):
        samples, returns = rollout_of(collector, network, settings)
        seen = map(bytes, samples.inputs["observation"])
        found = sorted(zip(seen, returns.tolist(), strict=True))
        expected = plain.compute_returns(0.9, 0.8)
        assert [tag for tag, _ in found] == [tag for tag, _ in expected]
        assert [r for _, r in found] == pytest.approx([r for _, r in expected], abs=1e-4)
    assert endings == {True, False}


def test_the_learner_has_one_seat_a_game_against_an_opponent():
    game, seen = dinocards.make("very_bad_lands", 3), defaultdict(set)
    settings = Settings(tables=16, rollout=200, width=8)
    random = agents.load("random", game)

    class Spy:
        def act(self, view):
            for seed, seat in zip(collector._batch.seeds[view.index], view.seat, strict=True):
                seen[seed].add(seat)
            return random.act(view)

    network = opinionated(game, settings)
    collector = Collector(game, network, settings, [Spy()], seed=0)
    samples, _ = rollout_of(collector, network, settings)
    over = [frozenset(seats) for seed, seats in seen.items() if seed not in collector._batch.seeds]
    assert set(over) == {frozenset(pair) for pair in [(0, 1), (0, 2), (1, 2)]}
    assert 0.25 < len(samples.value) / (16 * 200) < 0.4


def test_pool_tables_are_played_by_the_past_version():
    game = dinocards.make("very_bad_lands", 2, dinosaurs="none")
    settings = Settings(tables=32, rollout=20, width=8, pool_share=1)
    learner = opinionated(game, settings)
    keeper, keep = copy.deepcopy(learner), game.actions.index("keep")
    keeper.matrices[-1].data[-1, keep] = 100
    collector, played = Collector(game, learner, settings, [], seed=0), []
    real_step = collector._batch.step
    collector._batch.step = lambda actions: (played.extend(actions), real_step(actions))[1]
    learner.matrices[-1].data[-1, keep] = -100
    samples, _ = rollout_of(collector, keeper, settings)
    assert played.count(keep) == len(played) / 2
    assert samples.legal_index.min() > 0
