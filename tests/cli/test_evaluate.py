"""`dinocards evaluate` and `dinocards train --task`, as a user runs them."""

import json

import pytest

from dinocards.agents import tasks
from tests.cli.test_simulate import run  # noqa: F401 (a fixture)

# ruff: noqa: F811


def test_without_a_task_the_tasks_are_listed(run):
    ids = [tasks.get(name).id for name in tasks.names()]
    assert [line.split()[0] for line in run("evaluate")[1].splitlines()[1:]] == ids
    assert [each["id"] for each in json.loads(run("evaluate --json")[1])["tasks"]] == ids


def test_the_command_gives_the_score_that_python_does(run):
    score = tasks.get("tooth-4").evaluate(["random", "pretrained"], deals=5, seed=2)
    line = "evaluate tooth-4 random pretrained --deals 5 --seed 2"
    assert json.loads(run(f"{line} --json")[1]) == score.to_dict()
    assert run(line)[:2] == (0, f"{score}\n")


def test_a_run_on_a_task_ends_at_the_score_that_its_folder_gets(run):
    pytest.importorskip("torch")
    status, out, err = run("train --task lands-2-plain --steps 512 --tables 16 --out mine")
    assert status == 0, err
    value = out.partition("exact exploitability: ")[2].split()[0]
    assert "the budget of lands-2-plain-v1 is 10,000,000 decisions" in out
    assert f"exploitability {value} (exact)" in run(out.rpartition("run: dinocards ")[2])[1]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("evaluate lands-5 random", "task"),
        ("evaluate lands-4", "name an agent"),
        ("evaluate lands-4 nowhere", "missing checkpoint"),
        ("evaluate lands-2-plain search", "cannot have an exact score, because"),
        ("train --out mine --steps 1", "give a GAME or --task"),
        ("train super-tooth --task tooth-2 --out mine", "not both"),
        ("train --task tooth-2 --players 3 --out mine", "takes no game options"),
    ],
)
def test_a_mistake_gets_one_line(run, line, complaint):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert complaint in err
