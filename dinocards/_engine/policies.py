"""Agents whose choices compiled code can make, with no call back into Python."""

import ctypes
from abc import ABC, abstractmethod
from array import array
from typing import Any, Self

import numpy as np

from dinocards._kit.action_bits import packed, random_actions
from dinocards._kit.chance import CHOICE_STREAM, derived_seed
from dinocards._util.arrays import Flags, Indices

AT_RANDOM = 0


class CompiledPolicy:
    """A compiled function and its data. It cannot fail, and any number of threads may call it.

    The function is `choose(data, observations, stride, legal, words, draws, count, actions)`, for
    up to 64 rows that each have several legal actions. Each row has `stride` bytes of observation,
    padded with zeros to a multiple of 64, and a draw from [0, 1). `legal` is (words, 64) of bits.

    A policy with a generator takes one draw from it for every game that it is asked about,
    whether or not there is a choice to make.

    The function AT_RANDOM is `Engine.random_actions`, and its data the words of `RandomKeys`.
    """

    def __init__(
        self, function: int, data: int, owners: object, rng: np.random.Generator | None = None
    ) -> None:
        """`owners` keeps what lies at the two addresses alive."""
        self.function, self.data, self.owners, self.rng = function, data, owners, rng
        next_double = state = 0
        if rng is not None:
            bits = rng.bit_generator.ctypes
            next_double = ctypes.cast(bits.next_double, ctypes.c_void_p).value or 0
            state = bits.state_address
        self._addresses = np.array([function, data, next_double, state], np.uint64)
        self.address: int = self._addresses.ctypes.data  # what kernels take, while this lives

    def __reduce__(self) -> Any:
        raise TypeError("addresses cannot be copied; ask the agent's copy for its own policy")


class RandomKeys:
    """The random agent's: a key for each call, which Python and compiled code draw alike."""

    def __init__(self, seed: int) -> None:
        self._words = array("q", [seed, 0])  # and how many are drawn

    def next(self) -> int:
        words = self._words
        words[1] += 1
        return derived_seed(words[0], CHOICE_STREAM, words[1])

    def actions(self, masks: Flags) -> Indices:
        """What `Engine.random_actions` gives for the next key."""
        return random_actions(packed(masks), self.next())

    def policy(self) -> CompiledPolicy:
        return CompiledPolicy(AT_RANDOM, self._words.buffer_info()[0], self)


class Compilable(ABC):
    """An agent that may have a compiled policy. Ask through `policy_of`."""

    @abstractmethod
    def compiled_policy(self, game: Any) -> CompiledPolicy | None:
        """What chooses as `act` does in this Game, if anything can. The first call may compile."""

    @abstractmethod
    def reseeded(self, seed: int) -> Self:
        """An agent like this one newly loaded with that seed, without the work of loading."""


def policy_of(agent: object, game: Any) -> CompiledPolicy | None:
    """What may stand in for `agent.act` in games on the Numba backend. Ask again at each use."""
    return agent.compiled_policy(game) if isinstance(agent, Compilable) else None
