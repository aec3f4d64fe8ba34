"""Names for the types of array that are used throughout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Words = NDArray[np.uint64]


class OwnsArrays:
    """Pickle protocol 5 may hand arrays back read-only, and compiled code writes without asking."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            is_lent = isinstance(value, np.ndarray) and not value.flags.owndata
            vars(self)[name] = value.copy() if is_lent else value
