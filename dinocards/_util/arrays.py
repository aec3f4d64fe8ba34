"""Names for the types of array that are used throughout, and arrays for compiled code."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Words = NDArray[np.uint64]

CACHE_LINE = 64


def aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A flat copy that starts on a cache line, since a load across two costs double."""
    room = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    copy = room[-room.ctypes.data % CACHE_LINE :][: array.nbytes].view(array.dtype)
    copy[:] = array.ravel()
    return copy


class OwnsArrays:
    """Pickle protocol 5 may hand arrays back read-only, and compiled code writes without asking."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            is_lent = isinstance(value, np.ndarray) and not value.flags.owndata
            vars(self)[name] = value.copy() if is_lent else value
