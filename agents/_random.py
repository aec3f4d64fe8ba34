"""The agent that picks uniformly among the legal actions."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards import Game, View
from dinocards._engine.policies import Compilable, CompiledPolicy, RandomKeys


class RandomAgent(Compilable):
    name = "random"
    observation_only = True

    def __init__(self, game: Game | None, seed: int) -> None:
        self._keys = RandomKeys(seed)

    @property
    def fingerprint(self) -> str:
        return "random"

    def act(self, view: View) -> NDArray[np.int64]:
        if type(view) is View:
            return view.random_actions(self._keys.next())  # the same choice, made by the engine
        return self._keys.actions(np.asarray(view.action_mask, np.bool_))

    def compiled_policy(self, game: Game) -> CompiledPolicy | None:
        return self._policy if type(self).act is _OWN_ACT and "act" not in vars(self) else None

    def reseeded(self, seed: int) -> Self:
        return type(self)(None, seed)

    @cached_property
    def _policy(self) -> CompiledPolicy:
        return self._keys.policy()

    def __getstate__(self) -> dict[str, Any]:
        """A policy holds addresses, so a copy makes its own."""
        return {name: value for name, value in vars(self).items() if name != "_policy"}

    def probabilities(self, view: View) -> NDArray[np.float64]:
        return view.action_mask / np.maximum(view.action_mask.sum(axis=1, keepdims=True), 1)


_OWN_ACT = RandomAgent.act
