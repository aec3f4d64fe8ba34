"""What a seat knows and may do in many games of Super Tooth, as in observe_numba.py."""

from typing import Any

import numpy as np

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.rules_numpy import at_slots, byte, can_draw_a_dinosaur, deal_out
from dinocards._games.super_tooth.state import Games, NumpyRules
from dinocards._kit import action_bits
from dinocards._kit.arrays import Bytes, Indices, Words
from dinocards._kit.chance import below_each
from dinocards._kit.helpers_numpy import (
    BYTE,
    COLUMN,
    ONE,
    left_of,
    one_hot,
    slots,
    take_cards,
    total,
)
from dinocards._kit.piles import size_of
from dinocards._kit.sheet import Sheet


def allow(games: Games, rules: NumpyRules) -> Words:
    """The legal actions as bits, (games, words). The caller clears those of ended games."""
    do = rules.do
    mask = np.zeros((len(games), action_bits.words_for(rules.actions) * action_bits.WORD), np.bool_)
    rows_in = [flags.nonzero()[0] for flags in one_hot(games.phase, card.OVER)]

    def landscape(rows: Indices) -> Bytes:
        return games.landscape.take(rows, axis=0)

    def hand(rows: Indices) -> Bytes:
        return at_slots(games.hands, slots(games.active[rows], rows, len(games)))

    def can_draw(rows: Indices) -> Any:
        return can_draw_a_dinosaur(games.draw.take(rows, axis=0), games.discard.take(rows, axis=0))

    if len(rows := rows_in[card.CHOOSING]):
        mask[rows, do.resolve : do.hatch] = landscape(rows)[:, : card.FIRST_PLANT]
    if len(rows := rows_in[card.HATCHING]):
        discard = games.discard.take(rows, axis=0)
        mask[rows, do.hatch : do.snatch - 1] = discard[:, card.EGG + 1 : rules.kinds]
        mask[:, do.snatch - 1][rows] = can_draw(rows)
    if len(rows := rows_in[card.SNATCHING]):
        seats = left_of(games.active[rows], COLUMN[: rules.players], rules.players)
        mask[rows, do.snatch : do.burn - 1] = games.hand_sizes[seats, rows].T
        mask[:, do.burn - 1][rows] = can_draw(rows)
    if len(rows := rows_in[card.BURNING]):
        others = landscape(rows)
        others[:, card.VOLCANO] -= ONE
        mask[rows, do.burn : do.feed] = others[:, : rules.kinds]
    if len(rows := rows_in[card.FEEDING]):
        meals, there = slice(do.feed, do.ignore, 2), landscape(rows)
        hungry, plant = there.T[rules.kind[meals]], rules.plant[meals]
        food = np.stack([there.T[card.FIRST_PLANT + plant], hand(rows).T[plant]], axis=1)
        served = np.logical_and(food, hungry[:, None]).reshape(-1, len(rows))
        mask[rows, do.feed : do.ignore] = served.T
        mask[:, do.ignore][rows] = True
    if len(rows := rows_in[card.COLLECTING]):
        sets = slice(do.collect, do.exchange)
        herd = landscape(rows)[:, card.FIRST_PLANT :]
        mask[rows, sets] = herd[:, rules.plant[sets]] >= rules.amount[sets]
    if len(rows := rows_in[card.EXCHANGING]):
        sets = slice(do.exchange, do.done)
        mask[rows, sets] = hand(rows)[:, rules.plant[sets]] >= rules.amount[sets]
        mask[:, do.done][rows] = True
    return action_bits.packed(mask)


def observe(games: Games, rules: NumpyRules, seats: Bytes, out: Sheet) -> None:
    """Piles run over into what follows them, so they go first, in the order of their fields."""
    players, plants = rules.players, rules.plants
    around = slots(left_of(seats, COLUMN[:players], players))
    hand, known = at_slots(games.hands, around[0]), at_slots(games.known, around)
    out.pile("hand", hand)
    out.pile("landscape", games.landscape)
    out.pile("discard", games.discard)
    out.pile("banished", games.banished, first=card.FIRST_PLANT)
    out.pile("draw", games.draw)
    for place, sure in enumerate(known):
        out.pile("known", sure, offset=place * plants)
    out.pile("unplaced", total(games.hands - games.known) - hand + known[0])
    running = (games.phase != byte.OVER).view(np.uint8)
    out.placed("phase", games.phase * running, running)
    out.placed("active", left_of(games.active, BYTE[players] - seats, players), ONE)
    out.entries("tokens", games.tokens.take(around))
    out.entries("hand_sizes", games.hand_sizes.take(around))
    out.entries("hot_sun", games.span("hot_sun", "struck"))


def resample(games: Games, rules: NumpyRules, seats: Bytes) -> None:
    hidden = games.hands - games.known
    hidden[seats, np.arange(len(games))] = 0
    games.stacked[:] = games.draws[:] = games.picks[:] = 0
    games.hands -= hidden
    room = np.stack([size_of(hand) for hand in hidden])
    games.hands += deal_out(total(hidden), room, games.seed, card.GUESS_STREAM, games.picks)


def draw_order(games: Games) -> Bytes:
    """The kinds in the draw pile from the top, plus 1, then zeros: (cards, games)."""
    size = size_of(games.draw)
    depth = COLUMN[: size.max(initial=0)]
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
