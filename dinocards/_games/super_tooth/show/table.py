"""A game of Super Tooth in plain data, as one observer sees it."""

from collections.abc import Sequence

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.state import State
from dinocards._kit.rulebook import Observer, Table
from dinocards._kit.states import seats_in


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
