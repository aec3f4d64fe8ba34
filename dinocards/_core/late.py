"""The three things that the public interface needs from code that imports it.

They are named here and looked up on use, so that imports run one way. There are no others.
"""

from pkgutil import resolve_name
from typing import Any

# Agents by name. Each is called as factory(game, seed, **options).
NAMED_AGENTS = {
    "random": "dinocards.agents._random:RandomAgent",
    "heuristic": "dinocards.agents._heuristics:heuristic",
    "search": "dinocards.agents._search_options:search",
    "pretrained": "dinocards.agents._shipped:pretrained",
    "champion": "dinocards.agents._shipped:champion",
    "champion-v1": "dinocards.agents._shipped:champion_v1",
    "expert": "dinocards.agents._expert:expert",
    "nash": "dinocards.agents._nash:nash",
}
# Called as factory(path, game, seed, **options).
CHECKPOINT_AGENT = "dinocards.agents._checkpoints:load_checkpoint"


def agent_factory(name: str | None) -> Any:
    """None stands for a checkpoint."""
    return resolve_name(CHECKPOINT_AGENT if name is None else NAMED_AGENTS[name])


def make_game(game: Any, options: dict[str, Any]) -> Any:
    """A Replay's Game, or an agent's."""
    return resolve_name("dinocards._core.game:as_game")(game, **options)


def notebook_page(replay: Any) -> str:
    """A Replay in the viewer."""
    return resolve_name("dinocards._viewer.page:embedded")(replay)
