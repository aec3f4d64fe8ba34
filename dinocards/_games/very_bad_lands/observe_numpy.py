"""What a seat knows of many games of Very Bad Lands. observe_numba.py has the same for one.

Three things are secret: the cards in hands and the deck, the offers of the draft, and the picks
until the draft is over. `observe` reaches them only through the functions above it.
"""

import numpy as np

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.helpers_numpy import offers_of, printed
from dinocards._games.very_bad_lands.state import Cards, Games, RuleParams
from dinocards._kit.chance import below_each
from dinocards._kit.columns import ObservationWriter
from dinocards._kit.helpers_numpy import (
    COLUMN,
    assign,
    at_seat,
    chosen,
    left_of,
    one_hot,
    rows_where,
    some,
    take_card,
    total,
)
from dinocards._util.arrays import Bytes, Flags, Indices

# Who sees what. `held` is cards of hands or the deck, (places, games), and `seats` is (games,).


def has_seen(held: Cards, seats: Bytes) -> Flags:
    """A seat has seen a card if it has held it this round, or if it lay face up."""
    return (held & np.uint16(card.SEEN) << seats).astype(np.bool_)


def known_value(held: Cards, seats: Bytes) -> Bytes:
    """The printed value if the seat has seen the card, and else 0."""
    return printed(held) * has_seen(held, seats).view(np.uint8)


def knock_of(held: Cards) -> Bytes:
    """HIGH, LOW or 0. Everyone hears a knock, and follows the card to its next place."""
    return held.astype(np.uint8) & np.uint8(card.HIGH | card.LOW)


def known_card(held: Cards, seats: Bytes) -> Bytes:
    """All that the seat knows of the card, in the same bits."""
    return known_value(held, seats) | knock_of(held)


def known_dinosaurs(games: Games, seats: Bytes) -> Bytes:
    """A pick is its owner's secret until the draft is over. (owners, games), with 0 for unknown."""
    is_own = one_hot(seats, len(games.dinosaurs))
    return games.dinosaurs * (is_own | (games.phase != card.DRAFT)).view(np.uint8)


def own_offers(games: Games, rows: Indices, seats: Bytes) -> Bytes:
    """A seat never learns what the others were offered."""
    return offers_of(games, rows, seats)


def observe(games: Games, rules: RuleParams, seats: Bytes, out: ObservationWriter) -> None:
    """Nothing is turned to the observer's seat: each entry is sent to its place instead."""
    players, back = rules.players, rules.players - seats
    # (seats + 1, games): each seat's place from the observer's on, and then the top of the deck's.
    places = np.full((players + 1, len(games)), players, np.uint8)
    places[:players] = around = left_of(COLUMN[:players], back, players)
    known = known_card(games.span("hands", "deck")[: players + 1], seats)  # in the same order
    out.pile("river", games.river, first=1)  # first, as it runs over into what follows

    out.one_hot("card", at_seat(printed(known), seats))
    out.one_hots("dinosaurs", around, known_dinosaurs(games, seats), most_set=True)
    rows = rows_where(games.phase == card.DRAFT)
    out.added("offers", rows, own_offers(games, rows, seats) - 1)

    # What is public.
    running = games.phase != card.OVER
    out.one_hot("phase", (games.phase + 1) * running)
    out.one_hot("to_play", (left_of(games.to_play, back, players) + 1) * running)
    out.one_hot("first_player", left_of(games.first_player, back, players) + 1)
    out.placed("lives", around, games.lives)
    out.entries("deck_size", games.deck_size)
    out.one_hots("moves", around, games.moves)
    out.marked("shown", around, games.shown > 0)
    out.marked("robbed", around, games.robbed > 0)
    out.entries("heard", games.heard)
    out.marked("knocks", around, games.knocks > 0)
    out.entries("given", games.given)

    # What is remembered, of each other hand and then of the top of the deck.
    out.one_hots("known", places - 1, printed(known) * (places > 0).view(np.uint8))
    out.marked("high", places, known & card.HIGH != 0)
    out.marked("low", places, known & card.LOW != 0)
    out.counts("buried", known_value(games.deck[1:], seats))


# Guessing at the rest


def resample(games: Games, rules: RuleParams, seats: Bytes) -> None:
    """Draw afresh, from each game's new seed, all that its seat does not know."""
    games.stacked[:] = 0
    guess_offers(games, rules, seats)
    guess_cards(games, rules, seats)


def guess_offers(games: Games, rules: RuleParams, seats: Bytes) -> None:
    drafting, observer = games.phase == card.DRAFT, one_hot(seats, rules.players)
    if not some(drafting):
        return
    roster = np.repeat(rules.roster[: rules.species + 1, None], len(games), axis=1)
    own = chosen(games.offers, observer[:, None])
    roster -= np.minimum(roster, total(one_hot(own, len(roster))))
    for other in range(rules.players):
        where = drafting & ~observer[other]
        first, second = (
            take_card(roster, below_each(total(roster), games.seed, card.GUESS_STREAM, at), where)
            for at in (2 * other, 2 * other + 1)
        )
        assign(games.offers[other, 0], np.minimum(first, second), where)
        assign(games.offers[other, 1], np.maximum(first, second), where)
        assign(games.dinosaurs[other], first, where & (games.dinosaurs[other] > 0))


def guess_cards(games: Games, rules: RuleParams, seats: Bytes) -> None:
    """Cards with a knock to honour draw first; that keeps all consistent deals equally likely."""
    cards = np.concatenate([games.hands, games.deck])  # (places, games)
    hidden = (cards != 0) & ~has_seen(cards, seats)
    unseen = total(one_hot(printed(cards), card.VALUES + 1) & hidden[:, None])  # (values, games)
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
