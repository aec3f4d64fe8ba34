"""What a seat knows of one game of Very Bad Lands. observe_numpy.py has the same for many.

Three things are secret: the cards in hands and the deck, the offers of the draft, and the picks
until the draft is over. `observe` reaches them only through the functions above it.
"""

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.helpers_numba import card_at, offers_of, printed
from dinocards._games.very_bad_lands.state import RuleParams, State
from dinocards._kit.chance import below
from dinocards._kit.helpers_numba import scratch, seats_from, take_card
from dinocards._kit.lanes import (
    Lanes,
    lanes,
    numbered,
    pick,
    rest,
    unsigned,
    where,
    write,
    write_one_hots,
)
from dinocards._kit.states import Row

# Who sees what. `held` is a card of a hand or the deck, or lanes of them.


def has_seen(held: Lanes, seat: int) -> Lanes:
    """A seat has seen a card if it has held it this round, or if it lay face up."""
    return held & (card.SEEN << seat) != 0


def known_value(held: Lanes, seat: int) -> Lanes:
    """The printed value if the seat has seen the card, and else 0."""
    return printed(held) * has_seen(held, seat)


def knock_of(held: Lanes) -> Lanes:
    """HIGH, LOW or 0. Everyone hears a knock, and follows the card to its next place."""
    return held & (card.HIGH | card.LOW)


def known_card(held: Lanes, seat: int) -> Lanes:
    """All that the seat knows of the card, in the same bits."""
    return known_value(held, seat) | knock_of(held)


def known_dinosaurs(game: State, seat: int) -> Lanes:
    """A pick is its owner's secret until the draft is over. By owner, with 0 for unknown."""
    is_own = numbered(game.dinosaurs) == seat
    return lanes(game.dinosaurs) * (is_own | (game.phase != card.DRAFT))


def own_offers(game: State, rules: RuleParams, seat: int) -> Lanes:
    """A seat never learns what the others were offered."""
    return offers_of(game, rules, seat)


def observe(game: State, rules: RuleParams, seat: int, out: Row) -> None:
    """Write all of the seat's observation, in the order of its fields."""
    at, players, phase, species = rules.at, rules.players, game.phase, rules.species
    places = numbered(game.hands)
    around = seats_from(seat, places, players)  # the seats, from the observer's on
    # Each hand from the observer's on, and then the top of the deck.
    known = pick(unsigned(known_card(lanes(game.hands), seat)), around)
    known = where(places == players, known_card(game.deck[0], seat), known)

    write(out, at.card, places + 1 == pick(printed(known), 0 * places))  # the first is its own
    write_one_hots(out, at.dinosaurs, species, pick(known_dinosaurs(game, seat), around), players)
    write(out, at.offers, 0 * numbered(rules.roster))
    if phase == card.DRAFT:
        write(out, at.offers, own_offers(game, rules, seat))

    # What is public.
    write(out, at.phase, places == phase)
    write(out, at.to_play, (around == game.to_play) & (phase != card.OVER))
    write(out, at.first_player, around == game.first_player)
    write(out, at.lives, pick(lanes(game.lives), around))
    write(out, at.river, rest(lanes(game.river)))
    out[at.deck_size] = game.deck_size
    write_one_hots(out, at.moves, card.TURN_VERBS, pick(lanes(game.moves), around), players)
    write(out, at.shown, pick(lanes(game.shown), around))
    write(out, at.robbed, pick(lanes(game.robbed), around))
    out[at.heard] = game.heard
    write(out, at.knocks, pick(lanes(game.knocks), around))
    out[at.given] = game.given

    # What is remembered.
    write_one_hots(out, at.known, card.VALUES, rest(printed(known)), players)
    write(out, at.high, known & card.HIGH != 0)
    write(out, at.low, known & card.LOW != 0)
    write(out, at.buried, 0 * places)
    position = game.deck_size - 1  # buried cards lie at the bottom, and were face up
    while position > 0 and has_seen(game.deck[position], seat):
        out[at.buried + known_value(game.deck[position], seat) - 1] += 1
        position -= 1


# Guessing at the rest


def resample(game: State, rules: RuleParams, seat: int) -> None:
    """Draw afresh, from the game's new seed, all that the seat does not know."""
    game.stacked = 0
    if game.phase == card.DRAFT:
        guess_offers(game, rules, seat)
    else:
        guess_cards(game, rules, seat)


def guess_offers(game: State, rules: RuleParams, seat: int) -> None:
    roster = scratch()
    size = 0
    for dinosaur in range(rules.species + 1):
        own = (game.offers[seat][0] == dinosaur) + (game.offers[seat][1] == dinosaur)
        roster[dinosaur] = max(rules.roster[dinosaur] - own, 0)  # a setup may go beyond the roster
        size += roster[dinosaur]
    for other in range(rules.players):
        if other != seat:
            rank = below(size, game.seed, card.GUESS_STREAM, 2 * other)
            first = take_card(roster, rules.species + 1, rank)
            rank = below(size - 1, game.seed, card.GUESS_STREAM, 2 * other + 1)
            second = take_card(roster, rules.species + 1, rank)
            size -= 2
            game.offers[other][0] = min(first, second)
            game.offers[other][1] = max(first, second)
            if game.dinosaurs[other]:
                game.dinosaurs[other] = first


def guess_cards(game: State, rules: RuleParams, seat: int) -> None:
    """Cards with a knock to honour draw first; that keeps all consistent deals equally likely."""
    places = rules.players + game.deck_size
    unseen = scratch()
    size = lows = knocked = 0
    for place in range(places):
        held = card_at(game, rules, place)
        hidden = not has_seen(held, seat)
        unseen[printed(held)] += hidden
        size += hidden
        lows += hidden & (printed(held) < card.LOWEST_KNOCK)
        knocked += hidden & (knock_of(held) != 0)
    for constrained in range(knocked > 0, -1, -1):
        for place in range(places):
            held = card_at(game, rules, place)
            if has_seen(held, seat) or (knock_of(held) != 0) != constrained:
                continue
            first = lows if held & card.HIGH else 0
            stop = lows if held & card.LOW else size
            rank = first + below(stop - first, game.seed, card.GUESS_STREAM, place)
            held = held & ~card.VALUE | take_card(unseen, card.VALUES + 1, rank)
            size -= 1
            lows -= rank < lows
            if place < rules.players:
                game.hands[place] = held
            else:
                game.deck[place - rules.players] = held
