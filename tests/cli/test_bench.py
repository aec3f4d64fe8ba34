"""`dinocards bench` and the scripts on speed, at toy size. Nothing here asserts a speed."""

import json
import os
import re
import time

import numpy as np
import pytest

import dinocards
from benchmarks import copies, endurance, history, scaling, startup, throughput
from dinocards._cli import bench, main, paths
from dinocards._cli.bench import Rate
from tests.sharing import shares_of_other_threads


@pytest.fixture(autouse=True)
def short_warm_up(monkeypatch):
    monkeypatch.setattr(paths, "WARM_UP_STEPS", 3)
    monkeypatch.setattr(bench, "RECORDED_GAMES", 40)
    monkeypatch.setattr(copies, "WARM_UP_STEPS", 3)


def test_bench_has_a_row_for_each_game_backend_size_and_thread_count(capsys):
    assert (
        main(["bench", "--batch", "1,5000", "--threads", "1,2", "--seconds", ".01", "--json"]) == 0
    )
    report = json.loads(capsys.readouterr().out)
    assert report["machine"]["versions"]["numpy"] == np.__version__
    assert [(r["game"], r["backend"], r["batch"], r["threads"]) for r in report["results"]] == [
        (game, backend, size, threads)
        for game in ("very_bad_lands-v0", "super_tooth-v0")
        for backend, counts in (("numba", (1, 2)), ("numpy", (1,)))
        for size in (1, 5000)
        for threads in counts
    ]
    assert min(row["decisions_per_second"] for row in report["results"]) > 0
    assert report["paths"] == []


@pytest.mark.parametrize("threads", [1, 2])
def test_bench_uses_the_threads_that_it_names(threads):
    words = f"bench super-tooth --backend numba --batch 5000 --threads {threads} --seconds .01"
    with shares_of_other_threads() as shares:
        assert main(words.split()) == 0
    assert bool(shares) == (threads == 2)


def test_bench_prints_a_table_with_the_sizes_of_the_game(capsys):
    main(["bench", "super-tooth", "--players", "2", "--batch", "8", "--seconds", ".01"])
    size = dinocards.make("super_tooth", 2).observation_size
    assert f"super_tooth-v0: 2 players, {size} features" in capsys.readouterr().out


@pytest.mark.slow
def test_without_flags_bench_measures_every_path_and_the_batches(capsys, monkeypatch):
    monkeypatch.setattr(bench, "SIZES", (8,))
    assert main(["bench", "very-bad-lands", "--seconds", ".001", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [row["path"] for row in report["paths"] if row["per_second"] > 0] == list(paths.PATHS)
    assert [row["batch"] for row in report["results"]] == [8, 8]


def test_bench_measures_the_paths_named_and_says_why_one_is_skipped(capsys):
    words = ["very-bad-lands", "--players", "7", "--seconds", ".001", "--paths", "gymnasium"]
    assert main(["bench", *words]) == 0
    *_, heading, _, random, heuristic, pretrained = capsys.readouterr().out.splitlines()
    assert heading.startswith("very_bad_lands-v0: 7 players")
    assert re.fullmatch(r"Gymnasium env, against random +[\d,]+ .* steps", random)
    assert heuristic.startswith("Gymnasium env, against heuristic")
    assert re.search(r"pretrained +skipped: .*dinocards train", pretrained)


def test_the_recording_that_bench_times_is_of_the_game_given(monkeypatch):
    def read(path):
        found.extend(dinocards.replays.read(path))
        return ["a decision"]

    found = []
    monkeypatch.setattr(dinocards.replays, "transitions", read)
    words = "bench very-bad-lands --players 3 --dinosaurs none --seconds .001 --paths transitions"
    assert main(words.split()) == 0
    assert {(len(each.players), each.options["dinosaurs"]) for each in found} == {(3, "none")}


@pytest.mark.parametrize(
    "words", [["--seconds", "nan"], ["--backend", "cuda"], ["--paths", "nowhere"]]
)
def test_bench_refuses_in_one_line(capsys, words):
    assert main(["bench", *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words[1] in line


def test_ratios_are_taken_round_by_round_over_the_faster_form_of_pgx():
    speeds = {
        throughput.Row("Very Bad Lands", "Numba", 4096): [80, 40, 90],
        throughput.Row("Super Tooth", "Numba", 4096): [50, 25, 60],
        throughput.PGX_LEDUC._replace(form="stepped"): [5, 5, 50],
        throughput.PGX_LEDUC._replace(form="lax.scan"): [10, 5, 15],
    }
    assert throughput.ratios(speeds) == {
        "Numba, batch 4,096, over Pgx Leduc": [Rate(8, 6, 8), Rate(5, 4, 5)]
    }


@pytest.mark.slow
def test_the_comparison_writes_a_table_and_a_plot(tmp_path):
    toy = ["--sizes", "1", "8", "--seconds", ".01", "--rounds", "2"]
    throughput.main(["--alone", *toy, "--out", str(tmp_path)])
    assert "| outputs alone | 8 |" in (tmp_path / "throughput.md").read_text()
    assert (tmp_path / "throughput.png").read_bytes().startswith(b"\x89PNG")


def test_the_cost_of_copies_is_reported_for_each_game_and_backend(capsys):
    copies.main(["--batch", "8", "--seconds", ".01"])
    costs = re.findall(r": clone ([\d.]+) steps, resample ([\d.]+) steps", capsys.readouterr().out)
    assert len(costs) == 4
    assert min(float(cost) for pair in costs for cost in pair) > 0


def test_a_history_s_memory_does_not_grow_with_the_length_of_a_game(capsys):
    history.main(["--batch", "2048", "--rounds", "1", "--steps", "40", "400"])
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[1] for line in lines[::2]] == ["history=64"] * 2
    for line in lines[1::2]:
        (early, few), (late, many) = re.findall(r"([\d.]+) MB at ([\d,]+) events", line)
        assert int(many.replace(",", "")) > 3 * int(few) > 3 * history.WINDOW
        assert float(late) <= 1.05 * float(early)


def test_a_long_run_checks_its_invariants(name, monkeypatch):
    assert "40,960 decisions" in endurance.run(name, 40_000)
    whole = endurance.whole_deck(dinocards.make(name))
    monkeypatch.setattr(endurance, "whole_deck", lambda game: whole + whole)
    with pytest.raises(SystemExit, match="cards conserved"):
        endurance.run(name, 40_000)


@pytest.mark.slow
def test_scaling_reports_memory_for_each_size(capsys):
    scaling.main(["--games", "very_bad_lands", "--scale", ".001"])
    peaks = [int(each) for each in re.findall(r"(\d+) MiB", capsys.readouterr().out)]
    assert len(peaks) == 9
    assert 10 < min(peaks) <= max(peaks) < 2000


@pytest.mark.slow
def test_start_up_is_timed_to_the_first_step():
    started = time.time()
    report = startup.first_step("super_tooth", os.environ.get("NUMBA_CACHE_DIR", ""))
    assert 0 < float(re.match(r"(\d+\.\d\d) s", report)[1]) <= time.time() - started + 0.01
