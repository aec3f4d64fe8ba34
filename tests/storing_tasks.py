"""What tests/stored keeps of each task: `heuristic`'s score, and all that the task's id fixes.

After adding a task, score `heuristic` with `python -m benchmarks.task_scores`, and then run
`python -m tests.storing_tasks`. It only adds.
"""

import json

from benchmarks.task_page import kept
from dinocards.agents import tasks
from dinocards.agents._fingerprints import fingerprint_of
from dinocards.agents.tasks._opponents import policy_of
from tests.storing import STORED, load

FEW_DEALS = 60


def fixed_by(task):
    seated = getattr(task._measure, "opponents", [])
    return {
        "protocol": task._protocol(task._measure),
        "fingerprint": task.game.fingerprint,
        "opponents": {name: fingerprint_of(policy_of(name, task.game)) for name in seated},
        "curve": task._curve.protocol(),
    }


def on_few_deals(task):
    parts = task.evaluate("heuristic", deals=FEW_DEALS).parts
    return {table: part.value for table, part in parts.items()}


def main():
    stored = load("tasks.json")
    for task in map(tasks.get, tasks.names()):
        if task.id not in stored and (score := kept(task, "heuristic")):
            heuristic = {key: score[key] for key in ("value", "low", "high", "parts")}
            few = {"few_deals": on_few_deals(task)} if task.measure == "edge" else {}
            stored[task.id] = {"fixed": fixed_by(task), "heuristic": heuristic} | few
    (STORED / "tasks.json").write_text(f"{json.dumps(stored, indent=1)}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
