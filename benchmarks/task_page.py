"""Write docs/results.md and the README's headline scores, from the files in benchmarks/results.

python -m benchmarks.task_page
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.task_scores import (
    AGENTS,
    ALIASES,
    BASELINE_TASKS,
    BASELINES,
    RESULTS,
    TRAINED,
    TUNING,
    can_have_a_score,
)
from dinocards.agents import tasks

ROOT = Path(__file__).parents[1]
PAGE, README = ROOT / "docs/results.md", ROOT / "README.md"
IMAGES = ROOT / "docs/images"
HEADLINE = re.compile(r"(<!-- generated: scores -->\n).*?(<!-- end -->)", re.DOTALL)
HEADLINE_TASKS = ("lands-2", "lands-3-plain", "lands-4", "tooth-4")
HEADLINE_AGENTS = ("random", "heuristic", "pretrained", TRAINED, "champion-v2")
ORDER = [
    "random",
    "heuristic",
    "search",
    "pretrained",
    "champion-v1",
    "champion-v2",
    "expert",
    "nash",
]
Kept = dict[str, Any]

TEXT = """\
# Results

<!-- Written by `python -m benchmarks.task_page`. Change that script, and not this page. -->

This page has the scores on the [tasks](tasks.md) of [baselines](#baselines), which were trained
under the tasks' protocol, and of the [built-in agents](#the-built-in-agents).

## Baselines

`default`, `ppo` and `mmd` are the [algorithms](algorithms.md) of the self-play trainer, as
`dinocards train --task TASK --algorithm NAME` runs them. `history` is the default algorithm with
[a network](../benchmarks/task_history.py) that also reads the player's last eight
[events](history.md), which in Very Bad Lands are those of the present round.

Each score is the mean over the seeds 0, 1 and 2, with its 95% interval over seeds, unless it says
that it has one seed. Lower is better for an [exploitability](#exact-exploitability), and higher for
an [edge](#edge-at-frozen-tables), which is in percentage points.

{baselines}

These are the worst tables of the tasks that are scored by edge:

{baselines_worst}

All had the same number of decisions, but not the same time. These are the processor seconds of one
run, on a shared machine, where they vary by about a third with its load:

{baselines_cost}

### Learning curves

Each curve has a point after an eighth, a quarter, a half and all of the budget. Some use
[a cheaper measure](tasks.md#learning-curves) than the score. The default spends most of its entropy
bonus early, so its early points understate what a shorter run of it would reach.

{curves}

### How the settings were chosen

Each algorithm has one set of settings for all tasks. The trials below used other seeds than the
baselines, and other measures: in `lands-2` the mean exploitability in six line-ups without the
draft, and in `tooth-2` the percentage of 20,000 games won against `champion-v1`, which sits at no
table. Each is one run, so differences below about 0.003 or one point may be chance.

`ppo` and `mmd` were searched one setting at a time, mostly at a quarter of the budget. The entropy
weights lie around 0.05, the default in the code of Rudolph et al. (2025), as the setting is twice
the weight. Four epochs did a little better than two in `lands-2` but not in `tooth-2`, and took a
quarter longer, so two were kept. `mmd` took `ppo`'s settings, and only `kl_weight` was searched.
`history` was not tuned. The default had been tuned on these games before, and more widely, so a
wider search may help the others more than it.

{tuning}

These trials take the default's additions to PPO away, or put the pool of past versions in:

{ablation}

The fading bonus, the barrier and SOAP each help in `lands-2`, and the learning rate's schedule in
`tooth-2`. Sampling gives up a little for each decision, and saves time. The pool
did not help, so it is off by default.

## The built-in agents

The [built-in agents](agents.md) are reference points, and not entries under the protocol. The
shipped networks had other budgets, mostly far larger.

A dash means that the agent cannot have that score. `search` and `expert` offer no probabilities, so
they have no exact one, and `nash` plays only the games that can be solved.

### Exact exploitability

This is what a best response gains in a game, where rewards are zero-sum. Lower is better, and 0 is
an equilibrium. One agent's score is exact, so it has no interval. `nash`'s shows only where its
solver stopped, and varies a little from one solution to the next.

{exact}

### Edge at frozen tables

This is how much more often the agent wins than the opponents that it replaces, in percentage
points. Higher is better. Brackets hold the 95% interval over deals.

{edge}

`heuristic` and `pretrained` sit at some of the tables themselves. `pretrained` also trained against
`heuristic`, and `search` assumes that its opponents are `heuristic`. No champion has trained
against any of the opponents. A score that names its deals played only that many at each table,
since the agent is slow, and is not the task's full score.

#### The worst table

{worst}

## What a score costs

These are seconds of processor time on one core of a shared virtual machine with 2 vCPUs.

{cost}

## Repeating them

Each score is kept with its details in [a JSON file](formats.md#scores) under `benchmarks/results/`.
`dinocards evaluate TASK AGENT` repeats one. `python -m benchmarks.task_scores` measures those that
have no file yet, and `python -m benchmarks.task_page` writes this page.
`python -m benchmarks.task_baselines` trains the baselines that have no file, draws their curves and
writes this page. `python -m benchmarks.task_tuning` runs the trials.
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
    return text if score["full"] else f"{text}, {score['protocol']['deals']:,} deals"


def cell(task: tasks.Task, agent: str, worst: bool = False) -> str:
    if (score := kept(task, agent)) is None:
        return "not measured" if can_have_a_score(task, agent) else "-"
    text = with_notes(score, score["parts"][score["worst"]] if worst else score)
    one_run = agent in BASELINES and len(score["each"]) == 1
    return text + ", one seed" * one_run + f", `{score['worst']}`" * worst


def scores(listed: Sequence[tasks.Task], worst: bool = False) -> str:
    rows = [
        [label(agent), *(cell(task, agent, worst) for task in listed)]
        for agent in sorted(AGENTS, key=ORDER.index)
    ]
    return table(["Agent", *(f"`{task.id}`" for task in listed)], rows)


def seconds(task: tasks.Task, agent: str, key: str, digits: int) -> str:
    return f"{score[key]:,.{digits}f}" if (score := kept(task, agent)) else "not measured"


def costs(listed: Sequence[tasks.Task]) -> str:
    champion = ALIASES["champion"]
    rows = [[f"`{task.id}`", seconds(task, champion, "cpu_seconds", 1)] for task in listed]
    return table(["Task", "Scoring `champion`"], rows)


def method_name(method: str) -> str:
    return "default" if method == TRAINED else method


def baselines(listed: Sequence[tasks.Task], shown: Callable[[tasks.Task, str], str]) -> str:
    """The tasks that have every baseline come first."""
    rows = [
        [f"`{task.id}`", *(shown(task, method) for method in BASELINES)]
        for task in sorted(listed, key=lambda task: task.name not in BASELINE_TASKS)
    ]
    return table(["Task", *(f"`{method_name(method)}`" for method in BASELINES)], rows)


def curves() -> str:
    return "\n".join(
        f"![The baselines' learning curves on {task.id}](images/{curves_file(task)})"
        for task in map(tasks.get, BASELINE_TASKS)
        if (IMAGES / curves_file(task)).exists()
    )


def trials() -> dict[str, str]:
    def results(trial: Kept) -> list[str]:
        lands, tooth = map(trial["scores"].get, ("lands-2", "tooth-2"))
        found = [f"{lands:.3f}" if lands else "", f"{100 * tooth:.1f}" if tooth else ""]
        return [f"{trial['steps'] / 1e6:g}M", str(trial["seed"]), *found]

    names = ("learning_rate", "entropy", "gae_lambda", "epochs", "minibatches", "kl_weight")
    tuning, ablation = [], []
    for trial in json.loads(TUNING.read_text(encoding="utf-8")):
        settings = trial["settings"]
        if trial["algorithm"] == "default":
            changes = [f"`{name}={value}`" for name, value in settings.items()]
            changes = ["Adam in place of SOAP"] * trial["adam"] + changes
            ablation.append([", ".join(changes) or "None", *results(trial)])
        else:
            values = (str(settings.get(name, "")) for name in names)
            tuning.append([f"`{trial['algorithm']}`", *values, *results(trial)])
    last = ["Decisions", "Seed", "`lands-2`", "`tooth-2`"]
    return {
        "tuning": table(["Algorithm", *(f"`{name}`" for name in names), *last], tuning),
        "ablation": table(["Change", *last], ablation),
    }


def page() -> str:
    listed = [*map(tasks.get, tasks.names())]
    by_edge = [task for task in listed if task.measure == "edge"]
    return TEXT.format(
        baselines=baselines(listed, cell),
        baselines_worst=baselines(by_edge, partial(cell, worst=True)),
        baselines_cost=baselines(listed, partial(seconds, key="training_cpu_seconds", digits=0)),
        curves=curves(),
        **trials(),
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
