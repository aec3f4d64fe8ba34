"""The agent `expert` from what `agents.load` was given."""

import copy
from collections.abc import Callable
from importlib import resources
from typing import Any, Self

import numpy as np

from dinocards._core.agent import AgentLike, history_for, name_of, window_of
from dinocards._core.batch import Game
from dinocards._kit.chance import AGENT_STREAM, derived_seed
from dinocards._util import checks
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._checkpoints import MAX_BYTES
from dinocards.agents._expert.beliefs import Beliefs
from dinocards.agents._expert.search import ExpertAgent
from dinocards.agents._fingerprints import fingerprint_of, hashed
from dinocards.agents._loading import built_in_name, load
from dinocards.agents._search_options import MAX_BUDGET
from dinocards.agents._shipped import weights_file

DEFAULT_BUDGET = 4096
LEARNING_STEPS = 1000  # of the beliefs, for a guide that does not come with any


class _SeatedExpert(ExpertAgent):
    """It fits wherever its guide fits."""

    history_window: int | None

    @property
    def fingerprint(self) -> str | None:
        guide = fingerprint_of(self._guide)  # its beliefs are learned from that
        return guide and hashed("expert", guide, self._budget)

    def for_game(self, game: Game, any_ruleset: bool = False) -> Self:
        guide = load(self._guide, game, any_ruleset=any_ruleset)
        if guide is self._guide:
            return self
        agent = copy.copy(self)
        vars(agent).update(_guide=guide)
        return agent


def expert(
    game: Game,
    seed: int,
    *,
    budget: int = DEFAULT_BUDGET,
    rollout: AgentLike | None = None,
    network: Callable[..., Any] | None = None,
    any_ruleset: bool = False,
) -> ExpertAgent:
    budget = checks.integer(budget, 1, MAX_BUDGET, "budget (trials for a decision)")
    own_seed = derived_seed(seed, AGENT_STREAM, 0)
    if rollout is None or built_in_name(rollout) == "champion":
        guide = load(rollout or "champion", game, own_seed, any_ruleset=any_ruleset)
        beliefs = _champions_beliefs(game)
    else:
        guide = load(rollout, game, own_seed, network=network, any_ruleset=any_ruleset)
        if not hasattr(guide, "probabilities"):
            raise ValueError(f"the guide {name_of(rollout)!r} must offer probabilities(view)")
        beliefs = Beliefs.learned([game], guide, LEARNING_STEPS, seed)
    agent = _SeatedExpert(guide, beliefs, budget, np.random.default_rng(seed))
    agent.history_window = window_of(guide) if guide is rollout else history_for([guide])
    return agent


def _champions_beliefs(game: Game) -> Beliefs:
    """Learned beforehand, and for longer."""
    with resources.as_file(weights_file("beliefs", game)) as path:
        return Beliefs(**tensor_files.read("beliefs", path, MAX_BYTES)[0])
