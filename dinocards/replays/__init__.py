"""Reading, writing and checking recorded games.

A replay file is in JSON Lines, with one game on each line. It is gzipped if its name ends in `.gz`.
"""

from dinocards._core.batch import Replay
from dinocards.replays._reading import read
from dinocards.replays._transitions import Transitions, transitions
from dinocards.replays._verifying import Verified, verify
from dinocards.replays._writing import Writer, dumps, write

__all__ = [
    "Replay",
    "Transitions",
    "Verified",
    "Writer",
    "dumps",
    "read",
    "transitions",
    "verify",
    "write",
]
