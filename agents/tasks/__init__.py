"""Named tasks. Each fixes a game, a training budget and a score, so results can be compared."""

from dinocards.agents.tasks._catalogue import get, names
from dinocards.agents.tasks._score import Score
from dinocards.agents.tasks._task import Task

__all__ = ["Score", "Task", "get", "names"]
