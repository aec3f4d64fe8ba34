"""`champion` moves on with the releases, but a stopped arena goes on with the one that it had."""

from typing import Any

from dinocards import Agent, Game
from dinocards._util.files import FilePath, expanded
from dinocards.agents._arena.recorder import agents_beside, read_agents
from dinocards.agents._expert import ExpertAgent
from dinocards.agents._fingerprints import fingerprint_of
from dinocards.agents._loading import load
from dinocards.agents._search import SearchAgent
from dinocards.agents._shipped import stand_in

_FIRST = "champion-v1"


def as_recorded(record: FilePath, name: str, agent: Agent, game: Game, seed: int) -> Agent:
    """The agent, or the same with the first champion if that is who played under this name."""
    has_games = expanded(record).is_file() and expanded(record).stat().st_size > 0
    if not has_games or (earlier := _with_first_champion(agent, game, seed)) is None:
        return agent
    if not agents_beside(record).exists():  # 0.1.0 wrote none
        return earlier
    return earlier if read_agents(record).get(name) == fingerprint_of(earlier) else agent


def _with_first_champion(agent: Any, game: Game, seed: int) -> Agent | None:
    """None unless the agent is `champion`, or a search that plays its trials with it."""
    if type(agent) in (ExpertAgent, SearchAgent):
        if not _is_champion(agent.guide if type(agent) is ExpertAgent else agent.rollout, game):
            return None
        return load(agent.name, game, seed, budget=agent.budget, rollout=_FIRST, any_ruleset=True)
    if not _is_champion(agent, game):
        return None
    return load(_FIRST, game, seed, greedy=agent.greedy, any_ruleset=True)


def _is_champion(agent: Any, game: Game) -> bool:
    if getattr(agent, "name", None) != "champion" or (ours := stand_in(game, 0)) is None:
        return False
    ours.greedy = getattr(agent, "greedy", False)
    return fingerprint_of(agent) == fingerprint_of(ours)
