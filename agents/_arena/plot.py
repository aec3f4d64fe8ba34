"""An arena's result as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dinocards._util import checks
from dinocards._util.extras import require
from dinocards._util.files import FilePath, replacing
from dinocards._util.words import last_part
from dinocards.agents._arena.statistics import Estimate
from dinocards.agents._arena.tally import Matchup

FORMATS = ("png", "svg", "pdf")
MAX_LINES = 400
_LONGEST_NAME = 30
_INCHES_A_LINE = 0.28


def check_plottable(path: FilePath) -> str:
    """The file's format, if it can be written here."""
    require("matplotlib.figure", "plot")
    return checks.choice(Path(path).suffix[1:], FORMATS, "file ending for a plot")


def drawn(
    title: str,
    matchups: Sequence[Matchup],
    ratings: Mapping[str, Estimate],
    by: str | None,
    path: FilePath | None,
    overwrite: bool,
) -> Any:
    file_format = None if path is None else check_plottable(path)
    show_groups = sum(1 + len(each.groups) for each in matchups) <= MAX_LINES
    lines = []
    for each in matchups:
        lines.append((f"{_short(each.agent)} against {_short(each.against)}", each))
        for label, group in each.groups.items() if show_groups else ():
            lines.append((f"{by} {label}{' (assumed)' * bool(group.assumed)}", group))
    heights = [count + 3 for count in (len(lines), len(ratings)) if count]
    # A Figure by itself needs no display, and leaves pyplot's state alone.
    figure = require("matplotlib.figure", "plot").Figure(
        figsize=(9, 1 + _INCHES_A_LINE * sum(heights)), layout="constrained"
    )
    figure.suptitle(title, parse_math=False)
    panels = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]

    rates = panels[0]
    _intervals(rates, [(label, each.win_rate) for label, each in lines], 100, "won")
    pars = [100 * each.par_win_rate.value for _, each in lines]
    rates.plot(pars, range(len(lines)), "|", color="tab:red", markersize=14, label="par")
    rates.set_xlabel("games won (%), with 95% intervals")
    rates.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    for tick, (_, each) in zip(rates.get_yticklabels(), lines, strict=True):
        tick.set_fontweight("bold" if each.groups else "normal")
    if ratings:
        _intervals(panels[1], [(_short(n), each) for n, each in ratings.items()], 1, "")
        panels[1].set_xlabel("rating (Elo scale), with 95% intervals")
    if path is not None:
        with replacing(path, overwrite=overwrite) as scratch, scratch.open("wb") as file:
            figure.savefig(file, format=file_format, dpi=120)
    return figure


def _intervals(axes: Any, lines: Sequence[tuple[str, Estimate]], scale: int, label: str) -> None:
    values = [scale * each.value for _, each in lines]
    below = [scale * (each.value - each.low) for _, each in lines]
    above = [scale * (each.high - each.value) for _, each in lines]
    axes.errorbar(values, range(len(lines)), xerr=[below, above], fmt="o", ms=4, label=label)
    axes.set_yticks(range(len(lines)), [name for name, _ in lines], parse_math=False)
    axes.set_ylim(len(lines) - 0.5, -0.5)
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)


def _short(name: str) -> str:
    return last_part(name, _LONGEST_NAME)
