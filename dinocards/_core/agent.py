"""The agent protocol, agents by name, and asking an agent for actions."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from dinocards._core import arguments, checks
from dinocards._core.errors import IllegalActionError
from dinocards._core.records import Indices
from dinocards._core.view import View

if TYPE_CHECKING:
    from dinocards._core.game import Game

# Each is called as factory(game, seed, **options). They are named, not imported, so that
# environments can take an opponent by name while imports run one way.
NAMED_AGENTS = {
    "random": "dinocards.agents._random:RandomAgent",
    "heuristic": "dinocards.agents._heuristics:heuristic",
    "search": "dinocards.agents._search:SearchAgent",
    "pretrained": "dinocards.agents._checkpoints:pretrained",
    "nash": "dinocards.agents._nash:nash",
}
# Called as factory(path, game, seed, **options).
CHECKPOINT_AGENT = "dinocards.agents._checkpoints:load_checkpoint"


@runtime_checkable
class Agent(Protocol):
    """Any object with `act`. It may also offer `probabilities(view)`, of shape (rows, actions)."""

    def act(self, view: View) -> ArrayLike:
        """An action for each row of the view."""


AgentLike = Agent | str | os.PathLike[str]


def load(agent: AgentLike, game: "Game", seed: int | None = 0, **options: Any) -> Agent:
    """An agent for `game`, by name or from a checkpoint's path. An agent is returned as it is."""
    if not isinstance(agent, str | os.PathLike):
        if isinstance(agent, Agent) and not isinstance(agent, type):
            return agent
        raise ValueError(
            f"an agent is an object with act(view), a name or a path, not {checks.show(agent)}; "
            "see agents.from_function and agents.from_sb3"
        )
    seed = arguments.seed(seed)
    is_name = isinstance(agent, str) and checks.normal(agent) in NAMED_AGENTS
    if not is_name and (not isinstance(agent, str) or os.path.exists(agent)):
        return _imported(CHECKPOINT_AGENT)(agent, game, seed, **options)
    name = checks.choice(agent, NAMED_AGENTS, "agent (or missing checkpoint)")
    return _imported(NAMED_AGENTS[name])(game, seed, **options)


def _imported(reference: str) -> Any:
    module, _, name = reference.partition(":")
    return getattr(import_module(module), name)


def name_of(agent: AgentLike) -> str:
    """A name for tables and errors: as it was given, or the agent's `name`, or its class."""
    if isinstance(agent, str | os.PathLike):
        return checks.printable(os.fspath(agent))
    return checks.printable(str(getattr(agent, "name", type(agent).__name__)))


def ask(agent: Agent, view: View, name: str | None = None) -> Indices:
    """The agent's actions as legal indices. Anything else is an error that names the agent."""
    answer = agent.act(view)
    game = view._batch.game
    try:
        actions = arguments.actions(
            answer, len(view), game._action, lambda: view._column("end") > 0
        )
    except ValueError as error:
        raise ValueError(f"agent {name or name_of(agent)!r} gave no actions: {error}") from None
    for row in view._refused(actions):
        action = actions[row]
        label = f" ({game.actions[action]})" if 0 <= action < len(game.actions) else ""
        mask = view._batch._engine.masks(view._rows)[row]
        raise IllegalActionError(
            f"agent {name or name_of(agent)!r} chose the illegal action {action}{label} in game "
            f"{view.index[row]}; legal: {', '.join(np.array(game.actions)[mask])}"
        )
    return actions
