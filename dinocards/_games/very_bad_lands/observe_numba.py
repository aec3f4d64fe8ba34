"""What a seat knows and may do in one game of Very Bad Lands. See also observe_numpy.py."""

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.state import Rules, State
from dinocards._kit.chance import below
from dinocards._kit.helpers_numba import left_of, scratch, seats_from, take_card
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


def allow(game: State, rules: Rules, mask: Row) -> None:
    """Mark the legal actions of a running game in a mask of zeros, with any number but 0.

    `&` is `and` without a branch to mispredict.
    """
    seat, players = game.to_play, rules.players
    if game.phase == card.LAMENT:
        mask[card.DO_ACCEPT] = mask[card.DO_TAKE_BACK] = True
        return
    swapping = game.phase == card.SWAP
    dinosaur = game.dinosaurs[seat] * swapping
    neighbour = left_of(seat, 1, players)
    last = neighbour == game.first_player
    barred = (game.dinosaurs[neighbour] == card.TYRANNOSAURUS) & (dinosaur != card.OVIRAPTOR)
    river = rest(lanes(game.river))  # empty in the draft, as offers are after it
    mask[card.DO_KEEP] = swapping
    mask[card.DO_SWAP_LEFT] = swapping & (not (last | barred))
    mask[card.DO_SWAP_DECK] = last & (game.deck_size > 0)
    write(mask, card.DO_SWAP_RIVER, river)
    mask[card.DO_SHOW] = dinosaur == card.PROTOCERATOPS
    write(mask, card.DO_BURY, river & -(dinosaur == card.DIMETRODON))
    write(mask, card.DO_PICK, own_offers(game, seat))
    if dinosaur == card.OVIRAPTOR:
        places = numbered(game.moves)
        moves = pick(lanes(game.moves), seats_from(neighbour, places, players))
        has_kept = (moves >= card.KEEP) & (moves <= card.BURY)
        write(mask, card.DO_STEAL, has_kept & (places < players - 1))


def own_offers(game: State, seat: int) -> Lanes:
    """A count for each Dinosaur."""
    species = numbered(game.hands) + 1
    return (species == game.offers[seat][0]) + unsigned(species == game.offers[seat][1])


def observe(game: State, rules: Rules, seat: int, out: Row) -> None:
    """Write all of the seat's observation, field after field as encoding.py lists them."""
    players, phase = rules.players, game.phase
    places = numbered(game.hands)
    around = seats_from(seat, places, players)

    # The hands from the observer's on, and then the top of the deck, as far as they are known.
    seen = card.SEEN << seat
    hands, top = lanes(game.hands), game.deck[0]
    held = pick(unsigned(hands) & ~(card.VALUE * (hands & seen == 0)), around)
    held = where(places == players, top & ~(card.VALUE * (top & seen == 0)), held)

    write(out, 0, places + 1 == game.hands[seat] & card.VALUE)
    dinosaurs = pick(lanes(game.dinosaurs), around) * ((places == 0) | (phase != card.DRAFT))
    at = write_one_hots(out, card.VALUES, card.SPECIES, dinosaurs, players)
    write(out, at, own_offers(game, seat))
    at += card.SPECIES
    write(out, at, places == phase)
    at += card.OVER
    write(out, at, (around == game.to_play) & (phase != card.OVER))
    write(out, at + players, around == game.first_player)
    write(out, at + 2 * players, pick(lanes(game.lives), around))
    at += 3 * players
    write(out, at, rest(lanes(game.river)))
    out[at + card.VALUES] = game.deck_size
    moves = pick(lanes(game.moves), around)
    at = write_one_hots(out, at + card.VALUES + 1, card.TURN_VERBS, moves, players)
    write(out, at, pick(lanes(game.shown), around))
    write(out, at + players, pick(lanes(game.robbed), around))
    at += 2 * players
    out[at] = game.heard
    write(out, at + 1, pick(lanes(game.knocks), around))
    out[at + 1 + players] = game.given

    others = rest(held & card.VALUE)
    at = write_one_hots(out, at + players + 2, card.VALUES, others, players)
    write(out, at, held & card.HIGH != 0)
    write(out, at + players + 1, held & card.LOW != 0)
    at += 2 * (players + 1)
    write(out, at, 0 * places)
    position = game.deck_size - 1
    while position > 0 and game.deck[position] & seen:
        out[at + (game.deck[position] & card.VALUE) - 1] += 1
        position -= 1


def resample(game: State, rules: Rules, seat: int) -> None:
    """Draw afresh, from the game's new seed, all that the seat does not know."""
    game.stacked = 0
    if game.phase == card.DRAFT:
        guess_offers(game, rules, seat)
    else:
        guess_cards(game, rules, seat)


def guess_offers(game: State, rules: Rules, seat: int) -> None:
    roster = scratch()
    size = 0
    for dinosaur in range(card.SPECIES + 1):
        own = (game.offers[seat][0] == dinosaur) + (game.offers[seat][1] == dinosaur)
        roster[dinosaur] = max(rules.roster[dinosaur] - own, 0)  # a setup may go beyond the roster
        size += roster[dinosaur]
    for other in range(rules.players):
        if other != seat:
            rank = below(size, game.seed, card.GUESS_STREAM, 2 * other)
            first = take_card(roster, card.SPECIES + 1, rank)
            rank = below(size - 1, game.seed, card.GUESS_STREAM, 2 * other + 1)
            second = take_card(roster, card.SPECIES + 1, rank)
            size -= 2
            game.offers[other][0] = min(first, second)
            game.offers[other][1] = max(first, second)
            if game.dinosaurs[other]:
                game.dinosaurs[other] = first


def guess_cards(game: State, rules: Rules, seat: int) -> None:
    """Cards with a knock to honour draw first; that keeps all consistent deals equally likely."""
    seen = card.SEEN << seat
    places = rules.players + game.deck_size
    unseen = scratch()
    size = lows = knocked = 0
    for place in range(places):
        held = card_at(game, rules, place)
        hidden = held & seen == 0
        unseen[held & card.VALUE] += hidden
        size += hidden
        lows += hidden & (held & card.VALUE < card.LOWEST_KNOCK)
        knocked += hidden & (held & (card.HIGH | card.LOW) != 0)
    for constrained in range(knocked > 0, -1, -1):
        for place in range(places):
            held = card_at(game, rules, place)
            if held & seen or (held & (card.HIGH | card.LOW) != 0) != constrained:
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


def card_at(game: State, rules: Rules, place: int) -> int:
    """The hands, then the deck from the top."""
    return game.hands[place] if place < rules.players else game.deck[place - rules.players]
