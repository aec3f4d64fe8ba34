"""What the rules of Very Bad Lands play on: one game, many games, and the ruleset as numbers."""

import numpy as np
from numpy.typing import NDArray

from dinocards._games.very_bad_lands import cards as card
from dinocards._kit.columns import Columns
from dinocards._kit.lanes import WIDE
from dinocards._kit.states import CommonParams, CommonState, Row, dtype_of, stored
from dinocards._util.arrays import Bytes

Cards = NDArray[np.uint16]  # as cards.py lays out their bits
_DINOSAURS = WIDE  # with 0 for a seat without one, and filled up so that lanes load as they are


class State(CommonState):
    round: int = stored("u4")  # Reveals so far
    first_player: int = stored("u1")
    to_draw: int = stored("u1")  # Dinosaurs that `begin` deals to each seat
    deck_size: int = stored("u1")
    heard: int = stored("u1")  # whether there was a Heatwave this round
    given: int = stored("u1")  # in a lament, the value that went to the River, if any
    stole_from: int = stored("u1")  # in a lament, how far left the victim of a theft sits, if any
    hands: Row = stored("u2", card.MAX_PLAYERS)
    deck: Row = stored("u2", card.MAX_DECK)  # top first; NumPy reads it on from `hands`
    river: Row = stored("u1", card.VALUES + 1)  # a count for each value
    lives: Row = stored("u1", card.MAX_PLAYERS)
    dinosaurs: Row = stored("u1", card.MAX_PLAYERS)
    moves: Row = stored("u1", card.MAX_PLAYERS)
    shown: Row = stored("u1", card.MAX_PLAYERS)
    robbed: Row = stored("u1", card.MAX_PLAYERS)
    knocks: Row = stored("u1", card.MAX_PLAYERS)
    last_river: Row = stored("u1", card.VALUES + 1)
    last_cards: Row = stored("u1", card.MAX_PLAYERS)
    last_values: Row = stored("i1", card.MAX_PLAYERS)
    offers: Row = stored("u1", card.MAX_PLAYERS, 2)  # ascending


class Games(Columns):
    """The fields of `State` for many games."""

    round: NDArray[np.uint32]  # (games,)
    first_player: Bytes  # (games,)
    to_draw: Bytes  # (games,)
    deck_size: Bytes  # (games,)
    heard: Bytes  # (games,)
    given: Bytes  # (games,)
    stole_from: Bytes  # (games,)
    hands: Cards  # (seats, games)
    deck: Cards  # (positions, games)
    river: Bytes  # (games, values)
    lives: Bytes  # (seats, games)
    dinosaurs: Bytes  # (seats, games)
    moves: Bytes  # (seats, games)
    shown: Bytes  # (seats, games)
    robbed: Bytes  # (seats, games)
    knocks: Bytes  # (seats, games)
    last_river: Bytes  # (games, values)
    last_cards: Bytes  # (seats, games)
    last_values: NDArray[np.int8]  # (seats, games)
    offers: Bytes  # (seats, 2, games)


class Powers:
    """Each kind of power, by Dinosaur. 0 is its absence."""

    show_bonus: Row = stored("i1", _DINOSAURS)
    buries: Row = stored("u1", _DINOSAURS)
    steals: Row = stored("u1", _DINOSAURS)
    refuses_swaps: Row = stored("u1", _DINOSAURS)
    takes_back: Row = stored("u1", _DINOSAURS)
    silences_card: Row = stored("u1", _DINOSAURS)
    card_bonus: Row = stored("i1", _DINOSAURS, card.VALUES + 1)  # and by printed value
    day_bonus: Row = stored("i1", _DINOSAURS)
    night_bonus: Row = stored("i1", _DINOSAURS)
    protected_by_river: Row = stored("u1", _DINOSAURS)
    venom: Row = stored("u1", _DINOSAURS)
    gains_life_with: Row = stored("u1", _DINOSAURS, card.VALUES + 1)  # and by printed value


class RuleParams(CommonParams):
    boxes: int = stored("u2")
    max_lives: int = stored("u2")
    species: int = stored("u2")  # of Dinosaur, in the roster or not
    roster: Row = stored("u1", _DINOSAURS)  # a count for each, over all boxes
    powers: Powers = stored(Powers)
    # By action:
    verb: Row = stored("u1", card.MAX_ACTIONS)
    target: Row = stored("u1", card.MAX_ACTIONS)  # a value, a Dinosaur or a distance


STATE = dtype_of(State)
