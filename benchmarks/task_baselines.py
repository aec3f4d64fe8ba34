"""Train the baselines under the tasks' protocol, draw their curves, and write the page of results.

    python -m benchmarks.task_baselines

A method's score and curves on a task are kept as benchmarks/results/TASK/METHOD.json as soon as its
seeds are trained. One that is there is not trained again, so delete the files that are to be
repeated.
"""

import argparse
import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks import task_page
from benchmarks.task_scores import BASELINE_TASKS, BASELINES, RESULTS, keep, measured
from dinocards import Agent
from dinocards.agents import selfplay, tasks

CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)  # of the budget. Exact scores are slow, so there are few


def trained(task: tasks.Task, method: str, seed: int, steps: int) -> tuple[dict[int, Agent], float]:
    """The agent at each point of the curve, by decisions, and the processor seconds of the run."""
    options: dict[str, Any] = {"algorithm": task_page.method_name(method)}
    if method == "history":
        from benchmarks.task_history import Recent

        options = {"network": Recent}
    points: dict[int, Agent] = {}

    def note(progress: selfplay.Progress) -> None:
        if sum(progress.steps >= share * steps for share in CURVE_SHARES) > len(points):
            points[progress.steps] = progress.agent

    started, settings = time.process_time(), selfplay.Settings(arena_games=0)
    selfplay.train(task, steps=steps, seed=seed, settings=settings, callback=note, **options)
    return points, time.process_time() - started


def baseline(task: tasks.Task, method: str, seeds: int, steps: int) -> dict[str, Any]:
    runs, seconds = zip(*(trained(task, method, seed, steps) for seed in range(seeds)), strict=True)
    facts = measured(task, {f"seed {seed}": run[max(run)] for seed, run in enumerate(runs)})
    curves = []
    for run, score in zip(runs, facts["each"], strict=True):
        known = {max(run): score} if task.curve_summary == task.summary else {}
        curves.append(
            {at: known.get(at) or task.curve_score(run[at], threads=1).value for at in run}
        )
    return facts | {"training_cpu_seconds": round(sum(seconds) / seeds, 1), "curves": curves}


def draw(task: tasks.Task, results: Path, images: Path) -> None:
    methods = {}
    for method in BASELINES:
        if (file := results / task.id / f"{method}.json").exists():
            curves = json.loads(file.read_text(encoding="utf-8"))["curves"]
            name = task_page.method_name(method)
            methods[name] = [{int(at): value for at, value in each.items()} for each in curves]
    task.plot(methods, images / task_page.curves_file(task), references=(), overwrite=True)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tasks", nargs="+", default=BASELINE_TASKS)
    parser.add_argument("--methods", nargs="+", choices=BASELINES, default=BASELINES)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, help="in place of the tasks' budget")
    parser.add_argument("--out", type=Path, help="a folder for all files; no page is then written")
    args = parser.parse_args(argv)
    if args.steps and not args.out:
        parser.error("the page is for the tasks' own budget, so --steps needs --out")
    results, images = args.out or RESULTS, args.out or task_page.IMAGES
    for task in map(tasks.get, args.tasks):
        for method in args.methods:
            if not (file := results / task.id / f"{method}.json").exists():
                keep(file, baseline(task, method, args.seeds, args.steps or task.steps))
        if args.out or task.name in BASELINE_TASKS:
            draw(task, results, images)
    if not args.out:
        task_page.write()
    return 0


if __name__ == "__main__":
    sys.exit(main())
