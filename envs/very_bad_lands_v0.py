"""Very Bad Lands: T-Rex as a PettingZoo AEC environment."""

from typing import Any

from dinocards import _games
from dinocards._core.options import GAME_OPTIONS, own_options
from dinocards._util.keywords import keywords
from dinocards.envs._aec import CardGameEnv
from dinocards.envs._options import AEC_OPTIONS

__all__ = ["env", "raw_env"]
_ID = "very_bad_lands-v0"


@keywords(
    GAME_OPTIONS, own_options(_games.find(_ID)), AEC_OPTIONS, num_players=4, reward="win_loss"
)
def env(**options: Any) -> CardGameEnv:
    """Make a PettingZoo AEC environment of Very Bad Lands: T-Rex, with agents `player_0` and up."""
    return CardGameEnv(_ID, **options)


raw_env = env
"""The same function as `env`, whose environment makes PettingZoo's usual checks itself."""
