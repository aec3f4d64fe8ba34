"""Information-set Monte Carlo search, one decision deep."""

import copy
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards import Agent, Batch, Game, View
from dinocards._util import checks
from dinocards.agents._fingerprints import fingerprint_of, hashed
from dinocards.agents._loading import load
from dinocards.toolkit import AgentLike, agent_seed, ask, history_for, window_of

Actions = NDArray[np.int64]
Rewards = NDArray[np.float32]  # (worlds, legal actions), of the acting seat in one game
DEFAULT_BUDGET, MAX_BUDGET = 1024, 100_000
_ROLLOUTS_AT_ONCE = 8192  # more would only leave the processor's cache
_DOUBT = 0.5  # standard errors by which an action must beat the rollout policy's own


class SearchAgent:
    """Tries each legal action in the same guesses at the hidden cards, and plays them out.

    `budget` is the number of games played out for a decision. `rollout` plays every seat in them.
    """

    name = "search"

    def __init__(self, rollout: Agent, budget: int, seed: int, history_window: int | None) -> None:
        self.rollout, self.budget, self.history_window = rollout, budget, history_window
        self._rng = np.random.default_rng(seed)

    @property
    def fingerprint(self) -> str | None:
        rollout = fingerprint_of(self.rollout)
        return rollout and hashed("search", rollout, self.budget)

    def for_game(self, game: Game, any_ruleset: bool = False) -> Self:
        """It knows no more of a game than its rollout agent does, so it fits wherever that fits."""
        if (rollout := load(self.rollout, game, any_ruleset=any_ruleset)) is self.rollout:
            return self
        agent = copy.copy(self)
        agent.rollout = rollout
        return agent

    def _next_seed(self) -> int:
        return int(self._rng.integers(2**53))

    def act(self, view: View) -> Actions:
        if not len(view):
            return np.empty(0, np.int64)
        # From here on there is only a guess, so nothing below could use the truth.
        guess = view.resample(1, self._next_seed())
        mask = guess.view().action_mask
        actions = ask(self.rollout, guess.view()).copy()
        undecided = (mask.sum(axis=1) > 1).nonzero()[0]
        for row, rewards in zip(undecided, self._trials(guess, mask, undecided), strict=True):
            actions[row] = _chosen(rewards, mask[row].nonzero()[0], actions[row])
        return actions

    def action_values(self, view: View) -> NDArray[np.float64]:
        """(rows, actions): the acting seat's expected final reward after each; NaN if illegal."""
        values = np.full(view.action_mask.shape, np.nan)
        if len(view):
            guess = view.resample(1, self._next_seed())
            mask = guess.view().action_mask
            running = np.flatnonzero(mask.any(axis=1))
            for row, rewards in zip(running, self._trials(guess, mask, running), strict=True):
                values[row, mask[row]] = rewards.mean(axis=0, dtype=np.float64)
        return values

    def _trials(self, guess: Batch, mask: NDArray[np.bool_], rows: Actions) -> Iterator[Rewards]:
        at_once = max(_ROLLOUTS_AT_ONCE // self.budget, 1)
        for start in range(0, len(rows), at_once):
            some = rows[start : start + at_once]
            yield from self._played_out(guess.clone(some), mask[some])

    def _played_out(self, games: Batch, mask: NDArray[np.bool_]) -> list[Rewards]:
        legal = [row.nonzero()[0] for row in mask]
        widths = mask.sum(axis=1)
        draws = np.maximum(self.budget // widths, 1)
        worlds = games.clone(np.arange(len(games)).repeat(draws))
        worlds = worlds.resample(worlds.view().seat, self._next_seed())
        # Every action meets the same worlds, cards to come included, so luck cancels out.
        trials = worlds.clone(np.arange(len(worlds)).repeat(widths.repeat(draws)))
        seats = trials.view().seat
        rewards = trials.step(np.concatenate(list(map(np.tile, legal, draws)))).reward
        rewards += trials.play_out(self.rollout)
        by_game = np.split(rewards[np.arange(len(trials)), seats], np.cumsum(draws * widths)[:-1])
        return [own.reshape(-1, width) for own, width in zip(by_game, widths, strict=True)]


def _chosen(rewards: Rewards, legal: Actions, usual: int) -> int:
    """The best of several noisy means flatters itself, so doubt goes to the usual action."""
    gains = rewards - rewards[:, legal == usual]
    sure = gains.mean(axis=0) - _DOUBT * gains.std(axis=0) / np.sqrt(len(gains))
    return int(legal[sure.argmax()] if sure.max() > 0 else usual)


def search(
    game: Game,
    seed: int,
    *,
    budget: int = DEFAULT_BUDGET,
    rollout: AgentLike = "heuristic",
    network: Callable[..., Any] | None = None,
    any_ruleset: bool = False,
) -> SearchAgent:
    budget = checks.integer(budget, 1, MAX_BUDGET, "budget (rollouts for a decision)")
    player = load(rollout, game, agent_seed(seed, 0), network=network, any_ruleset=any_ruleset)
    # Guesses are played out faster without a history. What is loaded here says if it reads one.
    window = window_of(player) if player is rollout else history_for([player])
    return SearchAgent(player, budget, seed, window)
