"""What is behind a View: some games of a batch, as they stood when it was taken."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core import pickles
from dinocards._core.dealer import Dealer
from dinocards._engine.policies import CompiledPolicy
from dinocards._kit.arrays import Indices, OwnsArrays


class Selection(OwnsArrays):
    """Agents may write to a view's arrays, so kernels and checks go by this.

    Hold `lock` while reading `dealer` and `rows`: another thread may be about to step the batch.
    """

    def __init__(self, dealer: Dealer, rows: Indices | None) -> None:
        """None is all rows."""
        self.dealer, self.rows = dealer, rows
        self.slots = rows  # in the batch, also after `detach`
        engine = dealer.engine  # which refuses games that cannot be read
        self.size, self.lock = len(engine if rows is None else rows), dealer.lending
        dealer.lend_to(self)

    def detach(self) -> None:
        """Go on with a copy, as the batch is about to change."""
        with self.lock:
            self.dealer, self.rows = self.dealer.take(self.all_rows()), None

    def row(self, i: int) -> int:
        return i if self.rows is None else int(self.rows[i])

    def all_rows(self) -> Indices:
        return np.arange(self.size) if self.rows is None else self.rows

    def of(self, column: NDArray[Any]) -> NDArray[Any]:
        """These games' entries in one of the engine's columns."""
        return column if self.rows is None else column[self.rows]

    def seats(self) -> Indices:
        with self.lock:
            return self.of(self.dealer.engine.to_play).astype(np.int64)

    def random_actions(self, key: int) -> Indices:
        with self.lock:
            return self.dealer.engine.random_actions(self.rows, key)

    def policy_actions(self, policy: CompiledPolicy) -> Indices:
        with self.lock:
            return self.dealer.engine.policy_actions(self.rows, policy)

    def shows(self, observation: Any, mask: Any) -> bool:
        """Whether these arrays, where they are not None, are those of the games."""
        with self.lock:
            engine = self.dealer.engine
            if mask is not None and not np.array_equal(mask, engine.masks(self.rows)):
                return False
            return observation is None or np.array_equal(
                observation, engine.observations(self.rows, self.seats())
            )

    def refused(self, actions: Indices) -> Indices:
        """The rows of running games in which these actions are not legal."""
        engine, size = self.dealer.engine, self.dealer.size
        if self.rows is None:
            return engine.refused(actions, None)
        everyone, asked = np.zeros(size, np.int64), np.zeros(size, np.bool_)
        everyone[self.rows], asked[self.rows] = actions, True
        return self.rows.searchsorted(engine.refused(everyone, asked))

    def __getstate__(self) -> dict[str, Any]:
        with self.lock:
            return vars(self) | {"dealer": pickles.saved(self.dealer), "lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        dealer = pickles.restored(state["dealer"])
        super().__setstate__(state | {"dealer": dealer, "lock": dealer.lending})
