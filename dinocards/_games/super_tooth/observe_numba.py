"""What a seat knows of one game of Super Tooth. observe_numpy.py has the same for many.

Two things are secret: the other hands, and the order of the draw pile, which the state does not
hold. `observe` reaches the hands only through the functions above it.
"""

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.helpers_numba import deal_out
from dinocards._games.super_tooth.state import RuleParams, State
from dinocards._kit.helpers_numba import left_of, scratch, seats_from
from dinocards._kit.lanes import Lanes, lanes, lanes_in, numbered, onward_from, pick, write
from dinocards._kit.states import Row

# Who sees what. Each gives a count for each plant-eater.


def own_hand(game: State, seat: int) -> Lanes:
    return lanes_in(game.hands, seat)


def known_hand(game: State, owner: int) -> Lanes:
    """The cards that all have seen go into that hand, and can be sure are still there."""
    return lanes_in(game.known, owner)


def unplaced(game: State, seat: int) -> Lanes:
    """The rest of the other hands, together. Counting the cards elsewhere tells a seat this."""
    rest = known_hand(game, seat) - own_hand(game, seat)
    for owner in range(card.MAX_PLAYERS):
        rest += lanes_in(game.hands, owner) - known_hand(game, owner)
    return rest


def observe(game: State, rules: RuleParams, seat: int, out: Row) -> None:
    """Write all of the seat's observation, in the order of its fields."""
    at, players = rules.at, rules.players
    places = numbered(game.tokens)
    around = seats_from(seat, places, players)
    write(out, at.hand, own_hand(game, seat))
    write(out, at.phase, places == game.phase)
    write(out, at.active, around == game.active)
    write(out, at.tokens, pick(lanes(game.tokens), around))
    write(out, at.hand_sizes, pick(lanes(game.hand_sizes), around))
    write(out, at.landscape, lanes(game.landscape))
    write(out, at.discard, lanes(game.discard))
    write(out, at.banished, onward_from(game.banished, card.FIRST_PLANT))
    out[at.hot_sun] = game.hot_sun
    out[at.erupted] = game.erupted
    out[at.struck] = game.struck
    write(out, at.draw, lanes(game.draw))
    for place in range(card.MAX_PLAYERS):
        if place < players:
            known = known_hand(game, left_of(seat, place, players))
            write(out, at.known + place * rules.plants, known)
    write(out, at.unplaced, unplaced(game, seat))


# Guessing at the rest


def resample(game: State, rules: RuleParams, seat: int) -> None:
    """Deal the unplaced cards afresh. The game's new seed has reshuffled the draw pile."""
    pool, room = scratch(), scratch()
    write(pool, 0, unplaced(game, seat))
    for other in range(rules.players):
        if other != seat:
            room[other] = game.hand_sizes[other]
            for plant in range(card.MAX_PLANTS):
                room[other] -= game.known[other][plant]
                game.hands[other][plant] = game.known[other][plant]
    game.stacked = game.draws = game.picks = 0
    deal_out(game, rules, pool, room, card.GUESS_STREAM, game.picks)
