"""Rule-of-thumb players: a module for each game, named after it, with a class `Heuristic`."""

from importlib import import_module
from importlib.util import find_spec

from dinocards._core.game import Game
from dinocards.agents._heuristics._ratings import RatingAgent


def heuristic(game: Game, seed: int) -> RatingAgent:
    """The game's heuristic. None of them draws random numbers."""
    module = f"{__name__}.{game.name}"
    if find_spec(module) is None:
        raise ValueError(f"{game.name} has no heuristic; use random, search or an agent of yours")
    return import_module(module).Heuristic(game)
