"""A review's judge for any decision, which values every legal action and not just the one played.

The text environment and its data sets get one through `load_judge`, as they cannot import it.
"""

import copy
import os

import numpy as np

from dinocards import Agent, Batch, Game
from dinocards.agents._guesses import Floats
from dinocards.agents._review import MEASURING, adviser_for, judge_for, sampled_values
from dinocards.toolkit import AgentLike, ask_probabilities, history_for


class Judge:
    """All actions are valued in one sample, so their order never depends on which is played."""

    def __init__(self, agent: AgentLike | None, game: Game, seed: int) -> None:
        self._search = judge_for(game, agent, seed)
        self._adviser = adviser_for(game, agent, seed)
        self._is_ours = agent is None or isinstance(agent, str | os.PathLike)
        in_trials = getattr(self._search, "guide", getattr(self._search, "rollout", self._search))
        self.player: Agent = in_trials if self._adviser is None else self._adviser
        self.history_window = history_for([self._search, self.player])

    def values(self, games: Batch) -> Floats:
        """(games, actions): the acting seat's expected final reward after each; NaN if illegal."""
        return self._samples(games).mean(axis=0)

    def with_probabilities(self, games: Batch) -> tuple[Floats, Floats]:
        """`values`, and how the judge would play: without a policy, how often each was the best."""
        samples = self._samples(games)
        if self._adviser is not None:
            chances = ask_probabilities(self._adviser, games.view())
        else:
            is_best = samples == np.nanmax(samples, axis=2, keepdims=True)
            chances = (is_best / is_best.sum(axis=2, keepdims=True)).mean(axis=0)
        return samples.mean(axis=0), chances / chances.sum(axis=1, keepdims=True)

    def _samples(self, games: Batch) -> Floats:
        # A copy starts from the same random numbers, so the same position gets the same values.
        search = copy.deepcopy(self._search) if self._is_ours else self._search
        return sampled_values(search, games, MEASURING)
