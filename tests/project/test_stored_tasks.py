"""A task's id means the same in every release.

If one of these fails, do not store it afresh: undo the change, or make it a new version. To change
an agent that sits at the tables, such as `heuristic`, keep its old form for the old tasks.
"""

import pytest

from benchmarks.task_page import kept
from dinocards.agents import tasks
from tests.storing import load
from tests.storing_tasks import FEW_DEALS, fixed_by, on_few_deals

TASKS = load("tasks.json")


def test_every_task_is_stored():
    assert {tasks.get(name).id for name in tasks.names()} <= set(TASKS)


@pytest.mark.parametrize("task_id", TASKS)
def test_the_game_budget_and_opponents_are_the_stored_ones(task_id):
    assert fixed_by(tasks.get(task_id)) == TASKS[task_id]["fixed"]


@pytest.mark.parametrize("task_id", [key for key in TASKS if "few_deals" in TASKS[key]])
def test_the_first_deals_at_each_table_go_as_they_did(task_id):
    task, stored = tasks.get(task_id), TASKS[task_id]["few_deals"]
    found, one_game = on_few_deals(task), 1 / (FEW_DEALS * task.game.num_players)
    # A processor that rounds a network's probabilities otherwise may turn a game, very rarely.
    assert list(found) == list(stored)
    assert sum(abs(found[table] - stored[table]) for table in stored) < 1.5 * one_game


def test_the_quickest_exact_score_is_the_stored_one():
    task_id = "lands-2-plain-v1"
    score = tasks.get(task_id).evaluate("heuristic", threads=1)
    assert score.value == pytest.approx(TASKS[task_id]["heuristic"]["value"], abs=1e-9)


@pytest.mark.parametrize("task_id", TASKS)
def test_the_published_scores_of_heuristic_are_the_stored_ones(task_id):
    published, stored = kept(tasks.get(task_id), "heuristic"), TASKS[task_id]["heuristic"]
    for key in ("value", "low", "high"):
        assert published[key] == pytest.approx(stored[key], abs=1e-4)
