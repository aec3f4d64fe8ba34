"""The rules of Super Tooth for one game. rules_numpy.py has the same rules for many."""

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.state import Rules, State
from dinocards._kit.chance import below
from dinocards._kit.helpers_numba import left_of, note, scratch, take_card
from dinocards._kit.lanes import (
    Lanes,
    add,
    bits,
    lanes,
    numbered,
    put,
    running_total,
    size_of,
    total,
)
from dinocards._kit.states import FINISHED, Row


def begin(game: State, rules: Rules, stack: Row) -> None:
    """Play from the start of a turn up to the first decision."""
    note(game, "turn")
    proceed(game, rules, stack)


def play(game: State, rules: Rules, stack: Row, action: int) -> None:
    """Apply a legal action, and play up to the next decision."""
    verb, kind = rules.verb[action], rules.kind[action]
    plant, amount = rules.plant[action], rules.amount[action]
    note(game, "action", game.to_play, action)
    game.phase = card.SURVEYING
    if verb == card.COLLECT:
        collect(game, plant, amount)
        offer_exchange(game, rules)
    elif verb == card.DONE:
        game.phase = card.ENDING
    elif verb == card.IGNORE:
        move_pile(game.landscape, game.discard)
        game.phase = card.ENDING
    elif verb == card.EXCHANGE:
        exchange(game, rules, plant, amount, rules.payment[action])
    elif verb == card.FEED_HAND:
        leave_hand(game, game.active, plant, 1)
        add(game.discard, card.FIRST_PLANT + plant, 1)
        discard(game, kind)
    elif verb == card.FEED_LANDSCAPE:
        discard(game, card.FIRST_PLANT + plant)
        discard(game, kind)
    elif verb == card.RESOLVE:
        game.phase = card.RESOLVING + kind
    elif verb == card.BURN:
        discard(game, kind)
        discard(game, card.VOLCANO)
    elif verb == card.HATCH:
        add(game.discard, kind, -1)
        add(game.landscape, kind, 1)
        discard(game, card.EGG)
    elif verb == card.SNATCH:
        snatch(game, rules, left_of(game.active, amount, rules.players))
        discard(game, card.QUETZALCOATLUS)
    else:
        draw_card(game, rules, stack)
        discard(game, card.EGG if verb == card.HATCH_DRAW else card.QUETZALCOATLUS)
    proceed(game, rules, stack)


def proceed(game: State, rules: Rules, stack: Row) -> None:
    """Run the stages of a turn that need no decision."""
    while game.phase > card.OVER:
        if game.phase == card.ENDING:
            end_turn(game, rules)
        if game.phase == card.REVEALING:
            end_if_nothing_to_collect(game, rules)
        if game.phase == card.FILLING:
            fill_landscape(game, rules, stack)
        if game.phase == card.SURVEYING:
            survey(game, rules)
        if game.phase >= card.RESOLVING:
            resolve(game, rules, game.phase - card.RESOLVING)
    game.to_play = left_of(game.active, game.phase == card.BURNING, rules.players)


def move_pile(source: Row, target: Row) -> None:
    put(target, lanes(target) + lanes(source))
    put(source, 0 * lanes(source))


def discard(game: State, kind: int) -> None:
    """One card from the Landscape."""
    add(game.landscape, kind, -1)
    add(game.discard, kind, 1)


def plant_eaters(game: State, rules: Rules) -> Lanes:
    kinds = numbered(game.landscape)
    return (kinds >= card.FIRST_PLANT) & (kinds < rules.first_meat)


def leave_hand(game: State, seat: int, plant: int, amount: int) -> None:
    game.hands[seat][plant] -= amount
    game.hand_sizes[seat] -= amount
    game.known[seat][plant] -= min(game.known[seat][plant], amount)


def draw_card(game: State, rules: Rules, stack: Row) -> None:
    """The top card, if there is one, joins the Landscape."""
    size = size_of(game.draw)
    if size == 0:
        move_pile(game.discard, game.draw)
        size = size_of(game.draw)
        if size == 0:
            return
        note(game, "reshuffle")
    if game.stacked:
        game.stacked -= 1
        kind = stack[game.stacked]
    else:
        rank = below(size, game.seed, card.DRAW_STREAM, game.draws)
        kind = total(running_total(lanes(game.draw)) <= rank)
        game.draws += 1
    add(game.draw, kind, -1)
    add(game.landscape, kind, 1)
    note(game, "draw", kind)


def end_if_nothing_to_collect(game: State, rules: Rules) -> None:
    """Step 1 begins: without a plant-eater in reach, a sole leader wins."""
    game.phase = card.FILLING
    in_reach = lanes(game.landscape) | lanes(game.draw) | lanes(game.discard)
    if bits((in_reach > 0) & plant_eaters(game, rules)):
        return
    most = leaders = 0
    for seat in range(rules.players):
        most = max(most, game.tokens[seat])
    for seat in range(rules.players):
        leaders |= (game.tokens[seat] == most) << seat
    note(game, "exhausted")
    finish(game, 0 if leaders & leaders - 1 else leaders)


def finish(game: State, winners: int) -> None:
    game.winners = winners
    game.phase = card.OVER
    game.end = FINISHED
    note(game, "over")


def fill_landscape(game: State, rules: Rules, stack: Row) -> None:
    for _ in range(card.LANDSCAPE + game.hot_sun - size_of(game.landscape)):
        draw_card(game, rules, stack)
    game.phase = card.SURVEYING


def survey(game: State, rules: Rules) -> None:
    """Steps 2 to 4: events come first, then meat-eaters, then plant-eaters."""
    kinds, there = numbered(game.landscape), lanes(game.landscape) > 0
    events = there & (kinds < card.FIRST_PLANT)
    if bits(events):
        event = total(kinds * events)
        game.phase = card.CHOOSING if total(events) > 1 else card.RESOLVING + event
        return
    meat = bits(there & (kinds >= rules.first_meat))
    game.phase = card.FEEDING if meat else card.COLLECTING if bits(there) else card.ENDING


def can_draw_a_dinosaur(game: State) -> bool:
    there = lanes(game.draw) | lanes(game.discard) > 0
    return bits(there & (numbered(game.draw) >= card.FIRST_PLANT)) > 0


def resolve(game: State, rules: Rules, event: int) -> None:
    """Open the event's decision if it has one, or else play it out."""
    game.phase = card.SURVEYING
    if event == card.EGG:
        if can_draw_a_dinosaur(game) or size_of(game.discard) > game.discard[card.EGG]:
            game.phase = card.HATCHING
            return
    elif event == card.QUETZALCOATLUS:
        if can_draw_a_dinosaur(game) or size_of(game.hand_sizes) > 0:
            game.phase = card.SNATCHING
            return
    elif event == card.VOLCANO:
        game.erupted = 1
        if size_of(game.landscape) > 1:
            game.phase = card.BURNING
            return
    elif event == card.T_REX:
        t_rex(game, rules)
    elif event == card.ASTEROID:
        asteroid(game)
        return
    elif not game.hot_sun:
        game.landscape[card.HOT_SUN] -= 1
        game.hot_sun = 1
        game.phase = card.FILLING
        note(game, "hot_sun")
        return
    note(game, "spent", event)
    discard(game, event)


def snatch(game: State, rules: Rules, seat: int) -> None:
    rank = below(game.hand_sizes[seat], game.seed, card.PICK_STREAM, game.picks)
    game.picks += 1
    plant = take_card(game.hands[seat], rules.plants, rank)
    game.hands[seat][plant] += 1  # `leave_hand` takes it, and keeps the books
    leave_hand(game, seat, plant, 1)
    game.landscape[card.FIRST_PLANT + plant] += 1
    note(game, "snatch", seat, card.FIRST_PLANT + plant)


def t_rex(game: State, rules: Rules) -> None:
    """All hands are shuffled together and dealt out from the active player's left."""
    pool, room = scratch(), scratch()
    cards = size_of(game.hand_sizes)
    for turn in range(rules.players):
        seat = left_of(game.active, turn + 1, rules.players)
        room[seat] = game.hand_sizes[seat] = (cards + rules.players - 1 - turn) // rules.players
        for plant in range(card.MAX_PLANTS):
            pool[plant] += game.hands[seat][plant]
            game.hands[seat][plant] = game.known[seat][plant] = 0
    deal_out(game, rules, pool, room, card.PICK_STREAM, game.picks)
    game.picks += cards
    note(game, "t_rex")


def deal_out(game: State, rules: Rules, pool: Row, room: Row, stream: int, start: int) -> None:
    """Each card of the pool takes a random free place in the hands: the same as shuffling them."""
    cards = size_of(pool)
    dealt = 0
    for plant in range(rules.plants):
        for _ in range(pool[plant]):
            rank = below(cards - dealt, game.seed, stream, start + dealt)
            game.hands[take_card(room, card.MAX_PLAYERS, rank)][plant] += 1
            dealt += 1


def asteroid(game: State) -> None:
    note(game, "asteroid")
    dinosaurs = lanes(game.landscape) * (numbered(game.landscape) >= card.FIRST_PLANT)
    put(game.banished, lanes(game.banished) + dinosaurs)
    put(game.landscape, lanes(game.landscape) - dinosaurs)
    move_pile(game.landscape, game.discard)
    sunset(game)
    game.struck = 1
    game.phase = card.REVEALING


def sunset(game: State) -> None:
    if game.hot_sun:
        game.discard[card.HOT_SUN] += 1
        game.hot_sun = 0
        note(game, "sunset")


def collect(game: State, plant: int, amount: int) -> None:
    add(game.landscape, card.FIRST_PLANT + plant, -amount)
    game.hands[game.active][plant] += amount
    game.known[game.active][plant] += amount
    game.hand_sizes[game.active] += amount


def offer_exchange(game: State, rules: Rules) -> None:
    """By the hand's size alone, which is public: being asked must not give a set away."""
    enough = game.hand_sizes[game.active] >= rules.smallest_set
    game.phase = card.EXCHANGING if enough else card.ENDING


def exchange(game: State, rules: Rules, plant: int, amount: int, payment: int) -> None:
    seat = game.active
    leave_hand(game, seat, plant, amount)
    game.discard[card.FIRST_PLANT + plant] += amount
    missing = rules.target - game.tokens[seat]
    game.tokens[seat] += min(missing, payment)
    note(game, "tokens", seat)
    if payment >= missing:
        finish(game, 1 << seat)
    else:
        offer_exchange(game, rules)


def end_turn(game: State, rules: Rules) -> None:
    """Step 6."""
    if game.erupted | game.struck:
        sunset(game)
        if game.erupted:
            move_pile(game.landscape, game.draw)
            move_pile(game.discard, game.draw)
            game.stacked = 0
            note(game, "eruption")
        game.erupted = game.struck = 0
    game.active = left_of(game.active, 1, rules.players)
    game.phase = card.REVEALING
    note(game, "turn")
