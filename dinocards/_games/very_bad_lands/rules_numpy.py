"""The rules of Very Bad Lands for many games at once, under the names that rules_numba.py uses."""

import numpy as np

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.lookups_numpy import RIVER, SEEN_BY
from dinocards._games.very_bad_lands.state import (
    Cards,
    Games,
    NumpyRules,
)
from dinocards._kit import piles
from dinocards._kit.arrays import Bytes, Flags, Indices
from dinocards._kit.chance import below_each, below_in_turn
from dinocards._kit.helpers_numpy import (
    BYTE,
    ONE,
    ZERO,
    as_bytes,
    assign,
    between,
    every_place,
    left_of,
    one_hot,
    slots,
    some,
    take_cards,
)
from dinocards._kit.states import FINISHED

byte = as_bytes(card)
FACE_UP = np.array(card.FACE_UP, np.uint16)
ALONE = np.eye(RIVER, dtype=np.uint8)  # a River for each value
_EFFECTS = 1 << np.array(card.REVEAL_EFFECTS, np.uint16)[:, None]
_ROUND_STRIDE = np.array(card.ROUND_STRIDE, np.uint64)
_SEAT_BITS = 1 << np.arange(card.MAX_PLAYERS, dtype=np.uint16)
_HINTS = np.array([card.LOW, card.HIGH], np.uint16)


def printed(cards: Cards) -> Bytes:
    return cards.astype(np.uint8) & byte.VALUE


def begin(games: Games, rules: NumpyRules) -> None:
    if some(games.to_draw):
        deal_dinosaurs(games, rules)
    games.to_play[:] = games.first_player
    deal(games, rules, games.phase != byte.DRAFT)


def play(games: Games, rules: NumpyRules, actions: Indices, where: Flags) -> None:
    verb = rules.verb.take(actions, mode="clip") * where.view(np.uint8)
    target = rules.target.take(actions, mode="clip")
    does = one_hot(verb, card.PICK + 1)
    actor = slots(games.to_play)  # in the flattened arrays of (seats, games)
    following = left_of(games.to_play, ONE, rules.players)

    rows = does[card.PICK].nonzero()[0]
    games.dinosaurs.ravel()[actor[rows]] = target[rows]
    # Taking back is the same swap again, but the card that returns to the River does not act.
    rows = does[card.TAKE_BACK].nonzero()[0]
    does[games.moves.take(actor[rows]), rows] = True
    target[rows] = games.given[rows]
    games.moves.ravel()[actor[rows]] = 0
    games.moves |= one_hot(games.to_play, rules.players) * (verb * (verb <= byte.TAKE_BACK))
    games.given *= ~where
    swapped = between(verb, card.SWAP_RIVER, card.STEAL)
    laments = swapped & (games.dinosaurs.take(actor) == byte.INJURED_EDMONTOSAURUS)
    games.phase -= does[card.ACCEPT] | does[card.TAKE_BACK]  # from LAMENT to SWAP
    games.phase += laments

    show(games, actor[does[card.SHOW].nonzero()[0]])
    bury(games, target, does[card.BURY].nonzero()[0])
    swap_with_place(games, rules, actor, following, target, does)
    rows = does[card.SWAP_RIVER].nonzero()[0]
    given = swap_with_river(games, actor, target, rows) * swapped[rows]
    games.given[rows] = given * laments[rows]
    river_acts(games, rules, rows, given)

    passing = where ^ laments
    closing = passing & (following == games.first_player)
    assign(games.to_play, following, passing ^ closing)
    if some(closing):
        drafted = closing & (games.phase == byte.DRAFT)
        games.offers *= (~drafted).view(np.uint8)
        revealing = closing ^ drafted
        reveal(games, rules, revealing.nonzero()[0])
        over = end_if_anyone_is_out(games, rules)
        assign(games.first_player, left_of(following, ONE, rules.players), revealing ^ over)
        deal(games, rules, closing ^ over)


def deal_dinosaurs(games: Games, rules: NumpyRules) -> None:
    roster = np.repeat(rules.roster[:, None], len(games), axis=1)
    for each in (1, 2):
        dealing = games.to_draw == each
        if not some(dealing):
            continue
        order = np.arange(each * rules.players)[:, None]
        size = int(rules.roster.sum())
        ranks = below_each(size - order, games.seed, card.DINOSAUR_STREAM, order * (2 // each))
        drawn = take_cards(roster, ranks.astype(np.uint8))
        if each == 1:
            assign(games.dinosaurs, drawn, dealing)
        else:
            assign(games.offers[:, 0], np.minimum(drawn[::2], drawn[1::2]), dealing)
            assign(games.offers[:, 1], np.maximum(drawn[::2], drawn[1::2]), dealing)
    games.to_draw[:] = 0


def shuffle(games: Games, rules: NumpyRules, rows: Indices) -> Bytes:
    """All Disasters for the games in `rows`, as (cards, rows) from the top."""
    count = len(rows)
    pile = rules.unshuffled.repeat(count, axis=1)
    start = games.round[rows] * _ROUND_STRIDE
    # Where the other card lies, in the pile from each position on.
    others = slots(below_in_turn(rules.choices, games.seed[rows], card.DEAL_STREAM, start))
    longest_stack = 0
    if len(games.stack):
        stacked = games.stacked[rows]
        longest_stack, games.stacked[rows] = int(stacked.max()), 0
    for position, other in enumerate(others):
        rest = pile[position:]
        if position < longest_stack:
            forced = (rest == games.stack[position, rows]).argmax(axis=0)
            other = np.where(position < stacked, forced * count + np.arange(count), other)
        top, cards = rest[0], rest.ravel()
        cards[other], top[:] = top.copy(), cards[other]
    return pile


def deal(games: Games, rules: NumpyRules, where: Flags) -> None:
    rows = where.nonzero()[0]
    if not len(rows):
        return
    players, pile = rules.players, shuffle(games, rules, rows)
    first = games.first_player[rows]
    hands = pile.take(rules.dealt.take(first, axis=1) * len(rows) + np.arange(len(rows)))
    places = np.zeros((len(pile), len(rows)), np.uint16)  # the deck has room for one more
    np.bitwise_or(hands, SEEN_BY[:players], out=places[:players])
    places[players:-1] = pile[players + 1 :]
    games.span("hands", "deck").ravel()[every_place(len(pile), rows, len(games))] = places
    turns = games.span("moves", "knocks")
    turns *= (~where).view(np.uint8)
    games.heard[rows] = 0
    games.deck_size[rows] = len(pile) - players - 1
    games.phase[rows] = card.SWAP
    games.to_play[rows] = first
    piles.put(games.river, rows, ALONE.take(pile[players], axis=0))
    river_acts(games, rules, rows, pile[players])


def river_acts(games: Games, rules: NumpyRules, rows: Indices, value: Bytes) -> None:
    """`value` is what each of the rows has just put in its River."""
    hot = [rows[value == byte.HEATWAVE]]
    rows = rows[value == byte.FLOOD]
    while len(rows) and len(rows := rows[games.deck_size[rows] > ZERO]):
        deck, places = games.deck.ravel(), every_place(len(games.deck), rows, len(games))
        cards = deck[places]
        value = printed(cards[0])
        deck[places[:-1]] = cards[1:]
        games.deck_size[rows] -= ONE
        games.river.ravel()[rows * RIVER + value] += ONE
        hot.append(rows[value == byte.HEATWAVE])
        rows = rows[value == byte.FLOOD]
    if len(rows := np.concatenate(hot)):
        seats = every_place(rules.players, rows, len(games))
        hands = games.hands.take(seats)
        games.knocks.ravel()[seats] = knocks = printed(hands) >= byte.LOWEST_KNOCK
        games.hands.ravel()[seats] = hands | _HINTS.take(knocks)
        games.heard[rows] = 1


def show(games: Games, actor: Indices) -> None:
    games.hands.ravel()[actor] |= FACE_UP
    games.shown.ravel()[actor] = 1


def bury(games: Games, target: Bytes, rows: Indices) -> None:
    if len(rows):
        value, size = target[rows], games.deck_size[rows]
        games.river.ravel()[rows * RIVER + value] -= ONE
        games.deck[size, rows] = value | FACE_UP
        games.deck_size[rows] = size + ONE


def swap_with_river(games: Games, actor: Indices, target: Bytes, rows: Indices) -> Bytes:
    """Returns the values given up."""
    hands, own, taken = games.hands.ravel(), actor[rows], target[rows]
    given, river = printed(hands[own]), games.river.take(rows, axis=0)
    river += ALONE.take(given, axis=0)
    river -= ALONE.take(taken, axis=0)
    piles.put(games.river, rows, river)
    hands[own] = taken | FACE_UP
    return given


def swap_with_place(
    games: Games, rules: NumpyRules, actor: Indices, following: Bytes, target: Bytes, does: Flags
) -> None:
    """With the left neighbour, the top of the deck or the victim of a theft."""
    place = np.maximum(following, does[card.SWAP_DECK] * BYTE[rules.players])
    if len(rows := does[card.STEAL].nonzero()[0]):
        place[rows] = victim = left_of(games.to_play[rows], target[rows], rules.players)
        games.shown[victim, rows] = 0  # a left neighbour has had no turn in which to show
        games.robbed[victim, rows] = 1
    rows = (does[card.SWAP_LEFT] | does[card.SWAP_DECK] | does[card.STEAL]).nonzero()[0]
    place, places = place[rows], games.span("hands", "deck").ravel()
    own, other = actor[rows], slots(place, rows, len(games))
    taken = places[other] | rules.seen_at.take(games.to_play[rows])
    places[other] = places[own] | rules.seen_at.take(place)
    places[own] = taken


def lowest_of(values: Bytes, passed_over: Flags) -> Flags:
    """Those of the other seats that share the lowest value."""
    values = values | -passed_over.view(np.uint8)  # 255 is above all
    return (values == np.minimum.reduce(values)) & ~passed_over


def reveal(games: Games, rules: NumpyRules, rows: Indices) -> None:
    if not len(rows):
        return
    seats = every_place(rules.players, rows, len(games))
    cards = printed(games.hands.take(seats))  # (seats, rows), as is most of what follows
    dinosaurs, river = games.dinosaurs.take(seats), games.river.take(rows, axis=0)
    entry = (dinosaurs * BYTE[RIVER] + cards).astype(np.int64)
    river_bits = piles.present(river)
    in_play = np.bitwise_or.reduce(rules.effect.take(entry)) | river_bits
    night, earthquake, glaciation, hurricane = (in_play & _EFFECTS).astype(np.bool_)
    entry += night * rules.worth.shape[1]
    values = rules.worth.take(entry).view(np.uint8)
    values += games.shown.take(seats) * byte.SHOW_BONUS

    river_total = rules.added_up.take(river_bits)
    if rules.boxes > 1:
        river_total += rules.added_up.take(piles.present(river > ONE))
    river_total += river[:, card.METEORITE] * night * BYTE[card.METEORITE_AT_NIGHT - card.METEORITE]
    protected = (dinosaurs == byte.PLESIOSAURUS) & (river_total >= byte.DEEP_RIVER)
    shaken = between(values, card.SHAKEN_FROM, card.SHAKEN_TO)
    protected |= shaken & earthquake
    ranks = values + BYTE[128]  # in the same order without a sign
    protected |= lowest_of(ranks, protected) & glaciation

    lost = lowest_of(ranks, protected)
    alone = np.add.reduce(lost.view(np.uint8), dtype=np.uint8) == ONE
    lost |= lowest_of(ranks, protected | lost) & (hurricane & alone)
    lost |= protected & np.logical_or.reduce(lost & (dinosaurs == byte.DILOPHOSAURUS))
    lives = games.lives.take(seats) - lost
    thrives = (dinosaurs == byte.BABY_PARASAUROLOPHUS) & (cards == byte.METEORITE) & ~lost
    lives += thrives & (lives < BYTE[rules.max_lives])

    games.lives.ravel()[seats] = lives
    games.last_cards.ravel()[seats] = cards + protected * byte.PROTECTED + lost * byte.LOST
    games.last_values.ravel()[seats] = values.view(np.int8)
    piles.put(games.last_river, rows, river)
    games.round[rows] += ONE


def end_if_anyone_is_out(games: Games, rules: NumpyRules) -> Flags:
    """The cards stay on the table, face up. In other games the next deal replaces them."""
    over = (np.minimum.reduce(games.lives) | games.end) == ZERO
    rows = over.nonzero()[0]
    seats = every_place(rules.players, rows, len(games))
    games.winners[rows] = _SEAT_BITS[: rules.players] @ games.lives.take(seats).astype(np.bool_)
    games.hands.ravel()[seats] |= FACE_UP
    games.phase[rows] = card.OVER
    games.end[rows] = FINISHED
    return over
