"""A run's learning curve, on matplotlib's axes and in words."""

from collections.abc import Sequence
from typing import Any

from dinocards.agents.selfplay._manifest import ArenaEntry, CurveEntry, TaskLike


def draw_arenas(results: Sequence[ArenaEntry], title: str, axes: Any) -> None:
    for opponent in dict.fromkeys(result["opponent"] for result in results):
        own = [result for result in results if result["opponent"] == opponent]
        _draw(axes, own, "win_rate", 100, f"against {opponent}")
    axes.set(title=title, xlabel="million decisions", ylabel="games won, % (95% interval)")
    axes.grid(alpha=0.3)
    axes.legend()


def draw_scores(curve: Sequence[CurveEntry], task: TaskLike, axes: Any) -> None:
    _draw(axes, curve, "value", score_axes(axes, task.id, task.curve_measure, task.curve_summary))


def _draw(axes: Any, entries: Sequence[Any], key: str, scale: int, label: str = "") -> None:
    millions = [entry["steps"] / 1e6 for entry in entries]
    value, low, high = ([scale * each[name] for each in entries] for name in (key, "low", "high"))
    axes.plot(millions, value, marker=".", label=label)
    axes.fill_between(millions, low, high, alpha=0.2)


def score_axes(axes: Any, task: str, measure: str, summary: str) -> int:
    """Set the axes up for a task's scores, and return the factor by which to draw them."""
    axes.set(title=f"{task}: {summary}", xlabel="million decisions")
    axes.grid(alpha=0.3)
    if measure == "edge":
        axes.set(ylabel="edge in points (higher is better)")
        return 100
    axes.set(ylabel="exploitability (lower is better)", yscale="log")
    from matplotlib import ticker

    axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    return 1


def shown_score(measure: str, value: float) -> str:
    """An edge in points, or an exploitability in reward."""
    return f"{100 * value:+.2f}" if measure == "edge" else f"{value:.6f}"
