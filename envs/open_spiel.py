"""Both games in OpenSpiel. Importing this module registers them there."""

from typing import Any

from dinocards._core.batch import Game
from dinocards._util.keywords import keywords
from dinocards.envs._open_spiel.game import SpielGame
from dinocards.envs._open_spiel.parameters import DEFAULT_WINDOW
from dinocards.envs._options import ANY_GAME, game_from

__all__ = ["SpielGame", "game"]


@keywords(*ANY_GAME)
def game(
    game: str | Game,
    num_players: int | None = None,
    *,
    history: int = DEFAULT_WINDOW,
    history_scope: str = "game",
    **options: Any,
) -> SpielGame:
    """A `pyspiel.Game`, whose first chance nodes are the seven bytes of a seed.

    Args:
        game: A game's name, or a Game, which has its options already.
        history: How many events follow the observation in the information-state tensor. The
            information-state string has perfect recall whatever this is.
        history_scope: With "round", strings and tensors are those of a game set up at this
            round's deal. They recur, and a policy on them can be evaluated exactly.
    """
    return SpielGame(game_from(game, options, num_players=num_players), history, history_scope)
