"""The rules of Super Tooth for one game, in the order of play.

rules_numpy.py has the same functions for many games. `Lanes` here have an entry for each kind of
card. A `plant` counts from the first plant-eater, as in a hand.
"""

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.helpers_numba import (
    deal_out,
    discard,
    has_enough,
    leave_hand,
    move_pile,
    plant_eaters,
    write_until,
)
from dinocards._games.super_tooth.state import RuleParams, State
from dinocards._kit.chance import below
from dinocards._kit.helpers_numba import left_of, note, scratch
from dinocards._kit.lanes import (
    WIDE,
    add,
    bits,
    lanes,
    lanes_in,
    numbered,
    pick,
    put,
    running_total,
    size_of,
    total,
    where,
    window,
    write,
)
from dinocards._kit.states import FINISHED, Row


def begin(game: State, rules: RuleParams, stack: Row) -> None:
    """Play from the start of a turn up to the first decision."""
    note(game, "turn")
    proceed(game, rules, stack)


def play(game: State, rules: RuleParams, stack: Row, action: int) -> None:
    """Apply a legal action, and play up to the next decision."""
    verb, kind = rules.verb[action], rules.kind[action]
    plant, amount = rules.plant[action], rules.amount[action]
    note(game, "action", game.to_play, action)
    game.phase = card.SURVEYING
    if verb == card.COLLECT:
        collect(game, rules, plant, amount)
    elif verb == card.DONE:
        game.phase = card.ENDING
    elif verb == card.IGNORE:
        ignore(game)
    elif verb == card.EXCHANGE:
        exchange(game, rules, plant, amount, rules.payment[action])
    elif verb == card.FEED_HAND:
        feed_from_hand(game, kind, plant)
    elif verb == card.FEED_LANDSCAPE:
        feed_from_landscape(game, kind, plant)
    elif verb == card.RESOLVE:
        game.phase = card.RESOLVING + kind
    elif verb == card.BURN:
        burn(game, kind)
    elif verb == card.HATCH:
        hatch(game, kind)
    elif verb == card.SNATCH:
        snatch(game, rules, amount)
    else:
        draw_instead(game, stack, card.EGG if verb == card.HATCH_DRAW else card.QUETZALCOATLUS)
    proceed(game, rules, stack)


def proceed(game: State, rules: RuleParams, stack: Row) -> None:
    """Run the stages of a turn that need no decision."""
    while game.phase > card.OVER:
        if game.phase == card.ENDING:
            end_turn(game, rules)
        if game.phase == card.REVEALING:
            end_if_nothing_to_collect(game, rules)
        if game.phase == card.FILLING:
            reveal(game, stack)
        if game.phase == card.SURVEYING:
            survey(game, rules)
        if game.phase >= card.RESOLVING:
            resolve(game, rules, game.phase - card.RESOLVING)
    # What a Volcano burns is chosen by the player on the left.
    game.to_play = left_of(game.active, game.phase == card.BURNING, rules.players)


def allow(game: State, rules: RuleParams, mask: Row) -> None:
    """Mark the legal actions of a running game in a mask of zeros, with any number but 0."""
    if game.phase == card.COLLECTING:
        allow_collect(game, rules, mask)
    elif game.phase == card.EXCHANGING:
        allow_exchange(game, rules, mask)
    elif game.phase == card.FEEDING:
        allow_feed(game, rules, mask)
    elif game.phase == card.HATCHING:
        allow_hatch(game, rules, mask)
    elif game.phase == card.SNATCHING:
        allow_snatch(game, rules, mask)
    elif game.phase == card.BURNING:
        allow_burn(game, rules, mask)
    else:
        allow_resolve(game, rules, mask)


# 1. Reveal


def end_if_nothing_to_collect(game: State, rules: RuleParams) -> None:
    """Without a plant-eater in reach the game ends, and a sole leader wins."""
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


def reveal(game: State, stack: Row) -> None:
    """Fill the Landscape to three cards, or four under Hot Sun."""
    for _ in range(card.LANDSCAPE + game.hot_sun - size_of(game.landscape)):
        draw(game, stack)
    game.phase = card.SURVEYING


def draw(game: State, stack: Row) -> None:
    """The top card, if there is one, joins the Landscape. The discards replace an empty pile."""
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


def survey(game: State, rules: RuleParams) -> None:
    """On to steps 2 to 4: events come first, then meat-eaters, then plant-eaters."""
    kinds, there = numbered(game.landscape), lanes(game.landscape) > 0
    events = there & (kinds < card.FIRST_PLANT)
    if bits(events):
        event = total(kinds * events)
        game.phase = card.CHOOSING if total(events) > 1 else card.RESOLVING + event
        return
    meat = bits(there & (kinds >= rules.first_meat))
    game.phase = card.FEEDING if meat else card.COLLECTING if bits(there) else card.ENDING


# 2. Events


def allow_resolve(game: State, rules: RuleParams, mask: Row) -> None:
    """Of several kinds of event, any may go next."""
    events = numbered(game.landscape) < card.FIRST_PLANT
    write(mask, rules.do.resolve, lanes(game.landscape) * events)


def resolve(game: State, rules: RuleParams, event: int) -> None:
    """An event that opens no decision and starts no new stage is spent, and discarded."""
    game.phase = card.SURVEYING
    if event == card.EGG:
        egg(game)
    elif event == card.QUETZALCOATLUS:
        quetzalcoatlus(game)
    elif event == card.T_REX:
        t_rex(game, rules)
    elif event == card.HOT_SUN:
        hot_sun(game)
    elif event == card.VOLCANO:
        volcano(game)
    else:
        asteroid(game)
    if game.phase == card.SURVEYING:
        note(game, "spent", event)
        discard(game, event)


def egg(game: State) -> None:
    """It hatches a discarded card other than an Egg, or a drawn one."""
    if may_draw_instead(game) or size_of(game.discard) > game.discard[card.EGG]:
        game.phase = card.HATCHING


def allow_hatch(game: State, rules: RuleParams, mask: Row) -> None:
    write(mask, rules.do.hatch - 1, lanes(game.discard) * (numbered(game.discard) > card.EGG))
    mask[rules.do.snatch - 1] = may_draw_instead(game)


def hatch(game: State, kind: int) -> None:
    add(game.discard, kind, -1)
    add(game.landscape, kind, 1)
    discard(game, card.EGG)


def quetzalcoatlus(game: State) -> None:
    """It snatches a card from any hand, or a drawn one."""
    if may_draw_instead(game) or size_of(game.hand_sizes) > 0:
        game.phase = card.SNATCHING


def allow_snatch(game: State, rules: RuleParams, mask: Row) -> None:
    for distance in range(rules.players):
        seat = left_of(game.active, distance, rules.players)
        mask[rules.do.snatch + distance] = game.hand_sizes[seat] > 0
    mask[rules.do.burn - 1] = may_draw_instead(game)


def snatch(game: State, rules: RuleParams, distance: int) -> None:
    """A card taken blind from that hand joins the Landscape."""
    seat = left_of(game.active, distance, rules.players)
    rank = below(game.hand_sizes[seat], game.seed, card.PICK_STREAM, game.picks)
    game.picks += 1
    plant = total(running_total(lanes_in(game.hands, seat)) <= rank)
    leave_hand(game, seat, plant, 1)
    game.landscape[card.FIRST_PLANT + plant] += 1
    note(game, "snatch", seat, card.FIRST_PLANT + plant)
    discard(game, card.QUETZALCOATLUS)


def may_draw_instead(game: State) -> bool:
    """Only while a dinosaur could be drawn, or two Eggs could hatch each other for ever."""
    there = lanes(game.draw) | lanes(game.discard) > 0
    return bits(there & (numbered(game.draw) >= card.FIRST_PLANT)) > 0


def draw_instead(game: State, stack: Row, event: int) -> None:
    """For an Egg or a Quetzalcoatlus, which is discarded after the draw."""
    draw(game, stack)
    discard(game, event)


def t_rex(game: State, rules: RuleParams) -> None:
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


def hot_sun(game: State) -> None:
    """It comes into play, unless one is in play already, and the Landscape is filled to four."""
    if not game.hot_sun:
        game.landscape[card.HOT_SUN] -= 1
        game.hot_sun = 1
        game.phase = card.FILLING
        note(game, "hot_sun")


def volcano(game: State) -> None:
    """It burns another card of the Landscape, and acts again at the end of the turn."""
    game.erupted = 1
    if size_of(game.landscape) > 1:
        game.phase = card.BURNING


def allow_burn(game: State, rules: RuleParams, mask: Row) -> None:
    write(mask, rules.do.burn, lanes(game.landscape) > (numbered(game.landscape) == card.VOLCANO))


def burn(game: State, kind: int) -> None:
    discard(game, kind)
    discard(game, card.VOLCANO)


def asteroid(game: State) -> None:
    """The Landscape's dinosaurs are banished and its events discarded. The turn starts again."""
    note(game, "asteroid")
    dinosaurs = lanes(game.landscape) * (numbered(game.landscape) >= card.FIRST_PLANT)
    put(game.banished, lanes(game.banished) + dinosaurs)
    put(game.landscape, lanes(game.landscape) - dinosaurs)
    move_pile(game.landscape, game.discard)
    sunset(game)
    game.struck = 1
    game.phase = card.REVEALING


def sunset(game: State) -> None:
    """A Hot Sun in play is discarded."""
    if game.hot_sun:
        game.discard[card.HOT_SUN] += 1
        game.hot_sun = 0
        note(game, "sunset")


# 3. Meat-eaters. To chase one is to feed it the plant-eater that chases.


def allow_feed(game: State, rules: RuleParams, mask: Row) -> None:
    """There is an action for each meal that the ruleset allows. Ignoring is always allowed."""
    landscape, hand = lanes(game.landscape), lanes_in(game.hands, game.active)
    for action in range(rules.do.feed, rules.do.ignore, WIDE):
        plant = window(rules.plant, action)
        from_hand = window(rules.verb, action) == card.FEED_HAND
        food = where(from_hand, pick(hand, plant), pick(landscape, card.FIRST_PLANT + plant))
        hungry = pick(landscape, window(rules.kind, action)) > 0
        write_until(rules.do.ignore, game, mask, action, hungry & (food > 0))
    mask[rules.do.ignore] = True


def feed_from_landscape(game: State, meat_eater: int, plant: int) -> None:
    discard(game, card.FIRST_PLANT + plant)
    discard(game, meat_eater)


def feed_from_hand(game: State, meat_eater: int, plant: int) -> None:
    leave_hand(game, game.active, plant, 1)
    add(game.discard, card.FIRST_PLANT + plant, 1)
    discard(game, meat_eater)


def ignore(game: State) -> None:
    """The whole Landscape is discarded, and the turn ends."""
    move_pile(game.landscape, game.discard)
    game.phase = card.ENDING


# 4. Collect


def allow_collect(game: State, rules: RuleParams, mask: Row) -> None:
    """From one to all of a kind of plant-eater."""
    for action in range(rules.do.collect, rules.do.exchange, WIDE):
        there = has_enough(rules, action, lanes(game.landscape), card.FIRST_PLANT)
        write_until(rules.do.exchange, game, mask, action, there)


def collect(game: State, rules: RuleParams, plant: int, amount: int) -> None:
    """The cards go into the hand in everyone's sight."""
    add(game.landscape, card.FIRST_PLANT + plant, -amount)
    game.hands[game.active][plant] += amount
    game.known[game.active][plant] += amount
    game.hand_sizes[game.active] += amount
    offer_exchange(game, rules)


# 5. Exchange


def offer_exchange(game: State, rules: RuleParams) -> None:
    """By the hand's size alone, which is public: being asked must not give a set away."""
    enough = game.hand_sizes[game.active] >= rules.smallest_set
    game.phase = card.EXCHANGING if enough else card.ENDING


def allow_exchange(game: State, rules: RuleParams, mask: Row) -> None:
    """There is an action for each set that the ruleset pays for. Stopping is always allowed."""
    for action in range(rules.do.exchange, rules.do.done, WIDE):
        held = has_enough(rules, action, lanes_in(game.hands, game.active), 0)
        write_until(rules.do.done, game, mask, action, held)
    mask[rules.do.done] = True


def exchange(game: State, rules: RuleParams, plant: int, amount: int, payment: int) -> None:
    """A set is discarded for tokens. Whoever reaches the target wins at once."""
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


def finish(game: State, winners: int) -> None:
    game.winners = winners
    game.phase = card.OVER
    game.end = FINISHED
    note(game, "over")


# 6. The end of the turn


def end_turn(game: State, rules: RuleParams) -> None:
    """After a Volcano or an Asteroid, Hot Sun leaves play. The turn passes to the left."""
    if game.erupted | game.struck:
        sunset(game)
        if game.erupted:
            eruption(game)
        game.erupted = game.struck = 0
    game.active = left_of(game.active, 1, rules.players)
    game.phase = card.REVEALING
    note(game, "turn")


def eruption(game: State) -> None:
    """After a Volcano, the Landscape and the discards are shuffled into the draw pile."""
    move_pile(game.landscape, game.draw)
    move_pile(game.discard, game.draw)
    game.stacked = 0
    note(game, "eruption")
