"""95% intervals for games that come in clusters, from running sums.

The games of one deal share their luck, so the deal is the unit. `products` is always the sum, over
deals, of the outer product of a deal's counts with themselves.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_NORMAL = 1.959964
_STUDENT = (math.inf, 12.706, 4.303, 3.182, 2.776, 2.571)  # by degrees of freedom
_ELO = 400 / math.log(10)
_PRIOR = 0.5  # points to each side of a pair, which keep a clean sweep's rating finite
_RIDGE = 1e-9  # added to a variance, as an estimate may not vary at all


class Estimate(NamedTuple):
    """A measured value with its 95% interval.

    Attributes:
        value: The estimate.
        low: The lower end of the interval.
        high: The upper end of the interval.
    """

    value: float
    low: float
    high: float


def student(freedom: int) -> float:
    """The 97.5% point of Student's t, by its expansion around the normal's."""
    if freedom < len(_STUDENT):
        return _STUDENT[freedom]
    z = _NORMAL
    terms = [z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96]
    terms.append((3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384)
    return sum(term / freedom**power for power, term in enumerate(terms))


def mean_of(sample: ArrayLike) -> Estimate:
    """The mean of two or more independent values, with Student's 95% interval."""
    values = np.asarray(sample)
    mean = float(values.mean())
    margin = student(len(values) - 1) * float(values.std(ddof=1)) / len(values) ** 0.5
    return Estimate(mean, mean - margin, mean + margin)


class Rate:
    """The ratio of two of a deal's counts, `hits` and `trials`, given as their positions."""

    def __init__(self, sums: Floats, products: Floats, hits: int, trials: int, deals: int) -> None:
        self._products, self._deals = products, deals
        self.value = float(sums[hits] / sums[trials])
        # A deal moves the ratio by its counts times these.
        self.influence = np.zeros(len(sums))
        self.influence[[hits, trials]] = np.array([1, -self.value]) / sums[trials]
        # As if one more game had gone the other way: deals that all agree are no proof.
        self.variance = max(self._covariance(self), 0) + 1 / float(sums[trials]) ** 2

    def _covariance(self, other: "Rate") -> float:
        correction = self._deals / max(self._deals - 1, 1)
        return float(self.influence @ self._products @ other.influence) * correction

    def estimate(self) -> Estimate:
        """Wilson's interval, for as many independent games as would have this variance."""
        if self._deals < 2:
            return Estimate(self.value, 0.0, 1.0)
        low = high = self.value
        if spread := self.value * (1 - self.value):
            share = student(self._deals - 1) ** 2 * (self.variance / spread)
            centre = (self.value + share / 2) / (1 + share)
            half = math.sqrt(share * spread + share**2 / 4) / (1 + share)
            low, high = centre - half, centre + half
        # A kind of deal as rare as `unmet` may not have come up, and may go wholly the other way.
        # That is all the doubt after no hits or no misses, and a few do not take it away.
        unmet = 1 - 0.05 ** (1 / self._deals)
        low, high = min(low, 1 - unmet - min(1 - high, unmet)), max(high, unmet + min(low, unmet))
        return Estimate(self.value, max(low, 0.0), min(high, 1.0))

    def minus(self, other: "Rate") -> Estimate:
        """Newcombe's interval for the difference of two rates on the same deals."""
        ours, theirs = self.estimate(), other.estimate()
        correlation = self._covariance(other) / math.sqrt(self.variance * other.variance)

        def reach(first: float, second: float) -> float:
            return math.sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0))

        difference = ours.value - theirs.value
        return Estimate(
            difference,
            difference - reach(ours.value - ours.low, theirs.high - theirs.value),
            difference + reach(ours.high - ours.value, theirs.value - theirs.low),
        )


def blended(estimates: Floats) -> Floats:
    """(deals, seats): the mean of unbiased (deals, seats, estimates) that varies least.

    A deal's weights are chosen on the other deals alone, which keeps its mean unbiased.
    """
    deals, seats, count = estimates.shape
    if deals < 3:
        return estimates.mean(axis=2)
    sums, products = estimates.sum(axis=1), estimates.swapaxes(1, 2) @ estimates
    sums, products = sums.sum(axis=0) - sums, products.sum(axis=0) - products
    scatter = products - sums[:, :, None] * sums[:, None] / ((deals - 1) * seats)
    scatter += _RIDGE * deals * np.eye(count)
    # The best weights that are 0 or more are the best weights of some subset of the estimates.
    weights, most = np.zeros((deals, count)), np.zeros(deals)
    for used in np.array([*product((False, True), repeat=count)])[1:]:
        shares = np.zeros((deals, count))
        shares[:, used] = np.linalg.inv(scatter[:, used][:, :, used]).sum(axis=2)
        precision = shares.sum(axis=1)
        better = (shares >= 0).all(axis=1) & (precision > most)
        weights[better], most[better] = shares[better] / precision[better, None], precision[better]
    return np.einsum("dsi,di->ds", estimates, weights)


def mean_edge(edges: Floats, counted: NDArray[np.bool_] | bool = True) -> Estimate:
    """The mean of the counted (deals, seats). Student's interval is longer on a skewed side."""
    games = np.broadcast_to(counted, edges.shape).sum(axis=1)
    sums, total = (edges * counted).sum(axis=1), int(games.sum())
    value, deals = float(sums.sum() / total), int(np.count_nonzero(games))
    residuals, quantile = sums - value * games, student(deals - 1)
    # At least as if one game had gone wholly the other way: a rare blunder may not have come up.
    scatter = max(float(residuals @ residuals) * deals / max(deals - 1, 1), 1)
    below = above = quantile * math.sqrt(scatter) / total
    if deals > 2:  # the first term of Edgeworth's expansion of the quantile
        shift = (2 * quantile**2 + 1) / 6 * float((residuals**3).sum()) / scatter / total
        below, above = below + max(-shift, 0), above + max(shift, 0)
    low, high = max(value - below, -1.0), min(value + above, 1.0)
    return Estimate(value, min(low, value), max(high, value))


def ratings(sides: Floats, sums: Floats, products: Floats, deals: int) -> list[Estimate]:
    """Bradley-Terry ratings on the Elo scale, with a mean of 0 and profile-likelihood intervals.

    `sides` is (pairs, agents): +1 for a pair's first agent and -1 for its second. A deal's counts
    are how often each pair's first finished ahead, and then how often behind.

    A lopsided pair says how small a lead is not, but little of how large it is, so a symmetric
    interval would be too short on that side.
    """
    model, count = _BradleyTerry(sides, sums + _PRIOR), sides.shape[1]
    centred = np.eye(count) - 1 / count
    best = model.fitted(np.zeros(count), centred)
    inverse, influence = model.linearised(best, centred)
    # As if, in each pair, a part of one more deal had gone wholly each way.
    in_a_deal = np.tile(sums.reshape(2, -1).sum(axis=0) / deals, 2)
    scatter = products - np.outer(sums, sums) / deals + _PRIOR * np.diag(in_a_deal**2 + 1)
    variances = (influence @ scatter * influence).sum(axis=1) * deals / max(deals - 1, 1)
    estimates = []
    for agent, (value, variance) in enumerate(zip(best, variances, strict=True)):
        margin = student(deals - 1) * math.sqrt(variance)
        # Points come in clusters, so the likelihood may fall by more than if they were independent.
        fall = margin**2 / inverse[agent, agent] / 2
        ends = (model.bound(best, agent, side * margin, fall) for side in (-1, 1))
        estimates.append(Estimate(_ELO * float(value), *(_ELO * end for end in ends)))
    return estimates


class _BradleyTerry(NamedTuple):
    sides: Floats
    points: Floats

    def log_likelihood(self, strengths: Floats) -> float:
        leads = self.sides @ strengths
        return -float(self.points @ np.logaddexp(0, np.concatenate([-leads, leads])))

    def linearised(self, strengths: Floats, free: Floats) -> tuple[Floats, Floats]:
        """The inverse information, and how each count moves each strength, within `free`."""
        sides, (ahead, behind) = self.sides @ free, self.points.reshape(2, -1)
        chance = np.exp(-np.logaddexp(0, -self.sides @ strengths))
        weights = (ahead + behind) * np.maximum(chance * (1 - chance), 1e-11)
        inverse = np.linalg.pinv(sides.T * weights @ sides, rtol=1e-12, hermitian=True)
        return inverse, inverse @ np.hstack([sides.T * (1 - chance), -sides.T * chance])

    def fitted(self, strengths: Floats, free: Floats) -> Floats:
        """By Newton's method. `free` projects onto the directions in which they may move."""
        for _ in range(200):
            step = self.linearised(strengths, free)[1] @ self.points
            while self.log_likelihood(strengths + step) < self.log_likelihood(strengths) - 1e-9:
                step /= 2
            strengths = strengths + step
            if np.abs(step).max() < 1e-7:
                break
        return strengths

    def bound(self, best: Floats, agent: int, offset: float, fall: float) -> float:
        """The agent's strength, on the side of `offset`, at which the likelihood has so fallen."""
        if not math.isfinite(offset):
            return offset
        count, top, strengths = len(best), self.log_likelihood(best), best
        own = (np.arange(count) == agent) - 1 / count
        free = np.eye(count) - 1 / count - np.outer(own, own) / own[agent]
        for _ in range(30):
            moved = best[agent] + offset - strengths[agent]
            strengths = self.fitted(strengths + own * moved / own[agent], free)
            ratio = fall / max(top - self.log_likelihood(strengths), fall / 100)
            if abs(ratio - 1) < 1e-3:
                break
            offset *= ratio**0.6  # the fall grows as a power of the offset between 1 and 2
        return float(best[agent] + offset)
