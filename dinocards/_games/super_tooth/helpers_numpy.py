"""Moving many games' cards between piles and hands. Nothing here is a rule.

Arguments that go with `rows` are (rows,), and piles are (rows, kinds).
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.state import Games
from dinocards._kit import piles
from dinocards._kit.chance import below_each, below_in_turn
from dinocards._kit.helpers_numpy import (
    BYTE,
    COLUMN,
    ONE,
    every_place,
    note,
    one_hot,
    rows_where,
    slots,
    take_cards,
    total,
    unless_no_rows,
)
from dinocards._util.arrays import Bytes, Flags, Indices

assert card.MAX_CARDS < 256  # a pile is counted in bytes

FEW_GAMES = 512  # up to here, a call to NumPy costs far more than its elements


def until_none(
    games: Games, waiting: Callable[[Games], Flags], work: Callable[[Games], None]
) -> None:
    """Repeat the work while a game is waiting. Once few are, it goes on with a copy of those."""
    while count := np.count_nonzero(flags := waiting(games)):
        if len(games) > FEW_GAMES and 4 * count < len(games):
            rest = games.take(rows := rows_where(flags))
            until_none(rest, waiting, work)
            games.put(rows, rest.blocks, rest.stack)
            return
        work(games)


def has_any(pile: Bytes, first: int, stop: int = card.MAX_KINDS) -> Flags:
    """Whether each pile has a card of a kind from `first` up to `stop`."""
    kinds = piles.present(pile)
    return (kinds & _bits_from(first, stop, kinds.dtype)).astype(np.bool_)


@cache
def _bits_from(first: int, stop: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.array(2**stop - 2**first).astype(dtype)


@unless_no_rows
def move_pile(source: Bytes, target: Bytes, rows: Indices) -> None:
    moved = source.take(rows, axis=0)
    piles.put(target, rows, target.take(rows, axis=0) + moved)
    piles.put(source, rows, moved - moved)


def add(pile: Bytes, rows: Indices, kind: Any, amount: Any) -> None:
    """`pile[rows, kind] += amount`, twice as fast. An unsigned amount may be negated."""
    pile.ravel()[rows * pile.shape[1] + kind] += BYTE[amount] if type(amount) is int else amount


@unless_no_rows
def discard(games: Games, rows: Indices, kind: Any) -> None:
    """One card from the Landscape."""
    counts = rows * games.landscape.shape[1] + kind
    games.landscape.ravel()[counts] -= ONE
    games.discard.ravel()[counts] += ONE


def hand_of(hands: Bytes, rows: Indices | None, seat: Bytes) -> Bytes:
    """`hands[seat, rows]`, several times as fast. None is all rows."""
    return hands.reshape(-1, hands.shape[-1]).take(slots(seat, rows, hands.shape[1]), axis=0)


def join_hand(games: Games, rows: Indices, seat: Bytes, plant: Any, amount: Any) -> None:
    """In everyone's sight."""
    hand = slots(seat, rows, len(games))
    cards = hand * games.hands.shape[-1] + plant
    games.hands.ravel()[cards] += amount
    games.hand_sizes.ravel()[hand] += amount
    games.known.ravel()[cards] += amount


def leave_hand(games: Games, rows: Indices, seat: Bytes, plant: Any, amount: Any) -> None:
    """In everyone's sight. They may be the very cards that were known to be there."""
    hand, known = slots(seat, rows, len(games)), games.known.ravel()
    cards = hand * games.hands.shape[-1] + plant
    games.hands.ravel()[cards] -= amount
    games.hand_sizes.ravel()[hand] -= amount
    known[cards] -= np.minimum(known[cards], amount)


def top_cards(games: Games, rows: Indices, pile: Bytes, count: Bytes) -> Bytes:
    """The next `count` cards of these draw piles, as piles: a setup's stack, then random ones."""
    left, size, count = pile, piles.size_of(pile), count.copy()
    if len(games.stack):
        left = pile.copy()
        while len(inner := rows_where(np.minimum(count, games.stacked[rows]) > 0)):
            count[inner] -= 1
            size[inner] -= 1
            outer = rows[inner]
            games.stacked[outer] -= 1
            left[inner, games.stack[games.stacked[outer], outer]] -= 1
    depth, draws = COLUMN[: count.max()], games.draws[rows]
    ranks = below_in_turn(size - depth, games.seed[rows], card.DRAW_STREAM, draws)  # (cards, rows)
    games.draws[rows] = draws + count
    ranks |= -(depth >= count).view(np.uint8)  # beyond any card
    return pile - piles.without(piles.running_totals(left), ranks)


def note_draws(games: Games, rows: Indices, count: Bytes) -> None:
    """Of the cards that `top_cards` is about to give, one by one."""
    if games.listener:
        for depth, kinds in enumerate(draw_order(games.take(rows), int(count.max()))):
            note(games, rows[depth < count], "draw", kinds[depth < count] - 1)


@unless_no_rows
def deal_hands_again(games: Games, rows: Indices) -> None:
    """Pool the hands, and deal each its `hand_sizes`, unseen, by the latest of the `picks`."""
    pool, room = total(games.hands.take(rows, axis=1)), games.hand_sizes.take(rows, axis=1)
    hands = deal_out(
        pool, room, games.seed[rows], card.PICK_STREAM, games.picks[rows] - total(room)
    )
    seats = every_place(len(room), rows, len(games))
    piles.items(games.hands)[seats.ravel()] = piles.items(hands)
    piles.items(games.known)[seats.ravel()] = piles.items(hands - hands)


def deal_out(pool: Bytes, room: Bytes, seed: Any, stream: int, start: Any) -> Bytes:
    """Hands of (seats, games, plants), from a pool of (games, plants) and room (seats, games).

    Each card of the pool takes a random free place in the hands: the same as shuffling them.
    """
    cards = piles.size_of(pool)
    dealt = COLUMN[: cards.max(initial=0)]  # one row for each card of the largest pool
    ranks = below_in_turn(cards - dealt, seed, stream, start)
    seat = take_cards(room, ranks).T[cards[:, None] > dealt.T]  # game by game
    place = np.arange(pool.size).repeat(pool.ravel()) + seat * np.int64(pool.size)
    hands = np.bincount(place, minlength=len(room) * pool.size)
    return hands.astype(np.uint8).reshape(len(room), *pool.shape)


def draw_order(games: Games, most: int = card.MAX_CARDS) -> Bytes:
    """The kinds in the draw pile from the top, plus 1, then zeros: (cards, games)."""
    size = piles.size_of(games.draw)
    depth = COLUMN[: min(size.max(initial=0), most)]
    unstacked = games.column("draw").T.copy()
    for position, kind in enumerate(games.stack):
        unstacked -= one_hot(kind, len(unstacked)) & (position < games.stacked)
    left = size - games.stacked
    left = left - np.minimum(left, depth)
    ranks = below_each(left, games.seed, card.DRAW_STREAM, games.draws + depth)
    order = take_cards(unstacked, ranks.astype(np.uint8))
    if len(games.stack):
        # The stack lies bottom first: with the drawn cards after it, read outwards from the join.
        below_stack = depth.astype(np.int64) - games.stacked
        source = np.where(below_stack < 0, -below_stack - 1, len(games.stack) + below_stack)
        order = np.take_along_axis(np.concatenate([games.stack, order]), source, axis=0)
    return (order + 1) * (depth < size)
