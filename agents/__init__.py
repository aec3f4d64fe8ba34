"""Players, training and evaluation."""

from dinocards._core.agent import ask, load
from dinocards.agents._adapters import from_function, from_sb3
from dinocards.agents._arena import ArenaResult, arena

__all__ = ["ArenaResult", "arena", "ask", "from_function", "from_sb3", "load"]
