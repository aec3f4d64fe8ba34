"""What a loss is given, and the built-in losses against the papers' formulas."""

from dataclasses import replace

import numpy as np
import pytest

import dinocards
from dinocards.agents import selfplay
from dinocards.agents.selfplay import Settings, train

torch = pytest.importorskip("torch")

from torch.distributions import Categorical, kl_divergence  # noqa: E402

from dinocards.agents.selfplay._learner import explained_variance  # noqa: E402

GAME = dinocards.make("very_bad_lands", 3)
TINY = Settings(width=8, tables=16, rollout=16, minibatches=2, precision=32, arena_games=0)
UPDATE = TINY.tables * TINY.rollout


def calls_of(settings, updates, game=GAME, **more):
    """Each minibatch's samples and outputs, and each update's Progress."""
    calls, seen = [], []

    def loss(samples, outputs):
        calls.append((samples, outputs, outputs.log_probs))
        return selfplay.default_loss(samples, outputs)

    steps = updates * settings.tables * settings.rollout
    train(game, steps=steps, settings=settings, loss=loss, callback=seen.append, **more)
    return [call[:2] for call in calls], seen


@pytest.mark.parametrize("name", ["super_tooth", "very_bad_lands"])
def test_the_old_log_probs_are_of_the_policy_that_played(name):
    game = dinocards.make(name, 3)
    calls, _ = calls_of(replace(TINY, learning_rate=0, keep_share=1), 2, game, init="champion-v1")
    assert [samples.progress for samples, _ in calls] == [0, 0, 0.5, 0.5]
    for samples, outputs in calls:
        legal = samples.inputs.action_mask
        torch.testing.assert_close(samples.old_log_probs, outputs.log_probs, atol=1e-3, rtol=1e-4)
        torch.testing.assert_close(samples.old_value, outputs.value, atol=1e-4, rtol=0)
        assert samples.old_log_probs.isfinite().all()
        assert outputs.log_probs[~legal].max() < -1e8 < -100 < outputs.log_probs[legal].min()
        assert legal.gather(1, samples.action[:, None]).all()
        assert (samples.weight == 1).all()
        assert outputs.extra == ()
    advantage, target, value = (
        torch.cat([getattr(samples, part) for samples, _ in calls[:2]])
        for part in ("advantage", "target", "old_value")
    )
    raw = target - value
    expected = (raw - raw.mean()) / raw.std(correction=0)
    torch.testing.assert_close(advantage, expected, atol=1e-3, rtol=1e-3)


def by_the_papers(samples, outputs, algorithm):
    """With torch's own distributions, on every action."""
    illegal, advantage = ~samples.inputs.action_mask, samples.advantage
    new, old = (Categorical(logits=each) for each in (outputs.log_probs, samples.old_log_probs))
    ratio = (new.log_prob(samples.action) - old.log_prob(samples.action)).exp()
    terms = {
        "policy_loss": torch.maximum(-advantage * ratio, -advantage * ratio.clamp(0.9, 1.1)),
        "value_loss": (outputs.value - samples.target) ** 2,
    }
    bonus = 0.8 * 2 * (1 - samples.progress) ** 3
    by_row = terms["policy_loss"] + 0.7 * terms["value_loss"] - bonus * new.entropy()
    if algorithm == "mmd":
        terms["reverse_kl"] = kl_divergence(new, old)
        by_row = by_row + 0.6 * terms["reverse_kl"]
    if algorithm == "default":
        terms["log_probability"] = new.logits.masked_fill(illegal, torch.nan).nanmean(dim=1)
        by_row = by_row - bonus * 0.25 * terms["log_probability"]
    means = {name: (each * samples.weight).mean() for name, each in terms.items()}
    return (by_row * samples.weight).mean(), means, ((ratio - 1).abs() > 0.1) * samples.weight


@pytest.mark.parametrize("name", ["super_tooth", "very_bad_lands"])
@pytest.mark.parametrize("algorithm", ["default", "ppo", "mmd"])
def test_a_loss_and_its_gradient_are_as_published(algorithm, name):
    weights = {"value_weight": 0.7, "entropy": 0.8, "barrier": 0.25, "kl_weight": 0.6, "clip": 0.1}
    parameters, clipped, seen = [], [], []

    def optimizer(given):
        parameters.extend(given)
        return torch.optim.Adam(given, 0.05)

    def loss(samples, outputs):
        ours, logged = getattr(selfplay, f"{algorithm}_loss")(samples, outputs)
        theirs, terms, beyond = by_the_papers(samples, outputs, algorithm)
        torch.testing.assert_close((ours, logged), (theirs, terms))
        gradients = (torch.autograd.grad(x, parameters, retain_graph=True) for x in (ours, theirs))
        torch.testing.assert_close(*gradients)
        clipped.append(beyond.mean().item())
        return ours

    options = {"loss": loss, "optimizer": optimizer, "callback": seen.append}
    settings = replace(TINY, warm_up=0, epochs=2, **weights)
    train(dinocards.make(name), steps=2 * UPDATE, settings=settings, **options)
    assert 0 < seen[1].metrics["clip_fraction"] == pytest.approx(np.mean(clipped[4:]))


def test_the_learning_rate_and_the_explained_variance_are_logged():
    settings = replace(TINY, learning_rate=0.01, warm_up=0, rate_fade=1, keep_share=1)
    calls, seen = calls_of(settings, 2)
    assert [each.metrics["learning_rate"] for each in seen] == [0.01, 0.005]
    target, value = (
        torch.cat([getattr(samples, part) for samples, _ in calls[2:]])
        for part in ("target", "old_value")
    )
    expected = 1 - (target - value).var() / target.var()
    assert seen[1].metrics["explained_variance"] == pytest.approx(expected.item(), abs=1e-5)


@pytest.mark.parametrize(
    ("value", "returns", "expected"),
    [
        ([1, 3], [1, 3], 1),
        ([0, 0], [1, 3], 0),
        ([3, 1], [1, 3], -3),
        ([0, 1], [2, 2], 0),
        ([], [], 0),
    ],
)
def test_explained_variance(value, returns, expected):
    assert explained_variance(np.float32(value), np.float32(returns)) == expected
