"""How the benchmarks write their figures: as the Markdown tables of the docs."""

import statistics
from collections.abc import Iterable, Sequence

import numpy as np

GAMES = {"very_bad_lands": "Very Bad Lands", "super_tooth": "Super Tooth"}


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> None:
    """Print each row as soon as it is measured. The first `labels` columns are not numbers."""
    print(f"| {' | '.join(head)} |")
    print("|---" * labels + "|--:" * (len(head) - labels) + "|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def short(number: float) -> str:
    """Three significant digits, as in 16.6M, 189k and 0.570."""
    number = float(f"{number:.3g}")
    size, suffix = (1e6, "M") if number >= 1e6 else (1e3, "k") if number >= 1e3 else (1, "")
    return f"{number / size:#.3g}".rstrip(".") + suffix


def with_quartiles(rounds: Sequence[float]) -> str:
    """The median of many rounds, and the range of their middle half."""
    low, median, high = map(short, np.percentile(rounds, [25, 50, 75]))
    return f"{median} ({low} to {high})"


def with_range(rounds: Sequence[float]) -> str:
    """The median of a few rounds, and the range of them all."""
    return f"{short(statistics.median(rounds))} ({short(min(rounds))} to {short(max(rounds))})"


def percent(estimate: Sequence[float]) -> str:
    """An arena's estimate with its interval, in percent or percentage points."""
    return "{:.1f} ({:.1f} to {:.1f})".format(*(100 * each for each in estimate))
