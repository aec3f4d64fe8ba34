"""The rules of Super Tooth for many games at once, in the order of play.

rules_numba.py has the same functions for one game. A rule acts on the games in `rows`, or in
`where`; state.py has the shape of each field. `actions` and `where` are (games,), other arrays
that go with `rows` are (rows,), and `mask` is (games, actions). A `plant` counts from the first
plant-eater, as in a hand.
"""

import numpy as np

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.helpers_numpy import (
    add,
    deal_hands_again,
    discard,
    hand_of,
    has_any,
    join_hand,
    leave_hand,
    move_pile,
    note_draws,
    top_cards,
    until_none,
)
from dinocards._games.super_tooth.state import Games, RuleParams
from dinocards._kit import action_bits, piles
from dinocards._kit.action_bits import as_bits
from dinocards._kit.chance import below_in_turn
from dinocards._kit.helpers_numpy import (
    COLUMN,
    assign,
    left_of,
    note,
    note_actions,
    put_seats,
    rows_by,
    rows_where,
    total,
    unless_no_rows,
    unless_nowhere,
)
from dinocards._kit.piles import size_of
from dinocards._kit.states import FINISHED
from dinocards._util.arrays import Bytes, Flags, Indices, Words


def begin(games: Games, rules: RuleParams) -> None:
    """Play from the start of a turn up to the first decision."""
    note(games, np.arange(len(games)), "turn")
    proceed(games, rules)


def play(games: Games, rules: RuleParams, actions: Indices, where: Flags) -> None:
    """Apply a legal action to each game in `where`, and play up to the next decision."""
    playing = rows_by(rules.verb.take(actions, mode="clip") * where, card.DONE + 1)
    note_actions(games, actions, where)
    assign(games.phase, card.SURVEYING, where)
    rows = playing[card.RESOLVE]
    games.phase[rows] = card.RESOLVING + rules.kind[actions[rows]]
    hatch(games, rules, playing[card.HATCH], actions)
    snatch(games, rules, playing[card.SNATCH], actions)
    draw_instead(games, playing[card.HATCH_DRAW], playing[card.SNATCH_DRAW])
    burn(games, rules, playing[card.BURN], actions)
    feed_from_landscape(games, rules, playing[card.FEED_LANDSCAPE], actions)
    feed_from_hand(games, rules, playing[card.FEED_HAND], actions)
    ignore(games, playing[card.IGNORE])
    collect(games, rules, playing[card.COLLECT], actions)
    exchange(games, rules, playing[card.EXCHANGE], actions)
    games.phase[playing[card.DONE]] = card.ENDING
    proceed(games, rules)


def proceed(games: Games, rules: RuleParams) -> None:
    """Run the stages of a turn that need no decision."""

    def stages(games: Games) -> None:
        end_turn(games, rules, games.phase == card.ENDING)
        end_if_nothing_to_collect(games, rules, games.phase == card.REVEALING)
        reveal(games, games.phase == card.FILLING)
        survey(games, rules, games.phase == card.SURVEYING)
        resolve(games, rules, rows_where(games.phase >= card.RESOLVING))

    picks = games.picks.copy()
    until_none(games, lambda games: games.phase > card.OVER, stages)
    deal_hands_again(games, rows_where(games.picks != picks))  # after a T-Rex
    # What a Volcano burns is chosen by the player on the left.
    games.to_play[:] = left_of(games.active, games.phase == card.BURNING, rules.players)


def allow(games: Games, rules: RuleParams) -> Words:
    """The legal actions as bits, (games, words). The caller clears those of ended games."""
    mask, asked = action_bits.blank(len(games), rules.do.done + 1), rows_by(games.phase, card.OVER)
    allow_resolve(games, rules, asked[card.CHOOSING], mask)
    allow_hatch(games, rules, asked[card.HATCHING], mask)
    allow_snatch(games, rules, asked[card.SNATCHING], mask)
    allow_burn(games, rules, asked[card.BURNING], mask)
    allow_feed(games, rules, asked[card.FEEDING], mask)
    allow_collect(games, rules, asked[card.COLLECTING], mask)
    allow_exchange(games, rules, asked[card.EXCHANGING], mask)
    return action_bits.packed(mask)


# 1. Reveal


@unless_nowhere
def end_if_nothing_to_collect(games: Games, rules: RuleParams, where: Flags) -> None:
    """Without a plant-eater in reach the game ends, and a sole leader wins."""
    assign(games.phase, card.FILLING, where)
    in_reach = games.landscape | games.draw | games.discard
    if len(rows := rows_where(where & ~has_any(in_reach, card.FIRST_PLANT, rules.first_meat))):
        tokens = games.tokens[:, rows]  # (seats, rows)
        leaders = tokens == tokens.max(axis=0)
        note(games, rows, "exhausted")
        finish(games, rows, as_bits(leaders & (total(leaders) == 1)))


@unless_nowhere
def reveal(games: Games, where: Flags) -> None:
    """Fill the Landscape to three cards, or four under Hot Sun."""
    full, size = card.LANDSCAPE + games.hot_sun, size_of(games.landscape)
    rows = rows_where(where & (size < full))
    draw(games, rows, (full - size)[rows])
    assign(games.phase, card.SURVEYING, where)


@unless_no_rows
def draw(games: Games, rows: Indices, wanted: Bytes) -> None:
    """Top cards, while there are any, join the Landscape. The discards replace an empty pile."""
    pile = games.draw.take(rows, axis=0)  # (rows, kinds)
    count = np.minimum(wanted, size_of(pile))
    note_draws(games, rows, count)
    drawn = top_cards(games, rows, pile, count)
    piles.put(games.draw, rows, pile - drawn)
    piles.put(games.landscape, rows, games.landscape.take(rows, axis=0) + drawn)
    if len(short := rows_where(count < wanted)):
        move_pile(games.discard, games.draw, rows[short])
        short = short[has_any(games.draw[rows[short]], 0)]
        note(games, rows[short], "reshuffle")
        draw(games, rows[short], (wanted - count)[short])


def survey(games: Games, rules: RuleParams, where: Flags) -> None:
    """On to steps 2 to 4: events come first, then meat-eaters, then plant-eaters."""
    there = piles.present(games.landscape)  # a bit for each kind
    events = there.astype(np.uint8) & 2**card.FIRST_PLANT - 1
    kinds_of_event, event = np.bitwise_count(events), np.bitwise_count(events - 1)
    phase = np.full(len(games), card.ENDING, np.uint8)
    assign(phase, card.COLLECTING, there > 0)
    assign(phase, card.FEEDING, there >= 2**rules.first_meat)
    assign(phase, card.RESOLVING + event, kinds_of_event == 1)
    assign(phase, card.CHOOSING, kinds_of_event > 1)
    assign(games.phase, phase, where)


# 2. Events


@unless_no_rows
def allow_resolve(games: Games, rules: RuleParams, rows: Indices, mask: Flags) -> None:
    """Of several kinds of event, any may go next."""
    landscape = games.landscape.take(rows, axis=0)
    mask[rows, rules.do.resolve : rules.do.hatch] = landscape[:, : card.FIRST_PLANT]


@unless_no_rows
def resolve(games: Games, rules: RuleParams, rows: Indices) -> None:
    """An event that opens no decision and starts no new stage is spent, and discarded."""
    event = games.phase[rows] - card.RESOLVING
    games.phase[rows] = card.SURVEYING
    egg(games, rows[event == card.EGG])
    quetzalcoatlus(games, rows[event == card.QUETZALCOATLUS])
    t_rex(games, rules, rows[event == card.T_REX])
    hot_sun(games, rows[event == card.HOT_SUN])
    volcano(games, rows[event == card.VOLCANO])
    asteroid(games, rows[event == card.ASTEROID])
    spent = games.phase[rows] == card.SURVEYING
    rows, event = rows[spent], event[spent]
    note(games, rows, "spent", event)
    discard(games, rows, event)


@unless_no_rows
def egg(games: Games, rows: Indices) -> None:
    """It hatches a discarded card other than an Egg, or a drawn one."""
    discarded = has_any(games.discard.take(rows, axis=0), card.EGG + 1)
    games.phase[rows[discarded | may_draw_instead(games, rows)]] = card.HATCHING


@unless_no_rows
def allow_hatch(games: Games, rules: RuleParams, rows: Indices, mask: Flags) -> None:
    discarded = games.discard.take(rows, axis=0)
    mask[rows, rules.do.hatch : rules.do.snatch - 1] = discarded[:, card.EGG + 1 : rules.kinds]
    mask[rows, rules.do.snatch - 1] = may_draw_instead(games, rows)


@unless_no_rows
def hatch(games: Games, rules: RuleParams, rows: Indices, actions: Indices) -> None:
    kind = rules.kind[actions[rows]]
    add(games.discard, rows, kind, -1)
    add(games.landscape, rows, kind, 1)
    discard(games, rows, card.EGG)


@unless_no_rows
def quetzalcoatlus(games: Games, rows: Indices) -> None:
    """It snatches a card from any hand, or a drawn one."""
    held = total(games.hand_sizes.take(rows, axis=1)) > 0
    games.phase[rows[held | may_draw_instead(games, rows)]] = card.SNATCHING


@unless_no_rows
def allow_snatch(games: Games, rules: RuleParams, rows: Indices, mask: Flags) -> None:
    seats = left_of(games.active[rows], COLUMN[: rules.players], rules.players)  # (seats, rows)
    mask[rows, rules.do.snatch : rules.do.burn - 1] = games.hand_sizes[seats, rows].T
    mask[rows, rules.do.burn - 1] = may_draw_instead(games, rows)


@unless_no_rows
def snatch(games: Games, rules: RuleParams, rows: Indices, actions: Indices) -> None:
    """A card taken blind from that hand joins the Landscape."""
    seat = left_of(games.active[rows], rules.amount[actions[rows]], rules.players)
    passed = piles.running_totals(hand_of(games.hands, rows, seat)).T  # (plants, rows)
    rank = below_in_turn(passed[-1:], games.seed[rows], card.PICK_STREAM, games.picks[rows])
    games.picks[rows] += 1
    plant = total(passed <= rank)
    leave_hand(games, rows, seat, plant, 1)
    add(games.landscape, rows, card.FIRST_PLANT + plant, 1)
    note(games, rows, "snatch", seat, card.FIRST_PLANT + plant)
    discard(games, rows, card.QUETZALCOATLUS)


def may_draw_instead(games: Games, rows: Indices) -> Flags:
    """Only while a dinosaur could be drawn, or two Eggs could hatch each other for ever."""
    there = games.draw.take(rows, axis=0) | games.discard.take(rows, axis=0)
    return has_any(there, card.FIRST_PLANT)


def draw_instead(games: Games, hatching: Indices, snatching: Indices) -> None:
    """For an Egg or a Quetzalcoatlus, which is discarded after the draw."""
    rows = np.concatenate([hatching, snatching])
    draw(games, rows, np.ones(len(rows), np.uint8))
    discard(games, hatching, card.EGG)
    discard(games, snatching, card.QUETZALCOATLUS)


@unless_no_rows
def t_rex(games: Games, rules: RuleParams, rows: Indices) -> None:
    """All hands are shuffled together and dealt out from the active player's left.

    This settles how many cards each seat gets. Which ones can wait until `proceed` ends, as no
    stage looks into a hand, and a deal costs as much for few games as for many.
    """
    players, cards = rules.players, total(games.hand_sizes.take(rows, axis=1))
    turn = left_of(COLUMN[:players], players - 1 - games.active[rows], players)  # (seats, rows)
    put_seats(games.hand_sizes, rows, cards // players + (turn < cards % players))
    games.picks[rows] += cards
    if games.listener:  # which cannot wait
        deal_hands_again(games, rows)
        note(games, rows, "t_rex")


@unless_no_rows
def hot_sun(games: Games, rows: Indices) -> None:
    """It comes into play, unless one is in play already, and the Landscape is filled to four."""
    rows = rows[games.hot_sun[rows] == 0]
    add(games.landscape, rows, card.HOT_SUN, -1)
    games.hot_sun[rows] = 1
    games.phase[rows] = card.FILLING
    note(games, rows, "hot_sun")


@unless_no_rows
def volcano(games: Games, rows: Indices) -> None:
    """It burns another card of the Landscape, and acts again at the end of the turn."""
    games.erupted[rows] = 1
    games.phase[rows[size_of(games.landscape.take(rows, axis=0)) > 1]] = card.BURNING


@unless_no_rows
def allow_burn(games: Games, rules: RuleParams, rows: Indices, mask: Flags) -> None:
    others = games.landscape.take(rows, axis=0)
    others[:, card.VOLCANO] -= 1
    mask[rows, rules.do.burn : rules.do.feed] = others[:, : rules.kinds]


@unless_no_rows
def burn(games: Games, rules: RuleParams, rows: Indices, actions: Indices) -> None:
    discard(games, rows, rules.kind[actions[rows]])
    discard(games, rows, card.VOLCANO)


@unless_no_rows
def asteroid(games: Games, rows: Indices) -> None:
    """The Landscape's dinosaurs are banished and its events discarded. The turn starts again."""
    note(games, rows, "asteroid")
    events, dinosaurs = slice(card.FIRST_PLANT), slice(card.FIRST_PLANT, None)
    landscape = games.landscape.take(rows, axis=0)
    games.banished[rows, dinosaurs] += landscape[:, dinosaurs]
    games.discard[rows, events] += landscape[:, events]
    games.landscape[rows] = 0
    sunset(games, rows)
    games.struck[rows] = 1
    games.phase[rows] = card.REVEALING


@unless_no_rows
def sunset(games: Games, rows: Indices) -> None:
    """A Hot Sun in play is discarded."""
    rows = rows[games.hot_sun[rows] > 0]
    add(games.discard, rows, card.HOT_SUN, 1)
    games.hot_sun[rows] = 0
    note(games, rows, "sunset")


# 3. Meat-eaters. To chase one is to feed it the plant-eater that chases.


@unless_no_rows
def allow_feed(games: Games, rules: RuleParams, rows: Indices, mask: Flags) -> None:
    """There is an action for each meal that the ruleset allows. Ignoring is always allowed."""
    meals = slice(rules.do.feed, rules.do.ignore)
    landscape = games.landscape.take(rows, axis=0).T  # (kinds, rows)
    hand = hand_of(games.hands, rows, games.active[rows]).T  # (plants, rows)
    plant, from_hand = rules.plant[meals], rules.verb[meals, None] == card.FEED_HAND
    food = (
        hand[plant] * from_hand | landscape[card.FIRST_PLANT + plant] * ~from_hand
    )  # (meals, rows)
    mask[rows, meals] = np.logical_and(food, landscape[rules.kind[meals]]).T
    mask[rows, rules.do.ignore] = True


@unless_no_rows
def feed_from_landscape(games: Games, rules: RuleParams, rows: Indices, actions: Indices) -> None:
    action = actions[rows]
    discard(games, rows, card.FIRST_PLANT + rules.plant[action])
    discard(games, rows, rules.kind[action])


@unless_no_rows
def feed_from_hand(games: Games, rules: RuleParams, rows: Indices, actions: Indices) -> None:
    action = actions[rows]
    leave_hand(games, rows, games.active[rows], rules.plant[action], 1)
    add(games.discard, rows, card.FIRST_PLANT + rules.plant[action], 1)
    discard(games, rows, rules.kind[action])


@unless_no_rows
def ignore(games: Games, rows: Indices) -> None:
    """The whole Landscape is discarded, and the turn ends."""
    move_pile(games.landscape, games.discard, rows)
    games.phase[rows] = card.ENDING


# 4. Collect


@unless_no_rows
def allow_collect(games: Games, rules: RuleParams, rows: Indices, mask: Flags) -> None:
    """From one to all of a kind of plant-eater."""
    sets = slice(rules.do.collect, rules.do.exchange)
    herd = games.landscape.take(rows, axis=0)[:, card.FIRST_PLANT :]
    mask[rows, sets] = herd[:, rules.plant[sets]] >= rules.amount[sets]


@unless_no_rows
def collect(games: Games, rules: RuleParams, rows: Indices, actions: Indices) -> None:
    """The cards go into the hand in everyone's sight."""
    plant, amount = rules.plant[actions[rows]], rules.amount[actions[rows]]
    add(games.landscape, rows, card.FIRST_PLANT + plant, -amount)
    join_hand(games, rows, games.active[rows], plant, amount)
    offer_exchange(games, rules, rows)


# 5. Exchange


def offer_exchange(games: Games, rules: RuleParams, rows: Indices) -> None:
    """By the hand's size alone, which is public: being asked must not give a set away."""
    enough = games.hand_sizes[games.active[rows], rows] >= rules.smallest_set
    games.phase[rows] = np.where(enough, card.EXCHANGING, card.ENDING)


@unless_no_rows
def allow_exchange(games: Games, rules: RuleParams, rows: Indices, mask: Flags) -> None:
    """There is an action for each set that the ruleset pays for. Stopping is always allowed."""
    sets = slice(rules.do.exchange, rules.do.done)
    hand = hand_of(games.hands, rows, games.active[rows])
    mask[rows, sets] = hand[:, rules.plant[sets]] >= rules.amount[sets]
    mask[rows, rules.do.done] = True


@unless_no_rows
def exchange(games: Games, rules: RuleParams, rows: Indices, actions: Indices) -> None:
    """A set is discarded for tokens. Whoever reaches the target wins at once."""
    seat, action = games.active[rows], actions[rows]
    plant, amount, payment = rules.plant[action], rules.amount[action], rules.payment[action]
    leave_hand(games, rows, seat, plant, amount)
    add(games.discard, rows, card.FIRST_PLANT + plant, amount)
    missing = rules.target - games.tokens[seat, rows]
    games.tokens[seat, rows] += np.minimum(missing, payment)
    note(games, rows, "tokens", seat)
    offer_exchange(games, rules, rows)
    wins = payment >= missing
    finish(games, rows[wins], 1 << seat[wins])


@unless_no_rows
def finish(games: Games, rows: Indices, winners: Bytes | Words) -> None:
    games.winners[rows] = winners
    games.phase[rows] = card.OVER
    games.end[rows] = FINISHED
    note(games, rows, "over")


# 6. The end of the turn


@unless_nowhere
def end_turn(games: Games, rules: RuleParams, where: Flags) -> None:
    """After a Volcano or an Asteroid, Hot Sun leaves play. The turn passes to the left."""
    rows = rows_where(where & (games.erupted | games.struck > 0))
    sunset(games, rows)
    eruption(games, rows[games.erupted[rows] > 0])
    games.erupted[rows] = games.struck[rows] = 0
    games.active[:] = left_of(games.active, where, rules.players)
    assign(games.phase, card.REVEALING, where)
    note(games, rows_where(where), "turn")


@unless_no_rows
def eruption(games: Games, rows: Indices) -> None:
    """After a Volcano, the Landscape and the discards are shuffled into the draw pile."""
    move_pile(games.landscape, games.draw, rows)
    move_pile(games.discard, games.draw, rows)
    games.stacked[rows] = 0
    note(games, rows, "eruption")
