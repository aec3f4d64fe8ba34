"""The rules of Very Bad Lands for one game. vector.py has the same rules for many."""

from dinocards._core.chance import below
from dinocards._core.records import FINISHED, Record, Row
from dinocards._core.scalar import left_of, note, scratch, take_card
from dinocards._games.very_bad_lands import layout as card


def begin(game: Record, rules: Record, stack: Row) -> None:
    """Give out the Dinosaurs, and play up to the first decision."""
    if game.to_draw:
        deal_dinosaurs(game, rules)
    if game.phase == card.DRAFT:
        game.to_play = game.first_player
        note(game, "offers")
    else:
        note(game, "dinosaurs")
        deal(game, rules, stack)


def play(game: Record, rules: Record, stack: Row, action: int) -> None:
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
        reveal(game, rules)
        if end_if_anyone_is_out(game, rules):
            return
        game.first_player = left_of(following, 1, rules.players)
    deal(game, rules, stack)


def deal_dinosaurs(game: Record, rules: Record) -> None:
    """Two to each seat for the draft, or one to keep."""
    roster = scratch()
    size = 0
    for dinosaur in range(card.SPECIES + 1):
        roster[dinosaur] = rules.roster[dinosaur]
        size += roster[dinosaur]
    for seat in range(rules.players):
        rank = below(size, game.seed, card.DINOSAUR_STREAM, 2 * seat)
        first = take_card(roster, card.SPECIES + 1, rank)
        if game.to_draw == 1:
            game.dinosaurs[seat] = first
        else:
            rank = below(size - 1, game.seed, card.DINOSAUR_STREAM, 2 * seat + 1)
            second = take_card(roster, card.SPECIES + 1, rank)
            game.offers[seat][0] = min(first, second)
            game.offers[seat][1] = max(first, second)
        size -= game.to_draw
    game.to_draw = 0


def shuffle(game: Record, rules: Record, stack: Row, pile: Row) -> None:
    """Fill the pile with all Disasters by Fisher-Yates. A setup's stack forces the first picks."""
    size = card.VALUES * rules.boxes
    for value in range(1, card.VALUES + 1):
        pile[value - 1] = value
        pile[card.VALUES + value - 1] = value * (rules.boxes > 1)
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


def deal(game: Record, rules: Record, stack: Row) -> None:
    """One card to each player from the First Player on, and the next to the River."""
    pile = scratch()
    shuffle(game, rules, stack, pile)
    for position in range(rules.players):
        seat = left_of(game.first_player, position, rules.players)
        game.hands[seat] = pile[position] | card.SEEN << seat
    for seat in range(card.MAX_PLAYERS):
        game.moves[seat] = game.shown[seat] = game.robbed[seat] = game.knocks[seat] = 0
    for value in range(card.VALUES + 1):
        game.river[value] = 0
    game.heard = 0
    game.phase = card.SWAP
    game.to_play = game.first_player
    turned_up = pile[rules.players]
    for position in range(card.MAX_DECK):
        game.deck[position] = pile[rules.players + 1 + position]
    game.deck_size = card.VALUES * rules.boxes - rules.players - 1
    game.river[turned_up] += 1
    note(game, "deal", turned_up)
    river_acts(game, rules, turned_up)


def river_acts(game: Record, rules: Record, value: int) -> None:
    """A Flood or a Heatwave acts as soon as it is put in the River."""
    while value == card.FLOOD and game.deck_size > 0:
        value = game.deck[0] & card.VALUE
        for position in range(card.MAX_DECK - 1):
            game.deck[position] = game.deck[position + 1]
        game.deck_size -= 1
        game.river[value] += 1
        note(game, "flood", value)
    if value == card.HEATWAVE:
        for seat in range(rules.players):
            knocks = game.hands[seat] & card.VALUE >= card.LOWEST_KNOCK
            game.knocks[seat] = knocks
            game.hands[seat] |= card.HIGH if knocks else card.LOW
        game.heard = 1
        note(game, "heatwave")


def take_turn(game: Record, rules: Record, verb: int, target: int) -> None:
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


def swap(game: Record, rules: Record, verb: int, target: int) -> None:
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


def effects_in_play(game: Record, rules: Record) -> int:
    """A bit for each value in the River or in a hand other than a Saltasaurus's."""
    effects = 0
    for value in range(1, card.VALUES + 1):
        effects |= (game.river[value] > 0) << value
    for seat in range(rules.players):
        effects |= (game.dinosaurs[seat] != card.SALTASAURUS) << (game.hands[seat] & card.VALUE)
    return effects


def value_at_reveal(game: Record, rules: Record, seat: int, night: bool) -> int:
    printed = game.hands[seat] & card.VALUE
    dinosaur = game.dinosaurs[seat]
    worth = card.METEORITE_AT_NIGHT if night & (printed == card.METEORITE) else printed
    worth += rules.iguanodon_bonus[printed] * (dinosaur == card.IGUANODON)
    worth += card.SHOW_BONUS * game.shown[seat]
    skull = card.NIGHT_BONUS if night else card.DAY_BONUS
    return worth + skull * (dinosaur == card.PACHYCEPHALOSAURUS)


def lowest_unprotected(game: Record, rules: Record) -> tuple[int, int]:
    """The two lowest unprotected values, which are equal in a tie."""
    lowest = second = card.ABOVE_ALL
    for seat in range(rules.players):
        value = card.ABOVE_ALL if game.last_protected[seat] else game.last_values[seat]
        second = min(second, max(lowest, value))
        lowest = min(lowest, value)
    return lowest, second


def reveal(game: Record, rules: Record) -> None:
    """Turn up the cards and settle lives. `&` is `and` without a branch to mispredict."""
    values, protected, lost = game.last_values, game.last_protected, game.last_lost
    effects = effects_in_play(game, rules)
    night = effects & 1 << card.NIGHT != 0
    earthquake = effects & 1 << card.EARTHQUAKE != 0

    river_total = (card.METEORITE_AT_NIGHT - card.METEORITE) * game.river[card.METEORITE] * night
    for value in range(card.VALUES + 1):
        river_total += value * game.river[value]
        game.last_river[value] = game.river[value]
    for seat in range(rules.players):
        game.hands[seat] |= card.FACE_UP
        game.last_cards[seat] = game.hands[seat] & card.VALUE
        value = value_at_reveal(game, rules, seat, night)
        values[seat] = value
        swims = (game.dinosaurs[seat] == card.PLESIOSAURUS) & (river_total >= card.DEEP_RIVER)
        shaken = earthquake & (value >= card.SHAKEN_FROM) & (value <= card.SHAKEN_TO)
        protected[seat] = swims | shaken
        note(game, "protection", seat, swims, shaken)

    if effects & 1 << card.GLACIATION:
        frozen = lowest_unprotected(game, rules)[0]
        for seat in range(rules.players):
            protected[seat] |= values[seat] == frozen

    lowest, second = lowest_unprotected(game, rules)
    highest_loser = second if effects & 1 << card.HURRICANE else lowest
    venom = False
    for seat in range(rules.players):
        loses = (protected[seat] == 0) & (values[seat] <= highest_loser)
        lost[seat] = loses
        venom |= loses & (game.dinosaurs[seat] == card.DILOPHOSAURUS)
    for seat in range(rules.players):
        lost[seat] |= venom & (protected[seat] != 0)
        game.lives[seat] -= lost[seat]
        baby = game.dinosaurs[seat] == card.BABY_PARASAUROLOPHUS
        thrives = baby & (game.last_cards[seat] == card.METEORITE) & (lost[seat] == 0)
        if thrives and game.lives[seat] < rules.max_lives:
            game.lives[seat] += 1
            note(game, "gain", seat)
    game.round += 1
    note(game, "reveal", effects)


def end_if_anyone_is_out(game: Record, rules: Record) -> bool:
    alive = 0
    for seat in range(rules.players):
        alive |= (game.lives[seat] > 0) << seat
    if alive == (1 << rules.players) - 1:
        return False
    game.winners = alive
    game.phase = card.OVER
    game.end = FINISHED
    note(game, "over")
    return True
