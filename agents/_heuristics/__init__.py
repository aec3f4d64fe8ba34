"""Rule-of-thumb players: a module for each game, named after it, with a class `Heuristic`."""

from collections.abc import Callable

from dinocards._core.game import Game
from dinocards.agents._heuristics import super_tooth, very_bad_lands
from dinocards.agents._heuristics._ratings import RatingAgent

_BY_GAME: dict[str, Callable[[Game], RatingAgent]] = {
    "very_bad_lands": very_bad_lands.Heuristic,
    "super_tooth": super_tooth.Heuristic,
}


def heuristic(game: Game, seed: int) -> RatingAgent:
    """The game's heuristic. None of them draws random numbers."""
    if game.name not in _BY_GAME:
        raise ValueError(f"{game.name} has no heuristic; use random, search or an agent of yours")
    return _BY_GAME[game.name](game)
