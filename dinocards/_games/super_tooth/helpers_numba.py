"""Moving one game's cards between piles and hands. Nothing here is a rule."""

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.state import RuleParams, State
from dinocards._kit.chance import below
from dinocards._kit.helpers_numba import take_card
from dinocards._kit.lanes import (
    NARROW,
    WIDE,
    Lanes,
    add,
    lanes,
    numbered,
    pick,
    put,
    size_of,
    window,
    write,
)
from dinocards._kit.states import Row

assert card.MAX_KINDS <= WIDE
assert max(card.MAX_PLANTS, len(card.PHASES)) <= NARROW


def plant_eaters(game: State, rules: RuleParams) -> Lanes:
    kinds = numbered(game.landscape)
    return (kinds >= card.FIRST_PLANT) & (kinds < rules.first_meat)


def move_pile(source: Row, target: Row) -> None:
    put(target, lanes(target) + lanes(source))
    put(source, 0 * lanes(source))


def discard(game: State, kind: int) -> None:
    """One card from the Landscape."""
    add(game.landscape, kind, -1)
    add(game.discard, kind, 1)


def leave_hand(game: State, seat: int, plant: int, amount: int) -> None:
    """In everyone's sight. They may be the very cards that were known to be there."""
    game.hands[seat][plant] -= amount
    game.hand_sizes[seat] -= amount
    game.known[seat][plant] -= min(game.known[seat][plant], amount)


def deal_out(game: State, rules: RuleParams, pool: Row, room: Row, stream: int, start: int) -> None:
    """Each card of the pool takes a random free place in the hands: the same as shuffling them."""
    cards = size_of(pool)
    dealt = 0
    for plant in range(rules.plants):
        for _ in range(pool[plant]):
            rank = below(cards - dealt, game.seed, stream, start + dealt)
            game.hands[take_card(room, card.MAX_PLAYERS, rank)][plant] += 1
            dealt += 1


def has_enough(rules: RuleParams, action: int, pile: Lanes, first_plant: int) -> Lanes:
    """For WIDE actions from this one on: whether the pile has their amount of their plant-eater."""
    return pick(pile, first_plant + window(rules.plant, action)) >= window(rules.amount, action)


def write_until(stop: int, game: State, mask: Row, start: int, legal: Lanes) -> None:
    """`write`, with zeros from the action `stop` on."""
    write(mask, start, legal & (numbered(game.landscape) < min(stop - start, WIDE)))
