"""The benchmarks of speed and memory, at toy size. Nothing here asserts a speed."""

import os
import sys
import time

import pytest

import dinocards
from benchmarks import memory, speed, startup, threads
from benchmarks.tables import short
from dinocards._cli import paths
from dinocards.agents.selfplay import Settings
from tests.benchmarks.reading import median, tables


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (0.57, "0.570"),
        (11, "11.0"),
        (505.4, "505"),
        (999.7, "1.00k"),
        (189_400, "189k"),
        (16.64e6, "16.6M"),
    ],
)
def test_a_figure_has_three_digits(number, text):
    assert short(number) == text


def test_ratios_are_taken_round_by_round_over_the_faster_form_of_a_peer():
    speeds = {
        ("very_bad_lands", "Batch of 4,096, random"): [80, 40, 90],
        ("super_tooth", "Batch of 4,096, random"): [50, 25, 60],
        ("Pgx Leduc", "scanned"): [10, 5, 15],
        ("Pgx Leduc", "stepped"): [5, 5, 50],
    }
    assert list(speed.ratios(speeds)) == [
        ["Batch of 4,096, random", "Pgx Leduc", "8.00 (7.00 to 8.00)", "5.00 (4.50 to 5.00)"]
    ]


@pytest.mark.slow
def test_every_path_gets_a_speed_for_each_game(capsys, monkeypatch, tmp_path):
    pytest.importorskip("sb3_contrib")
    monkeypatch.setattr(paths, "WARM_UP_STEPS", 3)
    monkeypatch.setattr(speed, "POSITIONS", 2)
    toy = "--no-peers --seconds .001 --rounds 1 --sizes 1 4096 --games 40"
    speed.main([*toy.split(), "--plot", str(tmp_path / "plot.png")])
    rates, ratios = tables(capsys)
    found = {path: [*map(median, cells)] for path, _, *cells in rates}
    assert list(found) == ["Batch of 4,096, all cores", *speed.PATHS]
    assert min(map(min, found.values())) > 0
    path, baseline, very_bad_lands, _ = ratios[0]
    assert median(very_bad_lands) == pytest.approx(found[path][0] / found[baseline][0], rel=0.02)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_threads_are_compared_with_processes(capsys, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())  # which the script changes
    threads.main(["--only", "play_out", "--threads", "2", "--rounds", "1", "--seconds", ".001"])
    ((path, *cells),) = tables(capsys)[0]
    assert path == "play_out of 4,096, heuristic"
    assert [median(cell) > 0 for cell in cells] == [True] * 4


def test_a_rollout_of_training_can_be_timed():
    pytest.importorskip("torch")
    setting = paths.Setting(dinocards.make("super_tooth"))
    assert threads.rollouts(setting)() == Settings().tables * Settings().rollout


@pytest.mark.slow
def test_start_up_is_timed_to_the_first_step():
    cache, started = os.environ.get("NUMBA_CACHE_DIR", ""), time.time()
    seconds = startup.first_step("super_tooth", "The same batch again", cache)
    assert 0 < seconds <= time.time() - started


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_is_measured_for_each_job(capsys, monkeypatch):
    monkeypatch.setattr(memory, "GAMES", {"very_bad_lands": "Very Bad Lands"})
    memory.main(["--games", "20"])
    (rows,) = tables(capsys)
    assert [job for job, _ in rows] == list(memory.JOBS)
    assert all(10 < median(peak) < 1000 for _, peak in rows)
