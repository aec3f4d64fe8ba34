"""The rules of Super Tooth for many games at once, under the names that rules_numba.py uses."""

from typing import Any

import numpy as np

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.lookups_numpy import IF_MEAT, IF_PLANTS
from dinocards._games.super_tooth.state import Games, NumpyRules
from dinocards._kit import piles
from dinocards._kit.arrays import Bytes, Flags, Indices
from dinocards._kit.chance import below_in_turn
from dinocards._kit.helpers_numpy import (
    BYTE,
    COLUMN,
    FEW_GAMES,
    ONE,
    ZERO,
    as_bytes,
    assign,
    chosen,
    every_place,
    left_of,
    one_hot,
    slots,
    some,
    take_cards,
    total,
)
from dinocards._kit.piles import present, size_of
from dinocards._kit.states import FINISHED

byte = as_bytes(card)


def begin(games: Games, rules: NumpyRules) -> None:
    proceed(games, rules, np.zeros(len(games), np.uint8))


def play(games: Games, rules: NumpyRules, actions: Indices, where: Flags) -> None:
    if some(~where):
        actions = np.where(where, actions, rules.actions)  # the lookups' row for no action
    verb = rules.verb.take(actions)
    does = one_hot(verb, card.DONE + 1)
    active = slots(games.active)  # in the flattened arrays of (seats, games)
    assign(games.phase, rules.next_phase.take(actions), where)

    # The card is drawn in `proceed`, but from a pile that is without the event's own card.
    drawing = does[card.HATCH_DRAW] | does[card.SNATCH_DRAW]
    reshuffled(games, drawing.nonzero()[0])
    snatch(games, rules, actions, does[card.SNATCH].nonzero()[0])
    games.landscape += rules.to_landscape.take(actions, axis=0)
    games.discard += rules.to_discard.take(actions, axis=0)
    move_pile(games.landscape, games.discard, does[card.IGNORE].nonzero()[0])

    joining, leaving = rules.joining.take(actions, axis=0), rules.leaving.take(actions, axis=0)
    hand_size = change_hand(games, active, joining, leaving)
    if rules.smallest_set <= card.MAX_CARDS:
        # By the hand's size alone, which is public: being asked must not give a set away.
        enough = hand_size >= BYTE[rules.smallest_set]
        offered = enough & (does[card.COLLECT] | does[card.EXCHANGE])
        assign(games.phase, byte.EXCHANGING, offered)
    if len(rows := does[card.EXCHANGE].nonzero()[0]):
        seats, tokens = active[rows], games.tokens.ravel()
        missing, payment = BYTE[rules.target] - tokens[seats], rules.payment[actions[rows]]
        tokens[seats] += np.minimum(missing, payment)
        rows = rows[payment >= missing]
        finish(games, rows, ONE << games.active[rows])
    proceed(games, rules, drawing.view(np.uint8))


def proceed(games: Games, rules: NumpyRules, due: Bytes) -> None:
    """Run the stages of a turn that need no decision, after drawing the cards that are `due`."""
    # No stage looks into a hand, and a T-Rex's deal costs as much for few games as for many. So
    # it waits until the end. `dealer` is its active seat plus 1, or 0.
    dealer = np.zeros(len(games), np.uint8)
    run_stages(games, rules, due, dealer)
    t_rex(games, rules, dealer, (dealer > ZERO).nonzero()[0])
    games.to_play[:] = left_of(games.active, games.phase == byte.BURNING, rules.players)


def run_stages(games: Games, rules: NumpyRules, due: Bytes, dealer: Bytes) -> None:
    while pending := np.count_nonzero(games.phase > byte.OVER):
        if len(games) > FEW_GAMES and 4 * pending < len(games):
            rows = (games.phase > byte.OVER).nonzero()[0]
            rest, their_dealer = games.take(rows), dealer[rows]
            run_stages(rest, rules, due[rows], their_dealer)
            dealer[rows] = their_dealer
            games.put(rows, rest.blocks, rest.stack)
            break
        revealing, filling, surveying, ending = one_hot(games.phase, 4, first=card.REVEALING)
        if some(ending):
            end_turn(games, rules, ending)
            revealing |= ending
        if some(revealing):
            filling |= end_if_nothing_to_collect(games, rules, revealing)
        surveying |= fill_landscape(games, filling, due)
        survey(games, rules, surveying)
        resolve(games, rules, dealer)
        due = due * ZERO


def move_pile(source: Bytes, target: Bytes, rows: Indices) -> None:
    moved = source.take(rows, axis=0)
    piles.put(target, rows, target.take(rows, axis=0) + moved)
    piles.put(source, rows, moved - moved)


def at_slots(hands: Bytes, seats: Indices) -> Bytes:
    return hands.reshape(-1, hands.shape[-1]).take(seats, axis=0)


def change_hand(games: Games, seats: Indices, joining: Bytes, leaving: Bytes) -> Bytes:
    """Plant-eaters join or leave the hands at these slots in everyone's sight. Gives the sizes."""
    hands, known = (each.reshape(-1, each.shape[-1]) for each in (games.hands, games.known))
    hand, sure = hands.take(seats, axis=0) + joining, known.take(seats, axis=0) + joining
    hand -= leaving
    sure -= np.minimum(sure, leaving)
    piles.put(hands, seats, hand)
    piles.put(known, seats, sure)
    games.hand_sizes.ravel()[seats] = size = size_of(hand)
    return size


def reshuffled(games: Games, rows: Indices) -> Bytes:
    """These games' draw piles, once the discards have taken the place of any that is empty."""
    pile = games.draw.take(rows, axis=0)
    if not len(empty := (present(pile) == ZERO).nonzero()[0]):
        return pile
    move_pile(games.discard, games.draw, rows[empty])
    return games.draw.take(rows, axis=0)


def draw_cards(games: Games, rows: Indices, wanted: Bytes) -> Flags:
    """`draw_card` several times, up to the end of the pile. Says where cards are still due."""
    pile = reshuffled(games, rows)
    left, size = pile, size_of(pile)
    count = np.minimum(wanted, size)
    short = (count < wanted) & (size > ZERO)
    if len(games.stack):
        left = pile.copy()
        while len(inner := np.minimum(count, games.stacked[rows]).nonzero()[0]):
            count[inner] -= 1
            size[inner] -= 1
            outer = rows[inner]
            games.stacked[outer] -= 1
            left[inner, games.stack[games.stacked[outer], outer]] -= 1
    depth, draws = COLUMN[: count.max()], games.draws[rows]
    ranks = below_in_turn(size - depth, games.seed[rows], card.DRAW_STREAM, draws)
    games.draws[rows] = draws + count
    ranks |= -(depth >= count).view(np.uint8)  # beyond any card
    left = piles.without(piles.running_totals(left), ranks)
    piles.put(games.draw, rows, left)
    pile -= left
    piles.put(games.landscape, rows, games.landscape.take(rows, axis=0) + pile)
    return short


def end_if_nothing_to_collect(games: Games, rules: NumpyRules, where: Flags) -> Flags:
    """Returns the games that go on."""
    in_reach = present(games.landscape | games.draw | games.discard) & rules.plant_bits
    going_on = where & in_reach.astype(np.bool_)
    if len(rows := (where ^ going_on).nonzero()[0]):
        tokens = games.tokens[:, rows]
        leaders = tokens == tokens.max(axis=0)
        finish(games, rows, chosen(ONE << COLUMN[: rules.players], leaders & (total(leaders) == 1)))
    return going_on


def finish(games: Games, rows: Indices, winners: Bytes) -> None:
    games.winners[rows] = winners
    games.phase[rows] = card.OVER
    games.end[rows] = FINISHED


def fill_landscape(games: Games, where: Flags, due: Bytes) -> Flags:
    """Returns the games in `where` that are done; the others have run out of their draw pile."""
    full = (byte.LANDSCAPE + games.hot_sun) * where
    wanted = full - np.minimum(full, size_of(games.landscape)) + due
    if len(rows := (wanted > ZERO).nonzero()[0]):
        rows = rows[draw_cards(games, rows, wanted[rows])]
        where[rows] = False
        games.phase[rows] = card.FILLING
    return where


def survey(games: Games, rules: NumpyRules, where: Flags) -> None:
    there = present(games.landscape)
    entry = there.astype(np.uint8) & BYTE[IF_PLANTS - 1]
    entry += (there & rules.plant_bits).astype(np.bool_) * BYTE[IF_PLANTS]
    entry += (there > rules.all_but_meat) * BYTE[IF_MEAT]
    assign(games.phase, rules.surveyed.take(entry), where)


def can_draw_a_dinosaur(draw: Bytes, discard: Bytes) -> Flags:
    return present(draw | discard) >= BYTE[2**card.FIRST_PLANT]


def resolve(games: Games, rules: NumpyRules, dealer: Bytes) -> None:
    """Open each event's decision if it has one, or else play it out."""
    rows = (games.phase >= byte.RESOLVING).nonzero()[0]
    if not len(rows):
        return
    event = games.phase[rows] - byte.RESOLVING
    egg, quetzalcoatlus, mixed, hot_sun, volcano, struck = one_hot(event, card.FIRST_PLANT)
    landscape, discard = games.landscape.take(rows, axis=0), games.discard.take(rows, axis=0)
    can_draw = can_draw_a_dinosaur(games.draw.take(rows, axis=0), discard)
    if some(~can_draw):
        egg &= can_draw | (present(discard) > BYTE[1 << card.EGG])
        quetzalcoatlus &= can_draw | (total(games.hand_sizes[:, rows]) > 0)
    games.erupted[rows] |= volcano
    volcano &= size_of(landscape) > ONE
    hot_sun &= games.hot_sun[rows] == ZERO
    acts = egg | quetzalcoatlus | hot_sun | volcano | struck
    games.phase[rows] = rules.resolved.take(event + acts * byte.FIRST_PLANT)
    if some(leaving := hot_sun | ~acts):
        games.hot_sun[rows] |= hot_sun
        counts = rows * landscape.shape[1] + event
        games.landscape.ravel()[counts] -= leaving.view(np.uint8)
        games.discard.ravel()[counts] += (~acts).view(np.uint8)
    if len(mixing := rows[mixed]):
        t_rex(games, rules, dealer, mixing[dealer[mixing] > ZERO])  # an earlier one cannot wait
        dealer[mixing] = games.active[mixing] + ONE
    if some(struck):
        asteroid(games, rules, rows[struck])


def snatch(games: Games, rules: NumpyRules, actions: Indices, rows: Indices) -> None:
    if not len(rows):
        return
    seat = left_of(games.active[rows], rules.amount[actions[rows]], rules.players)
    seats, picks = slots(seat, rows, len(games)), games.picks[rows]
    hand = at_slots(games.hands, seats)
    passed = piles.running_totals(hand)
    rank = below_in_turn(passed.T[-1:], games.seed[rows], card.PICK_STREAM, picks)
    games.picks[rows] = picks + ONE
    taken = hand - piles.without(passed, rank)
    change_hand(games, seats, hand - hand, taken)
    games.landscape[rows, card.FIRST_PLANT + taken.argmax(axis=1)] += ONE


def t_rex(games: Games, rules: NumpyRules, dealer: Bytes, rows: Indices) -> None:
    if not len(rows):
        return
    players, picks = rules.players, games.picks[rows]
    pool = total(games.hands.take(rows, axis=1))
    cards = size_of(pool)
    turn = left_of(COLUMN[:players], BYTE[players] - dealer[rows], players)
    each, spare = np.divmod(cards, BYTE[players])
    room = each + (turn < spare)
    hands = deal_out(pool, room, games.seed[rows], card.PICK_STREAM, picks)
    seats = every_place(players, rows, len(games)).ravel()
    piles.items(games.hands)[seats] = piles.items(hands)
    piles.items(games.known)[seats] = piles.items(hands - hands)
    games.hand_sizes[:, rows] = room
    games.picks[rows] = picks + cards


def deal_out(pool: Bytes, room: Bytes, seed: Any, stream: int, start: Any) -> Bytes:
    """Hands of (seats, games, plants), from a pool of (games, plants) and room (seats, games)."""
    passed = piles.running_totals(pool)
    cards = passed[:, -1].copy()
    dealt = COLUMN[: cards.max(initial=0)]  # one row for each card of the largest pool
    ranks = below_in_turn(cards - dealt, seed, stream, start)
    seat = take_cards(room, ranks).T[cards[:, None] > dealt.T]  # game by game
    place = np.arange(pool.size).repeat(pool.ravel()) + seat * np.int64(pool.size)
    hands = np.bincount(place, minlength=len(room) * pool.size)
    return hands.astype(np.uint8).reshape(len(room), *pool.shape)


def asteroid(games: Games, rules: NumpyRules, rows: Indices) -> None:
    landscape = games.landscape.take(rows, axis=0)
    dinosaurs = landscape * rules.is_dinosaur
    piles.put(games.banished, rows, games.banished.take(rows, axis=0) + dinosaurs)
    piles.put(games.discard, rows, games.discard.take(rows, axis=0) + landscape - dinosaurs)
    games.landscape[rows] = 0
    sunset(games, rows)
    games.struck[rows] = 1


def sunset(games: Games, rows: Indices) -> None:
    games.discard[:, card.HOT_SUN][rows] += games.hot_sun[rows]
    games.hot_sun[rows] = 0


def end_turn(games: Games, rules: NumpyRules, where: Flags) -> None:
    if len(rows := (where & (games.erupted | games.struck).view(np.bool_)).nonzero()[0]):
        sunset(games, rows)
        games.struck[rows] = 0
        rows = rows[games.erupted[rows].view(np.bool_)]
        if len(rows):
            move_pile(games.landscape, games.draw, rows)
            move_pile(games.discard, games.draw, rows)
            games.stacked[rows] = games.erupted[rows] = 0
    games.active[:] = left_of(games.active, where.view(np.uint8), rules.players)
