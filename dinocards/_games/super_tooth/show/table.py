"""A game of Super Tooth in plain data, as one observer sees it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.state import State
from dinocards._kit.rulebook import Observer, Table
from dinocards._kit.states import seats_in
from dinocards._util.arrays import Bytes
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


def named(counts: Sequence[int], kinds: Sequence[str]) -> list[str]:
    """A pile of counts as names, sorted."""
    cards: list[str] = []
    for kind, count in zip(kinds, counts, strict=False):
        if count:
            cards += [kind] * count
    return sorted(cards)


def hands(game: State, players: int, kinds: Sequence[str], observer: Observer) -> list[list]:
    return [
        named(game.hands[seat], kinds[card.FIRST_PLANT :])
        if observer is None or observer == seat
        else [None] * game.hand_sizes[seat]
        for seat in range(players)
    ]


def table(
    game: State, players: int, kinds: Sequence[str], observer: Observer, order: Sequence[int]
) -> Table:
    """`order` is the draw pile as `draw_order` gives it, needed only for the whole truth."""
    result = {
        "phase": card.PHASES[game.phase],
        "to_play": None if game.phase == card.OVER else game.to_play,
        "active": game.active,
        "hands": hands(game, players, kinds, observer),
        "tokens": game.tokens[:players],
        "landscape": named(game.landscape, kinds),
        "discard": named(game.discard, kinds),
        "banished": named(game.banished, kinds),
        "draw": [kinds[k - 1] for k in order if k] if observer is None else [None] * sum(game.draw),
        "hot_sun": bool(game.hot_sun),
        "erupted": bool(game.erupted),
        "struck": bool(game.struck),
        "winners": seats_in(game.winners, players),
    }
    if observer is not None:
        plants = kinds[card.FIRST_PLANT :]
        others = [seat for seat in range(players) if seat != observer]
        unplaced = [
            sum(game.hands[seat][plant] - game.known[seat][plant] for seat in others)
            for plant in range(card.MAX_PLANTS)
        ]
        result["remembered"] = {
            "hands": [named(known, plants) for known in game.known[:players]],
            "unplaced": named(unplaced, plants),
            "draw": named(game.draw, kinds),
        }
    return result


# The whole truth of many games as JSON: what `table` gives, with its keys sorted, but faster.

_PHASES = Vocabulary(card.PHASES)


class _Piles:
    """Lists counts of these kinds as names, sorted."""

    def __init__(self, kinds: Sequence[str]) -> None:
        self._order = sorted(range(len(kinds)), key=kinds.__getitem__)
        self._names = Vocabulary(sorted(kinds))

    def named(self, counts: Bytes) -> Column:
        return self._names.piles(counts.take(self._order, axis=1))


def tables_as_json(
    games: NDArray[np.void], players: int, kinds: Sequence[str], order: Bytes
) -> Column:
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
