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
    """Make a `pyspiel.Game`.

    Its only chance nodes come at the start: they choose the seven bytes of the seed, from which all
    the cards follow.

    Args:
        game: A game's name, or a Game. A Game has its own options already, so they cannot be given
            again.
        history: How many events follow the observation in the information-state tensor. The
            information-state string has perfect recall whatever this is.
        history_scope: With "round", strings and tensors are those of a game set up at this
            round's deal. They recur, and a policy on them can be evaluated exactly.
    """
    return SpielGame(game_from(game, options, num_players=num_players), history, history_scope)
