"""The page of results, the files behind it, and the scripts that write them."""

import json
from itertools import pairwise

import pytest

from benchmarks import task_baselines, task_opponents, task_page, task_scores, task_tuning
from dinocards import agents
from dinocards.agents import tasks
from dinocards.agents._fingerprints import fingerprint_of
from dinocards.agents.tasks._opponents import WEIGHTS

ALL = [*map(tasks.get, tasks.names())]
every_task = pytest.mark.parametrize("task", ALL, ids=lambda task: task.id)


def test_the_page_and_the_readme_are_current():
    advice = "run python -m benchmarks.task_page"
    assert task_page.PAGE.read_text(encoding="utf-8") == task_page.page(), advice
    assert task_page.README.read_text(encoding="utf-8") == task_page.readme(), advice


@every_task
def test_the_kept_scores_are_of_the_agents_that_have_those_names_now(task):
    for name in {*task_scores.AGENTS, *task_scores.ALIASES} - {"nash"}:
        if score := task_page.kept(task, task_scores.ALIASES.get(name, name)):
            now = fingerprint_of(agents.load(name, task.game))
            assert (score["task"], score["agents"][0]["fingerprint"]) == (task.id, now), name


@every_task
def test_every_task_ranks_the_shipped_agents_as_their_own_games_do(task):
    ranked = ("champion-v1", "pretrained", "heuristic", "random")
    for better, worse in pairwise(task_page.kept(task, name) for name in ranked):
        if task.measure == "edge":
            assert better["low"] > worse["high"]
        else:
            assert better["value"] < worse["value"]


@every_task
def test_the_second_champion_scores_no_worse_than_the_first(task):
    first, second = (task_page.kept(task, f"champion-v{n}")["value"] for n in (1, 2))
    assert second >= first if task.measure == "edge" else second < first


def test_a_score_is_kept_as_a_file_and_not_measured_again(tmp_path, monkeypatch):
    words = ["--tasks", "lands-2-plain", "--agents", "random", "search", "--out", str(tmp_path)]
    task_scores.main(words)
    (file,) = tmp_path.glob("*/*")
    published = task_page.kept(tasks.get("lands-2-plain"), "random")
    assert json.loads(file.read_text())["value"] == pytest.approx(published["value"])
    monkeypatch.setattr(task_scores, "measured", lambda *given: pytest.fail("measured again"))
    task_scores.main(words)


@pytest.mark.slow
def test_one_script_trains_the_baselines_and_draws_their_curves(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    words = f"--tasks lands-2-plain --methods ppo history --seeds 1 --steps 65536 --out {tmp_path}"
    task_baselines.main(words.split())
    for method in ("ppo", "history"):
        kept = json.loads((tmp_path / "lands-2-plain-v1" / f"{method}.json").read_text())
        (curve,) = kept["curves"]
        assert [*curve] == ["32768", "65536"]
        assert curve["32768"] > curve["65536"] == kept["value"]
    assert (tmp_path / "baselines_lands-2-plain.png").exists()
    monkeypatch.setattr(task_baselines, "baseline", lambda *given: pytest.fail("trained again"))
    task_baselines.main(words.split())


def test_a_trial_without_a_score_is_run(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    trial = {"algorithm": "mmd", "steps": 1, "seed": 100, "adam": False, "settings": {"tables": 8}}
    task_scores.keep(file := tmp_path / "t", [trial | {"scores": {"lands-2": 7, "tooth-2": None}}])
    monkeypatch.setattr(task_tuning, "TUNING", file)
    monkeypatch.setattr(task_tuning, "GAMES", 100)
    task_tuning.main()
    scores = json.loads(file.read_text())[0]["scores"]
    assert scores["lands-2"] == 7
    assert 0 <= scores["tooth-2"] < 0.2  # as an untrained network wins


def test_the_script_trains_the_opponents_that_ship(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr(task_opponents, "GAMES", [("super_tooth", 2)])
    task_opponents.main(["--out", str(tmp_path), "--scale", "0"])
    shipped = [file for file in WEIGHTS.iterdir() if "super_tooth-v0-2" in file.name]
    game = tasks.get("tooth-2").game
    for file in shipped:
        theirs, ours = (agents.load(f, game).weights()[0] for f in (file, tmp_path / file.name))
        assert [layer.weight.shape for layer in theirs] == [layer.weight.shape for layer in ours]
    assert len(shipped) == len(task_opponents.RECIPES)
