"""Entering every game in the ecosystem's registries."""

import gymnasium
import pettingzoo

from dinocards._games import RULEBOOKS

_HAS_REGISTRY = hasattr(pettingzoo, "aec_registry")  # from 1.27 on


def gymnasium_id(game_id: str) -> str:
    """For example "dinocards/SuperTooth-v0" for "super_tooth-v0"."""
    name, _, version = game_id.rpartition("-")
    return f"dinocards/{name.title().replace('_', '')}-{version}"


def register() -> None:
    for game_id in RULEBOOKS:
        if _HAS_REGISTRY and f"dinocards/{game_id}" not in pettingzoo.aec_registry:
            pettingzoo.register(
                "aec",
                f"dinocards/{game_id}",
                entry_point="dinocards.envs._aec:CardGameEnv",
                kwargs={"game": game_id},
            )
        if gymnasium_id(game_id) not in gymnasium.registry:
            gymnasium.register(
                gymnasium_id(game_id),
                entry_point="dinocards.envs._gymnasium:LearnerEnv",
                vector_entry_point="dinocards.envs._vector:LearnerVectorEnv",
                kwargs={"game": game_id},
            )
