"""The agent that plays an equilibrium of the one game small enough to solve."""

from functools import lru_cache

from dinocards._core.batch import Game
from dinocards.agents.exploit._duel import Strategy
from dinocards.agents.exploit._equilibrium import equilibrium
from dinocards.agents.exploit._tabular import TabularAgent
from dinocards.agents.exploit._very_bad_lands import FITTING_OPTIONS, Model, misfit


def nash(game: Game, seed: int) -> TabularAgent:
    """Solved on the spot, for the game's own ruleset."""
    if reason := misfit(game):
        raise ValueError(f"the agent nash plays only {FITTING_OPTIONS}, but {reason}")
    return TabularAgent("nash", *_solved(game), seed)


@lru_cache(maxsize=4)
def _solved(game: Game) -> tuple[Model, Strategy]:
    model = Model(game)
    return model, equilibrium(model.duel)
