"""What a seat knows of many games of Super Tooth. observe_numba.py has the same for one.

Two things are secret: the other hands, and the order of the draw pile, which the state does not
hold. `observe` reaches the hands only through the functions above it.
"""

import numpy as np

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.helpers_numpy import deal_out, hand_of
from dinocards._games.super_tooth.state import Games, RuleParams
from dinocards._kit.columns import ObservationWriter
from dinocards._kit.helpers_numpy import COLUMN, at_seat, left_of, total
from dinocards._kit.piles import size_of
from dinocards._util.arrays import Bytes

# Who sees what. Each gives (games, plants), for a seat of each game.


def own_hand(games: Games, seats: Bytes) -> Bytes:
    return hand_of(games.hands, None, seats)


def known_hand(games: Games, owners: Bytes) -> Bytes:
    """The cards that all have seen go into that hand, and can be sure are still there."""
    return hand_of(games.known, None, owners)


def unplaced(games: Games, seats: Bytes) -> Bytes:
    """The rest of the other hands, together. Counting the cards elsewhere tells a seat this."""
    return total(games.hands - games.known) - own_hand(games, seats) + known_hand(games, seats)


def observe(games: Games, rules: RuleParams, seats: Bytes, out: ObservationWriter) -> None:
    """Piles run over into what follows them, so they go first, in the order of their fields."""
    players = rules.players
    around = left_of(seats, COLUMN[:players], players)  # (seats from the observer's on, games)
    out.pile("hand", own_hand(games, seats))
    out.pile("landscape", games.landscape)
    out.pile("discard", games.discard)
    out.pile("banished", games.banished, first=card.FIRST_PLANT)
    out.pile("draw", games.draw)
    for place, known in enumerate(known_hand(games, around)):
        out.pile("known", known, offset=place * rules.plants)
    out.pile("unplaced", unplaced(games, seats))
    out.one_hot("phase", (games.phase + 1) * (games.phase != card.OVER))
    out.one_hot("active", left_of(games.active, players - seats, players) + 1)
    out.entries("tokens", at_seat(games.tokens, around))
    out.entries("hand_sizes", at_seat(games.hand_sizes, around))
    out.entries("hot_sun", games.hot_sun)
    out.entries("erupted", games.erupted)
    out.entries("struck", games.struck)


# Guessing at the rest


def resample(games: Games, rules: RuleParams, seats: Bytes) -> None:
    """Deal the unplaced cards afresh. Each game's new seed has reshuffled its draw pile."""
    hidden = games.hands - games.known
    hidden[seats, np.arange(len(games))] = 0
    games.stacked[:] = games.draws[:] = games.picks[:] = 0
    games.hands -= hidden
    room = np.stack([size_of(hand) for hand in hidden])
    games.hands += deal_out(total(hidden), room, games.seed, card.GUESS_STREAM, games.picks)
