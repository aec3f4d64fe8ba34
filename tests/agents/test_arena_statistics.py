"""The arena's intervals, on made-up deals whose truth is known."""

import numpy as np
import pytest
from scipy import stats

from dinocards.agents._arena.statistics import Rate, ratings, student

TRIALS = 1500


def rates(*columns):
    """A Rate for each pair of columns: hits and trials for each deal."""
    counts = np.array(np.broadcast_arrays(*columns), np.float64)
    sums, products = counts.sum(axis=1), counts @ counts.T
    return [Rate(sums, products, k, k + 1, counts.shape[1]) for k in range(0, len(counts), 2)]


def holds(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 5, 6, 10, 100, 10**9])
def test_students_quantile(freedom):
    assert student(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-3)


def test_independent_games_get_wilsons_interval():
    estimate = rates(np.arange(5000) < 500, 1)[0].estimate()
    expected = stats.binomtest(500, 5000).proportion_ci(method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(tuple(expected), abs=2e-5)


@pytest.mark.slow
@pytest.mark.parametrize("deals", [50, 500])
@pytest.mark.parametrize("truth", [0.25, 0.9])
@pytest.mark.parametrize("likeness", [0.5, 100], ids=["deals decide", "deals hardly matter"])
def test_rates_and_edges_cover_the_truth(deals, truth, likeness):
    rng, held = np.random.default_rng(0), []
    for _ in range(TRIALS):
        luck = rng.beta(likeness * truth, likeness * (1 - truth), deals)
        rate, par = rates(rng.binomial(4, luck), 4, rng.binomial(4, 0.8 * luck), 4)
        held.append((holds(rate.estimate(), truth), holds(rate.minus(par), 0.2 * truth)))
    assert np.mean(held, axis=0) == pytest.approx([0.95, 0.95], abs=0.022)


def test_copies_of_a_game_do_not_narrow_an_interval():
    won = np.arange(400) < 100
    once, fourfold = rates(won, 1)[0].estimate(), rates(4 * won, 4)[0].estimate()
    assert fourfold == pytest.approx(once, abs=1e-3)


@pytest.mark.parametrize("won", [0, 1, 4])
def test_deals_that_all_agree_leave_doubt(won):
    estimate = rates(np.full(10, won), 4)[0].estimate()
    assert holds(estimate, won / 4)
    assert estimate.high - estimate.low > 0.1


@pytest.mark.parametrize("deals", [5, 13, 250])
@pytest.mark.parametrize("seats", [1, 4, 10])
def test_one_win_or_one_loss_leaves_no_less_doubt_than_none(deals, seats):
    none, one = (np.arange(deals) < count for count in (0, 1))
    no_win, a_win, no_loss, a_loss = (
        rates(won, seats)[0].estimate() for won in (none, one, seats - none, seats - one)
    )
    assert no_win.high < a_win.high
    assert no_win.high - no_win.low <= a_win.high - a_win.low + 1e-12
    for wins, losses in (no_win, no_loss), (a_win, a_loss):
        assert (losses.low, losses.high) == pytest.approx((1 - wins.high, 1 - wins.low))


@pytest.mark.parametrize("truth", [0.05, 0.12, 0.2])
def test_rare_wins_that_mostly_come_together_are_covered(truth):
    rng, held = np.random.default_rng(0), []
    for _ in range(TRIALS):
        luck = rng.beta(0.5 * truth, 0.5 * (1 - truth), 13)
        held.append(holds(rates(rng.binomial(4, luck), 4)[0].estimate(), truth))
    assert np.mean(held) > 0.94


SIDES = np.array([[1.0, -1, 0], [1, 0, -1], [0, 1, -1]])


@pytest.mark.slow
def test_ratings_cover_the_truth():
    rng, truth, held = np.random.default_rng(0), np.array([150, -30, -120]), []
    chance = 1 / (1 + 10 ** (-SIDES @ truth / 400))
    for _ in range(TRIALS // 3):
        # One throw settles all three pairs of a deal, and counts three times.
        ahead = rng.random(300) < chance[:, None]
        points = 3.0 * np.vstack([ahead, ~ahead])
        fitted = ratings(SIDES, points.sum(axis=1), points @ points.T, 300)
        held += map(holds, fitted, truth)
    assert np.mean(held) == pytest.approx(0.95, abs=0.025)


def test_a_clean_sweep_has_finite_ratings_in_order():
    sums = np.array([1e9, 1e9, 1e9, 0, 0, 0])
    fitted = ratings(SIDES, sums, np.outer(sums, sums) / 1e8, 10**8)
    assert np.isfinite(fitted).all()
    assert fitted[0].value > fitted[1].value > fitted[2].value


@pytest.mark.slow
@pytest.mark.parametrize("deals", [5, 10, 50])
def test_ratings_cover_the_truth_in_short_lopsided_arenas(deals):
    rng, truth, held = np.random.default_rng(0), np.array([400, 200, -600]), []
    chance = 1 / (1 + 10 ** (-SIDES @ truth / 400))
    for _ in range(200):
        ahead = rng.random((3, deals)) < chance[:, None]
        points = 2.0 * np.vstack([ahead, ~ahead])
        held += map(holds, ratings(SIDES, points.sum(axis=1), points @ points.T, deals), truth)
    assert np.mean(held) >= 0.95
