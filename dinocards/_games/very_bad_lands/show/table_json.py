"""The whole truth of many games as JSON: what table.py gives, with its keys sorted."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dinocards._games.very_bad_lands import cards as card
from dinocards._util.json_columns import (
    BOOLEANS,
    BYTES,
    NULL,
    Column,
    Vocabulary,
    arrays,
    either,
    integers,
    objects,
    set_bits,
)

_PHASES = Vocabulary(card.PHASES)
_MOVES = Vocabulary([None, *card.MOVES])
_HINTS = Vocabulary([None, "high", "low"])
_VALUES = Vocabulary(range(card.LOWEST_VALUE, card.HIGHEST_VALUE + 1))


def tables(games: NDArray[np.void], players: int, species: Sequence[str | None]) -> Column:
    dinosaurs = Vocabulary(species)
    hands = games["hands"][:, :players]  # (games, seats)
    drafting, over = games["phase"] == card.DRAFT, games["phase"] == card.OVER
    offers = arrays(dinosaurs.lists(games["offers"][:, seat]) for seat in range(players))
    knocks = BOOLEANS.lists(games["knocks"][:, :players] > 0)
    return objects(
        {
            "cards": either(drafting, arrays([NULL] * players), BYTES.lists(hands & card.VALUE)),
            "deck": BYTES.lists(games["deck"] & card.VALUE, games["deck_size"]),
            "dinosaurs": dinosaurs.lists(games["dinosaurs"][:, :players]),
            "first_player": BYTES.each(games["first_player"]),
            "hints": _HINTS.lists((hands & card.HIGH > 0) + 2 * (hands & card.LOW > 0)),
            "knocks": either(games["heard"] > 0, knocks, NULL),
            "last_reveal": either(games["round"] > 0, last_reveals(games, players), NULL),
            "lives": BYTES.lists(games["lives"][:, :players]),
            "moves": _MOVES.lists(games["moves"][:, :players]),
            "offers": either(drafting, offers, NULL),
            "phase": _PHASES.each(games["phase"]),
            "river": BYTES.piles(games["river"]),
            "robbed": BOOLEANS.lists(games["robbed"][:, :players] > 0),
            "round": integers(games["round"].astype(np.int64) - over),
            "shown": BOOLEANS.lists(games["shown"][:, :players] > 0),
            "to_play": either(over, NULL, BYTES.each(games["to_play"])),
            "winners": set_bits(games["winners"], players),
        }
    )


def last_reveals(games: NDArray[np.void], players: int) -> Column:
    cards, values = games["last_cards"][:, :players], games["last_values"][:, :players].astype(int)
    return objects(
        {
            "cards": BYTES.lists(cards & card.VALUE),
            "lost": BOOLEANS.lists(cards & card.LOST > 0),
            "protected": BOOLEANS.lists(cards & card.PROTECTED > 0),
            "river": BYTES.piles(games["last_river"]),
            "values": _VALUES.lists(values - card.LOWEST_VALUE),
        }
    )
