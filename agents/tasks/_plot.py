"""Learning curves of several methods, each with several runs."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._util import checks
from dinocards._util.extras import require
from dinocards._util.files import FilePath, check_outputs, expanded, replacing
from dinocards.agents._arena.plot import check_plottable
from dinocards.agents._arena.statistics import mean_of
from dinocards.agents.selfplay import Result
from dinocards.agents.selfplay._curves import score_axes
from dinocards.agents.selfplay._folder import MANIFEST_FILE
from dinocards.agents.tasks._measure import Measure

RunLike = FilePath | Result | Mapping[int, float]
Curve = NDArray[np.float64]  # (2, points): decisions, ascending, and scores
MAX_RUNS = 1000
_DASHES = ("--", ":", "-.", (0, (8, 3)))


def curves_of(methods: object, task: str) -> dict[str, list[Curve]]:
    found = {}
    for method, runs in checks.mapping(methods, "methods").items():
        listed = runs if isinstance(runs, list | tuple) else [runs]
        listed = checks.items(listed, f"the runs of {checks.show(method)}", MAX_RUNS, 1)
        found[str(method)] = [_curve(run, task) for run in listed]
    if not found:
        raise ValueError("methods must map at least one name to its runs")
    return found


def _curve(run: object, task: str) -> Curve:
    if isinstance(run, Mapping):
        source, points = "a run", dict(run)
    else:
        source, trained_on, entries = _logged(run)
        if trained_on != task:
            raise ValueError(
                f"{source} was trained on {trained_on or 'no task'}, not on {task}; "
                f"train with --task {task}"
            )
        points = {entry["steps"]: entry["value"] for entry in entries}
    if not points:
        raise ValueError(f"{source} has no scores to plot")
    checked = [
        (checks.number(steps, 0, 1e18, "a run's decisions"), checks.number(value, -2, 2, "a score"))
        for steps, value in points.items()
    ]
    return np.array(sorted(checked)).T


def _logged(run: object) -> tuple[str, str | None, list[dict[str, Any]]]:
    if isinstance(run, Result):
        return "a Result", run.task, run.curve
    if not isinstance(run, str | os.PathLike):
        raise ValueError(
            "a run is a folder, a Result or a mapping from decisions to scores, "
            f"not {checks.show(run)}"
        )
    if not (file := expanded(run) / MANIFEST_FILE).is_file():
        raise FileNotFoundError(f"there is no run in {run}: it has no {MANIFEST_FILE}")
    try:
        facts = json.loads(file.read_text(encoding="utf-8"))
        return f"the run in {run}", facts.get("task"), facts.get("curve", [])
    except (ValueError, AttributeError) as error:
        raise ValueError(f"{file} is not the record of a run: {error}") from None


def band(method: str, curves: list[Curve]) -> NDArray[np.float64]:
    """(4, points): decisions, and the mean with its interval, as far as all the runs reach."""
    first, last = max(each[0, 0] for each in curves), min(each[0, -1] for each in curves)
    steps = np.unique(np.concatenate([each[0] for each in curves]))
    if not len(steps := steps[(first <= steps) & (steps <= last)]):
        raise ValueError(f"the runs of {method!r} have no range of decisions in common")
    scores = np.array([np.interp(steps, *each) for each in curves])  # (runs, points)
    if len(curves) == 1:
        return np.vstack([steps, scores.repeat(3, axis=0)])
    return np.vstack([steps, np.transpose([mean_of(each) for each in scores.T])])


def drawn(
    title: str,
    measure: Measure,
    curves: Mapping[str, list[Curve]],
    levels: Iterable[tuple[str, float]],
    path: FilePath | None,
    overwrite: bool,
) -> Any:
    """`levels` may be slow, so it is not read until all else is checked."""
    file_format = None if path is None else check_plottable(path)
    check_outputs(path, overwrite=checks.boolean(overwrite, "overwrite"), sources=())
    bands = {method: band(method, runs) for method, runs in curves.items()}
    figure = require("matplotlib.figure", "plot").Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    scale, lines = score_axes(axes, title, measure.name, measure.summary), []
    for method, (steps, mean, _, _) in bands.items():
        count = len(curves[method])
        label = f"{method} ({count} seed{'s' * (count > 1)})"
        lines += axes.plot(steps / 1e6, scale * mean, marker=".", label=label)
    for number, (name, level) in enumerate(levels):
        dashes = _DASHES[number % len(_DASHES)]
        axes.axhline(scale * level, color="0.3", linestyle=dashes, linewidth=1, label=name)
    # A band of few seeds can be very wide, or reach below zero on a log scale.
    axes.autoscale_view()
    axes.set_ylim(axes.get_ylim())
    for line, (steps, _, low, high) in zip(lines, bands.values(), strict=True):
        colour = line.get_color()
        axes.fill_between(steps / 1e6, scale * low, scale * high, color=colour, alpha=0.2, lw=0)
    axes.set_xlabel("million decisions (bands are 95% intervals over seeds)")
    labels = [line.get_label() for line in axes.lines]
    legend = axes.legend(axes.lines, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    if path is not None:
        with replacing(path, overwrite=overwrite) as scratch, scratch.open("wb") as file:
            figure.savefig(file, format=file_format, dpi=120)
    return figure
