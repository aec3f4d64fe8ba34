"""Built-in agents, adapters for your own, the arena that compares them, and reviews of games."""

from dinocards.agents._adapters import from_function, from_sb3
from dinocards.agents._arena import ArenaResult, arena
from dinocards.agents._loading import load
from dinocards.agents._open_spiel import from_open_spiel
from dinocards.agents._review import Verdict, review
from dinocards.agents._text import from_text
from dinocards.toolkit import ask

__all__ = [
    "ArenaResult",
    "Verdict",
    "arena",
    "ask",
    "from_function",
    "from_open_spiel",
    "from_sb3",
    "from_text",
    "load",
    "review",
]
