"""The agent `search` from what `agents.load` was given."""

import copy
from collections.abc import Callable
from typing import Any, Self

from dinocards._core.agent import AgentLike, history_for, window_of
from dinocards._core.batch import Game
from dinocards._kit.chance import AGENT_STREAM, RESAMPLE_STREAM, Seeds, derived_seed
from dinocards._util import checks
from dinocards.agents._fingerprints import fingerprint_of, hashed
from dinocards.agents._loading import load
from dinocards.agents._search import SearchAgent

DEFAULT_BUDGET = 1024
MAX_BUDGET = 100_000


class _SeatedSearch(SearchAgent):
    """It knows no more of a game than its rollout agent does, so it fits wherever that fits."""

    history_window: int | None

    @property
    def fingerprint(self) -> str | None:
        rollout = fingerprint_of(self._rollout)
        return rollout and hashed("search", rollout, self.budget)

    def for_game(self, game: Game, any_ruleset: bool = False) -> Self:
        rollout = load(self._rollout, game, any_ruleset=any_ruleset)
        if rollout is self._rollout:
            return self
        agent = copy.copy(self)
        vars(agent).update(_rollout=rollout)
        return agent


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
    player = load(
        rollout, game, derived_seed(seed, AGENT_STREAM, 0), network=network, any_ruleset=any_ruleset
    )
    agent = _SeatedSearch(player, budget, Seeds(seed, RESAMPLE_STREAM).next)
    # Guesses are played out faster without a history. What is loaded here says if it reads one.
    agent.history_window = window_of(player) if player is rollout else history_for([player])
    return agent
