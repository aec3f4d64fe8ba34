"""The whole truth of many games as JSON: what table.py gives, with its keys sorted."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dinocards._games.super_tooth import cards as card
from dinocards._kit.arrays import Bytes
from dinocards._util.json_columns import (
    BOOLEANS,
    BYTES,
    NULL,
    Column,
    Vocabulary,
    arrays,
    either,
    objects,
    set_bits,
)

_PHASES = Vocabulary(card.PHASES)


class _Piles:
    """Lists counts of these kinds as names, sorted."""

    def __init__(self, kinds: Sequence[str]) -> None:
        self._order = sorted(range(len(kinds)), key=kinds.__getitem__)
        self._names = Vocabulary(sorted(kinds))

    def named(self, counts: Bytes) -> Column:
        return self._names.piles(counts.take(self._order, axis=1))


def tables(games: NDArray[np.void], players: int, kinds: Sequence[str], order: Bytes) -> Column:
    """`order` is the draw pile as `draw_order` gives it, but (games, cards)."""
    cards, plants = _Piles(kinds), _Piles(kinds[card.FIRST_PLANT :][: card.MAX_PLANTS])
    return objects(
        {
            "active": BYTES.each(games["active"]),
            "banished": cards.named(games["banished"]),
            "discard": cards.named(games["discard"]),
            "draw": Vocabulary([None, *kinds]).lists(order, np.count_nonzero(order, axis=1)),
            "erupted": BOOLEANS.each(games["erupted"] > 0),
            "hands": arrays(plants.named(games["hands"][:, seat]) for seat in range(players)),
            "hot_sun": BOOLEANS.each(games["hot_sun"] > 0),
            "landscape": cards.named(games["landscape"]),
            "phase": _PHASES.each(games["phase"]),
            "struck": BOOLEANS.each(games["struck"] > 0),
            "to_play": either(games["phase"] == card.OVER, NULL, BYTES.each(games["to_play"])),
            "tokens": BYTES.lists(games["tokens"][:, :players]),
            "winners": set_bits(games["winners"], players),
        }
    )
