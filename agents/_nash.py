"""The agent that plays an equilibrium of the one game small enough to solve."""

from dinocards._core.game import Game
from dinocards.agents.exploit._equilibrium import equilibrium
from dinocards.agents.exploit._tabular import TabularAgent
from dinocards.agents.exploit._very_bad_lands import FITTING_OPTIONS, Model, misfit


def nash(game: Game, seed: int) -> TabularAgent:
    """Solved on the spot, for the game's own ruleset."""
    if reason := misfit(game):
        raise ValueError(f"the agent nash plays only {FITTING_OPTIONS}, but {reason}")
    model = Model(game)
    return TabularAgent("nash", model, equilibrium(model.duel), seed)
