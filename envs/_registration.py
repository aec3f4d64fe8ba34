"""Entering every game in the ecosystem's registries."""

import pettingzoo

from dinocards._games import RULEBOOKS


def register() -> None:
    for game_id in RULEBOOKS:
        if f"dinocards/{game_id}" not in pettingzoo.aec_registry:
            pettingzoo.register(
                "aec",
                f"dinocards/{game_id}",
                entry_point="dinocards.envs._aec:CardGameEnv",
                kwargs={"game": game_id},
            )
