"""What a seat knows and may do in many games of Very Bad Lands, as in scalar_view.py."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core.chance import below_each
from dinocards._core.fields import Marks
from dinocards._core.records import Record
from dinocards._core.vector import (
    Bytes,
    Columns,
    Flags,
    assign,
    chosen,
    from_seat,
    left_of,
    one_hot,
    some,
    take_card,
    total,
)
from dinocards._games.very_bad_lands import layout as card
from dinocards._games.very_bad_lands.vector import SEEN_BY, Cards, printed


def allow(games: Columns, rules: Record, mask: Flags) -> None:
    """Fill a mask of zeros, (actions, games). The caller clears it for games that have ended."""
    players = rules.players
    actor = one_hot(games.to_play, players)
    mask[card.DO_PICK : card.DO_STEAL] = own_offers(games, actor) > 0
    mask[card.DO_ACCEPT] = mask[card.DO_TAKE_BACK] = games.phase == card.LAMENT

    swapping = games.phase == card.SWAP
    dinosaur = chosen(games.dinosaurs, actor)
    neighbour = left_of(games.to_play, 1, players)
    last = neighbour == games.first_player
    barred = chosen(games.dinosaurs, one_hot(neighbour, players)) == card.TYRANNOSAURUS
    barred &= dinosaur != card.OVIRAPTOR
    there = (games.river[1:] > 0) & swapping
    moves = from_seat(games.moves, actor)[1:]
    has_kept = (moves >= card.KEEP) & (moves <= card.BURY)
    mask[card.DO_KEEP] = swapping
    mask[card.DO_SWAP_LEFT] = swapping & ~last & ~barred
    mask[card.DO_SWAP_DECK] = swapping & last & (games.deck_size > 0)
    mask[card.DO_SWAP_RIVER : card.DO_SHOW] = there
    mask[card.DO_SHOW] = swapping & (dinosaur == card.PROTOCERATOPS)
    mask[card.DO_BURY : card.DO_ACCEPT] = there & (dinosaur == card.DIMETRODON)
    mask[card.DO_STEAL :] = has_kept & swapping & (dinosaur == card.OVIRAPTOR)


def own_offers(games: Columns, seat: Flags) -> Bytes:
    """A count for each Dinosaur, (species, games)."""
    first, second = one_hot(chosen(games.offers, seat[:, None]), card.SPECIES, first=1)
    return first.view(np.uint8) + second.view(np.uint8)


def observe(games: Columns, rules: Record, seats: Bytes) -> dict[str, NDArray[Any] | Marks]:
    """Each field of the observation, with games on the last axis."""
    players = rules.players
    observer = one_hot(seats, players)
    seen = chosen(SEEN_BY[:players], observer)
    per_seat = (games.dinosaurs, games.lives, games.moves, games.shown, games.robbed, games.knocks)
    turned = from_seat(np.stack(per_seat, axis=1), observer)
    dinosaurs, lives, moves, shown, robbed, knocks = turned.swapaxes(0, 1)
    dinosaurs[1:] *= games.phase != card.DRAFT
    places = np.concatenate([from_seat(games.hands, observer), games.deck[:1]])
    cards = printed(places) * (places & seen != 0)
    to_play = one_hot(left_of(games.to_play, players - seats, players), players)
    return {
        "phase": one_hot(games.phase, card.OVER),
        "to_play": to_play & (games.phase != card.OVER),
        "first_player": one_hot(left_of(games.first_player, players - seats, players), players),
        "lives": lives,
        "dinosaurs": Marks(dinosaurs),
        "offers": own_offers(games, observer),
        "card": Marks(cards[0]),
        "river": games.river[1:],
        "deck_size": games.deck_size,
        "moves": Marks(moves),
        "shown": shown,
        "robbed": robbed,
        "heard": games.heard,
        "knocks": knocks,
        "given": games.given,
        "known": Marks(cards[1:]),
        "high": places & card.HIGH != 0,
        "low": places & card.LOW != 0,
        "buried": buried(games, seen),
    }


def buried(games: Columns, seen: Cards) -> Bytes:
    """The cards below the top of the deck that the observer has seen: few games have any."""
    counts = np.zeros((card.VALUES, len(games)), np.uint8)
    below_top = games.deck[1:]
    places, rows = np.divmod((below_top & seen != 0).reshape(-1).nonzero()[0], len(games))
    np.add.at(counts, (printed(below_top[places, rows]) - 1, rows), np.uint8(1))
    return counts


def counted(cards: Cards, where: Flags) -> Bytes:
    """A count for each value from 0, of the cards in (places, games) that `where` marks."""
    counts = np.zeros((card.VALUES + 1, cards.shape[-1]), np.uint8)
    for place in np.flatnonzero(where.any(axis=1)):
        counts[1:] += one_hot(printed(cards[place]) * where[place], card.VALUES, first=1)
    return counts


def resample(games: Columns, rules: Record, seats: Bytes) -> None:
    games.stacked[:] = 0
    observer = one_hot(seats, rules.players)
    guess_offers(games, rules, observer)
    guess_cards(games, rules, observer)


def guess_offers(games: Columns, rules: Record, observer: Flags) -> None:
    drafting = games.phase == card.DRAFT
    if not some(drafting):
        return
    roster = np.repeat(rules.roster[:, None], len(games), axis=1)
    roster[1:] -= np.minimum(roster[1:], own_offers(games, observer))
    for other in range(rules.players):
        where = drafting & ~observer[other]
        first, second = (
            take_card(roster, below_each(total(roster), games.seed, card.GUESS_STREAM, at), where)
            for at in (2 * other, 2 * other + 1)
        )
        assign(games.offers[other, 0], np.minimum(first, second), where)
        assign(games.offers[other, 1], np.maximum(first, second), where)
        assign(games.dinosaurs[other], first, where & (games.dinosaurs[other] > 0))


def guess_cards(games: Columns, rules: Record, observer: Flags) -> None:
    cards = np.concatenate([games.hands, games.deck])  # (places, games)
    hidden = (cards != 0) & (cards & chosen(SEEN_BY[: rules.players], observer) == 0)
    unseen = counted(cards, hidden)
    high, low = cards & card.HIGH != 0, cards & card.LOW != 0
    for drawing in (hidden & (high | low), hidden & ~(high | low)):
        for place in drawing.any(axis=1).nonzero()[0]:
            lows, stop = total(unseen[: card.LOWEST_KNOCK]), total(unseen)
            first = lows * high[place]
            assign(stop, lows, low[place])
            rank = first + below_each(stop - first, games.seed, card.GUESS_STREAM, place)
            value = take_card(unseen, rank, drawing[place])
            cards[place] ^= (printed(cards[place]) ^ value) * drawing[place]
    games.hands[:] = cards[: rules.players]
    games.deck[:] = cards[rules.players :]
