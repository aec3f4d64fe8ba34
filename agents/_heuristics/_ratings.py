"""Playing the best-rated legal action, with the ratings worked out in advance.

A heuristic does its thinking once, when it fills a lookup. Choosing is then a few look-ups for
each legal action, which is what lets it keep up with a batch.
"""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinocards import Game, View
from dinocards._engine.policies import CompiledPolicy
from dinocards._util.arrays import Bytes, Indices
from dinocards._util.sources import source_digest
from dinocards.agents._compiled import CompiledAgent
from dinocards.agents._fingerprints import hashed

_PRECISION = 10_000  # ratings that differ by less than its inverse may tie
_ACTION_BITS = 10
_LAST = 2**_ACTION_BITS - 1
_NO_LEGAL_ACTION = -(2**62) + _LAST  # decodes to action 0
_DIGEST = source_digest(__package__)


class RatingAgent(CompiledAgent):
    """An action is rated `lookup[keys[subject] + offset] + bonus`. Ties go to the first."""

    name = "heuristic"
    observation_only = True
    _sums: "Sums"

    def __init__(
        self, lookup: ArrayLike, subjects: ArrayLike, offsets: ArrayLike, bonuses: ArrayLike
    ) -> None:
        """`subjects`, `offsets` and `bonuses` have an entry for each action."""
        self._subjects, self._offsets = np.asarray(subjects), np.asarray(offsets)
        # The low bits of a rating hold its action, so that one maximum finds both.
        self._lookup = _fixed_point(lookup).ravel()
        self._bonuses = _fixed_point(bonuses) + _LAST - np.arange(len(self._subjects))

    @property
    def fingerprint(self) -> str:
        return hashed(self._lookup, self._subjects, self._offsets, self._bonuses)

    @abstractmethod
    def _tables(self) -> tuple[Any, ...]:
        """A named tuple of the integers and flat arrays that `_finish_keys` needs."""

    @staticmethod
    @abstractmethod
    def _finish_keys(keys: Any, observation: Any, tables: Any) -> None:
        """Turn `_sums` into a place in the lookup for each thing that an action can be about.

        It runs compiled on one game, and in NumPy on many. There each `keys[subject]` and
        `observation[entry]` is an array with a number for each game.
        """

    def _keys(self, observation: Bytes) -> Indices:
        """(subjects, rows)."""
        keys = self._sums(observation)
        self._finish_keys(keys, observation.T, self._tables())
        return keys

    def _compile(self, game: Game) -> CompiledPolicy | None:
        from dinocards._engine.numba.ratings import Ratings, rating_policy

        # Under another ruleset a key may lie outside the lookup, which only NumPy would notice.
        if not self._is_at_home_in(game):
            return None
        ratings = Ratings(self._lookup, self._subjects, self._offsets, self._bonuses)
        return rating_policy(
            self._sums.weights,
            self._finish_keys,
            self._tables(),
            ratings,
            f"{game.name}_heuristic",
            _DIGEST,
        )

    def reseeded(self, seed: int) -> Self:
        return self  # it draws nothing

    def _act_in_numpy(self, view: View) -> Indices:
        size, width = view.action_mask.shape
        legal = view.action_mask.ravel().nonzero()[0]
        rows = legal // width
        actions = legal - rows * width
        keys = self._keys(view.observation).take((self._subjects * size).take(actions) + rows)
        ratings = self._lookup.take(keys + self._offsets.take(actions))
        ratings += self._bonuses.take(actions)
        best = np.full(size, _NO_LEGAL_ACTION)
        np.maximum.at(best, rows, ratings)
        return ~best & _LAST

    def probabilities(self, view: View) -> NDArray[np.float64]:
        chosen = self.act(view)[:, None] == np.arange(len(self._subjects))
        return (chosen & view.action_mask).astype(np.float64)


class Sums:
    """Weighted sums of an observation's entries. Fill in `weights` before the first call."""

    def __init__(self, game: Game, count: int) -> None:
        self.at = {name: np.r_[f.slice].reshape(f.shape) for name, f in game.fields.items()}
        # Small integers are exact in float32, whose matrix products are much the fastest.
        self.weights = np.zeros((count, game.observation_size), np.float32)

    @cached_property
    def _in_use(self) -> tuple[Indices, NDArray[np.float32]]:
        columns = np.flatnonzero(self.weights.any(axis=0))
        return columns, self.weights[:, columns].copy()

    def __call__(self, observation: Bytes) -> Indices:
        """(sums, rows)."""
        columns, weights = self._in_use
        return weights.dot(observation.T[columns].astype(np.float32)).astype(np.int64)


def _fixed_point(ratings: ArrayLike) -> Indices:
    return np.rint(np.asarray(ratings) * _PRECISION).astype(np.int64) << _ACTION_BITS
