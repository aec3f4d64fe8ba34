"""The benchmarks that train, at toy size."""

import pytest

from benchmarks import strength
from benchmarks.tables import GAMES
from tests.benchmarks.reading import median, tables

pytest.importorskip("torch")
pytestmark = pytest.mark.slow


def test_both_trainers_play_more_decisions_than_they_learn_from(capsys):
    pytest.importorskip("sb3_contrib")
    from benchmarks import training_speed

    training_speed.main(["--rounds=1", "--seconds=0.05", "--tables=8", "--arena-games=0"])
    (rows,) = tables(capsys)
    assert [row[0] for row in rows] == [title for title in GAMES.values() for _ in range(3)]
    for game in rows[:3], rows[3:]:
        ours, theirs, ratio = ([*map(median, row[2:])] for row in game)
        assert ours[0] > ours[1] > 0
        assert theirs[0] == pytest.approx(4 * theirs[1], rel=0.02)
        assert ratio == pytest.approx([ours[0] / theirs[0], ours[1] / theirs[1]], rel=0.02)


def test_each_run_of_the_trainer_is_tested_against_both_opponents(capsys, monkeypatch):
    monkeypatch.setattr(strength, "TRAINING_RUNS", [(100, 7)])
    strength.main(["training", "--scale", "0.01"])
    (rows,) = tables(capsys)
    assert [(row[0], row[2]) for row in rows] == [(title, "7") for title in GAMES.values()]
    assert all(median(random) > median(heuristic) for *_, random, heuristic in rows)
