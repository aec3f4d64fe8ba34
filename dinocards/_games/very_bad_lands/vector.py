"""The rules of Very Bad Lands for many games at once, under the names that scalar.py uses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core.chance import below_each
from dinocards._core.records import FINISHED, Indices, Record
from dinocards._core.vector import (
    COLUMN,
    Bytes,
    Columns,
    Flags,
    assign,
    chosen,
    from_seat,
    left_of,
    one_hot,
    some,
    take_cards,
    total,
)
from dinocards._games.very_bad_lands import layout as card

Cards = NDArray[np.uint16]
SEEN_BY = (card.SEEN << np.arange(card.MAX_PLAYERS)).astype(np.uint16)[:, None]  # (seats, 1)
FACE_UP = np.uint16(card.FACE_UP)


def printed(cards: Cards) -> Bytes:
    return cards.astype(np.uint8) & np.uint8(card.VALUE)


def begin(games: Columns, rules: Record) -> None:
    if some(games.to_draw):
        deal_dinosaurs(games, rules)
    drafting = games.phase == card.DRAFT
    games.to_play[:] = games.first_player
    deal(games, rules, ~drafting)


def play(games: Columns, rules: Record, actions: Indices, where: Flags) -> None:
    verb = rules.verb.take(actions, mode="clip") * where
    target = rules.target.take(actions, mode="clip")
    actor = one_hot(games.to_play, rules.players)  # (seats, games)
    assign(games.dinosaurs, target, actor & (verb == card.PICK))

    # Taking back is the same swap again, but the card that returns to the River does not act.
    undoing = verb == card.TAKE_BACK
    move = verb + (chosen(games.moves, actor) - verb) * undoing
    assign(target, games.given, undoing)
    assign(games.moves, verb, actor & where & (verb <= card.TAKE_BACK))
    given = printed(chosen(games.hands, actor))
    show(games, actor & (verb == card.SHOW))
    bury(games, target, verb == card.BURY)
    swap(games, rules, actor, move, target)
    river_acts(games, given * (verb == card.SWAP_RIVER))

    swapped = (verb >= card.SWAP_RIVER) & (verb <= card.STEAL)
    laments = swapped & (chosen(games.dinosaurs, actor) == card.INJURED_EDMONTOSAURUS)
    assign(games.given, given * (laments & (verb == card.SWAP_RIVER)), where)
    assign(games.phase, card.SWAP, where & (games.phase == card.LAMENT))
    assign(games.phase, card.LAMENT, laments)

    following = left_of(games.to_play, 1, rules.players)
    passing = where & ~laments
    closing = passing & (following == games.first_player)
    assign(games.to_play, following, passing & ~closing)
    if some(closing):
        drafted = closing & (games.phase == card.DRAFT)
        games.offers *= ~drafted
        revealing = closing & ~drafted
        reveal(games, rules, revealing)
        going_on = revealing & ~end_if_anyone_is_out(games, rules, revealing)
        assign(games.first_player, left_of(following, 1, rules.players), going_on)
        deal(games, rules, drafted | going_on)


def deal_dinosaurs(games: Columns, rules: Record) -> None:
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


def shuffle(games: Columns, rules: Record, rows: Indices) -> Bytes:
    """All Disasters for the games in `rows`, as (cards, rows) from the top."""
    size = card.VALUES * rules.boxes
    count = len(rows)
    pile = np.tile(COLUMN[1 : card.VALUES + 1], (rules.boxes, count))
    positions = np.arange(size - 1, dtype=np.uint64)[:, None]
    index = games.round[rows] * np.uint64(card.ROUND_STRIDE) + positions
    others = positions + below_each(size - positions, games.seed[rows], card.DEAL_STREAM, index)
    slots = others.view(np.int64) * count + np.arange(count)
    stacked = games.stacked[rows]
    longest_stack = int(stacked.max())
    cards = pile.reshape(-1)
    for position, slot in enumerate(slots):
        if position < longest_stack:
            forced = position + (pile[position:] == games.stack[position, rows]).argmax(axis=0)
            slot = np.where(position < stacked, forced * count + np.arange(count), slot)
        picked = cards.take(slot)
        cards[slot] = pile[position]
        pile[position] = picked
    return pile


def deal(games: Columns, rules: Record, where: Flags) -> None:
    rows = where.nonzero()[0]
    if not len(rows):
        return
    players = rules.players
    shuffled = shuffle(games, rules, rows)
    # Spread by one gather, which is faster than a scatter; other games get cards they ignore.
    source = np.zeros(len(games), np.int64)
    source[rows] = np.arange(len(rows))
    pile = shuffled.take(source, axis=1)  # (cards, games)
    to_seat_zero = left_of(players - games.first_player, 0, players)
    hands = from_seat(pile[:players], one_hot(to_seat_zero, players))
    assign(games.hands, hands | SEEN_BY[:players], where)
    staying = (~where).view(np.uint8)
    for array in (games.deck, games.moves, games.shown, games.robbed, games.knocks, games.river):
        array *= staying
    games.heard *= staying
    games.stacked *= staying
    deck_size = len(pile) - players - 1
    games.deck[:deck_size] |= pile[players + 1 :] * where
    assign(games.deck_size, deck_size, where)
    assign(games.phase, card.SWAP, where)
    assign(games.to_play, games.first_player, where)
    turned_up = pile[players] * where
    put_in_river(games, turned_up)
    river_acts(games, turned_up)


def put_in_river(games: Columns, value: Bytes) -> None:
    """A value of 0 puts nothing."""
    games.river[1:] += one_hot(value, card.VALUES, first=1)


def river_acts(games: Columns, value: Bytes) -> None:
    flooding = (value == card.FLOOD).nonzero()[0]
    while len(flooding := flooding[games.deck_size[flooding] > 0]):
        deck = games.deck.take(flooding, axis=1)
        value[flooding] = brought = printed(deck[0])
        games.deck[:-1, flooding] = deck[1:]
        games.deck_size[flooding] -= 1
        games.river[brought, flooding] += 1
        flooding = flooding[brought == card.FLOOD]
    if some(hot := value == card.HEATWAVE):
        knocks = (printed(games.hands) >= card.LOWEST_KNOCK).view(np.uint8)
        assign(games.knocks, knocks, hot)
        games.hands |= (card.LOW - knocks * (card.LOW - card.HIGH)) * hot
        games.heard |= hot


def show(games: Columns, showing: Flags) -> None:
    games.hands |= FACE_UP * showing
    games.shown |= showing


def bury(games: Columns, value: Bytes, where: Flags) -> None:
    rows = where.nonzero()[0]
    if len(rows):
        games.river[value[rows], rows] -= 1
        games.deck[games.deck_size[rows], rows] = value[rows] | FACE_UP
        games.deck_size += where


def swap(games: Columns, rules: Record, actor: Flags, verb: Bytes, target: Bytes) -> None:
    with_river, with_deck = verb == card.SWAP_RIVER, verb == card.SWAP_DECK
    stealing = verb == card.STEAL
    with_player = stealing | (verb == card.SWAP_LEFT)
    other_seat = left_of(games.to_play, target * stealing + ~stealing, rules.players)
    other = one_hot(other_seat, rules.players) & with_player  # (seats, games)
    own = chosen(games.hands, actor)
    taken = chosen(games.hands, other) | games.deck[0] * with_deck | (target | FACE_UP) * with_river

    seen_by = SEEN_BY[: rules.players]
    assign(games.hands, taken | seen_by, actor & (with_river | with_deck | with_player))
    assign(games.hands, own | seen_by, other)
    games.shown *= ~other
    games.robbed |= other & stealing
    assign(games.deck[0], own, with_deck)
    games.river[1:] -= one_hot(target * with_river, card.VALUES, first=1)
    put_in_river(games, printed(own) * with_river)


def in_play(games: Columns, acting: Bytes, value: int) -> Flags:
    """`acting` is the held cards, with 0 for a Saltasaurus's."""
    return (games.river[value] > 0) | (acting == value).any(axis=0)


def values_at_reveal(games: Columns, rules: Record, cards: Bytes, night: Flags) -> NDArray[Any]:
    values = cards.astype(np.int8)
    assign(values, card.METEORITE_AT_NIGHT, night & (cards == card.METEORITE))
    for value in rules.iguanodon_bonus.nonzero()[0].tolist():
        favoured = (cards == value) & (games.dinosaurs == card.IGUANODON)
        values += rules.iguanodon_bonus[value] * favoured
    values += card.SHOW_BONUS * games.shown.view(np.int8)
    skull = np.int8(card.NIGHT_BONUS) * night + np.int8(card.DAY_BONUS) * ~night
    return values + skull * (games.dinosaurs == card.PACHYCEPHALOSAURUS)


def lowest_unprotected(values: NDArray[Any], protected: Flags) -> tuple[Any, Any]:
    exposed = values.copy()
    assign(exposed, card.ABOVE_ALL, protected)
    lowest, second = np.minimum(*exposed[:2]), np.maximum(*exposed[:2])
    for value in exposed[2:]:
        second = np.minimum(second, np.maximum(lowest, value))
        lowest = np.minimum(lowest, value)
    return lowest, second


def reveal(games: Columns, rules: Record, where: Flags) -> None:
    cards = printed(games.hands)  # (seats, games), as are values, protected and lost
    acting = cards * (games.dinosaurs != card.SALTASAURUS)
    night = in_play(games, acting, card.NIGHT)
    values = values_at_reveal(games, rules, cards, night)

    river_total = total(games.river * COLUMN[: card.VALUES + 1])
    river_total += (card.METEORITE_AT_NIGHT - card.METEORITE) * games.river[card.METEORITE] * night
    protected = (games.dinosaurs == card.PLESIOSAURUS) & (river_total >= card.DEEP_RIVER)
    shaken = (values >= card.SHAKEN_FROM) & (values <= card.SHAKEN_TO)
    protected |= shaken & in_play(games, acting, card.EARTHQUAKE)
    frozen = lowest_unprotected(values, protected)[0]
    protected |= (values == frozen) & in_play(games, acting, card.GLACIATION)

    highest_loser, second = lowest_unprotected(values, protected)
    assign(highest_loser, second, in_play(games, acting, card.HURRICANE))
    lost = ~protected & (values <= highest_loser)
    venom = (lost & (games.dinosaurs == card.DILOPHOSAURUS)).any(axis=0)
    lost |= protected & venom
    games.lives -= lost & where
    thrives = (games.dinosaurs == card.BABY_PARASAUROLOPHUS) & (cards == card.METEORITE) & ~lost
    games.lives += thrives & where & (games.lives < rules.max_lives)

    games.hands |= FACE_UP * where
    games.round += where
    assign(games.last_cards, cards, where)
    assign(games.last_values, values, where)
    assign(games.last_protected, protected, where)
    assign(games.last_lost, lost, where)
    assign(games.last_river, games.river, where)


def end_if_anyone_is_out(games: Columns, rules: Record, where: Flags) -> Flags:
    alive = games.lives > 0
    over = where & ~alive.all(axis=0)
    games.winners |= chosen(SEEN_BY[: rules.players] // card.SEEN, alive & over)
    assign(games.phase, card.OVER, over)
    assign(games.end, FINISHED, over)
    return over
