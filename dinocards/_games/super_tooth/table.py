"""A game of Super Tooth in plain data, as one viewer sees it."""

from collections.abc import Sequence

from dinocards._core.records import Record, seats_in
from dinocards._core.rulebook import Table, Viewer
from dinocards._games.super_tooth import layout as card


def named(counts: Sequence[int], kinds: Sequence[str]) -> list[str]:
    """A pile of counts as names, sorted."""
    cards: list[str] = []
    for kind, count in zip(kinds, counts, strict=False):
        if count:
            cards += [kind] * count
    return sorted(cards)


def hands(game: Record, players: int, kinds: Sequence[str], viewer: Viewer) -> list[list]:
    return [
        named(game.hands[seat], kinds[card.FIRST_PLANT :])
        if viewer is None or viewer == seat
        else [None] * game.hand_sizes[seat]
        for seat in range(players)
    ]


def table(
    game: Record, players: int, kinds: Sequence[str], viewer: Viewer, order: Sequence[int]
) -> Table:
    """`order` is the draw pile as `draw_order` gives it, needed only for the whole truth."""
    result = {
        "phase": card.PHASES[game.phase],
        "to_play": None if game.phase == card.OVER else game.to_play,
        "active": game.active,
        "hands": hands(game, players, kinds, viewer),
        "tokens": game.tokens[:players],
        "landscape": named(game.landscape, kinds),
        "discard": named(game.discard, kinds),
        "banished": named(game.banished, kinds),
        "draw": [kinds[k - 1] for k in order if k] if viewer is None else [None] * sum(game.draw),
        "hot_sun": bool(game.hot_sun),
        "erupted": bool(game.erupted),
        "struck": bool(game.struck),
        "winners": seats_in(game.winners, players),
    }
    if viewer is not None:
        plants = kinds[card.FIRST_PLANT :]
        others = [seat for seat in range(players) if seat != viewer]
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
