"""A second reading of each game's rules, in plain Python, that shares no code with the library.

A referee takes only the outcomes of chance from the game that it follows. It works out the rest:
the table, the legal actions, and what each seat has perceived and should remember.
"""

import numpy as np

from tests.helpers import tables
from tests.referees.super_tooth import SuperToothReferee
from tests.referees.very_bad_lands import VeryBadLandsReferee

REFEREES = {"very_bad_lands": VeryBadLandsReferee, "super_tooth": SuperToothReferee}


def refereed(game, seeds, setups, steps, *, backend, alike=False, seed=0, history=0):
    """Play at random, and yield a copy of the batch and a referee for each game at every step.

    With `alike`, all games rank the actions in one order, so that similar games stay similar.
    """
    rng = np.random.default_rng(seed)
    batch = game.batch(len(seeds), backend=backend, autoreset=False, record=True, history=history)
    step = batch.reset(seed=seeds, setup=setups)
    moments, choices = [batch.clone()], []
    while len(choices) < steps and step.action_mask.any():
        ranks = 1 + rng.random((1 if alike else len(batch), len(game.actions)))
        choices.append((ranks * step.action_mask).argmax(axis=1))
        step = batch.step(choices[-1])
        moments.append(batch.clone())

    referees = [
        REFEREES[game.name](game.options, setup or {}, batch.events(row), table)
        for row, (setup, table) in enumerate(zip(setups, tables(moments[0]), strict=True))
    ]
    yield moments[0], referees
    for moment, actions in zip(moments[1:], choices, strict=True):
        for referee, action, table in zip(referees, actions, tables(moment), strict=True):
            if referee.legal:
                referee.play(game.actions[action], table)
        yield moment, referees
