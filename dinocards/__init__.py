"""Reinforcement-learning environments for Very Bad Lands: T-Rex and Super Tooth."""

import os as _os

from dinocards import replays
from dinocards._core.agent import Agent
from dinocards._core.batch import Batch
from dinocards._core.errors import IllegalActionError
from dinocards._core.game import Game, make
from dinocards._core.seat_history import History
from dinocards._core.step import Step
from dinocards._core.view import View
from dinocards._kit.fields import Field

__version__ = "0.2.0"
__all__ = [
    "Agent",
    "Batch",
    "Field",
    "Game",
    "History",
    "IllegalActionError",
    "Step",
    "View",
    "make",
    "replays",
]

# In a checkout without symbolic links, envs/ and agents/ lie beside this folder.
if not _os.path.isdir(_os.path.join(__path__[0], "envs")):
    __path__.append(_os.path.dirname(__path__[0]))
