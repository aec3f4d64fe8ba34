"""Training on a task, and plotting the curves."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from dinocards import agents
from dinocards.agents import selfplay, tasks
from dinocards.agents.tasks._opponents import WEIGHTS
from dinocards.agents.tasks._plot import band, curves_of

pytest.importorskip("torch")

TOOTH = tasks.get("tooth-2")
# The real task, but for a budget and a curve that take a moment.
QUICK = replace(
    TOOTH, steps=2048, _curve=replace(TOOTH._curve, tables=TOOTH._curve.tables[:1], deals=20)
)
SETTINGS = selfplay.Settings(tables=16, rollout=16, width=8)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return folder, selfplay.train(QUICK, folder, settings=SETTINGS)


def test_a_run_has_the_task_s_budget_and_its_score_as_the_curve(run):
    folder, result = run
    assert (result.steps, result.task, result.arena) == (2048, "tooth-2-v1", [])
    assert [point["steps"] for point in result.curve] == list(range(256, 2049, 256))
    assert result.curve[-1] == {"steps": 2048} | QUICK.curve_score(folder)._asdict()
    saved = json.loads((folder / "run.json").read_text())
    assert (saved["task"], saved["curve"]) == (result.task, result.curve)
    assert (folder / "curve.png").stat().st_size


def test_measuring_the_curve_does_not_change_what_is_learned(run):
    plain = selfplay.train(QUICK.game, steps=2048, settings=replace(SETTINGS, arena_games=0))
    assert plain.agent.fingerprint == run[1].agent.fingerprint


def test_a_stopped_run_goes_on_with_its_task_and_no_other(tmp_path):
    settings = replace(SETTINGS, arena_every=1024)
    first = selfplay.train(QUICK, tmp_path, settings=settings, callback=lambda _: False)
    with pytest.raises(ValueError, match="is on the task tooth-2-v1"):
        selfplay.train(QUICK.game, tmp_path, resume=True)
    whole = selfplay.train(QUICK, tmp_path, resume=True)
    assert whole.curve[:1] == first.curve
    assert [point["steps"] for point in whole.curve] == [256, 1024, 2048]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"opponent": "heuristic"}, "heuristic sits at the tables of tooth-2-v1"),
        ({"opponent": ["random", "pretrained"]}, "pretrained sits at the tables"),
        ({"opponent": agents.load("pretrained", TOOTH.game, greedy=True)}, "sits at the tables"),
        ({"opponent": str(WEIGHTS / "naive-super_tooth-v0-2.safetensors")}, "sits at the tables"),
        ({"init": "champion"}, "counts from random weights"),
        ({"minutes": 1}, "give steps and not minutes"),
    ],
)
def test_what_the_protocol_forbids_is_refused_and_nothing_is_written(options, complaint, tmp_path):
    with pytest.raises(ValueError, match=complaint):
        selfplay.train(QUICK, tmp_path / "run", settings=SETTINGS, **options)
    assert not (tmp_path / "run").exists()


def test_a_run_is_saved_if_its_curve_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks.Task, "curve_score", lambda *given, threads: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        selfplay.train(QUICK, tmp_path, settings=SETTINGS)
    assert json.loads((tmp_path / "run.json").read_text())["steps"] == 256


def test_other_opponents_are_allowed():
    settings = replace(SETTINGS, arena_games=0)
    assert selfplay.train(QUICK, steps=256, settings=settings, opponent="random").steps == 256


def test_a_network_that_could_have_no_exact_score_is_refused_before_it_trains():
    from tests.networks import Recurrent

    with pytest.raises(ValueError, match='history_scope = "round"'):
        selfplay.train(tasks.get("lands-3"), settings=SETTINGS, network=Recurrent)


def test_a_band_is_student_s_interval_where_all_runs_have_scores():
    runs = [{0: 0.0, 10: 0.2, 20: 0.9}, {0: 0.1, 20: 0.5, 30: 0.6}, {10: 0.7, 20: 0.1}]
    steps, mean, low, high = band("a", curves_of({"a": runs}, "any")["a"])
    at_ten = [0.2, 0.3, 0.7]
    assert steps.tolist() == [10, 20]
    assert mean == pytest.approx([0.4, 0.5])
    assert (low[0], high[0]) == pytest.approx(
        stats.t.interval(0.95, 2, 0.4, stats.sem(at_ten)), 1e-3
    )


def test_a_plot_has_a_line_and_a_band_for_each_method_and_the_references(run, tmp_path):
    methods = {"ours": [*run], "$yours": {0: -0.5, 2000: 0.1}}
    (axes,) = QUICK.plot(methods, tmp_path / "curves.png", references=["heuristic"]).axes
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    assert labels == ["ours (2 seeds)", "$yours (1 seed)", "heuristic"]
    ours, _, level = (np.array(line.get_ydata()) / 100 for line in axes.lines)
    assert ours == pytest.approx([point["value"] for point in run[1].curve])
    assert level == pytest.approx(QUICK.curve_score("heuristic").value)
    assert len(axes.collections) == 2
    with pytest.raises(FileExistsError):
        QUICK.plot(methods, tmp_path / "curves.png")


def test_runs_that_cannot_be_plotted_are_named(run, tmp_path):
    with pytest.raises(ValueError, match="trained on tooth-2-v1, not on tooth-4-v1"):
        tasks.get("tooth-4").plot({"a": run[0]})
    with pytest.raises(FileNotFoundError, match=r"has no run\.json"):
        QUICK.plot({"a": tmp_path})
    with pytest.raises(ValueError, match="no range of decisions in common"):
        QUICK.plot({"a": [{1: 0.1}, {2: 0.1}]})
