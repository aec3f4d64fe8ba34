"""The benchmarks of strength and of intervals, at toy size."""

import numpy as np
import pytest

import dinocards
from benchmarks import intervals, strength
from benchmarks.tables import GAMES
from tests.benchmarks.reading import median, tables

pytestmark = pytest.mark.slow


def test_each_matchup_has_its_win_rate_par_and_edge(capsys, monkeypatch):
    monkeypatch.setattr(strength, "SEARCH_GAMES", dict.fromkeys(GAMES, 1))
    strength.main(["agents", "--scale", "0.04"])
    # The heuristic against `random`, as in docs/strength.md, within three standard errors.
    for rows, expected in zip(tables(capsys), (91.4, 90.3), strict=True):
        assert [(row[0][1:-1], row[1][1:-1]) for row in rows] == list(strength.MATCHUPS)
        assert rows[0][2] == "2,000"
        assert median(rows[0][3]) == pytest.approx(expected, abs=2)
        for *_, won, par, edge in rows:
            assert median(edge) == pytest.approx(median(won) - median(par), abs=0.11)


def test_champion_is_clearly_above_par_against_pretrained_with_two_players(name):
    game = dinocards.make(name, 2)
    assert strength.matchup(game, "champion", "pretrained", 10_000).edge.low > 0


def test_the_second_champion_beats_the_first_wherever_it_has_its_own_network(capsys):
    strength.main(["champions", "--scale", "0.05"])
    (rows,) = tables(capsys)
    assert [int(row[0]) for row in rows] == [2, 3, 4, 5, 6]
    assert np.mean([median(row[1]) for row in rows]) > 0 > np.mean([median(row[2]) for row in rows])


def test_a_cell_is_empty_where_there_is_no_such_network_or_option(capsys):
    strength.main(["players", "--scale", "0.001"])
    (rows,) = tables(capsys)
    filled = {(row[0], int(row[1])): [*map(bool, row[2:7])] for row in rows}
    assert len(filled) == 12
    assert filled["Very Bad Lands", 6] == [True] * 5
    assert filled["Very Bad Lands", 7] == [False, False, True, True, True]
    assert filled["Super Tooth", 2] == [True, True, True, False, False]


def test_the_arena_s_intervals_mostly_hold_the_truth(capsys):
    intervals.main(["arena", "--games", "40", "--trials", "3", "--truth", "400"])
    (rows,) = tables(capsys)
    shares = [median(cell) for row in rows for cell in row[2:]]
    assert len(shares) == 10
    assert np.mean(shares) > 85  # under 95, since the truth is itself rough here


def test_a_review_s_losses_are_near_the_true_ones(capsys, monkeypatch):
    monkeypatch.setattr(intervals, "STOPS", [(2, 0)])
    intervals.main(["reviews", "--games", "20000", "--positions", "6", "--trials", "2000"])
    [[[players, depth, _, miss]]] = tables(capsys)
    assert (players, depth) == ("2", "0")
    assert 0 < float(miss) < 2.5
