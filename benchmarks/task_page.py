"""Write docs/results.md and the README's headline scores, from the files in benchmarks/results.

python -m benchmarks.task_page
"""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.task_scores import AGENTS, ALIASES, RESULTS, TRAINED, can_have_a_score
from dinocards.agents import tasks

ROOT = Path(__file__).parents[1]
PAGE, README = ROOT / "docs/results.md", ROOT / "README.md"
IMAGES = ROOT / "docs/images"
HEADLINE = re.compile(r"(<!-- generated: scores -->\n).*?(<!-- end -->)", re.DOTALL)
HEADLINE_TASKS = ("lands-2", "lands-3-plain", "lands-4", "tooth-4")
HEADLINE_AGENTS = ("random", "heuristic", "pretrained", TRAINED, "champion-v1")
ORDER = ["random", "heuristic", "search", "pretrained", TRAINED, "champion-v1", "expert", "nash"]
Kept = dict[str, Any]

TEXT = """\
# Results

<!-- Written by `python -m benchmarks.task_page`. Change that script, and not this page. -->

These are the scores of the [built-in agents](agents.md) on the [tasks](tasks.md). The row
`train --task` is the [self-play trainer](selfplay.md) with its default settings, on the task's
budget. The shipped networks had other budgets, mostly far larger, so they are reference points and
not entries under the protocol.

A dash means that the agent cannot have that score. `search` and `expert` offer no probabilities, so
they have no exact one, and `nash` plays only the games that can be solved.

## Exact exploitability

This is what a best response gains in a game, where rewards are zero-sum. Lower is better, and 0 is
an equilibrium. One agent's score is exact, so it has no interval. `nash`'s shows only where its
solver stopped, and varies a little from one solution to the next.

{exact}

## Edge at frozen tables

This is how much more often the agent wins than the opponents that it replaces, in percentage
points. Higher is better. Brackets hold the 95% interval over deals.

{edge}

`heuristic` and `pretrained` sit at some of the tables themselves. `pretrained` also trained against
`heuristic`, and `search` assumes that its opponents are `heuristic`. `champion` has never trained
against any of the opponents. A score that names its deals played only that many at each table,
since the agent is slow, and is not the task's full score.

### The worst table

{worst}

## What a score costs

These are seconds of processor time on one core of a shared virtual machine with 2 vCPUs.

{cost}

## Repeating them

Each score is kept with its details in [a JSON file](formats.md#scores) under `benchmarks/results/`.
`dinocards evaluate TASK AGENT` repeats one. `python -m benchmarks.task_scores` measures those that
have no file yet, and `python -m benchmarks.task_page` writes this page.
"""


def kept(task: tasks.Task, agent: str) -> Kept | None:
    file = RESULTS / task.id / f"{agent}.json"
    return json.loads(file.read_text(encoding="utf-8")) if file.exists() else None


def table(head: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    rule = ["---"] * labels + ["--:"] * (len(head) - labels)
    return "\n".join(f"|{'|'.join(row)}|" for row in (head, rule, *rows))


def label(agent: str) -> str:
    moving = [name for name, fixed in ALIASES.items() if fixed == agent]
    return "`train --task`" if agent == TRAINED else ", ".join(f"`{n}`" for n in [*moving, agent])


def curves_file(task: tasks.Task) -> str:
    return f"baselines_{task.name}.png"


def number(score: Kept, value: float) -> str:
    if score["measure"] == "edge":
        return f"{100 * value:+.1f}"
    if value >= 1e-3:
        return f"{value:.4f}"
    return np.format_float_positional(round(value, 9), 1, fractional=False, trim="-")


def with_notes(score: Kept, part: Kept) -> str:
    text = number(score, part["value"])
    if score["interval"]:
        text += f" ({number(score, part['low'])} to {number(score, part['high'])})"
    if score["interval"] == "seeds":
        text += f", over {len(score['each'])} seeds"
    return text if score["full"] else f"{text}, {score['protocol']['deals']:,} deals"


def cell(task: tasks.Task, agent: str, worst: bool = False) -> str:
    if (score := kept(task, agent)) is None:
        return "not measured" if can_have_a_score(task, agent) else "-"
    if worst:
        return f"{with_notes(score, score['parts'][score['worst']])}, `{score['worst']}`"
    one_run = agent == TRAINED and len(score["each"]) == 1
    return with_notes(score, score) + ", one seed" * one_run


def scores(listed: Sequence[tasks.Task], worst: bool = False) -> str:
    rows = [
        [label(agent), *(cell(task, agent, worst) for task in listed)]
        for agent in sorted([*AGENTS, TRAINED], key=ORDER.index)
    ]
    return table(["Agent", *(f"`{task.id}`" for task in listed)], rows)


def costs(listed: Sequence[tasks.Task]) -> str:
    def seconds(task: tasks.Task, agent: str, key: str) -> str:
        return f"{score[key]:,.1f}" if (score := kept(task, agent)) else "not measured"

    rows = [
        [
            f"`{task.id}`",
            seconds(task, ALIASES["champion"], "cpu_seconds"),
            seconds(task, TRAINED, "training_cpu_seconds"),
        ]
        for task in listed
    ]
    return table(["Task", "Scoring `champion`", "Training for the budget, without a curve"], rows)


def page() -> str:
    listed = [*map(tasks.get, tasks.names())]
    by_edge = [task for task in listed if task.measure == "edge"]
    return TEXT.format(
        exact=scores([task for task in listed if task not in by_edge]),
        edge=scores(by_edge),
        worst=scores(by_edge, worst=True),
        cost=costs(listed),
    )


def readme() -> str:
    def row(task: tasks.Task) -> list[str]:
        about = "Edge in points" if task.measure == "edge" else "Exploitability"
        found = [kept(task, agent) for agent in HEADLINE_AGENTS]
        return [f"`{task.name}`", about, *(number(s, s["value"]) if s else "" for s in found)]

    head = ["Task", "Score", *(label(agent).partition(",")[0] for agent in HEADLINE_AGENTS)]
    headline = table(head, [row(tasks.get(name)) for name in HEADLINE_TASKS], labels=2)
    text, count = HEADLINE.subn(rf"\1\n{headline}\n\n\2", README.read_text(encoding="utf-8"))
    if count != 1:
        raise ValueError(f"{README} must have one block that is marked `generated: scores`")
    return text


def write() -> None:
    PAGE.write_text(page(), encoding="utf-8")
    README.write_text(readme(), encoding="utf-8")


if __name__ == "__main__":
    write()
