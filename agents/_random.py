"""The agent that picks uniformly among the legal actions."""

import numpy as np
from numpy.typing import NDArray

from dinocards._core.game import Game
from dinocards._core.internals import selection_of
from dinocards._core.view import View
from dinocards._kit.action_bits import packed, random_actions
from dinocards._kit.chance import CHOICE_STREAM, Seeds


class RandomAgent:
    name = "random"

    def __init__(self, game: Game, seed: int) -> None:
        self._keys = Seeds(seed, CHOICE_STREAM)

    def act(self, view: View) -> NDArray[np.int64]:
        key = self._keys.next()
        if type(view) is View:
            return selection_of(view).random_actions(key)  # the same choice, made by the engine
        return random_actions(packed(np.asarray(view.action_mask, np.bool_)), key)

    def probabilities(self, view: View) -> NDArray[np.float64]:
        return view.action_mask / np.maximum(view.action_mask.sum(axis=1, keepdims=True), 1)
