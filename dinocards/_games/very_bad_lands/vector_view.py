"""What a seat knows and may do in many games of Very Bad Lands, as in scalar_view.py."""

import numpy as np

from dinocards._core import piles
from dinocards._core.chance import below_each
from dinocards._core.columns import Columns
from dinocards._core.records import Record
from dinocards._core.vector import (
    BYTE,
    COLUMN,
    ONE,
    ZERO,
    Bytes,
    Flags,
    Words,
    assign,
    chosen,
    from_seat,
    left_of,
    one_hot,
    slots,
    some,
    take_card,
    total,
)
from dinocards._core.writer import Writer
from dinocards._games.very_bad_lands import layout as card
from dinocards._games.very_bad_lands.vector import ALONE, RIVER, SEEN_BY, Cards, byte, printed

# By a pair of offers, as `first * 16 + second`: a count for each Dinosaur, and the picks as bits.
_OFFERED = np.pad((ALONE[:, None] + ALONE).reshape(-1, RIVER)[:, 1:], [(0, 0), (0, 1)])
_PICKS = piles.present(_OFFERED).astype(np.uint64) << np.uint64(card.DO_PICK)
_SEEN = np.array(card.SEEN, np.uint16)


def _turn_table() -> Words:
    """The actions that a seat has if the River holds every value, as bits.

    It is indexed by phase, whether the seat is last, whether a swap is barred, and Dinosaur.
    """
    phase, last, barred, dinosaur = np.indices((4, 2, 2, 16))
    every_value = 2**card.VALUES - 1
    turn = 1 << card.DO_KEEP | every_value << card.DO_SWAP_RIVER | last << card.DO_SWAP_DECK
    turn |= (~last & (~barred | (dinosaur == card.OVIRAPTOR)) & 1) << card.DO_SWAP_LEFT
    turn |= (dinosaur == card.PROTOCERATOPS) << card.DO_SHOW
    turn |= (dinosaur == card.DIMETRODON) * every_value << card.DO_BURY
    lament = 1 << card.DO_ACCEPT | 1 << card.DO_TAKE_BACK
    return (turn * (phase == card.SWAP) | lament * (phase == card.LAMENT)).astype(np.uint64)


_TURNS = _turn_table()
# By the values in the River, as bits: all actions but those that name another value.
_values = np.arange(2 << card.VALUES, dtype=np.uint64) >> 1
_WITH_RIVER = ~((_values[::-1] << card.DO_SWAP_RIVER) | (_values[::-1] << card.DO_BURY))


def allow(games: Columns, rules: Record) -> Words:
    """The legal actions as bits, (games, 1). The caller clears those of games that have ended."""
    players, actor = rules.players, slots(games.to_play)
    dinosaur, neighbour = games.dinosaurs.take(actor), left_of(games.to_play, ONE, players)
    last = neighbour == games.first_player
    barred = games.dinosaurs.take(slots(neighbour)) == byte.TYRANNOSAURUS
    entry = games.phase * BYTE[64] + last * BYTE[32] + barred * BYTE[16] + dinosaur
    legal = _TURNS.take(entry)
    legal &= _WITH_RIVER.take(piles.present(games.river))
    legal |= _PICKS.take(offer_pairs(games).take(actor))
    if not games.deck_size.all():
        legal[(games.deck_size == ZERO).nonzero()[0]] &= ~np.uint64(1 << card.DO_SWAP_DECK)

    rows = ((dinosaur == byte.OVIRAPTOR) & (games.phase == byte.SWAP)).nonzero()[0]
    others = left_of(games.to_play[rows], COLUMN[1:players], players)
    has_kept = games.moves[others, rows] - ONE < byte.BURY
    legal[rows] |= np.add.reduce(_STEALS[: players - 1] * has_kept)
    return legal[:, None]


_STEALS = (1 << np.arange(card.DO_STEAL, card.MAX_ACTIONS, dtype=np.uint64))[:, None]


def offer_pairs(games: Columns) -> Bytes:
    return games.offers[:, 0] * BYTE[RIVER] + games.offers[:, 1]


def observe(games: Columns, rules: Record, seats: Bytes, out: Writer) -> None:
    """Write the seats' observations, field after field as encoding.py lists them."""
    players, seen = rules.players, _SEEN << seats
    per_seat = games.span("lives", "knocks").reshape(-1, players, len(games))
    lives, dinosaurs, moves, shown, robbed, knocks = from_seat(per_seat, seats)
    dinosaurs[1:] *= (games.phase != byte.DRAFT).view(np.uint8)
    # The hands from the observer's on, and then the top of the deck, as far as they are known.
    cards = games.span("hands", "deck")[: players + 1]
    held = cards.astype(np.uint8)
    held &= (cards & seen).astype(np.bool_) * byte.VALUE | BYTE[card.HIGH | card.LOW]
    held[:players] = from_seat(held[:players], seats)
    values = held & byte.VALUE

    out.one_hots((card.VALUES, values[0]), *((card.SPECIES, each) for each in dinosaurs))
    out.counts(_OFFERED.take(offer_pairs(games).take(slots(seats)), axis=0), card.SPECIES)
    running, back = (games.phase != byte.OVER).view(np.uint8), BYTE[players] - seats
    out.one_hots(
        (card.OVER, (games.phase + ONE) * running),
        (players, (left_of(games.to_play, back, players) + ONE) * running),
        (players, left_of(games.first_player, back, players) + ONE),
    )
    out.entries(lives)
    out.counts(games.river, card.VALUES, first=1)
    out.entries(games.deck_size)
    out.one_hots(*((card.TURN_VERBS, each) for each in moves))
    out.entries(shown, robbed, games.heard, knocks, games.given)
    out.one_hots(*((card.VALUES, each) for each in values[1:]))
    out.entries(held // byte.HIGH & ONE, held // byte.LOW)
    out.counts(buried(games, seen), card.VALUES, first=1)


def buried(games: Columns, seen: Cards) -> Bytes:
    """The cards below the top of the deck that the observer has seen: few games have any."""
    counts = np.zeros((len(games), RIVER), np.uint8)
    below_top = games.deck[1:]
    found = (below_top & seen).astype(np.bool_).ravel().nonzero()[0]
    np.add.at(counts.ravel(), found % len(games) * RIVER + printed(below_top.take(found)), ONE)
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
    own = _OFFERED.take(chosen(offer_pairs(games), observer), axis=0)
    roster[1:] -= np.minimum(roster[1:], piles.by_kind(own, card.SPECIES))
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
