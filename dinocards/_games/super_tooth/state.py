"""What the rules of Super Tooth play on: one game, many games, and the ruleset as numbers.

A pile is a count for each kind of card. So is the draw pile: the card on top is a function of the
seed and of the number of cards drawn so far, which fixes its order without a shuffle.
"""

from dinocards._games.super_tooth import cards as card
from dinocards._kit.columns import Columns
from dinocards._kit.states import CommonParams, CommonState, Row, dtype_of, stored
from dinocards._util.arrays import Bytes, Words


class State(CommonState):
    active: int = stored("u1")  # the seat whose turn it is
    hot_sun: int = stored("u1")
    erupted: int = stored("u1")  # a Volcano was resolved this turn
    struck: int = stored("u1")  # an Asteroid was
    draws: int = stored("u8")  # numbers used from DRAW_STREAM
    picks: int = stored("u8")  # and from PICK_STREAM
    tokens: Row = stored("u1", card.MAX_PLAYERS)
    hand_sizes: Row = stored("u1", card.MAX_PLAYERS)
    landscape: Row = stored("u1", card.MAX_KINDS)
    draw: Row = stored("u1", card.MAX_KINDS)
    discard: Row = stored("u1", card.MAX_KINDS)
    banished: Row = stored("u1", card.MAX_KINDS)
    hands: Row = stored("u1", card.MAX_PLAYERS, card.MAX_PLANTS)  # by kind, less FIRST_PLANT
    # The part of each hand that all can be sure of.
    known: Row = stored("u1", card.MAX_PLAYERS, card.MAX_PLANTS)


class Games(Columns):
    """The fields of `State` for many games."""

    active: Bytes  # (games,)
    hot_sun: Bytes  # (games,)
    erupted: Bytes  # (games,)
    struck: Bytes  # (games,)
    draws: Words  # (games,)
    picks: Words  # (games,)
    tokens: Bytes  # (seats, games)
    hand_sizes: Bytes  # (seats, games)
    landscape: Bytes  # (games, kinds)
    draw: Bytes  # (games, kinds)
    discard: Bytes  # (games, kinds)
    banished: Bytes  # (games, kinds)
    hands: Bytes  # (seats, games, plants)
    known: Bytes  # (seats, games, plants)


class ActionStarts:
    """Where each group of actions starts."""

    resolve: int = stored("u2")
    hatch: int = stored("u2")
    snatch: int = stored("u2")
    burn: int = stored("u2")
    feed: int = stored("u2")
    ignore: int = stored("u2")
    collect: int = stored("u2")
    exchange: int = stored("u2")
    done: int = stored("u2")


class RuleParams(CommonParams):
    kinds: int = stored("u2")
    plants: int = stored("u2")
    first_meat: int = stored("u2")
    target: int = stored("u2")
    smallest_set: int = stored("u2")
    do: ActionStarts = stored(ActionStarts)
    # By action:
    verb: Row = stored("u1", card.MAX_ACTIONS)
    kind: Row = stored("u1", card.MAX_ACTIONS)  # the event, meat-eater, or card hatched or burnt
    plant: Row = stored("u1", card.MAX_ACTIONS)  # the plant-eater, less FIRST_PLANT
    amount: Row = stored("u1", card.MAX_ACTIONS)  # cards, or seats to the left
    payment: Row = stored("u1", card.MAX_ACTIONS)  # tokens


STATE = dtype_of(State)
