"""A progress bar for long runs."""

from typing import Any

from tqdm import tqdm

SECONDS_BEFORE_SHOWING = 1.0


def progress_bar(total: float | None, unit: str, *, show: bool = True) -> Any:
    """On standard error, if that is a terminal and the run is not over in a moment."""
    return tqdm(
        total=total,
        unit=f" {unit}",
        unit_scale=True,
        delay=SECONDS_BEFORE_SHOWING,
        leave=False,
        disable=None if show else True,
    )
