"""The frozen opponents, whose play is part of a task's version."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards import Agent, Game, View
from dinocards._util.arrays import Indices
from dinocards.agents._fingerprints import fingerprint_of
from dinocards.agents._loading import NAMED_AGENTS, load

WEIGHTS = resources.files(__package__) / "_weights"
_GREEDY = "-greedy"  # after a network's name: it takes its likeliest action


def policy_of(name: str, game: Game, **options: Any) -> Any:
    """The agent whose probabilities that opponent goes by."""
    source = name.removesuffix(_GREEDY)
    if source in NAMED_AGENTS:
        return load(source, game, **options)
    with resources.as_file(WEIGHTS / f"{source}-{game.id}-{game.num_players}.safetensors") as file:
        return load(file, game, **options)


def is_same(name: str, game: Game, agent: Agent) -> bool:
    """Whether `agent` is that opponent, or has its weights."""
    forms = [policy_of(name, game)]
    if hasattr(forms[0], "greedy"):
        forms.append(policy_of(name, game, greedy=True))
    return fingerprint_of(agent) in map(fingerprint_of, forms)


@dataclass
class Opponent:
    """Draws from an agent's probabilities with the task's numbers, since its own may change."""

    name: str
    policy: Any
    draws: Callable[[Indices], NDArray[np.float64]]  # for those rows of the batch
    history_window = 0

    def act(self, view: View) -> Indices:
        chances = self.policy.probabilities(view)
        if self.name.endswith(_GREEDY):
            return chances.argmax(axis=1)
        reached = chances.cumsum(axis=1)
        return (reached <= (self.draws(view.index) * reached[:, -1])[:, None]).sum(axis=1)
