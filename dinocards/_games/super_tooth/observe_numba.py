"""What a seat knows and may do in one game of Super Tooth. See also observe_numpy.py."""

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.rules_numba import can_draw_a_dinosaur, deal_out
from dinocards._games.super_tooth.state import Rules, State
from dinocards._kit.helpers_numba import left_of, scratch, seats_from
from dinocards._kit.lanes import WIDE, Lanes, lanes, lanes_in, numbered, pick, where, window, write
from dinocards._kit.states import Row


def allow(game: State, rules: Rules, mask: Row) -> None:
    """Mark the legal actions of a running game in a mask of zeros, with any number but 0."""
    do, phase = rules.do, game.phase
    kinds, landscape = numbered(game.landscape), lanes(game.landscape)
    hand = lanes_in(game.hands, game.active)
    if phase == card.COLLECTING:
        for action in range(do.collect, do.exchange, WIDE):
            there = pick(landscape, card.FIRST_PLANT + window(rules.plant, action))
            write_until(do.exchange, game, mask, action, there >= window(rules.amount, action))
    elif phase == card.EXCHANGING:
        for action in range(do.exchange, do.done, WIDE):
            held = pick(hand, window(rules.plant, action))
            write_until(do.done, game, mask, action, held >= window(rules.amount, action))
        mask[do.done] = True
    elif phase == card.FEEDING:
        for action in range(do.feed, do.ignore, WIDE):
            plant, from_hand = (
                window(rules.plant, action),
                window(rules.verb, action) == card.FEED_HAND,
            )
            food = where(from_hand, pick(hand, plant), pick(landscape, card.FIRST_PLANT + plant))
            hungry = pick(landscape, window(rules.kind, action)) > 0
            write_until(do.ignore, game, mask, action, hungry & (food > 0))
        mask[do.ignore] = True
    elif phase == card.HATCHING:
        write(mask, do.hatch - 1, lanes(game.discard) * (kinds > card.EGG))
        mask[do.snatch - 1] = can_draw_a_dinosaur(game)
    elif phase == card.SNATCHING:
        for distance in range(rules.players):
            seat = left_of(game.active, distance, rules.players)
            mask[do.snatch + distance] = game.hand_sizes[seat] > 0
        mask[do.burn - 1] = can_draw_a_dinosaur(game)
    elif phase == card.BURNING:
        write(mask, do.burn, landscape > (kinds == card.VOLCANO))
    else:
        write(mask, do.resolve, landscape * (kinds < card.FIRST_PLANT))


def write_until(stop: int, game: State, mask: Row, start: int, legal: Lanes) -> None:
    write(mask, start, legal & (numbered(game.landscape) < min(stop - start, WIDE)))


def observe(game: State, rules: Rules, seat: int, out: Row) -> None:
    """Write all of the seat's observation, in the order of its fields."""
    at, players = rules.at, rules.players
    places = numbered(game.tokens)
    dinosaurs = card.FIRST_PLANT + numbered(game.banished)
    around = seats_from(seat, places, players)
    write(out, at.hand, lanes_in(game.hands, seat))
    write(out, at.phase, places == game.phase)
    write(out, at.active, around == game.active)
    write(out, at.tokens, pick(lanes(game.tokens), around))
    write(out, at.hand_sizes, pick(lanes(game.hand_sizes), around))
    write(out, at.landscape, lanes(game.landscape))
    write(out, at.discard, lanes(game.discard))
    write(out, at.banished, pick(lanes(game.banished), dinosaurs & WIDE - 1))
    out[at.hot_sun] = game.hot_sun
    out[at.erupted] = game.erupted
    out[at.struck] = game.struck
    write(out, at.draw, lanes(game.draw))
    for place in range(card.MAX_PLAYERS):
        if place < players:
            known = lanes_in(game.known, left_of(seat, place, players))
            write(out, at.known + place * rules.plants, known)
    write(out, at.unplaced, unplaced_for(game, seat))


def unplaced_for(game: State, seat: int) -> Lanes:
    """The cards that the seat knows to be in the other hands, without knowing in which."""
    unplaced = lanes_in(game.known, seat) - lanes_in(game.hands, seat)
    for other in range(card.MAX_PLAYERS):
        unplaced += lanes_in(game.hands, other) - lanes_in(game.known, other)
    return unplaced


def resample(game: State, rules: Rules, seat: int) -> None:
    """Deal the unplaced cards afresh. The game's new seed has reshuffled the draw pile."""
    unplaced, room = scratch(), scratch()
    write(unplaced, 0, unplaced_for(game, seat))
    for other in range(rules.players):
        if other != seat:
            room[other] = game.hand_sizes[other]
            for plant in range(card.MAX_PLANTS):
                room[other] -= game.known[other][plant]
                game.hands[other][plant] = game.known[other][plant]
    game.stacked = game.draws = game.picks = 0
    deal_out(game, rules, unplaced, room, card.GUESS_STREAM, game.picks)
