"""`dinocards bench`, at toy size. Nothing here asserts a speed."""

import json
import re

import numpy as np
import pytest

import dinocards
from dinocards._cli import bench, main, paths
from tests.sharing import threads_of_shared_calls


@pytest.fixture(autouse=True)
def short_warm_up(monkeypatch):
    monkeypatch.setattr(paths, "WARM_UP_STEPS", 3)
    monkeypatch.setattr(bench, "RECORDED_GAMES", 40)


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
    with threads_of_shared_calls() as shares:
        assert main(words.split()) == 0
    assert bool(shares) == (threads == 2)


def test_bench_shows_what_threads_gain_on_the_paths_that_have_them(capsys):
    words = ["bench", "super-tooth", "--paths", "play_out,aec", "--threads=2,3", "--seconds=.01"]
    with threads_of_shared_calls() as shares:
        main([*words, "--json"])
    report = json.loads(capsys.readouterr().out)
    assert (set(shares), report["results"]) == ({2, 3}, [])
    assert [list(row["speedups"]) for row in report["paths"]] == [["2", "3"], []]
    main(words)
    assert capsys.readouterr().out.count("x on ") == 2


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
