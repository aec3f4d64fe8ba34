"""Running sums over an arena's deals. They take the same memory however many there are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dinocards.agents._arena.schedule import Match, Outcomes, Pair, Split
from dinocards.agents._arena.statistics import Estimate, Floats, Rate, ratings

# A deal's counts for a group: of the lone agent's seats, and then the same in the game for par.
WON, LOST, SEATS, MET = range(4)
PAR = MET + 1


@dataclass(frozen=True)
class Matchup:
    """The results of one agent in one seat, against another agent in all the other seats.

    Rates are fractions from 0 to 1. Par is what the opponent gets in the lone agent's place.

    Attributes:
        agent: The name of the lone agent.
        against: The name of its opponent.
        games: The number of games, without those that were played to measure par.
        truncated: How many of those were truncated, and so neither won nor lost.
        par_truncated: How many of the games for par were truncated.
        win_rate: The share of its games that the lone agent won.
        loss_rate: The share that it lost.
        par_win_rate: The share that the opponent wins in its place.
        par_loss_rate: The share that the opponent loses in its place.
        edge: `win_rate` less `par_win_rate`. With `reduce_variance`, a closer estimate of that.
        groups: With `by`, the same results for each seat or Dinosaur.
        assumed: In the group of a Dinosaur whose power is a stand-in, what was assumed.
        plain_edge: If the variance of `edge` was reduced, the edge as it would be without that.
        efficiency: If it was reduced, how many times as many games `plain_edge` would need for as
            narrow an interval. It is the square of the ratio of the two intervals' widths.
        why_not_reduced: If `reduce_variance` could not be applied to this matchup, the reason.
    """

    agent: str
    against: str
    games: int
    truncated: int
    par_truncated: int
    win_rate: Estimate
    loss_rate: Estimate
    par_win_rate: Estimate
    par_loss_rate: Estimate
    edge: Estimate
    groups: Mapping[str, "Matchup"] = field(repr=False)
    assumed: str | None
    plain_edge: Estimate | None = None
    efficiency: float | None = None
    why_not_reduced: str | None = None

    @property
    def verdict(self) -> str:
        """Where the edge's interval lies: "above par", "below par" or "not clear"."""
        if self.edge.low > 0:
            return "above par"
        return "below par" if self.edge.high < 0 else "not clear"


class Tally:
    def __init__(self, split: Split, pairs: Sequence[Pair]) -> None:
        self._split, self._pairs = split, list(pairs)
        shape = (len(pairs), 1 + len(split.labels), 2 * PAR)  # the first group is everyone
        self._sums, self._products = np.zeros(shape), np.zeros((*shape, 2 * PAR))
        self._point_sums = np.zeros(2 * len(pairs))
        self._point_products = np.zeros((2 * len(pairs),) * 2)
        self._deals = 0
        # Of the deals in play: each opponent's counts for par, and each pair's points.
        self._par: dict[str, Floats] = {}
        self._points: dict[Pair, Floats] = {}

    def add(self, match: Match, outcomes: Outcomes) -> None:
        alone, opponent = match.pair
        counts = self._counts(match, outcomes)
        if alone == opponent:
            self._par[opponent] = counts
        if match.pair not in self._pairs:
            return
        # An agent alone in the arena has nobody to be set against but its own average seat.
        par = (
            np.broadcast_to(counts[:1], counts.shape) if alone == opponent else self._par[opponent]
        )
        both = np.concatenate([counts, par], axis=2)
        number = self._pairs.index(match.pair)
        self._sums[number] += both.sum(axis=1)
        self._products[number] += both.swapaxes(1, 2) @ both
        self._points[match.pair] = _points(match, outcomes)

    def close_deals(self) -> None:
        """Every pair has played the deals in play."""
        points = np.stack([self._points[pair] for pair in self._pairs], axis=1)
        points = points.reshape(len(self._point_sums), -1)
        self._point_sums += points.sum(axis=1)
        self._point_products += points @ points.T
        self._deals += points.shape[1]

    def _counts(self, match: Match, outcomes: Outcomes) -> Floats:
        """(groups, deals, counts)."""
        alone, opponent = match.pair
        seats = np.arange(outcomes.winners.shape[1])
        game, seat = np.nonzero((seats == match.seat[:, None]) | (alone == opponent))
        deal = match.deal[game] - match.deal[0]
        won = outcomes.winners[game, seat]
        lost = ~won & ~outcomes.truncated[game]
        counts = np.zeros((self._sums.shape[1], deal.max() + 1, PAR))
        groups = [np.zeros_like(deal)]
        if self._split.by:
            groups.append(1 + outcomes.groups[game, seat].astype(np.int64))
        for group in groups:
            for count, values in (WON, won), (LOST, lost), (SEATS, np.ones(len(won))):
                places = np.ravel_multi_index((group, deal, count), counts.shape)
                np.add.at(counts.ravel(), places, values.astype(np.float64))
        counts[..., MET] = counts[..., SEATS] > 0
        return counts

    def matchups(self) -> tuple[Matchup, ...]:
        return tuple(self._matchup(number) for number in range(len(self._pairs)))

    def _matchup(self, number: int, group: int = 0) -> Matchup:
        sums, products = self._sums[number, group], self._products[number, group]
        won, lost, par_won, par_lost = (
            Rate(sums, products, side + count, side + SEATS, int(sums[side + MET]))
            for side in (0, PAR)
            for count in (WON, LOST)
        )
        alone, opponent = self._pairs[number]
        labels = self._split.labels
        # Without rivals, every seat of a game is counted.
        seats = self._split.game.num_players
        seats_counted = seats if alone == opponent and not group else 1
        par_seats_counted = seats if alone == opponent or not group else 1
        cut, par_cut = (
            sums[side + SEATS] - sums[side + WON] - sums[side + LOST] for side in (0, PAR)
        )
        return Matchup(
            agent=alone,
            against=opponent,
            games=int(sums[SEATS]) // seats_counted,
            truncated=int(cut) // seats_counted,
            par_truncated=int(par_cut) // par_seats_counted,
            win_rate=won.estimate(),
            loss_rate=lost.estimate(),
            par_win_rate=par_won.estimate(),
            par_loss_rate=par_lost.estimate(),
            edge=won.minus(par_won),
            assumed=self._split.assumed.get(labels[group - 1]) if group else None,
            groups={
                label: self._matchup(number, each)
                for each, label in enumerate(() if group else labels, 1)
                if self._sums[number, each, SEATS]
            },
        )

    def ratings(self, names: Sequence[str]) -> dict[str, Estimate]:
        """From the highest down."""
        sides = np.array(
            [[float(name == a) - float(name == b) for name in names] for a, b in self._pairs]
        )
        fitted = ratings(sides, self._point_sums, self._point_products, self._deals)
        return dict(sorted(zip(names, fitted, strict=True), key=lambda item: -item[1].value))


def _points(match: Match, outcomes: Outcomes) -> Floats:
    """(2, deals): the rivals who lost where the lone agent won, and who won where it lost."""
    won = outcomes.winners[np.arange(len(match.seat)), match.seat]
    winners = outcomes.winners.sum(axis=1)
    ahead, behind = won * (outcomes.winners.shape[1] - winners), ~won * winners
    deal = match.deal - match.deal[0]
    return np.array([np.bincount(deal, ahead), np.bincount(deal, behind)], np.float64)
