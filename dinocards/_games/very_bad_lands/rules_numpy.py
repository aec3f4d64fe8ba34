"""The rules of Very Bad Lands for many games at once, in the order of play.

rules_numba.py has the same functions for one game. A rule acts on the games in `rows`; state.py
has the shape of each field, and any other array is (games,) unless its shape stands beside it.
"""

import numpy as np
from numpy.typing import NDArray

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.helpers_numpy import (
    FACE_UP,
    SEEN_BY,
    held_by_player,
    offers_of,
    printed,
    trade,
)
from dinocards._games.very_bad_lands.state import Games, RuleParams
from dinocards._kit import piles
from dinocards._kit.action_bits import as_bits, from_action
from dinocards._kit.chance import below_each, below_in_turn
from dinocards._kit.helpers_numpy import (
    BYTE,
    COLUMN,
    assign,
    at_seat,
    each_pair_of,
    left_of,
    note,
    note_actions,
    one_hot,
    put_seats,
    rows_where,
    shuffled,
    take_cards,
    total,
    unless_no_rows,
)
from dinocards._kit.states import FINISHED
from dinocards._util.arrays import Bytes, Flags, Indices, Words

Values = NDArray[np.int8]  # at the Reveal


def begin(games: Games, rules: RuleParams) -> None:
    """Give out the Dinosaurs, and play up to the first decision."""
    for each in (1, 2):
        deal_dinosaurs(games, rules, rows_where(games.to_draw == each), each)
    games.to_play[:] = games.first_player
    note(games, rows_where(games.phase == card.DRAFT), "offers")
    note(games, rows := rows_where(games.phase != card.DRAFT), "dinosaurs")
    deal(games, rules, rows)


def play(games: Games, rules: RuleParams, actions: Indices, where: Flags) -> None:
    """Apply a legal action to each game in `where`, and play up to the next decision."""
    verb = rules.verb.take(actions, mode="clip") * where  # 0 is no action
    target = rules.target.take(actions, mode="clip")
    note_actions(games, actions, where)
    pick_dinosaur(games, rows_where(verb == card.PICK), target)
    end_lament(games, rows_where(verb == card.ACCEPT))
    take_back(games, rules, rows_where(verb == card.TAKE_BACK))
    take_turn(games, rules, verb * (verb < card.TAKE_BACK), target)
    pass_turn(games, rules, where & (games.phase != card.LAMENT))


def pass_turn(games: Games, rules: RuleParams, where: Flags) -> None:
    """To the left. Once all have had a turn, the draft or the round is over."""
    closing, drafting = where & is_last(games, rules), games.phase == card.DRAFT
    assign(games.to_play, left_of(games.to_play, 1, rules.players), where & ~closing)
    end_draft(games, rows_where(closing & drafting))
    reveal(games, rules, rows := rows_where(closing & ~drafting))
    end_round(games, rules, rows)
    deal(games, rules, rows_where(closing & (games.phase != card.OVER)))


def is_last(games: Games, rules: RuleParams) -> Flags:
    return left_of(games.to_play, 1, rules.players) == games.first_player


# The draft


@unless_no_rows
def deal_dinosaurs(games: Games, rules: RuleParams, rows: Indices, each: int) -> None:
    """Two to each seat for the draft, or one to keep."""
    roster = np.repeat(rules.roster[: rules.species + 1, None], len(rows), axis=1)  # (kinds, rows)
    order = np.arange(each * rules.players)[:, None]  # (cards, 1)
    left, index = int(rules.roster.sum()) - order, order * (2 // each)
    ranks = below_each(left, games.seed[rows], card.DINOSAUR_STREAM, index)
    drawn = take_cards(roster, ranks.astype(np.uint8))  # (cards, rows)
    if each == 1:
        put_seats(games.dinosaurs, rows, drawn)
    else:
        games.offers[:, 0, rows] = np.minimum(drawn[::2], drawn[1::2])
        games.offers[:, 1, rows] = np.maximum(drawn[::2], drawn[1::2])
    games.to_draw[rows] = 0


@unless_no_rows
def pick_dinosaur(games: Games, rows: Indices, dinosaur: Bytes) -> None:
    games.dinosaurs[games.to_play[rows], rows] = dinosaur[rows]


@unless_no_rows
def end_draft(games: Games, rows: Indices) -> None:
    games.clear(rows, games.offers)
    note(games, rows, "dinosaurs")


# 1. The deal


def shuffle(games: Games, rules: RuleParams, rows: Indices) -> Bytes:
    """All Disasters by Fisher-Yates, (cards, rows). A setup's stack forces the first picks."""
    disasters = np.tile(COLUMN[1 : card.VALUES + 1], (rules.boxes, 1)).repeat(len(rows), axis=1)
    choices = COLUMN[len(disasters) : 1 : -1]  # (cards - 1, 1)
    index = games.round[rows] * np.uint64(card.ROUND_STRIDE)
    picks = below_in_turn(choices, games.seed[rows], card.DEAL_STREAM, index)
    stacked, games.stacked[rows] = games.stacked[rows], 0
    return shuffled(disasters, picks, games.stack.take(rows, axis=1), stacked)


@unless_no_rows
def deal(games: Games, rules: RuleParams, rows: Indices) -> None:
    """One card to each player from the First Player on, and the next to the River."""
    players, first = rules.players, games.first_player[rows]
    pile = shuffle(games, rules, rows)
    turned_up, deck = pile[players], pile[players + 1 :]
    dealt = at_seat(pile, left_of(COLUMN[:players], players - first, players))  # (seats, rows)
    put_seats(games.hands, rows, dealt | SEEN_BY[:players, None])
    piles.put(games.river, rows, piles.of_one(turned_up, games.river))
    put_seats(games.deck[:-1], rows, deck)
    games.deck[-1][rows] = 0  # room for a buried card
    games.deck_size[rows] = len(deck)
    games.clear(rows, games.moves, games.shown, games.robbed, games.knocks, games.heard)
    games.phase[rows] = card.SWAP
    games.to_play[rows] = first
    note(games, rows, "deal", turned_up)
    river_acts(games, rows, turned_up)


@unless_no_rows
def river_acts(games: Games, rows: Indices, value: Bytes) -> None:
    """A Flood or a Heatwave acts as soon as it is put in the River, even by a Flood."""
    value = value.copy()  # (rows,)
    while len(floods := rows_where((value == card.FLOOD) & (games.deck_size[rows] > 0))):
        value[floods] = flood(games, rows[floods])
    heatwave(games, rows[value == card.HEATWAVE])


def flood(games: Games, rows: Indices) -> Bytes:
    """The top card of the deck joins the River. Returns its value, (rows,)."""
    deck = games.deck.take(rows, axis=1)
    value = printed(deck[0])
    put_seats(games.deck[:-1], rows, deck[1:])
    games.deck_size[rows] -= 1
    games.river[rows, value] += 1
    note(games, rows, "flood", value)
    return value


@unless_no_rows
def heatwave(games: Games, rows: Indices) -> None:
    """Everyone who holds a 6 or more knocks. The card is marked, so that this goes with it."""
    hands = games.hands.take(rows, axis=1)  # (seats, rows)
    knocks = printed(hands) >= card.LOWEST_KNOCK
    put_seats(games.knocks, rows, knocks)
    put_seats(games.hands, rows, hands | np.where(knocks, BYTE[card.HIGH], BYTE[card.LOW]))
    games.heard[rows] = 1
    note(games, rows, "heatwave")


# 2. The swaps


def allow(games: Games, rules: RuleParams) -> Words:
    """The legal actions as bits, (games, 1). The caller clears those of games that have ended."""
    swapping, last = games.phase == card.SWAP, is_last(games, rules)
    dinosaur = (at_seat(games.dinosaurs, games.to_play) * swapping).astype(np.int64)
    river = (piles.present(games.river) >> 1) * swapping  # a bit for each value, from 1
    legal = from_action(card.DO_KEEP, swapping)
    legal |= from_action(
        card.DO_SWAP_LEFT, swapping & ~last & ~refuses_swaps(games, rules, dinosaur)
    )
    legal |= from_action(card.DO_SWAP_DECK, swapping & last & (games.deck_size > 0))
    legal |= from_action(card.DO_SWAP_RIVER, river)
    legal |= from_action(card.DO_SHOW, rules.powers.show_bonus.take(dinosaur) != 0)
    legal |= from_action(card.DO_BURY, river * rules.powers.buries.take(dinosaur))

    rows = rows_where(rules.powers.steals.take(dinosaur) > 0)
    legal[rows] |= from_action(card.DO_PICK + rules.species, as_bits(have_kept(games, rules, rows)))
    legal[rows_where(games.phase == card.LAMENT)] = 1 << card.DO_ACCEPT | 1 << card.DO_TAKE_BACK
    rows = rows_where(games.phase == card.DRAFT)
    first, second = from_action(offers_of(games, rows, games.to_play) + (card.DO_PICK - 1), True)
    legal[rows] = first | second
    return legal[:, None]


def refuses_swaps(games: Games, rules: RuleParams, dinosaur: Indices) -> Flags:
    """The Tyrannosaurus's power: whether the seat on the left refuses. It cannot refuse a thief."""
    neighbour = at_seat(games.dinosaurs, left_of(games.to_play, 1, rules.players))
    refuses = rules.powers.refuses_swaps.take(neighbour) > 0
    return refuses & (rules.powers.steals.take(dinosaur) == 0)


def have_kept(games: Games, rules: RuleParams, rows: Indices) -> Flags:
    """Whom a thief may rob, (other seats from its left on, rows)."""
    others = left_of(games.to_play[rows], COLUMN[1 : rules.players], rules.players)
    moves = games.moves[others, rows]
    return (moves >= card.KEEP) & (moves <= card.BURY)


def take_turn(games: Games, rules: RuleParams, verb: Bytes, target: Bytes) -> None:
    games.moves |= one_hot(games.to_play, rules.players) * verb
    show(games, rows_where(verb == card.SHOW))
    bury(games, rows_where(verb == card.BURY), target)
    given, dinosaur = held_by_player(games)
    swap(games, rules, verb, target)
    river_acts(games, rows := rows_where(verb == card.SWAP_RIVER), given[rows])
    takes_back = rules.powers.takes_back.take(dinosaur) > 0
    lament(games, rows_where(takes_back & (verb >= card.SWAP_RIVER)), verb, target, given)


@unless_no_rows
def show(games: Games, rows: Indices) -> None:
    """The Protoceratops's power, `show_bonus`: its card is turned face up."""
    seat = games.to_play[rows]
    games.hands[seat, rows] |= FACE_UP
    games.shown[seat, rows] = 1
    note(games, rows, "show", seat)


@unless_no_rows
def bury(games: Games, rows: Indices, value: Bytes) -> None:
    """The Dimetrodon's power, `buries`: a card of the River goes under the deck."""
    games.river[rows, value[rows]] -= 1
    games.deck[games.deck_size[rows], rows] = value[rows] | FACE_UP
    games.deck_size[rows] += 1


def swap(games: Games, rules: RuleParams, verb: Bytes, target: Bytes) -> None:
    """The player's card changes places with another, and whoever gets a card looks at it."""
    swap_river(games, rows_where(verb == card.SWAP_RIVER), target)
    swap_deck(games, rows_where(verb == card.SWAP_DECK))
    rows = rows_where(verb == card.SWAP_LEFT)
    swap_hands(games, rows, left_of(games.to_play[rows], 1, rules.players))
    steal(games, rules, rows_where(verb == card.STEAL), target)


@unless_no_rows
def swap_river(games: Games, rows: Indices, value: Bytes) -> None:
    taken, river = value[rows], games.river.take(rows, axis=0)
    given = printed(trade(games, rows, seat := games.to_play[rows], taken | FACE_UP))
    piles.put(games.river, rows, river - piles.of_one(taken, river) + piles.of_one(given, river))
    note(games, rows, "swap_river", seat, given)


@unless_no_rows
def swap_deck(games: Games, rows: Indices) -> None:
    seat, top = games.to_play[rows], games.deck[0]
    top[rows] = trade(games, rows, seat, top[rows] | SEEN_BY.take(seat))
    note(games, rows, "swap_deck", seat)


@unless_no_rows
def swap_hands(games: Games, rows: Indices, other: Bytes) -> None:
    seat = games.to_play[rows]  # (rows,), as is `other`
    theirs = trade(games, rows, other, games.hands[seat, rows] | SEEN_BY.take(other))
    trade(games, rows, seat, theirs | SEEN_BY.take(seat))
    note(games, rows, "swap_hands", seat, other)


@unless_no_rows
def steal(games: Games, rules: RuleParams, rows: Indices, distance: Bytes) -> None:
    """The Oviraptor's power, `steals`. A shown card loses its bonus."""
    victim = left_of(games.to_play[rows], distance[rows], rules.players)
    games.robbed[victim, rows] = 1
    games.shown[victim, rows] = 0
    swap_hands(games, rows, victim)


@unless_no_rows
def lament(games: Games, rows: Indices, verb: Bytes, target: Bytes, given: Bytes) -> None:
    """The Injured Edmontosaurus's power, `takes_back`: it is asked whether its swap stands."""
    games.phase[rows] = card.LAMENT
    games.given[rows] = given[rows] * (verb[rows] == card.SWAP_RIVER)
    games.stole_from[rows] = target[rows] * (verb[rows] == card.STEAL)


@unless_no_rows
def take_back(games: Games, rules: RuleParams, rows: Indices) -> None:
    """The same swap again, but the card that returns to the River does not act."""
    seat, verb = games.to_play[rows], np.zeros(len(games), np.uint8)
    verb[rows] = games.moves[seat, rows]
    swap(games, rules, verb, games.given | games.stole_from)
    games.moves[seat, rows] = card.TAKE_BACK
    end_lament(games, rows)


@unless_no_rows
def end_lament(games: Games, rows: Indices) -> None:
    games.phase[rows] = card.SWAP
    games.given[rows] = games.stole_from[rows] = 0


# 3. The Reveal. Here an array is (seats, rows), or (rows,) if it is the same for all seats.


@unless_no_rows
def reveal(games: Games, rules: RuleParams, rows: Indices) -> None:
    """All cards are turned up, and the eight steps run."""
    cards, shown = printed(games.hands.take(rows, axis=1)), games.shown.take(rows, axis=1)
    dinosaurs = games.dinosaurs.take(rows, axis=1).astype(np.int64)
    river = games.river.take(rows, axis=0)  # (rows, values)
    acting = cards * ~silences_card(rules, dinosaurs)
    night, is_quaking = in_play(river, acting, card.NIGHT), in_play(river, acting, card.EARTHQUAKE)
    is_freezing = in_play(river, acting, card.GLACIATION)
    is_stormy = in_play(river, acting, card.HURRICANE)
    values = meteorite(cards, night) + bonuses(rules, dinosaurs, cards, shown, night)

    swims = protected_by_river(rules, dinosaurs, river, night)
    shaken = is_quaking & earthquake(values)
    protected = swims | shaken
    protected |= is_freezing & glaciation(values, ~protected)

    lost = lowest(values, ~protected)
    lost |= is_stormy & hurricane(values, ~protected, lost)
    lost |= venom(rules, dinosaurs, lost, protected)
    lives = games.lives.take(rows, axis=1) - lost
    gains = gains_life_with(rules, dinosaurs, cards) & ~lost & (lives < rules.max_lives)

    put_seats(games.lives, rows, lives + gains)
    fates = BYTE[card.PROTECTED] * protected + BYTE[card.LOST] * lost
    put_seats(games.last_cards, rows, cards + fates)
    put_seats(games.last_values, rows, values)
    piles.put(games.last_river, rows, river)
    games.round[rows] += 1
    note(games, rows, "reveal", (night, is_quaking, is_freezing, is_stormy), swims, shaken, gains)


def silences_card(rules: RuleParams, dinosaurs: Indices) -> Flags:
    """The Saltasaurus's power: its card has a value, but no effect."""
    return rules.powers.silences_card.take(dinosaurs) > 0


def in_play(river: Bytes, acting: Bytes, value: int) -> Flags:
    """Step 1: a card's effect is in play from the River, or from a hand in which it acts."""
    return (river[:, value] > 0) | (acting == value).any(axis=0)


def meteorite(cards: Bytes, night: Flags) -> Values:
    """Step 2: what cards are worth. At Night, the Meteorite is 12."""
    worth = cards.astype(np.int8)
    assign(worth, card.METEORITE_AT_NIGHT, night & (cards == card.METEORITE))
    return worth


def bonuses(
    rules: RuleParams, dinosaurs: Indices, cards: Bytes, shown: Bytes, night: Flags
) -> Values:
    """Step 3: those of the Iguanodon, a Protoceratops that shows, and the Pachycephalosaurus."""
    powers = rules.powers
    for_card = each_pair_of(powers.card_bonus, dinosaurs, cards)
    for_showing = powers.show_bonus.take(dinosaurs) * (shown > 0)
    for_time = (
        powers.night_bonus.take(dinosaurs) * night + powers.day_bonus.take(dinosaurs) * ~night
    )
    return for_card + for_showing + for_time


def protected_by_river(rules: RuleParams, dinosaurs: Indices, river: Bytes, night: Flags) -> Flags:
    """Step 4, the Plesiosaurus's power: it is protected if the River adds up to enough."""
    depth = piles.sum_of_kinds(river)
    depth += river[:, card.METEORITE] * night * (card.METEORITE_AT_NIGHT - card.METEORITE)
    enough = rules.powers.protected_by_river.take(dinosaurs)
    return (enough > 0) & (enough <= depth)


def earthquake(values: Values) -> Flags:
    """Step 4: it protects the values 5, 6 and 7."""
    return (values >= card.SHAKEN_FROM) & (values <= card.SHAKEN_TO)


def glaciation(values: Values, exposed: Flags) -> Flags:
    """Step 5: it protects the lowest value that is not protected yet."""
    return lowest(values, exposed)


def lowest(values: Values, among: Flags) -> Flags:
    """Step 6: the lowest unprotected value loses a life, with all who tie."""
    contenders = values.copy()
    assign(contenders, card.HIGHEST_VALUE, ~among)
    return among & (values == contenders.min(axis=0))


def hurricane(values: Values, exposed: Flags, lost: Flags) -> Flags:
    """Step 6: the next lowest value loses one too, unless two have lost already."""
    return (total(lost) == 1) & lowest(values, exposed & ~lost)


def venom(rules: RuleParams, dinosaurs: Indices, lost: Flags, protected: Flags) -> Flags:
    """Step 7, the Dilophosaurus's power: if it has lost a life, so does everyone protected."""
    return protected & (lost & (rules.powers.venom.take(dinosaurs) > 0)).any(axis=0)


def gains_life_with(rules: RuleParams, dinosaurs: Indices, cards: Bytes) -> Flags:
    """Step 8, the Baby Parasaurolophus's power: unharmed, it gains a life with the Meteorite."""
    return each_pair_of(rules.powers.gains_life_with, dinosaurs, cards) > 0


# 4. The next round


@unless_no_rows
def end_round(games: Games, rules: RuleParams, rows: Indices) -> None:
    """If anyone is out of lives, all others win. Else the First Player's role moves left."""
    alive = games.lives.take(rows, axis=1) > 0  # (seats, rows)
    goes_on = total(alive) == rules.players
    games.first_player[rows] = left_of(games.first_player[rows], goes_on, rules.players)
    over = rows[ending := rows_where(~goes_on)]
    put_seats(games.hands, over, games.hands.take(over, axis=1) | FACE_UP)
    games.winners[over] = as_bits(alive.take(ending, axis=1))
    games.phase[over] = card.OVER
    games.end[over] = FINISHED
    note(games, over, "over")
