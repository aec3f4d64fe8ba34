"""Reading many games' cards and seats. Nothing here is a rule."""

import numpy as np

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.state import Cards, Games
from dinocards._kit.action_bits import WORD
from dinocards._kit.helpers_numpy import BYTE, every_place, slots
from dinocards._util.arrays import Bytes, Indices

assert card.MAX_ACTIONS <= WORD  # `allow` gives one word for each game

FACE_UP = np.uint16(card.FACE_UP)
SEEN_BY = (card.SEEN << np.arange(card.MAX_PLAYERS)).astype(np.uint16)  # (seats,)


def printed(cards: Cards | Bytes) -> Bytes:
    """Their values, without what is known of them."""
    return cards.astype(np.uint8, copy=False) & BYTE[card.VALUE]


def held_by_player(games: Games) -> tuple[Bytes, Bytes]:
    """The printed value of the card, and the Dinosaur, of the seat to play in each game."""
    own = slots(games.to_play)
    return printed(games.hands.take(own)), games.dinosaurs.take(own)


def trade(games: Games, rows: Indices, seats: Bytes, cards: Cards) -> Cards:
    """These cards go into those seats' hands. Returns those that were there. All are (rows,)."""
    hands, own = games.hands.ravel(), slots(seats, rows, len(games))
    given, hands[own] = hands[own], cards
    return given


def offers_of(games: Games, rows: Indices, seats: Bytes) -> Bytes:
    """(2, rows), for a seat of each game."""
    first = slots(seats[rows], rows, 2 * len(games))
    return games.offers.take(every_place(2, first, len(games)))
