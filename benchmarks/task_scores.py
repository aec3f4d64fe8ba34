"""Score the built-in agents on the tasks, for the page of results.

    python -m benchmarks.task_scores --tasks lands-2 --agents nash

Each score is kept as benchmarks/results/TASK/AGENT.json as soon as it is known, and one that is
there is not measured again. `python -m benchmarks.task_page` then writes the page.
"""

import argparse
import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dinocards.agents import tasks
from dinocards.agents._loading import NAMED_AGENTS
from dinocards.agents.tasks._tables import _par

RESULTS = Path(__file__).parent / "results"
TUNING = RESULTS / "tuning.json"
TRAINED = "selfplay"  # the default trainer, on the task's budget
# benchmarks/task_baselines.py trains these.
BASELINES = (TRAINED, "ppo", "mmd", "history")
BASELINE_TASKS = ("lands-2-plain", "lands-3-plain", "lands-2", "lands-4", "tooth-2")
ALIASES = {"champion": "champion-v2"}  # a name that moves is kept under the one that does not
AGENTS = [name for name in NAMED_AGENTS if name not in ALIASES]
SEARCHERS = ("search", "expert")
SOLVED = ("lands-2-plain", "lands-3-plain", "lands-4-plain", "lands-2")


def can_have_a_score(task: tasks.Task, agent: str) -> bool:
    if agent == "nash":
        return task.name in SOLVED
    return task.measure == "edge" or agent not in SEARCHERS


def measured(task: tasks.Task, entrants: Any, deals: int | None = None) -> dict[str, Any]:
    _par.cache_clear()  # or the time would depend on which agents came before
    started = time.process_time()
    score = task.evaluate(entrants, deals=deals, threads=1, progress=True)
    print(score, end="\n\n", flush=True)
    seconds = (time.process_time() - started) / len(score.each)
    return score.to_dict() | {"cpu_seconds": round(seconds, 1)}


def keep(file: Path, facts: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"{json.dumps(facts, indent=1)}\n", encoding="utf-8")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tasks", nargs="+", default=tasks.names())
    parser.add_argument("--agents", nargs="+", choices=AGENTS, default=AGENTS)
    parser.add_argument("--deals", type=int, help="at each table, for search and expert")
    parser.add_argument("--out", type=Path, default=RESULTS)
    args = parser.parse_args(argv)
    for task in map(tasks.get, args.tasks):
        for agent in args.agents:
            file = args.out / task.id / f"{agent}.json"
            if can_have_a_score(task, agent) and not file.exists():
                keep(file, measured(task, agent, args.deals if agent in SEARCHERS else None))
    return 0


if __name__ == "__main__":
    sys.exit(main())
