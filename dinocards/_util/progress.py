"""A progress bar for long runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from tqdm import tqdm

SECONDS_BEFORE_SHOWING = 1.0
SECONDS_BETWEEN_TICKS = 0.5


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


@contextmanager
def ticking_bar(total: float | None, unit: str, *, show: bool = True) -> Iterator[Any]:
    """One whose clock also runs while nothing is counted, as when a slow agent thinks."""
    stopped = Event()

    def tick() -> None:
        while not stopped.wait(SECONDS_BETWEEN_TICKS):
            bar.update(0)

    with progress_bar(total, unit, show=show) as bar:
        if bar.disable:
            yield bar
            return
        bar.miniters, bar.dynamic_miniters, bar.smoothing = 0, False, 0
        ticker = Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield bar
        finally:
            stopped.set()
            ticker.join()
