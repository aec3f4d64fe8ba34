"""The games that `dinocards simulate` plays: those of the default batch, at any batch size."""

from collections.abc import Callable, Iterator

import numpy as np

from dinocards._cli.options import DEFAULT_BATCH
from dinocards._core.batch import Batch, deal
from dinocards._kit.chance import SLOT_STREAM, derived_seeds
from dinocards._util.arrays import Indices

_LONGEST_STRETCH = 256  # games; so many are dealt ahead for each slot before play starts


def sittings(
    new_batch: Callable[[int], Batch], seed: int, games: int, size: int
) -> Iterator[tuple[Indices, Indices]]:
    """For one batch of at most `size` after another: each slot's first seed, and its games.

    Every slot plays a set number of games. Stopping at a total would favour short games.
    """
    slots = min(games, DEFAULT_BATCH)
    stretches = min(size, games) // slots
    for first in range(0, slots, size):
        own = np.arange(first, min(first + size, slots))
        seeds = derived_seeds(seed, SLOT_STREAM, own).astype(np.int64)
        quotas = games // slots + (own < games % slots)
        if stretches > 1:
            yield from _side_by_side(new_batch(slots), seeds, quotas, stretches)
        else:
            yield seeds, quotas


def _side_by_side(
    ahead: Batch, seeds: Indices, remaining: Indices, stretches: int
) -> Iterator[tuple[Indices, Indices]]:
    """Cut each slot's run of games into stretches. Dealing finds where they start."""
    deal(ahead, seeds)
    while remaining.any():
        length = min(-(-int(remaining.max()) // stretches), _LONGEST_STRETCH)
        starts, quotas = np.empty((2, stretches, len(ahead)), np.int64)
        for stretch in range(stretches):
            starts[stretch], quotas[stretch] = ahead.seeds, np.minimum(remaining, length)
            remaining = remaining - quotas[stretch]
            for _ in range(length):
                deal(ahead)
        yield starts[quotas > 0], quotas[quotas > 0]
