"""The kernel that makes observations and masks. It is the same with and without histories."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from dinocards._engine.numba.llvm.intrinsics import (
    SPARE,
    bits_where,
    clear,
    copy_bytes,
    fetch_ahead,
    inline,
    own_copy,
)
from dinocards._engine.numba.llvm.pointers import on_stack, row_at
from dinocards._kit.action_bits import WORD
from dinocards._kit.rulebook import MOST_ACTIONS, MOST_FEATURES
from dinocards._kit.states import RUNNING

# Bytes: it stays in the first-level cache, and holds an observation or 8 masks.
_SCRATCH_SIZE = max(MOST_FEATURES, 8 * MOST_ACTIONS)
_PADDED_SIZE = _SCRATCH_SIZE + SPARE
_ALL_BITS = np.uint64(2**WORD - 1)


@inline
def row_of(rows: Any, index: int) -> Any:
    """No `rows` means all. An unsigned index spares a test for its sign."""
    return np.uint64(rows[np.uint64(index)]) if len(rows) else np.uint64(index)


@inline
def _store_masks(masks: Any, legal: Any, rows: Any, scratch: Any, first: int, count: int) -> None:
    """Those of a block of games, from the scratch bytes: as flags, and as bits."""
    width = masks.shape[1]
    flags = row_at(masks, first * width, count * width)
    for entry in range(count * width if len(masks) else 0):
        flags[entry] = scratch[entry] != 0
    for word in range(len(legal)):
        used = _ALL_BITS >> np.uint64(max((word + 1) * WORD - width, 0))
        for offset in range(count):
            bits = ~bits_where(scratch, offset * width + word * WORD, np.uint8(0)) & used
            legal[word, row_of(rows, first + offset)] = bits


def look_for(rules_numba: ModuleType, observe_numba: ModuleType) -> Callable[..., None]:
    allow, observe = rules_numba.allow, observe_numba.observe

    def look(
        games: Any,
        rules: Any,
        legal: Any,
        rows: Any,
        acting: bool,
        observations: Any,
        masks: Any,
        seats: Any,
        unwritten: int,
        start: int,
        stop: int,
    ) -> None:
        """At the games in `rows`, or without any at all. An array without a width is left out.

        `acting` fills `seats`. Masks that have a width but no rows bring `legal` up to date.
        `unwritten` is the number of observations after `stop` that the caller has yet to make.
        """
        ruleset = own_copy(rules[0])
        scratch, last_rows = on_stack(np.uint8, _PADDED_SIZE), on_stack(np.uint8, _PADDED_SIZE)
        size, width = observations.shape[1], masks.shape[1]
        block = WORD if width * WORD <= _SCRATCH_SIZE else 8
        room = (stop + unwritten) * size  # writing an observation runs over into the next
        for first in range(start, stop, block):
            count = min(stop - first, block)
            clear(scratch, 0, count * width)
            for offset in range(count):
                index = np.uint64(first + offset)
                game = games[row_of(rows, first + offset)]
                # Playing out of order hides from the processor what comes next.
                fetch_ahead(games, first + offset + block)
                if size:
                    seat = game.to_play if acting else np.uint8(seats[index])
                    if acting:
                        seats[index] = seat
                    at = (first + offset) * size
                    out, in_place = (
                        row_at(observations, at, size + SPARE),
                        at + size + SPARE <= room,
                    )
                    if not in_place:
                        out = row_at(last_rows, 0, size + SPARE)
                    observe(game, ruleset, seat, out)
                    if not in_place:
                        copy_bytes(observations, at, last_rows, 0, size)
                if width and game.end == RUNNING:
                    allow(game, ruleset, row_at(scratch, offset * width, width + SPARE))
            if width:
                _store_masks(masks, legal, rows, scratch, first, count)

    return look
