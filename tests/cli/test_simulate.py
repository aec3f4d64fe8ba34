"""`dinocards simulate` and `dinocards rules`, as a user runs them."""

import gc
import json
import sys
import tomllib
import tracemalloc
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest

import dinocards
from dinocards._cli import main, simulate
from dinocards._core import autoplay
from dinocards._util import progress
from dinocards.replays._writing import BUFFERED_STEPS
from tests import generated
from tests.helpers import python
from tests.sharing import threads_of_shared_calls


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in an empty folder, and give its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def report(run, line):
    status, out, err = run(f"simulate {line} --json")
    assert status == 0, err
    return json.loads(out)


@pytest.mark.slow
def test_simulate_runs_as_a_program(tmp_path):
    result = python("-m", "dinocards", "simulate", "super-tooth", "--games", "50", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    header, columns, *seats, speed = result.stdout.splitlines()
    assert header.startswith("super_tooth-v0: 50 games")
    assert "won" in columns
    assert [line.split()[:2] for line in seats] == [[str(seat), "random"] for seat in range(4)]
    assert "a second on numba" in speed


@pytest.mark.slow
def test_a_refusal_from_the_program_is_one_line(tmp_path):
    result = python("-m", "dinocards", "simulate", "chess", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.count("\n") == 1
    assert "unknown game 'chess'" in result.stderr


@pytest.mark.parametrize("file", ["games.jsonl", "games.jsonl.gz"])
def test_the_report_adds_up_the_recorded_games(run, name, file):
    found = report(run, f"{name} --players 3 --games 101 --batch 16 --max-steps 60 --record {file}")
    games = list(dinocards.replays.read(file))
    assert found["games"] == len(games) == len({game.seed for game in games}) == 101
    assert found["decisions"] == sum(len(game.actions) for game in games)
    assert found["truncated"] == sum(game.end == "truncated" for game in games)
    assert found["decisions_per_second"] == pytest.approx(found["decisions"] / found["seconds"])
    for seat, row in enumerate(found["seats"]):
        rewards = [(g.end == "finished") * (1 if seat in g.winners else -1) for g in games]
        assert (row["wins"], row["losses"]) == (rewards.count(1), rewards.count(-1))
        assert row["mean_reward"] == pytest.approx(np.mean(rewards))
    assert games[-1].batch().table(0)["winners"] == games[-1].winners


def test_the_seed_fixes_the_results_on_any_backend(run, name):
    def results(flags):
        found = report(run, f"{name} --games 60 --max-steps 50 {flags}")
        return found["decisions"], found["seats"]

    assert results("--seed 1 --backend numpy") == results("--seed 1 --threads 2")
    assert results("--seed 1") != results("--seed 2")


def test_a_second_thread_plays_part_of_a_large_run_to_the_same_results(run):
    results = []
    for threads in (1, 2):
        with threads_of_shared_calls() as shares:
            found = report(run, f"super_tooth --games 4096 --max-steps 50 --threads {threads}")
        assert bool(shares) == (threads == 2)
        results.append((found["decisions"], found["seats"]))
    assert results[0] == results[1]


def test_a_recording_does_not_depend_on_the_threads_or_on_when_play_pauses(run, monkeypatch):
    def recorded(threads):
        flags = f"--games 5000 --max-steps 40 --threads {threads} --record a.jsonl.gz --force"
        report(run, f"very_bad_lands {flags}")
        return Path("a.jsonl.gz").read_bytes()

    usual = recorded(1)
    assert recorded(3) == usual
    monkeypatch.setattr(autoplay, "_SECONDS_A_CALL", 0)  # a pause after each pass
    assert recorded(2) == usual


@pytest.mark.parametrize("size", [3, 8, 17, 40, 1000])
def test_the_games_are_those_of_the_default_batch_at_any_size(run, monkeypatch, size):
    monkeypatch.setattr(simulate, "DEFAULT_BATCH", 8)
    # Many of its deals end before any decision, and their seeds are passed over.
    rules = generated.super_tooth(3, [3], {"asteroid": 1}, exchange={1: 1}).options["ruleset"]
    Path("short.json").write_text(json.dumps(rules))
    game = dinocards.make("super_tooth", 3, ruleset=rules, max_steps=5)
    batch, expected = game.batch(8, autoreset=False, record=True), []
    for seed in (3, None, None, None, None, None):
        batch.reset(seed=seed)
        batch.play_out("heuristic")
        expected += [batch.replay(i) for i in range(8)]
    flags = "--players 3 --ruleset short.json --max-steps 5 --agents heuristic --seed 3"
    report(run, f"super-tooth {flags} --games 43 --batch {size} --record a.jsonl")
    found = dinocards.replays.read("a.jsonl")
    assert sorted((each.seed, each.digest) for each in found) == sorted(
        (each.seed, each.digest) for each in expected[:43]
    )


def test_each_seat_may_have_its_own_agent(run, name):
    found = report(run, f"{name} --players 2 --games 300 --agents random,heuristic")
    assert [seat["agent"] for seat in found["seats"]] == ["random", "heuristic"]
    assert found["seats"][1]["wins"] > 1.5 * found["seats"][0]["wins"]


class Remembering:
    history_window = 5

    def act(self, view):
        assert view.history.events.shape[:2] == (len(view), 5)
        return view.action_mask.argmax(axis=1)


def test_an_agent_gets_the_history_that_it_asks_for(run):
    agents = f"random,{__name__}:Remembering"
    report(run, f"very-bad-lands --players 2 --games 20 --agents {agents} --record a.jsonl")
    assert "20 games go as recorded" in run("replay a.jsonl --verify")[1]


class Tiring:
    """Plays games of two decisions, one at a time, and notes how many are in the file."""

    written: ClassVar[list[int]] = []

    def act(self, view):
        self.written.append(len(list(dinocards.replays.read("a.jsonl"))))
        if len(self.written) > 100:
            raise KeyboardInterrupt
        return view.action_mask.argmax(axis=1)


def test_games_are_written_soon_after_they_end_and_all_at_ctrl_c(run, monkeypatch):
    monkeypatch.setattr(Tiring, "written", [])
    flags = f"--games 1e6 --max-steps 2 --batch 1 --agents {__name__}:Tiring --record a.jsonl"
    assert run(f"simulate very-bad-lands {flags}")[0] == 130
    assert Tiring.written[2 + BUFFERED_STEPS] >= BUFFERED_STEPS // 2
    assert len(list(dinocards.replays.read("a.jsonl"))) == 50


def test_the_game_s_options_reach_the_games(run, tmp_path):
    (tmp_path / "short.toml").write_text('game = "very_bad_lands"\nlives = 1\n')
    flags = "--players 2 --dinosaurs oviraptor,none --reward zero_sum --ruleset short.toml"
    report(run, f"very-bad-lands --games 1 {flags} --record one.jsonl")
    (game,) = dinocards.replays.read("one.jsonl")
    assert (game.options["dinosaurs"], game.options["reward"]) == (["oviraptor", None], "zero_sum")
    assert len(game.actions) == 2


@pytest.mark.slow
def test_memory_does_not_grow_with_the_number_of_games(run):
    def peak(games):
        tracemalloc.start()
        try:
            report(run, f"very_bad_lands --games {games} --batch 128")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # CPython keeps up to 2,000 spare tuples of a size, so fill that store before measuring.
    gc.collect()
    report(run, "very_bad_lands --games 30000 --batch 128")
    assert peak(6000) < 1.25 * peak(600)


def test_a_long_run_shows_its_progress_on_a_terminal_only(run, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BEFORE_SHOWING", 0)
    assert "games/s" not in run("simulate super_tooth --games 20")[2]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "games/s" in run("simulate super_tooth --games 20")[2]


def test_rules_prints_a_file_that_gives_the_same_game(run, name, tmp_path):
    status, text, _ = run(f"rules {name}")
    (tmp_path / "rules.toml").write_text(text)
    assert status == 0
    assert "ASSUMED" in text
    assert dinocards.make(name, ruleset="rules.toml") == dinocards.make(name)
    as_json, as_toml = json.loads(run(f"rules {name} --json")[1]), tomllib.loads(text)
    assert dinocards.make(name, ruleset=as_json) == dinocards.make(name)
    if name == "very_bad_lands":  # programs read the JSON, so it keeps its keys
        assert as_json.pop("iguanodon") == {"cards": [3], "bonus": 10}
        assert as_toml.pop("powers")["iguanodon"] == {"card_bonus": {"3": 10}}
    assert as_json == as_toml


def test_rules_prints_the_ruleset_in_force_and_no_longer_calls_it_assumed(run, tmp_path):
    (tmp_path / "mine.toml").write_text('game = "super_tooth"\nexchange = { 2 = 1 }\n')
    text = run("rules super-tooth --ruleset mine.toml")[1]
    (line,) = [line for line in text.splitlines() if line.startswith("exchange")]
    assert tomllib.loads(line) == {"exchange": {"2": 1}}
    assert "ASSUMED" not in line


@pytest.mark.parametrize(
    ("line", "word"), [("", "simulate"), ("simulate -h", "--games"), ("rules --help", "--ruleset")]
)
def test_help(run, line, word):
    status, out, _ = run(line)
    assert status == 0
    assert word in out


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("simulat super_tooth", "'simulat'|simulate"),
        ("simulate", "GAME"),
        ("simulate chess", "'chess'|very_bad_lands, super_tooth"),
        ("simulate super_tooth --players 5", "2 to 4|5"),
        ("simulate super_tooth --players two", "--players|'two'"),
        ("simulate super_tooth --games 0", "--games|from 1|'0'"),
        ("simulate super_tooth --seed -1", "--seed|from 0"),
        ("simulate super_tooth --gmes 5", "--gmes|--help"),
        ("simulate super_tooth --agents randm", "'randm'|did you mean 'random'"),
        ("simulate super_tooth --agents random,random", "--agents|or 4|not 2"),
        ("simulate super_tooth --backend jax", "'jax'|numba, numpy"),
        ("simulate super_tooth --reward dense", "'dense'|win_loss"),
        ("simulate super_tooth --dinosaurs none", "super_tooth option 'dinosaurs'"),
        (
            "simulate super_tooth --record nowhere/games.jsonl",
            "nowhere/games.jsonl|the folder nowhere is missing",
        ),
        ("simulate super_tooth --record broken.toml", "broken.toml exists|--force"),
        ("rules super_tooth --ruleset missing.toml", "missing.toml|No such file"),
        ("rules super_tooth --ruleset broken.toml", "broken.toml|TOML|line 1"),
    ],
)
def test_a_mistake_gets_one_line(run, tmp_path, line, words):
    (tmp_path / "broken.toml").write_text("game = super_tooth\n")
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert err.startswith("dinocards: error: ")
    assert err.count("\n") == 1
    assert [word for word in words.split("|") if word not in err] == [], err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["game = super_tooth\n"]
