"""Unbiased estimates of an action's advantage over an agent's policy.

The advantage is what the seat can expect after the action, less what it can expect if the agent
chooses for it. Either way the agent plays the seat from then on, and also the other seats unless
they have an agent of their own. Only `act` is used, and no learned value, so no model's error can
enter.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dinocards import Agent, Batch, Game
from dinocards._util.arrays import Indices
from dinocards.agents._guesses import (
    Floats,
    at_once,
    believed_guesses,
    grouped,
    has_rounds,
    own_view,
    play_to_next_deal,
)
from dinocards.toolkit import history_for, reshuffled, scope_of, shown_to, window_of

_MOST_DRAWS = 256  # of the agent's own action, at one decision


def reseeded(agent: Any, seed: int) -> Any:
    return agent.reseeded(seed) if hasattr(agent, "reseeded") else agent


def is_guessable(game: Game, table: Agent) -> bool:
    """Whether one round's moves tell a seat all that it can infer, at a table of this agent."""
    return has_rounds(game) and (not window_of(table) or scope_of(table) == "round")


def keeps_memory(agent: Agent, game: Game) -> bool:
    """Whether it tells games apart by `view.index` or `view.first`, which no trial can copy."""
    games = game.batch(2, history=history_for([agent]), history_scope=scope_of(agent, game))
    games.reset(seed=0)
    agent = reseeded(agent, 0)
    for _ in range(4 * game.num_players):
        view = shown_to(agent, games.view())
        actions = agent.act(view)
        if {"index", "first"} & vars(view).keys():  # a View keeps what it has been asked for
            return True
        games.step(view.legal(actions, "the agent"))
    return False


@dataclass
class _Pairs:
    """For each decision, an action and the agent's other actions that it is compared with."""

    actions: Indices  # (decisions,)
    others: Indices  # (decisions, draws)
    choices: Indices  # (decisions,): how many of `others` count

    def tried_in(self, games: Batch, rows: Indices) -> tuple[Batch, Indices, Floats]:
        """Two trials for each game, their actions, and their weights in their decision's mean.

        `rows` are the games' decisions, in ascending order.
        """
        turn = (np.arange(len(rows)) - rows.searchsorted(rows)) % self.choices[rows]
        actions = np.column_stack([self.actions[rows], self.others[rows, turn]])
        weights = np.array([1, -1]) / np.bincount(rows)[rows, None]
        return games.clone(np.arange(len(games)).repeat(2)), actions.ravel(), weights.ravel()


@dataclass
class Advantages:
    agent: Agent
    budget: int  # as of a search, whose measure gets a share
    longest: int  # decisions; no game of the agent's is expected to last longer
    rng: np.random.Generator
    in_wins: bool = False  # in the chance of winning, and not in the game's rewards
    table: Agent | None = None  # in the other seats; `agent` must then read no history

    def __call__(self, games: Batch, actions: Indices) -> Floats:
        """For the acting seat's action in each game."""
        guessable = is_guessable(games.game, self._others)
        samples = max(self.budget // (8 if guessable else 3), 2)  # a guess has far less noise
        drawn = self._own_actions(games, actions, min(samples, _MOST_DRAWS))
        # Where the agent takes the same action nothing is gained, so only its others are tried.
        differs = drawn != actions[:, None]
        others = np.take_along_axis(drawn, np.argsort(~differs, axis=1, kind="stable"), axis=1)
        choices, shares = differs.sum(axis=1), differs.mean(axis=1)
        counts, leads = np.ceil(samples * shares).astype(np.int64), np.zeros(len(games))
        for rows in self._parts(counts):
            some, pairs = games.clone(rows), _Pairs(actions[rows], others[rows], choices[rows])
            measure = self._under_beliefs if guessable else self._at_the_truth
            leads[rows] = measure(some, pairs, counts[rows])
        return leads * shares

    @property
    def _others(self) -> Agent:
        return self.agent if self.table is None else self.table

    def _seated(self, trials: Batch, seats: Indices) -> tuple[Any, Indices | None]:
        """The arguments of `play_out`."""
        if self._others is self.agent:
            return self.agent, None
        is_other = np.arange(trials.game.num_players) != seats[:, None]
        return [self.agent, self._others], is_other.astype(np.int64)

    def _seed(self) -> int:
        return int(self.rng.integers(2**53))

    def _earned(self, trials: Batch, seats: Indices) -> Floats:
        """By these seats. A game that is running or was truncated has paid nothing."""
        earned: Any = trials.winners
        if not self.in_wins:
            earned = trials.game.payoffs(earned) * ~(trials.running | trials.truncated)[:, None]
        return earned[np.arange(len(trials)), seats].astype(np.float64)

    def _parts(self, counts: Indices) -> list[Indices]:
        """The rows whose count is not 0, in parts that can be played together."""
        rows = np.flatnonzero(counts)
        parts = counts[rows].cumsum() // at_once(self._others)
        return np.split(rows, np.flatnonzero(np.diff(parts)) + 1) if len(rows) else []

    def _own_actions(self, games: Batch, actions: Indices, draws: int) -> Indices:
        """(games, draws) of what the agent would play."""
        drawn, view = actions[:, None].repeat(draws, axis=1), own_view(self.agent, games.view())
        alike = view.resample(1, self._seed())  # which is faster to copy, with less history
        for rows in self._parts(draws * (view.action_mask.sum(axis=1) > 1)):
            drawn[rows] = alike.clone(rows.repeat(draws)).ask(self.agent).reshape(-1, draws)
        return drawn

    def _under_beliefs(self, games: Batch, pairs: _Pairs, counts: Indices) -> Floats:
        """What each game's action earns over the agent's others, by so many guesses."""
        guesses, rows = believed_guesses(games.view(), self._others, counts, self._seed())
        leads = self._over_guesses(guesses, pairs, rows) if len(rows) else np.zeros(len(games))
        # The true cards are a draw from the same beliefs, so they can stand in where none is left.
        if (unguessed := np.bincount(rows, minlength=len(games)) == 0).any():
            leads += self._at_the_truth(games, pairs, (1 + counts // 16) * unguessed)
        return leads

    def _at_the_truth(self, games: Batch, pairs: _Pairs, counts: Indices) -> Floats:
        """The same by playing the true cards to the end so many times, with new luck in each."""
        rows = np.arange(len(games)).repeat(counts)
        trials, actions, weights = pairs.tried_in(reshuffled(games.clone(rows), self._seed()), rows)
        seats = trials.view().seat
        trials.step(actions)
        trials.play_out(*self._seated(trials, seats))
        return _totals(rows.repeat(2), weights * self._earned(trials, seats), len(games))

    def _over_guesses(self, guesses: Batch, pairs: _Pairs, rows: Indices) -> Floats:
        """By playing guesses to the end of the round, and only a few of them on from there.

        Trials that reach the same lives and Dinosaurs have the same value. Their weights mostly
        cancel, and what is left of them is shared among as many as are played on.
        """
        trials, actions, weights = pairs.tried_in(guesses, rows)
        rows, seats = rows.repeat(2), trials.view().seat
        play_to_next_deal(trials, actions, *self._seated(trials, seats))
        leads = _totals(rows, weights * self._earned(trials, seats), len(pairs.actions))
        if not len(going := np.flatnonzero(trials.running)):
            return leads
        # A lament adds a step, which matters only if `max_steps` is in reach.
        steps = trials.steps * (trials.steps + self.longest > trials.game.max_steps)
        facts = rows, steps, trials.scores, trials.groups("dinosaur")
        _, kind = grouped(*(column[going] for column in facts))
        sizes, totals = np.bincount(kind), np.bincount(kind, weights[going])
        in_row = np.bincount(rows)[rows[going]]
        wanted = np.minimum(np.rint(np.abs(totals[kind]) * in_row), sizes[kind])
        order = np.argsort(kind, kind="stable")
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order)) - (sizes.cumsum() - sizes)[kind[order]]
        on = rank < wanted
        if on.any():
            later = trials.clone(going[on])
            later.play_out(*self._seated(later, seats[going[on]]))
            terms = self._earned(later, seats[going[on]]) * totals[kind[on]] / wanted[on]
            leads += _totals(rows[going[on]], terms, len(leads))
        return leads


def _totals(rows: Indices, terms: Floats, size: int) -> Floats:
    return np.bincount(rows, terms, size).astype(np.float64)
