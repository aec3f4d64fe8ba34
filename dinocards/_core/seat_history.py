"""What a seat has witnessed, as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class History:
    """A seat's latest events in each game. `game.event_fields` has their columns."""

    events: NDArray[np.int16]  # (rows, window, columns), oldest first, with zeros after `length`
    length: NDArray[np.int64]  # (rows,)
    total: NDArray[np.int64]  # (rows,): events since the game began
    unread: NDArray[np.int64]  # (rows,): events from the seat's last decision on
    key: NDArray[np.uint64]  # (rows,): a hash of all that it has witnessed, whatever the window
