"""What a seat knows and may do in many games of Super Tooth, as in scalar_view.py."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core.chance import below_each
from dinocards._core.records import Record
from dinocards._core.vector import (
    COLUMN,
    Bytes,
    Columns,
    Flags,
    chosen,
    from_seat,
    left_of,
    one_hot,
    take_cards,
    total,
)
from dinocards._games.super_tooth import layout as card
from dinocards._games.super_tooth.vector import can_draw_a_dinosaur, deal_out


def allow(games: Columns, rules: Record, mask: Flags) -> None:
    """Fill a mask of zeros, (actions, games). The caller clears it for games that have ended."""
    do = rules.do
    phase = one_hot(games.phase, card.OVER)
    active = one_hot(games.active, rules.players)
    hand = chosen(games.hands, active[:, None])  # (plants, games)
    herd = games.landscape[card.FIRST_PLANT : rules.first_meat]
    can_draw = can_draw_a_dinosaur(games)

    mask[do.resolve : do.hatch] = (games.landscape[: card.FIRST_PLANT] > 0) & phase[card.CHOOSING]
    mask[do.hatch : do.snatch - 1] = (games.discard[card.EGG + 1 :] > 0) & phase[card.HATCHING]
    mask[do.snatch - 1] = can_draw & phase[card.HATCHING]
    holding = from_seat(games.hand_sizes, active) > 0
    mask[do.snatch : do.burn - 1] = holding & phase[card.SNATCHING]
    mask[do.burn - 1] = can_draw & phase[card.SNATCHING]
    itself = COLUMN[: rules.kinds] == card.VOLCANO
    mask[do.burn : do.feed] = (games.landscape > itself) & phase[card.BURNING]

    from_landscape, from_hand = slice(do.feed, do.ignore, 2), slice(do.feed + 1, do.ignore, 2)
    hungry = (games.landscape[rules.kind[from_hand]] > 0) & phase[card.FEEDING]
    mask[from_landscape] = hungry & (herd[rules.plant[from_landscape]] > 0)
    mask[from_hand] = hungry & (hand[rules.plant[from_hand]] > 0)
    mask[do.ignore] = phase[card.FEEDING]

    for group, source, asked in (
        (slice(do.collect, do.exchange), herd, phase[card.COLLECTING]),
        (slice(do.exchange, do.done), hand, phase[card.EXCHANGING]),
    ):
        mask[group] = (source * asked)[rules.plant[group]] >= rules.amount[group, None]
    mask[do.done] = phase[card.EXCHANGING]


def public(games: Columns) -> dict[str, NDArray[Any]]:
    """The fields that are the same from every seat."""
    return {
        "phase": one_hot(games.phase, card.OVER),
        "landscape": games.landscape,
        "discard": games.discard,
        "banished": games.banished[card.FIRST_PLANT :],
        "hot_sun": games.hot_sun,
        "erupted": games.erupted,
        "struck": games.struck,
        "draw": games.draw,
    }


def observe(games: Columns, rules: Record, seats: Bytes) -> dict[str, NDArray[Any]]:
    """Each field of the observation, with games on the last axis."""
    players = rules.players
    observer = one_hot(seats, players)
    return public(games) | {
        "hand": chosen(games.hands, observer[:, None]),
        "active": one_hot(left_of(games.active, players - seats, players), players),
        "tokens": from_seat(games.tokens, observer),
        "hand_sizes": from_seat(games.hand_sizes, observer),
        "known": from_seat(games.known, observer),
        "unplaced": total(hidden_from(games, observer)),
    }


def hidden_from(games: Columns, observer: Flags) -> Bytes:
    """The cards of each hand that the observer cannot place, (seats, plants, games)."""
    return (games.hands - games.known) * ~observer[:, None]


def resample(games: Columns, rules: Record, seats: Bytes) -> None:
    hidden = hidden_from(games, one_hot(seats, rules.players))
    games.stacked[:] = games.draws[:] = games.picks[:] = 0
    games.hands -= hidden
    room = total(hidden.swapaxes(0, 1))
    games.hands += deal_out(total(hidden), room, games.seed, card.GUESS_STREAM, games.picks)


def draw_order(games: Columns) -> Bytes:
    """The kinds in the draw pile from the top, plus 1, then zeros: (cards, games)."""
    size = total(games.draw)
    depth = COLUMN[: size.max(initial=0)]
    unstacked = games.draw.copy()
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
