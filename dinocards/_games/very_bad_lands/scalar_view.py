"""What a seat knows and may do in one game of Very Bad Lands. See also vector_view.py."""

from dinocards._core.chance import below
from dinocards._core.records import Record, Row
from dinocards._core.scalar import copy_row, left_of, put_one_hot, scratch, take_card
from dinocards._games.very_bad_lands import layout as card


def allow(game: Record, rules: Record, mask: Row) -> None:
    """Mark the legal actions of a running game in a mask of zeros, with any number but 0."""
    seat = game.to_play
    if game.phase == card.DRAFT:
        mask[card.DO_PICK + game.offers[seat][0] - 1] = True
        mask[card.DO_PICK + game.offers[seat][1] - 1] = True
        return
    if game.phase == card.LAMENT:
        mask[card.DO_ACCEPT] = mask[card.DO_TAKE_BACK] = True
        return
    dinosaur = game.dinosaurs[seat]
    neighbour = left_of(seat, 1, rules.players)
    last = neighbour == game.first_player
    barred = (game.dinosaurs[neighbour] == card.TYRANNOSAURUS) & (dinosaur != card.OVIRAPTOR)
    mask[card.DO_KEEP] = True
    mask[card.DO_SWAP_LEFT] = not (last | barred)
    mask[card.DO_SWAP_DECK] = last & (game.deck_size > 0)
    mask[card.DO_SHOW] = dinosaur == card.PROTOCERATOPS
    copy_row(mask, card.DO_SWAP_RIVER, game.river, 1)
    if dinosaur == card.DIMETRODON:
        copy_row(mask, card.DO_BURY, game.river, 1)
    if dinosaur == card.OVIRAPTOR:
        for distance in range(1, rules.players):
            move = game.moves[left_of(seat, distance, rules.players)]
            has_kept = (move >= card.KEEP) & (move <= card.BURY)
            mask[card.DO_STEAL + distance - 1] = has_kept


def observe(game: Record, rules: Record, seat: int, out: Row) -> None:
    """Write all of the seat's observation, field after field as encoding.py lists them."""
    players = rules.players
    seen = card.SEEN << seat
    phase = game.phase
    at = put_one_hot(out, 0, card.VALUES, game.hands[seat] & card.VALUE)
    for place in range(players):
        picked = (place == 0) | (phase != card.DRAFT)
        dinosaur = game.dinosaurs[left_of(seat, place, players)]
        at = put_one_hot(out, at, card.SPECIES, dinosaur * picked)
    first, second = game.offers[seat][0], game.offers[seat][1]
    put_one_hot(out, at, card.SPECIES, first)
    if second:
        out[at + second - 1] = 1 + (first == second)
    at += card.SPECIES

    running = phase != card.OVER
    at = put_one_hot(out, at, card.OVER, (phase + 1) * running)
    to_play = left_of(game.to_play, players - seat, players)
    at = put_one_hot(out, at, players, (to_play + 1) * running)
    at = put_one_hot(out, at, players, left_of(game.first_player, players - seat, players) + 1)
    for place in range(players):
        out[at + place] = game.lives[left_of(seat, place, players)]
    copy_row(out, at + players, game.river, 1)
    at += players + card.VALUES
    out[at] = game.deck_size
    at += 1
    for place in range(players):
        at = put_one_hot(out, at, card.TURN_VERBS, game.moves[left_of(seat, place, players)])
    for place in range(players):
        other = left_of(seat, place, players)
        out[at + place] = game.shown[other]
        out[at + players + place] = game.robbed[other]
    at += 2 * players
    out[at] = heard = game.heard
    knocks_at = at + 1
    at = put_one_hot(out, knocks_at, players, 0)
    out[at] = game.given
    at += 1

    # The other hands and then the top of the deck, as far as they are remembered.
    for place in range(1, players + 1):
        held = game.hands[left_of(seat, place, players)] if place < players else game.deck[0]
        at = put_one_hot(out, at, card.VALUES, (held & card.VALUE) * (held & seen != 0))
    for field in range(3):  # high, low and buried are mostly zeros
        put_one_hot(out, at + field * (players + 1), card.VALUES, 0)
    if heard:
        for place in range(players + 1):
            other = left_of(seat, place, players)
            held = game.hands[other] if place < players else game.deck[0]
            out[at + place] = held & card.HIGH != 0
            out[at + players + 1 + place] = held & card.LOW != 0
            if place < players:
                out[knocks_at + place] = game.knocks[other]
    at += 2 * (players + 1)
    position = game.deck_size - 1
    while position > 0 and game.deck[position] & seen:
        out[at + (game.deck[position] & card.VALUE) - 1] += 1
        position -= 1


def resample(game: Record, rules: Record, seat: int) -> None:
    """Draw afresh, from the game's new seed, all that the seat does not know."""
    game.stacked = 0
    if game.phase == card.DRAFT:
        guess_offers(game, rules, seat)
    else:
        guess_cards(game, rules, seat)


def guess_offers(game: Record, rules: Record, seat: int) -> None:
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


def guess_cards(game: Record, rules: Record, seat: int) -> None:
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


def card_at(game: Record, rules: Record, place: int) -> int:
    """The hands, then the deck from the top."""
    return game.hands[place] if place < rules.players else game.deck[place - rules.players]
