"""The rules of Very Bad Lands for one game. rules_numpy.py has the same rules for many."""

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.state import Rules, State
from dinocards._kit.chance import below
from dinocards._kit.helpers_numba import left_of, note, scratch, seats_from
from dinocards._kit.lanes import (
    WIDE,
    Lanes,
    bits,
    lanes,
    least,
    numbered,
    pick,
    put,
    rest,
    running_total,
    signed,
    total,
    unsigned,
    where,
    widened,
)
from dinocards._kit.states import FINISHED, Row


def begin(game: State, rules: Rules, stack: Row) -> None:
    """Give out the Dinosaurs, and play up to the first decision."""
    if game.to_draw:
        deal_dinosaurs(game, rules)
    if game.phase == card.DRAFT:
        game.to_play = game.first_player
        note(game, "offers")
    else:
        note(game, "dinosaurs")
        deal(game, rules, stack)


def play(game: State, rules: Rules, stack: Row, action: int) -> None:
    """Apply a legal action, and play up to the next decision."""
    seat = game.to_play
    verb = rules.verb[action]
    target = rules.target[action]
    note(game, "action", seat, action)
    if verb == card.PICK:
        game.dinosaurs[seat] = target
    elif verb == card.TAKE_BACK:
        # The same swap again, but the card that returns to the River does not act.
        swap(game, rules, game.moves[seat], game.given)
        game.moves[seat] = verb
    elif verb != card.ACCEPT:
        take_turn(game, rules, verb, target)
        swapped = verb >= card.SWAP_RIVER
        if swapped and game.dinosaurs[seat] == card.INJURED_EDMONTOSAURUS:
            game.phase = card.LAMENT
            return
    game.given = 0
    if game.phase == card.LAMENT:
        game.phase = card.SWAP

    following = left_of(seat, 1, rules.players)
    if following != game.first_player:
        game.to_play = following
        return
    if game.phase == card.DRAFT:
        for player in range(card.MAX_PLAYERS):
            game.offers[player][0] = game.offers[player][1] = 0
        note(game, "dinosaurs")
    else:
        if end_if_anyone_is_out(game, rules, reveal(game, rules)):
            return
        game.first_player = left_of(following, 1, rules.players)
    deal(game, rules, stack)


def deal_dinosaurs(game: State, rules: Rules) -> None:
    """Two to each seat for the draft, or one to keep."""
    passed = running_total(lanes(rules.roster))
    size = total(lanes(rules.roster))
    for seat in range(rules.players):
        rank = below(size, game.seed, card.DINOSAUR_STREAM, 2 * seat)
        first = total(passed <= rank)
        passed -= passed > rank
        if game.to_draw == 1:
            game.dinosaurs[seat] = first
        else:
            rank = below(size - 1, game.seed, card.DINOSAUR_STREAM, 2 * seat + 1)
            second = total(passed <= rank)
            passed -= passed > rank
            game.offers[seat][0] = min(first, second)
            game.offers[seat][1] = max(first, second)
        size -= game.to_draw
    game.to_draw = 0


def shuffle(game: State, rules: Rules, stack: Row, pile: Row) -> None:
    """Fill the pile with all Disasters by Fisher-Yates. A setup's stack forces the first picks."""
    size = card.VALUES * rules.boxes
    places = numbered(pile)
    put(pile, (where(places < card.VALUES, places, places - card.VALUES) + 1) * (places < size))
    for position in range(0, game.stacked):  # the 0 makes the compiled index signed
        other = position
        while pile[other] != stack[position]:
            other += 1
        pile[position], pile[other] = pile[other], pile[position]
    for position in range(game.stacked, size - 1):
        index = game.round * card.ROUND_STRIDE + position
        other = position + below(size - position, game.seed, card.DEAL_STREAM, index)
        pile[position], pile[other] = pile[other], pile[position]
    game.stacked = 0


def deal(game: State, rules: Rules, stack: Row) -> None:
    """One card to each player from the First Player on, and the next to the River."""
    players, pile = rules.players, scratch()
    shuffle(game, rules, stack, pile)
    seats, turned_up = numbered(game.hands), pile[players]
    dealt = pick(lanes(pile), seats_from(players - game.first_player, seats, players))
    put(game.hands, (dealt | card.SEEN << widened(seats)) * (seats < players))
    put(game.deck, pick(lanes(pile), numbered(pile) + players + 1 & WIDE - 1))
    put(game.river, numbered(game.river) == turned_up)
    for seat in range(card.MAX_PLAYERS):
        game.moves[seat] = game.shown[seat] = game.robbed[seat] = game.knocks[seat] = 0
    game.heard = 0
    game.phase = card.SWAP
    game.to_play = game.first_player
    game.deck_size = card.VALUES * rules.boxes - players - 1
    note(game, "deal", turned_up)
    river_acts(game, rules, turned_up)


def seated(game: State, rules: Rules) -> Lanes:
    return numbered(game.hands) < rules.players


def held_values(game: State) -> Lanes:
    """The printed value of each seat's card."""
    return unsigned(lanes(game.hands) & card.VALUE)


def river_acts(game: State, rules: Rules, value: int) -> None:
    """A Flood or a Heatwave acts as soon as it is put in the River."""
    while value == card.FLOOD and game.deck_size > 0:
        value = game.deck[0] & card.VALUE
        put(game.deck, rest(lanes(game.deck)))
        game.deck_size -= 1
        game.river[value] += 1
        note(game, "flood", value)
    if value == card.HEATWAVE:
        knocks = held_values(game) >= card.LOWEST_KNOCK
        hints = where(knocks, card.HIGH, card.LOW) * seated(game, rules)
        put(game.knocks, knocks)
        put(game.hands, lanes(game.hands) | hints)
        game.heard = 1
        note(game, "heatwave")


def take_turn(game: State, rules: Rules, verb: int, target: int) -> None:
    seat = game.to_play
    game.moves[seat] = verb
    if verb == card.SHOW:
        game.hands[seat] |= card.FACE_UP
        game.shown[seat] = 1
        note(game, "show", seat)
    elif verb == card.BURY:
        game.river[target] -= 1
        game.deck[game.deck_size] = target | card.FACE_UP
        game.deck_size += 1
    elif verb != card.KEEP:
        given = game.hands[seat] & card.VALUE
        swap(game, rules, verb, target)
        if verb == card.SWAP_RIVER:
            game.given = given
            river_acts(game, rules, given)


def swap(game: State, rules: Rules, verb: int, target: int) -> None:
    """The player's card changes places with another, and whoever gets a card looks at it."""
    seat = game.to_play
    own = game.hands[seat]
    if verb == card.SWAP_RIVER:
        game.river[target] -= 1
        game.river[own & card.VALUE] += 1
        game.hands[seat] = target | card.FACE_UP
        note(game, "swap_river", seat, own & card.VALUE)
    elif verb == card.SWAP_DECK:
        game.hands[seat] = game.deck[0] | card.SEEN << seat
        game.deck[0] = own
        note(game, "swap_deck", seat)
    else:
        other = left_of(seat, target if verb == card.STEAL else 1, rules.players)
        game.hands[seat] = game.hands[other] | card.SEEN << seat
        game.hands[other] = own | card.SEEN << other
        game.shown[other] = 0
        game.robbed[other] |= verb == card.STEAL
        note(game, "swap_hands", seat, other)


def in_play(game: State, acting: Lanes, value: int) -> bool:
    """`acting` is the held cards, with 0 for a Saltasaurus's."""
    return (game.river[value] > 0) | (bits(acting == value) > 0)


def values_at_reveal(game: State, rules: Rules, cards: Lanes, night: bool) -> Lanes:
    dinosaurs = lanes(game.dinosaurs)
    values = signed(where(night & (cards == card.METEORITE), card.METEORITE_AT_NIGHT, cards))
    values += pick(lanes(rules.iguanodon_bonus), cards) * (dinosaurs == card.IGUANODON)
    values += card.SHOW_BONUS * lanes(game.shown)
    skull = card.NIGHT_BONUS if night else card.DAY_BONUS
    return values + skull * (dinosaurs == card.PACHYCEPHALOSAURUS)


def lowest_of(values: Lanes, among: Lanes) -> Lanes:
    """Those seats that share the lowest value."""
    return among & (values == least(where(among, values, card.ABOVE_ALL)))


def reveal(game: State, rules: Rules) -> Lanes:
    """Turn up the cards, for all seats at once. Returns their lives."""
    cards, dinosaurs, river = held_values(game), lanes(game.dinosaurs), lanes(game.river)
    acting = cards * (dinosaurs != card.SALTASAURUS)
    night, earthquake = in_play(game, acting, card.NIGHT), in_play(game, acting, card.EARTHQUAKE)
    glaciation = in_play(game, acting, card.GLACIATION)
    hurricane = in_play(game, acting, card.HURRICANE)
    values = values_at_reveal(game, rules, cards, night)

    river_total = total(river * numbered(game.river))
    river_total += (card.METEORITE_AT_NIGHT - card.METEORITE) * game.river[card.METEORITE] * night
    swims = (dinosaurs == card.PLESIOSAURUS) & (river_total >= card.DEEP_RIVER)
    shaken = earthquake & (values >= card.SHAKEN_FROM) & (values <= card.SHAKEN_TO)
    protected = swims | shaken
    protected |= glaciation & lowest_of(values, seated(game, rules) & ~protected)

    exposed = seated(game, rules) & ~protected
    lost = lowest_of(values, exposed)
    lost |= (hurricane & (total(lost) == 1)) & lowest_of(values, exposed & ~lost)
    lost |= protected & (bits(lost & (dinosaurs == card.DILOPHOSAURUS)) > 0)
    lives = lanes(game.lives) - lost
    thrives = (dinosaurs == card.BABY_PARASAUROLOPHUS) & (cards == card.METEORITE) & ~lost
    gains = thrives & (lives < rules.max_lives)

    put(game.lives, lives + gains)
    put(game.hands, lanes(game.hands) | card.FACE_UP * widened(seated(game, rules)))
    put(game.last_cards, cards + card.PROTECTED * protected + card.LOST * lost)
    put(game.last_values, values)
    put(game.last_river, river)
    game.round += 1
    note(game, "reveal", (night, earthquake, glaciation, hurricane), swims, shaken, gains)
    return lives + gains


def end_if_anyone_is_out(game: State, rules: Rules, lives: Lanes) -> bool:
    alive = bits(lives > 0)
    if alive == (1 << rules.players) - 1:
        return False
    game.winners = alive
    game.phase = card.OVER
    game.end = FINISHED
    note(game, "over")
    return True
