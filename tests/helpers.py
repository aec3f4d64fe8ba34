"""Small tools that many tests share."""

import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import chdtrc

from dinocards._core.batch import engine_of, rulebook_of

BACKENDS = ("numpy", "numba")
PLAYER_COUNTS = {"very_bad_lands": range(2, 11), "super_tooth": range(2, 5)}
SEATINGS = [(name, players) for name, counts in PLAYER_COUNTS.items() for players in counts]

every_seating = pytest.mark.parametrize(("name", "players"), SEATINGS)
forfeits_expected = pytest.mark.filterwarnings("ignore:.*forfeited")


def random_actions(mask, rng):
    """A legal action for each row, or 0 where there is none."""
    return ((1 + rng.random(mask.shape, np.float32)) * mask).argmax(axis=-1)


def played(batch, steps, seed=0, setup=None):
    """Reset the batch, play at random, and return the last Step."""
    rng = np.random.default_rng(seed)
    step = batch.reset(seed=seed, setup=setup)
    for _ in range(steps):
        step = batch.step(random_actions(step.action_mask, rng))
    return step


def legal_names(game, mask):
    return {game.actions[action] for action in np.flatnonzero(mask)}


def tables(batch, observer=None):
    """`batch.table` of every game, in one call."""
    return rulebook_of(batch.game).tables(engine_of(batch).states(), observer)


def picture_of(game, table):
    return rulebook_of(game).picture(table, rulebook_of(game).seat_names)


def assert_same_step(first, second, rows=slice(None)):
    """`rows` of the first step are the second, bit for bit."""
    for field in dataclasses.fields(first):
        one, other = getattr(first, field.name)[rows], getattr(second, field.name)
        assert (one.dtype, one.shape) == (other.dtype, other.shape), field.name
        assert one.tobytes() == other.tobytes(), field.name


def assert_same_games(first, second):
    assert np.array_equal(first.seeds, second.seeds)
    assert np.array_equal(first.scores, second.scores)
    assert np.array_equal(first.state(), second.state())
    assert tables(first) == tables(second)


def p_value(observed, weights=None):
    """Of Pearson's test that the counts are in proportion to the weights, or are even."""
    observed = np.ravel(observed)
    weights = np.ones(len(observed)) if weights is None else np.ravel(weights)
    if observed[weights == 0].any():
        return 0.0
    observed, weights = observed[weights > 0], weights[weights > 0]
    expected = observed.sum() * weights / weights.sum()
    assert expected.min() >= 5, "too few samples for this test"
    return chdtrc(len(observed) - 1, ((observed - expected) ** 2 / expected).sum())


def assert_fair(observed, weights=None):
    assert p_value(observed, weights) > 1e-4, observed


def printed_cells(capture):
    """Of each line of the Markdown table that a benchmark printed."""
    return [line.strip("| ").split(" | ") for line in capture.readouterr().out.splitlines()]


def python(*arguments, cwd=None):
    """Run a fresh interpreter."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=600)
