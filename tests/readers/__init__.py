"""Plain Python that follows a game by one seat's history alone.

A reader knows the ruleset and the documented kinds and columns. It shares no code with the library.
"""

from tests.readers.super_tooth import SuperToothReader
from tests.readers.very_bad_lands import VeryBadLandsReader

READERS = {"very_bad_lands": VeryBadLandsReader, "super_tooth": SuperToothReader}


def readers(batch, seat):
    """For each game, one that has read the seat's history. The window must hold all of it."""
    history, game = batch.history(seat), batch.game
    assert history.length.tolist() == history.total.tolist(), "the window is too short"
    return [
        READERS[game.name](game, seat, events[:length].tolist())
        for events, length in zip(history.events, history.length, strict=True)
    ]
