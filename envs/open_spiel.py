"""Both games in OpenSpiel. Importing this module registers them there."""

from typing import TYPE_CHECKING

from dinocards._core.game import DINOSAURS_KEYWORD, GAME_KEYWORDS, Dinosaurs, Game, Ruleset
from dinocards._util.keywords import keywords
from dinocards.envs._keywords import game_from
from dinocards.envs._open_spiel.game import SpielGame
from dinocards.envs._open_spiel.parameters import DEFAULT_WINDOW

if TYPE_CHECKING:
    import pyspiel

__all__ = ["game"]


@keywords(GAME_KEYWORDS, DINOSAURS_KEYWORD)
def game(
    game: str | Game,
    num_players: int | None = None,
    *,
    ruleset: Ruleset = None,
    reward: str | None = None,
    max_steps: int | None = None,
    dinosaurs: Dinosaurs = None,
    history: int = DEFAULT_WINDOW,
) -> "pyspiel.Game":
    """A `pyspiel.Game`, whose first chance nodes are the seven bytes of a seed.

    Args:
        game: A game's name, or a Game, which has its options already.
        history: How many events follow the observation in the information-state tensor. The
            information-state string has perfect recall whatever this is.
    """
    played = game_from(
        game,
        num_players=num_players,
        ruleset=ruleset,
        reward=reward,
        max_steps=max_steps,
        dinosaurs=dinosaurs,
    )
    return SpielGame(played, history)
