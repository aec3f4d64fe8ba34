"""Information-set Monte Carlo search, one decision deep."""

import numpy as np
from numpy.typing import NDArray

from dinocards._core import checks
from dinocards._core.agent import AgentLike, ask, load, name_of
from dinocards._core.batch import Batch
from dinocards._core.chance import AGENT_STREAM, RESAMPLE_STREAM, derived_seed
from dinocards._core.game import Game
from dinocards._core.records import RUNNING, Indices
from dinocards._core.vector import Flags
from dinocards._core.view import View

DEFAULT_BUDGET = 1024
MAX_BUDGET = 100_000
_ROLLOUTS_AT_ONCE = 8192  # more would only leave the processor's cache
_DOUBT = 0.5  # standard errors by which an action must beat the rollout policy's own


class SearchAgent:
    """Tries each legal action in the same guesses at the hidden cards, and plays them out.

    `budget` is the number of games played out for a decision. `rollout` plays every seat in them.
    """

    name = "search"

    def __init__(
        self,
        game: Game,
        seed: int,
        *,
        budget: int = DEFAULT_BUDGET,
        rollout: AgentLike = "heuristic",
        **unknown: object,
    ) -> None:
        checks.keyed(unknown, ("budget", "rollout"), "search option")
        for option in unknown:
            raise ValueError(f"the search option {option!r} is spelt {checks.normal(option)!r}")
        self._budget = checks.integer(budget, 1, MAX_BUDGET, "budget (rollouts for a decision)")
        self._policy = load(rollout, game, derived_seed(seed, AGENT_STREAM, 0))
        self._policy_name = name_of(rollout)
        self._seed = seed
        self._resamples = 0

    def act(self, view: View) -> Indices:
        if not len(view):
            return np.empty(0, np.int64)
        # From here on there is only a guess, so nothing below could use the truth.
        guess = view.resample(1, self._next_seed())
        mask = guess.view().action_mask
        actions = ask(self._policy, guess.view(), self._policy_name).copy()
        undecided = (mask.sum(axis=1) > 1).nonzero()[0]
        at_once = max(_ROLLOUTS_AT_ONCE // self._budget, 1)
        for start in range(0, len(undecided), at_once):
            rows = undecided[start : start + at_once]
            actions[rows] = self._best(guess.clone(rows), mask[rows], actions[rows])
        return actions

    def _next_seed(self) -> int:
        self._resamples += 1
        return derived_seed(self._seed, RESAMPLE_STREAM, self._resamples)

    def _best(self, games: Batch, mask: Flags, usual: Indices) -> list[int]:
        legal = [row.nonzero()[0] for row in mask]
        widths = mask.sum(axis=1)
        draws = np.maximum(self._budget // widths, 1)
        worlds = games.clone(np.arange(len(games)).repeat(draws))
        worlds = worlds.resample(worlds.view().seat, self._next_seed())
        # Every action meets the same worlds, cards to come included, so luck cancels out.
        trials = worlds.clone(np.arange(len(worlds)).repeat(widths.repeat(draws)))
        rewards = self._played_out(trials, np.concatenate(list(map(np.tile, legal, draws))))
        tables = np.split(rewards, np.cumsum(draws * widths)[:-1])
        return list(map(_chosen, tables, legal, usual))

    def _played_out(self, games: Batch, actions: Indices) -> NDArray[np.float32]:
        """The final reward of the seat that plays these actions now."""
        seats = games.view().seat
        rewards = np.zeros(len(games), np.float32)
        origins = np.arange(len(games))
        while True:
            outcome = games._play(actions)
            ended = outcome.terminated.nonzero()[0]
            rewards[origins[ended]] = outcome.reward[ended, seats[origins[ended]]]
            running = games._engine.column("end") == RUNNING
            left = np.count_nonzero(running)
            if not left:
                return rewards
            if 2 * left <= len(games):
                games, origins = games.clone(running), origins[running]
                running = running[running]
            actions = np.zeros(len(games), np.int64)
            actions[running] = ask(self._policy, games.view(running), self._policy_name)


def _chosen(rewards: NDArray[np.float32], legal: Indices, usual: int) -> int:
    """The best of several noisy means flatters itself, so doubt goes to the usual action."""
    table = rewards.reshape(-1, len(legal))  # (worlds, actions)
    gains = table - table[:, legal == usual]
    sure = gains.mean(axis=0) - _DOUBT * gains.std(axis=0) / np.sqrt(len(gains))
    return int(legal[sure.argmax()] if sure.max() > 0 else usual)
