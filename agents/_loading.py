"""Agents by name or path."""

import inspect
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from dinocards import Agent, Game
from dinocards._util import checks
from dinocards._util.files import expanded
from dinocards._util.keywords import keywords
from dinocards.toolkit import AgentLike, as_game, checked_seed, name_of, scope_of

AGENT_FILE = "agent.safetensors"  # in a run's folder
# Looked up on use, since some load others. Each is called as factory(game, seed, **options).
NAMED_AGENTS = {
    "random": "dinocards.agents._random:RandomAgent",
    "heuristic": "dinocards.agents._heuristics:heuristic",
    "search": "dinocards.agents._search:search",
    "pretrained": "dinocards.agents._shipped:pretrained",
    "champion": "dinocards.agents._shipped:champion",
    "champion-v1": "dinocards.agents._shipped:champion_v1",
    "champion-v2": "dinocards.agents._shipped:champion_v2",
    "expert": "dinocards.agents._expert:expert",
    "nash": "dinocards.agents.exploit._solution:nash",
}
# Called as factory(path, game, seed, **options).
_CHECKPOINT_AGENT = "dinocards.agents._checkpoints:load_checkpoint"


@keywords()
def load(
    agent: AgentLike,
    game: Game | str,
    seed: int | None = 0,
    *,
    greedy: bool | None = None,
    budget: int | None = None,
    rollout: AgentLike | None = None,
    network: Callable[..., Any] | None = None,
    any_ruleset: bool = False,
) -> Agent:
    """Load an agent for a game, by its name or from a checkpoint.

    Args:
        agent: One of the names "random", "heuristic", "search", "pretrained", "champion",
            "champion-v1", "champion-v2", "expert" and "nash", or the path of a checkpoint or of a
            run's folder. Those names always mean the built-in agents, so write "./champion" for a
            folder of that name. An agent object is returned as it is, unless it was loaded for a
            game that differs from this one.
        game: The Game that it is to play, or a game's name.
        seed: The seed of its random choices. None takes system entropy.
        greedy: Whether a trained network takes its most likely action instead of sampling.
        budget: How many trials "search" or "expert" plays for each decision. The defaults are 1,024
            and 4,096.
        rollout: For "search", the agent that plays the trials, by default "heuristic". For
            "expert", the agent that guides it, which must have `probabilities` and is "champion" by
            default.
        network: The class that a checkpoint was trained with, if that was your own. Other agents
            ignore it, so one class can be given for a whole list.
        any_ruleset: Whether the agent may play under another ruleset than it was made for. That
            ruleset may change only numbers, and must give the same actions and observation fields.
    """
    if not isinstance(agent, str | os.PathLike | Agent) or isinstance(agent, type):
        raise ValueError(
            f"an agent is an object with act(view), a name or a path, not {checks.show(agent)}; "
            "see agents.from_function and agents.from_sb3"
        )
    played, any_ruleset = as_game(game), checks.boolean(any_ruleset, "any_ruleset")
    if isinstance(agent, str | os.PathLike):
        given = {"greedy": greedy, "budget": budget, "rollout": rollout}
        options = {option: value for option, value in given.items() if value is not None}
        agent = _made(
            agent, played, checked_seed(seed), options, any_ruleset=any_ruleset, network=network
        )
    seated: Agent = agent
    if (for_game := getattr(agent, "for_game", None)) is not None:
        has_leave = any_ruleset and _has_leave(for_game)
        seated = for_game(played, True) if has_leave else for_game(played)
    scope_of(seated, played)  # which refuses one that the game lacks
    return seated


def _has_leave(for_game: Callable[..., Any]) -> bool:
    return "any_ruleset" in inspect.signature(for_game).parameters


def built_in_name(agent: object) -> str | None:
    """The built-in agent that this stands for. None for a path, an object or an unknown name."""
    return checks.spelt(agent, NAMED_AGENTS) if isinstance(agent, str) else None


def is_checkpoint(path: str) -> bool:
    return os.path.isfile(path) or os.path.isfile(os.path.join(path, AGENT_FILE))


def files_of(agent: object) -> list[Path]:
    """What `load` may read for this."""
    if not isinstance(agent, str | os.PathLike) or built_in_name(agent):
        return []
    return [expanded(agent), expanded(agent) / AGENT_FILE]


def _made(
    agent: str | os.PathLike[str],
    game: Game,
    seed: int,
    options: dict[str, Any],
    **where_known: Any,
) -> Agent:
    name = built_in_name(agent)
    if name and is_checkpoint(str(agent)):
        warnings.warn(
            f"{agent!r} is the built-in agent; for the checkpoint of that name, write ./{agent}",
            stacklevel=4,
        )
    if isinstance(agent, str) and not (name or os.path.exists(os.path.expanduser(agent))):
        name = checks.choice(agent, NAMED_AGENTS, "agent (or missing checkpoint)")
    factory = resolve_name(NAMED_AGENTS[name] if name else _CHECKPOINT_AGENT)
    known = inspect.signature(factory).parameters
    for option in options:
        if option not in known:
            raise ValueError(f"agent {name_of(agent)!r} has no option {option!r}")
    options = options | {option: value for option, value in where_known.items() if option in known}
    return factory(game, seed, **options) if name else factory(agent, game, seed, **options)
