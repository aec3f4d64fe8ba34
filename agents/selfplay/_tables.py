"""The games that the learner plays, and who sits in their other seats."""

from collections.abc import Callable
from operator import call

import numpy as np

from dinocards._core.agent import Agent, ask, history_for
from dinocards._core.game import Game
from dinocards._core.step import Step
from dinocards._kit.arrays import Indices
from dinocards._kit.chance import SEATING_STREAM, below_each
from dinocards.agents._policy import Floats, Menu, draw
from dinocards.agents.selfplay._credit import Choices, Ledger
from dinocards.agents.selfplay._network import Network
from dinocards.agents.selfplay._settings import Settings

LEARNER, PAST, OPPONENT = range(3)
# Runs the asking of the opponent, or gives None if the run cannot wait for it.
Patience = Callable[[Callable[[], Indices]], Indices | None]


class Tables:
    """At some the learner has every seat. At the rest it has one, drawn for each game."""

    def __init__(self, game: Game, settings: Settings, opponent: Agent | None, seed: int) -> None:
        size = settings.tables
        self._settings, self._opponent = settings, opponent
        self._rng = np.random.default_rng(seed)
        self._batch = game.batch(size, history=history_for([opponent]))
        self._step = self._batch.reset(seed=seed)
        self._ledger = Ledger(size, game.num_players, settings.rollout)
        fixed = 0 if opponent is None else round(size * settings.opponent_share)
        past = round((size - fixed) * settings.pool_share)
        self._rivals = np.repeat([OPPONENT, PAST, LEARNER], [fixed, past, size - fixed - past])
        self.decisions = self.ended = self.truncated = 0  # in the last rollout

    def play(
        self, learner: Network, past: Network, patience: Patience = call
    ) -> tuple[Choices, Floats]:
        """One rollout: the learner's choices whose returns are now known, and those returns.

        A rollout that `patience` cuts short must be the last.
        """
        self.decisions = self.ended = self.truncated = 0
        for _ in range(self._settings.rollout):
            if (actions := self._actions(self._step, learner, past, patience)) is None:
                break
            self._step = step = self._batch.step(actions)
            ended = np.flatnonzero(step.terminated | step.truncated)
            self.decisions += len(actions)
            self.ended += len(ended)
            self.truncated += int(np.count_nonzero(step.truncated))
            payoffs = step.reward[ended]
            if (cut := step.truncated[ended]).any():
                payoffs[cut] += self._settings.discount * self._final_values(learner)[cut]
            self._ledger.end(ended, payoffs)
        return self._ledger.settle(self._settings.discount, self._settings.gae_lambda)

    def _actions(
        self, step: Step, learner: Network, past: Network, patience: Patience
    ) -> Indices | None:
        own_seat = below_each(self._batch.game.num_players, self._batch.seeds, SEATING_STREAM, 0)
        player = np.where(step.seat == own_seat.astype(np.int64), LEARNER, self._rivals)
        menu = Menu.of(step.action_mask)
        # With one legal action there is nothing to compute, and nothing to learn.
        actions, has_choice = menu.actions[0].copy(), menu.offered[1:2].any(axis=0)
        rows = np.flatnonzero(has_choice & (player == LEARNER))
        actions[rows], choices = self._choose(learner, step, menu, rows)
        self._ledger.add(rows, step.seat[rows], choices)
        if len(rows := np.flatnonzero(has_choice & (player == PAST))):
            actions[rows], _ = self._choose(past, step, menu, rows)
        if (opponent := self._opponent) is not None and (asked := player == OPPONENT).any():
            if (answer := patience(lambda: ask(opponent, self._batch.view(asked)))) is None:
                return None
            actions[asked] = answer
        return actions

    def _choose(
        self, network: Network, step: Step, menu: Menu, rows: Indices
    ) -> tuple[Indices, Choices]:
        observation, mask = step.observation.take(rows, 0), step.action_mask.take(rows, 0)
        menu = Menu._make(part.take(rows, 1) for part in menu)
        outputs = network.outputs(observation)
        weights = menu.weights(outputs)
        places = draw(weights, self._rng)
        probability = weights[places, np.arange(len(rows))] / weights.sum(axis=0)
        value = outputs[:, -1].copy()
        return menu.at(places), Choices(observation, mask, places, probability, value)

    def _final_values(self, learner: Network) -> Floats:
        """(games just ended, seats): what each seat could still have expected."""
        final, seats = self._batch.final(), range(self._batch.game.num_players)
        return np.stack([learner.outputs(final.observe(seat))[:, -1] for seat in seats], axis=1)
