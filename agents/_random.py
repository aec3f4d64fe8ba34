"""The agent that picks uniformly among the legal actions."""

import numpy as np
from numpy.typing import NDArray

from dinocards._core.action_bits import packed, random_actions
from dinocards._core.chance import CHOICE_STREAM, derived_seed
from dinocards._core.game import Game
from dinocards._core.view import View


class RandomAgent:
    name = "random"

    def __init__(self, game: Game, seed: int) -> None:
        self._seed = seed
        self._calls = 0

    def act(self, view: View) -> NDArray[np.int64]:
        self._calls += 1
        key = derived_seed(self._seed, CHOICE_STREAM, self._calls)
        if type(view) is View:
            return view._random_actions(key)  # the same choice, made by the batch's backend
        return random_actions(packed(np.asarray(view.action_mask, np.bool_)), key)

    def probabilities(self, view: View) -> NDArray[np.float64]:
        return view.action_mask / np.maximum(view.action_mask.sum(axis=1, keepdims=True), 1)
