"""The rules of Very Bad Lands for one game, in the order of play.

rules_numpy.py has the same functions for many games. `Lanes` here have an entry for each seat.
`&` and `|` stand for `and` and `or` wherever a branch would often be mispredicted.
"""

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.helpers_numba import (
    fill_with_disasters,
    offers_of,
    printed,
    printed_values,
    seated,
)
from dinocards._games.very_bad_lands.state import RuleParams, State
from dinocards._kit.chance import below
from dinocards._kit.helpers_numba import left_of, note, scratch, seats_from
from dinocards._kit.lanes import (
    Lanes,
    bits,
    each_of,
    each_pair_of,
    lanes,
    least,
    numbered,
    onward_from,
    pick,
    put,
    rest,
    running_total,
    signed,
    total,
    where,
    widened,
    write,
)
from dinocards._kit.states import FINISHED, Row


def begin(game: State, rules: RuleParams, stack: Row) -> None:
    """Give out the Dinosaurs, and play up to the first decision."""
    if game.to_draw:
        deal_dinosaurs(game, rules)
    if game.phase == card.DRAFT:
        game.to_play = game.first_player
        note(game, "offers")
    else:
        note(game, "dinosaurs")
        deal(game, rules, stack)


def play(game: State, rules: RuleParams, stack: Row, action: int) -> None:
    """Apply a legal action, and play up to the next decision."""
    verb, target = rules.verb[action], rules.target[action]
    note(game, "action", game.to_play, action)
    if verb == card.PICK:
        pick_dinosaur(game, target)
    elif verb == card.ACCEPT:
        end_lament(game)
    elif verb == card.TAKE_BACK:
        take_back(game, rules)
    else:
        take_turn(game, rules, verb, target)
    if game.phase != card.LAMENT:
        pass_turn(game, rules, stack)


def pass_turn(game: State, rules: RuleParams, stack: Row) -> None:
    """To the left. Once all have had a turn, the draft or the round is over."""
    if not is_last(game, rules):
        game.to_play = left_of(game.to_play, 1, rules.players)
        return
    if game.phase == card.DRAFT:
        end_draft(game)
    else:
        end_round(game, rules, reveal(game, rules))
    if game.phase != card.OVER:
        deal(game, rules, stack)


def is_last(game: State, rules: RuleParams) -> bool:
    return left_of(game.to_play, 1, rules.players) == game.first_player


# The draft


def deal_dinosaurs(game: State, rules: RuleParams) -> None:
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


def pick_dinosaur(game: State, dinosaur: int) -> None:
    game.dinosaurs[game.to_play] = dinosaur


def end_draft(game: State) -> None:
    for seat in range(card.MAX_PLAYERS):
        game.offers[seat][0] = game.offers[seat][1] = 0
    note(game, "dinosaurs")


# 1. The deal


def shuffle(game: State, rules: RuleParams, stack: Row, pile: Row) -> None:
    """Fill the pile with all Disasters by Fisher-Yates. A setup's stack forces the first picks."""
    size = card.VALUES * rules.boxes
    fill_with_disasters(pile, size)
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


def deal(game: State, rules: RuleParams, stack: Row) -> None:
    """One card to each player from the First Player on, and the next to the River."""
    players, pile = rules.players, scratch()
    shuffle(game, rules, stack, pile)
    seats, turned_up = numbered(game.hands), pile[players]
    dealt = pick(lanes(pile), seats_from(players - game.first_player, seats, players))
    put(game.hands, (dealt | card.SEEN << widened(seats)) * seated(game, rules))
    put(game.river, numbered(game.river) == turned_up)
    put(game.deck, onward_from(pile, players + 1))
    game.deck_size = card.VALUES * rules.boxes - players - 1
    for seat in range(card.MAX_PLAYERS):
        game.moves[seat] = game.shown[seat] = game.robbed[seat] = game.knocks[seat] = 0
    game.heard = 0
    game.phase = card.SWAP
    game.to_play = game.first_player
    note(game, "deal", turned_up)
    river_acts(game, rules, turned_up)


def river_acts(game: State, rules: RuleParams, value: int) -> None:
    """A Flood or a Heatwave acts as soon as it is put in the River, even by a Flood."""
    while value == card.FLOOD and game.deck_size > 0:
        value = flood(game)
    if value == card.HEATWAVE:
        heatwave(game, rules)


def flood(game: State) -> int:
    """The top card of the deck joins the River. Returns its value."""
    value = printed(game.deck[0])
    put(game.deck, rest(lanes(game.deck)))
    game.deck_size -= 1
    game.river[value] += 1
    note(game, "flood", value)
    return value


def heatwave(game: State, rules: RuleParams) -> None:
    """Everyone who holds a 6 or more knocks. The card is marked, so that this goes with it."""
    knocks = printed_values(game) >= card.LOWEST_KNOCK
    put(game.knocks, knocks)
    put(game.hands, lanes(game.hands) | where(knocks, card.HIGH, card.LOW) * seated(game, rules))
    game.heard = 1
    note(game, "heatwave")


# 2. The swaps


def allow(game: State, rules: RuleParams, mask: Row) -> None:
    """Mark the legal actions of a running game in a mask of zeros, with any number but 0."""
    if game.phase == card.DRAFT:
        write(mask, card.DO_PICK, offers_of(game, rules, game.to_play))
        return
    if game.phase == card.LAMENT:
        mask[card.DO_ACCEPT] = mask[card.DO_TAKE_BACK] = True
        return
    dinosaur, last = game.dinosaurs[game.to_play], is_last(game, rules)
    river = rest(lanes(game.river))  # by value from 1
    mask[card.DO_KEEP] = True
    mask[card.DO_SWAP_LEFT] = not (last | refuses_swaps(game, rules, dinosaur))
    mask[card.DO_SWAP_DECK] = last & (game.deck_size > 0)
    write(mask, card.DO_SWAP_RIVER, river)
    mask[card.DO_SHOW] = rules.powers.show_bonus[dinosaur] != 0
    write(mask, card.DO_BURY, river & -rules.powers.buries[dinosaur])
    if rules.powers.steals[dinosaur]:
        write(mask, card.DO_PICK + rules.species, have_kept(game, rules))


def refuses_swaps(game: State, rules: RuleParams, dinosaur: int) -> bool:
    """The Tyrannosaurus's power: whether the seat on the left refuses. It cannot refuse a thief."""
    neighbour = game.dinosaurs[left_of(game.to_play, 1, rules.players)]
    return (rules.powers.refuses_swaps[neighbour] > 0) & (rules.powers.steals[dinosaur] == 0)


def have_kept(game: State, rules: RuleParams) -> Lanes:
    """Whom a thief may rob, for each other seat from its left on."""
    places, players = numbered(game.moves), rules.players
    moves = pick(lanes(game.moves), seats_from(left_of(game.to_play, 1, players), places, players))
    return (moves >= card.KEEP) & (moves <= card.BURY) & (places < players - 1)


def take_turn(game: State, rules: RuleParams, verb: int, target: int) -> None:
    seat = game.to_play
    game.moves[seat] = verb
    if verb == card.SHOW:
        show(game)
    elif verb == card.BURY:
        bury(game, target)
    elif verb != card.KEEP:
        given = printed(game.hands[seat])
        swap(game, rules, verb, target)
        if verb == card.SWAP_RIVER:
            river_acts(game, rules, given)
        if rules.powers.takes_back[game.dinosaurs[seat]]:
            lament(game, verb, target, given)


def show(game: State) -> None:
    """The Protoceratops's power, `show_bonus`: its card is turned face up."""
    game.hands[game.to_play] |= card.FACE_UP
    game.shown[game.to_play] = 1
    note(game, "show", game.to_play)


def bury(game: State, value: int) -> None:
    """The Dimetrodon's power, `buries`: a card of the River goes under the deck."""
    game.river[value] -= 1
    game.deck[game.deck_size] = value | card.FACE_UP
    game.deck_size += 1


def swap(game: State, rules: RuleParams, verb: int, target: int) -> None:
    """The player's card changes places with another, and whoever gets a card looks at it."""
    if verb == card.SWAP_RIVER:
        swap_river(game, target)
    elif verb == card.SWAP_DECK:
        swap_deck(game)
    elif verb == card.SWAP_LEFT:
        swap_hands(game, left_of(game.to_play, 1, rules.players))
    else:
        steal(game, rules, target)


def swap_river(game: State, value: int) -> None:
    given = printed(game.hands[game.to_play])
    game.river[value] -= 1
    game.river[given] += 1
    game.hands[game.to_play] = value | card.FACE_UP
    note(game, "swap_river", game.to_play, given)


def swap_deck(game: State) -> None:
    seat = game.to_play
    game.hands[seat], game.deck[0] = game.deck[0] | card.SEEN << seat, game.hands[seat]
    note(game, "swap_deck", seat)


def swap_hands(game: State, other: int) -> None:
    seat = game.to_play
    own, theirs = game.hands[seat], game.hands[other]
    game.hands[seat] = theirs | card.SEEN << seat
    game.hands[other] = own | card.SEEN << other
    note(game, "swap_hands", seat, other)


def steal(game: State, rules: RuleParams, distance: int) -> None:
    """The Oviraptor's power, `steals`. A shown card loses its bonus."""
    victim = left_of(game.to_play, distance, rules.players)
    game.robbed[victim] = 1
    game.shown[victim] = 0
    swap_hands(game, victim)


def lament(game: State, verb: int, target: int, given: int) -> None:
    """The Injured Edmontosaurus's power, `takes_back`: it is asked whether its swap stands."""
    game.phase = card.LAMENT
    game.given = given * (verb == card.SWAP_RIVER)
    game.stole_from = target * (verb == card.STEAL)


def take_back(game: State, rules: RuleParams) -> None:
    """The same swap again, but the card that returns to the River does not act."""
    swap(game, rules, game.moves[game.to_play], game.given | game.stole_from)
    game.moves[game.to_play] = card.TAKE_BACK
    end_lament(game)


def end_lament(game: State) -> None:
    game.phase = card.SWAP
    game.given = game.stole_from = 0


# 3. The Reveal


def reveal(game: State, rules: RuleParams) -> Lanes:
    """All cards are turned up, and the eight steps run. Returns each seat's lives."""
    cards, dinosaurs, river = printed_values(game), lanes(game.dinosaurs), lanes(game.river)
    acting = cards * ~silences_card(rules, dinosaurs)
    night, is_quaking = in_play(game, acting, card.NIGHT), in_play(game, acting, card.EARTHQUAKE)
    is_freezing = in_play(game, acting, card.GLACIATION)
    is_stormy = in_play(game, acting, card.HURRICANE)
    values = meteorite(cards, night) + bonuses(game, rules, dinosaurs, cards, night)

    swims = protected_by_river(game, rules, dinosaurs, night)
    shaken = is_quaking & earthquake(values)
    protected = swims | shaken
    protected |= is_freezing & glaciation(values, seated(game, rules) & ~protected)

    exposed = seated(game, rules) & ~protected
    lost = lowest(values, exposed)
    lost |= is_stormy & hurricane(values, exposed, lost)
    lost |= venom(rules, dinosaurs, lost, protected)
    lives = lanes(game.lives) - lost
    gains = gains_life_with(rules, dinosaurs, cards) & ~lost & (lives < rules.max_lives)

    put(game.lives, lives + gains)
    put(game.last_cards, cards + card.PROTECTED * protected + card.LOST * lost)
    put(game.last_values, values)
    put(game.last_river, river)
    game.round += 1
    note(game, "reveal", (night, is_quaking, is_freezing, is_stormy), swims, shaken, gains)
    return lives + gains


def silences_card(rules: RuleParams, dinosaurs: Lanes) -> Lanes:
    """The Saltasaurus's power: its card has a value, but no effect."""
    return each_of(rules.powers.silences_card, dinosaurs) > 0


def in_play(game: State, acting: Lanes, value: int) -> bool:
    """Step 1: a card's effect is in play from the River, or from a hand in which it acts."""
    return (game.river[value] > 0) | (bits(acting == value) > 0)


def meteorite(cards: Lanes, night: bool) -> Lanes:
    """Step 2: what cards are worth. At Night, the Meteorite is 12."""
    return signed(where(night & (cards == card.METEORITE), card.METEORITE_AT_NIGHT, cards))


def bonuses(game: State, rules: RuleParams, dinosaurs: Lanes, cards: Lanes, night: bool) -> Lanes:
    """Step 3: those of the Iguanodon, a Protoceratops that shows, and the Pachycephalosaurus."""
    powers = rules.powers
    for_card = each_pair_of(powers.card_bonus, dinosaurs, cards, rules.players)
    for_showing = each_of(powers.show_bonus, dinosaurs) * (lanes(game.shown) > 0)
    by_day = each_of(powers.day_bonus, dinosaurs) * (not night)
    return for_card + for_showing + by_day + each_of(powers.night_bonus, dinosaurs) * night


def protected_by_river(game: State, rules: RuleParams, dinosaurs: Lanes, night: bool) -> Lanes:
    """Step 4, the Plesiosaurus's power: it is protected if the River adds up to enough."""
    depth = total(lanes(game.river) * numbered(game.river))
    depth += game.river[card.METEORITE] * night * (card.METEORITE_AT_NIGHT - card.METEORITE)
    enough = each_of(rules.powers.protected_by_river, dinosaurs)
    return (enough > 0) & (enough <= depth)


def earthquake(values: Lanes) -> Lanes:
    """Step 4: it protects the values 5, 6 and 7."""
    return (values >= card.SHAKEN_FROM) & (values <= card.SHAKEN_TO)


def glaciation(values: Lanes, exposed: Lanes) -> Lanes:
    """Step 5: it protects the lowest value that is not protected yet."""
    return lowest(values, exposed)


def lowest(values: Lanes, among: Lanes) -> Lanes:
    """Step 6: the lowest unprotected value loses a life, with all who tie."""
    return among & (values == least(where(among, values, card.HIGHEST_VALUE)))


def hurricane(values: Lanes, exposed: Lanes, lost: Lanes) -> Lanes:
    """Step 6: the next lowest value loses one too, unless two have lost already."""
    return (total(lost) == 1) & lowest(values, exposed & ~lost)


def venom(rules: RuleParams, dinosaurs: Lanes, lost: Lanes, protected: Lanes) -> Lanes:
    """Step 7, the Dilophosaurus's power: if it has lost a life, so does everyone protected."""
    return protected & (bits(lost & (each_of(rules.powers.venom, dinosaurs) > 0)) > 0)


def gains_life_with(rules: RuleParams, dinosaurs: Lanes, cards: Lanes) -> Lanes:
    """Step 8, the Baby Parasaurolophus's power: unharmed, it gains a life with the Meteorite."""
    return each_pair_of(rules.powers.gains_life_with, dinosaurs, cards, rules.players) > 0


# 4. The next round


def end_round(game: State, rules: RuleParams, lives: Lanes) -> None:
    """If anyone is out of lives, all others win. Else the First Player's role moves left."""
    alive = bits(lives > 0)
    if alive == (1 << rules.players) - 1:
        game.first_player = left_of(game.first_player, 1, rules.players)
        return
    put(game.hands, lanes(game.hands) | card.FACE_UP * widened(seated(game, rules)))
    game.winners = alive
    game.phase = card.OVER
    game.end = FINISHED
    note(game, "over")
