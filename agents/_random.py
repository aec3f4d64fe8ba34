"""The agent that picks uniformly among the legal actions."""

from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards import Game, View
from dinocards._engine.policies import AT_RANDOM, Compilable, CompiledPolicy
from dinocards._kit.action_bits import packed, random_actions
from dinocards._kit.chance import CHOICE_STREAM, Seeds


class RandomAgent(Compilable):
    name = "random"

    def __init__(self, game: Game, seed: int) -> None:
        self._keys = Seeds(seed, CHOICE_STREAM)

    @property
    def fingerprint(self) -> str:
        return "random"

    def act(self, view: View) -> NDArray[np.int64]:
        key = self._keys.next()
        if type(view) is View:
            return view.random_actions(key)  # the same choice, made by the engine
        return random_actions(packed(np.asarray(view.action_mask, np.bool_)), key)

    def compiled_policy(self, game: Game) -> CompiledPolicy | None:
        return self._policy if type(self).act is _OWN_ACT and "act" not in vars(self) else None

    def reseeded(self, seed: int) -> Self:
        agent = copy(self)
        vars(agent).update(_keys=Seeds(seed, CHOICE_STREAM))
        return agent

    @cached_property
    def _policy(self) -> CompiledPolicy:
        return CompiledPolicy(AT_RANDOM, self._keys.words.buffer_info()[0], self._keys)

    def __getstate__(self) -> dict[str, Any]:
        """A policy holds addresses, so a copy makes its own."""
        return {name: value for name, value in vars(self).items() if name != "_policy"}

    def probabilities(self, view: View) -> NDArray[np.float64]:
        return view.action_mask / np.maximum(view.action_mask.sum(axis=1, keepdims=True), 1)


_OWN_ACT = RandomAgent.act
