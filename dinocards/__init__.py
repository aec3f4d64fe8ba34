"""Reinforcement-learning environments for Very Bad Lands: T-Rex and Super Tooth."""

import os as _os

from dinocards import replays
from dinocards._core.agent import Agent
from dinocards._core.arguments import IllegalActionError
from dinocards._core.batch import Batch, Game, History, Step, View, make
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
