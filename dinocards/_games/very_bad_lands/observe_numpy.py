"""What a seat knows and may do in many games of Very Bad Lands, as in observe_numba.py."""

import numpy as np

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.lookups_numpy import BY_PHASE, IF_BLOCKED, IF_LAST, SEEN_BY
from dinocards._games.very_bad_lands.rules_numpy import byte, printed
from dinocards._games.very_bad_lands.state import Cards, Games, NumpyRules
from dinocards._kit import piles
from dinocards._kit.arrays import Bytes, Flags, Indices, Words
from dinocards._kit.chance import below_each
from dinocards._kit.helpers_numpy import (
    BYTE,
    COLUMN,
    ONE,
    ZERO,
    assign,
    between,
    chosen,
    every_place,
    left_of,
    one_hot,
    slots,
    some,
    take_card,
    total,
)
from dinocards._kit.sheet import Sheet

_HINTS = np.array([card.HIGH, card.LOW], np.uint8)[:, None, None]
_SEEN = np.array(card.SEEN, np.uint16)
_ACTION_BITS = 1 << np.arange(card.MAX_ACTIONS, dtype=np.uint64)
# Multiplying by this turns a bit for each value into one for each action that names it.
_VALUE_ACTIONS = np.array(1 << card.DO_SWAP_RIVER - 1 | 1 << card.DO_BURY - 1, np.uint64)
_OTHER_ACTIONS = ~(_VALUE_ACTIONS * np.uint64(2 ** (card.VALUES + 1) - 2))


def allow(games: Games, rules: NumpyRules) -> Words:
    """The legal actions as bits, (games, 1). The caller clears those of games that have ended."""
    players, actor = rules.players, slots(games.to_play)
    dinosaur = games.dinosaurs.take(actor)
    neighbour = left_of(games.to_play, ONE, players)
    last = neighbour == games.first_player
    barred = games.dinosaurs.take(slots(neighbour)) == byte.TYRANNOSAURUS
    blocked = (last & (games.deck_size == ZERO)) | (barred & ~last)
    entry = (
        games.phase * BYTE[BY_PHASE] + last * BYTE[IF_LAST] + blocked * BYTE[IF_BLOCKED] + dinosaur
    )
    legal = piles.present(games.river).astype(np.uint64)
    legal *= _VALUE_ACTIONS
    legal |= _OTHER_ACTIONS
    legal &= rules.turns.take(entry)

    rows = (games.phase == byte.DRAFT).nonzero()[0]
    first, second = _ACTION_BITS[card.DO_PICK - 1 :].take(own_offers(games, games.to_play, rows))
    legal[rows] = first | second

    rows = ((games.phase == byte.SWAP) & (dinosaur == byte.OVIRAPTOR)).nonzero()[0]
    others = every_place(players, actor[rows], len(games))[1:]
    has_kept = between(games.moves.take(others, mode="wrap"), card.KEEP, card.BURY)
    legal[rows] |= _ACTION_BITS[card.DO_STEAL :][: players - 1] @ has_kept
    return legal[:, None]


def own_offers(games: Games, seats: Bytes, rows: Indices) -> Bytes:
    """(2, rows)."""
    return games.offers.take(every_place(2, slots(seats[rows], rows, 2 * len(games)), len(games)))


def observe(games: Games, rules: NumpyRules, seats: Bytes, out: Sheet) -> None:
    """Nothing is turned to the observer's seat: each entry is sent to its place instead."""
    players, phase, seen = rules.players, games.phase, _SEEN << seats
    back = BYTE[players] - seats
    places = np.full((players + 1, len(games)), players, np.uint8)  # the last is the deck's top
    places[:players] = around = left_of(COLUMN[:players], back, players)
    others = places > ZERO
    cards = games.span("hands", "deck")
    held, known = cards[: players + 1].astype(np.uint8), (cards & seen).astype(np.bool_)
    values = held & byte.VALUE

    to_play, first = (left_of(each, back, players) for each in (games.to_play, games.first_player))
    entry = (phase * BYTE[players] + to_play) * np.int64(players) + first
    out.pile("phase", rules.turn_fields.take(entry, axis=0))
    out.pile("river", games.river, first=1)
    own = values.take(slots(seats))
    out.placed("card", own - (dealt := own > ZERO), dealt.view(np.uint8))
    picked = ((games.dinosaurs > ZERO) & ~(others[:players] & (phase == byte.DRAFT))).view(np.uint8)
    out.placed("dinosaurs", around * byte.SPECIES + (games.dinosaurs - ONE) * picked, picked)
    rows = (phase == byte.DRAFT).nonzero()[0]
    for offer in own_offers(games, seats, rows) - ONE:
        out.added("offers", rows, offer)
    out.placed("lives", around, games.lives)
    out.entries("deck_size", games.deck_size)
    out.marked("moves", around * byte.TURN_VERBS + games.moves - ONE, games.moves > ZERO)
    flags, offsets = games.span("shown", "knocks"), out.offsets("shown", "robbed", "knocks")
    out.marked("shown", around + offsets[:, None, None], flags.view(np.bool_))
    out.entries("heard", games.heard)
    out.entries("given", games.given)
    out.marked("known", (places - ONE) * byte.VALUES + values - ONE, known[: players + 1] & others)
    high, low = (held & _HINTS).astype(np.bool_)
    out.marked("high", places + low * out.offsets("high", "low")[1], high | low)
    buried = known[players + 1 :].ravel().nonzero()[0]
    out.added("buried", buried % len(games), printed(cards[players + 1 :].take(buried)) - ONE)


def counted(cards: Cards, where: Flags) -> Bytes:
    """A count for each value from 0, of the cards in (places, games) that `where` marks."""
    counts = np.zeros((card.VALUES + 1, cards.shape[-1]), np.uint8)
    for place in np.flatnonzero(where.any(axis=1)):
        counts[1:] += one_hot(printed(cards[place]) * where[place], card.VALUES, first=1)
    return counts


def resample(games: Games, rules: NumpyRules, seats: Bytes) -> None:
    games.stacked[:] = 0
    observer = one_hot(seats, rules.players)
    guess_offers(games, rules, observer)
    guess_cards(games, rules, observer)


def guess_offers(games: Games, rules: NumpyRules, observer: Flags) -> None:
    drafting = games.phase == card.DRAFT
    if not some(drafting):
        return
    roster = np.repeat(rules.roster[:, None], len(games), axis=1)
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


def guess_cards(games: Games, rules: NumpyRules, observer: Flags) -> None:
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
