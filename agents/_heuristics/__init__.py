"""Rule-of-thumb players: a module for each game, named after it, with a class `Heuristic`."""

import pickle
from collections.abc import Callable
from functools import partial

from dinocards import Game
from dinocards.agents._fit import identity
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
    return _BY_GAME[game.name](game).made_for(identity(game), partial(_same_tables, game))


def _same_tables(own: Game, other: Game) -> bool:
    """A heuristic heeds only part of a ruleset, so it may be the same under another."""
    build = _BY_GAME[own.name]
    return pickle.dumps(build(own)) == pickle.dumps(build(other))
