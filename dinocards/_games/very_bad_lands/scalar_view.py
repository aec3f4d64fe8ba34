"""What a seat knows and may do in one game of Very Bad Lands. See also vector_view.py."""

from dinocards._core.chance import below
from dinocards._core.records import Record, Row
from dinocards._core.scalar import copy_row, left_of, scratch, take_card
from dinocards._games.very_bad_lands import layout as card


def allow(game: Record, rules: Record, mask: Row) -> None:
    """Mark the legal actions of a running game in a mask of zeros."""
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
    for index in range(card.VALUES):
        mask[card.DO_SWAP_RIVER + index] = game.river[index + 1] > 0
    if dinosaur == card.DIMETRODON:
        for index in range(card.VALUES):
            mask[card.DO_BURY + index] = game.river[index + 1] > 0
    if dinosaur == card.OVIRAPTOR:
        for distance in range(1, rules.players):
            move = game.moves[left_of(seat, distance, rules.players)]
            has_kept = (move >= card.KEEP) & (move <= card.BURY)
            mask[card.DO_STEAL + distance - 1] = has_kept


def mark(observation: Row, start: int, number: int, present: bool) -> None:
    """Set entry `number` of a one-hot that counts from 1, without a branch."""
    observation[start + number - (number > 0)] = present & (number > 0)


def observe(game: Record, rules: Record, seat: int, observation: Row) -> None:
    """Write the seat's observation over zeros."""
    at = rules.at
    players = rules.players
    seen = card.SEEN << seat
    running = game.phase != card.OVER
    mark(observation, at.phase, game.phase + 1 if running else 0, True)
    observation[at.to_play + left_of(game.to_play, players - seat, players)] = running
    observation[at.first_player + left_of(game.first_player, players - seat, players)] = 1
    drafting = game.phase == card.DRAFT
    if drafting:
        observation[at.offers + game.offers[seat][0] - 1] += 1
        observation[at.offers + game.offers[seat][1] - 1] += 1
    copy_row(observation, at.river, game.river, 1)
    observation[at.deck_size] = game.deck_size
    observation[at.heard] = game.heard
    observation[at.given] = game.given

    for place in range(players):
        other = left_of(seat, place, players)
        observation[at.lives + place] = game.lives[other]
        observation[at.shown + place] = game.shown[other]
        observation[at.robbed + place] = game.robbed[other]
        observation[at.knocks + place] = game.knocks[other]
        picked = (place == 0) | (not drafting)
        mark(observation, at.dinosaurs + place * card.SPECIES, game.dinosaurs[other], picked)
        mark(observation, at.moves + place * card.TURN_VERBS, game.moves[other], True)
        observe_card(rules, observation, place, game.hands[other], seen)
    observe_card(rules, observation, players, game.deck[0], seen)
    position = game.deck_size - 1
    while position > 0 and game.deck[position] & seen:
        observation[at.buried + (game.deck[position] & card.VALUE) - 1] += 1
        position -= 1


def observe_card(rules: Record, observation: Row, place: int, held: int, seen: int) -> None:
    """Place 0 is the observer's hand, and the last place is the top of the deck."""
    at = rules.at
    start = at.card if place == 0 else at.known + (place - 1) * card.VALUES
    mark(observation, start, held & card.VALUE, held & seen != 0)
    observation[at.high + place] = held & card.HIGH != 0
    observation[at.low + place] = held & card.LOW != 0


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
