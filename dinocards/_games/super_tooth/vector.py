"""The rules of Super Tooth for many games at once, under the names that scalar.py uses."""

import numpy as np

from dinocards._core.chance import below_each
from dinocards._core.records import FINISHED, Indices, Record
from dinocards._core.vector import (
    COLUMN,
    FEW_GAMES,
    Bytes,
    Columns,
    Flags,
    assign,
    chosen,
    left_of,
    one_hot,
    running_total,
    some,
    take_card,
    take_cards,
    total,
)
from dinocards._games.super_tooth import layout as card


def begin(games: Columns, rules: Record) -> None:
    proceed(games, rules)


def play(games: Columns, rules: Record, actions: Indices, where: Flags) -> None:
    verb = rules.verb.take(actions, mode="clip") * where
    kind = rules.kind.take(actions, mode="clip")
    amount = rules.amount.take(actions, mode="clip")
    named = one_hot(kind, rules.kinds)  # (kinds, games)
    plants = one_hot(rules.plant.take(actions, mode="clip"), rules.plants) * amount
    active = one_hot(games.active, rules.players)  # (seats, games)
    herd = slice(card.FIRST_PLANT, rules.first_meat)
    assign(games.phase, card.SURVEYING, where)
    assign(games.phase, card.RESOLVING + kind, verb == card.RESOLVE)

    hatched = named & (verb == card.HATCH)
    games.discard -= hatched
    games.landscape += hatched
    snatch(games, rules, amount, verb == card.SNATCH)
    if some(drawing := (verb == card.HATCH_DRAW) | (verb == card.SNATCH_DRAW)):
        draw_cards(games, drawing.view(np.uint8))
    discard(games, card.EGG, (verb == card.HATCH) | (verb == card.HATCH_DRAW))
    discard(games, card.QUETZALCOATLUS, (verb == card.SNATCH) | (verb == card.SNATCH_DRAW))
    discard(games, card.VOLCANO, verb == card.BURN)

    from_hand, from_landscape = verb == card.FEED_HAND, verb == card.FEED_LANDSCAPE
    discard(games, slice(None), named & (from_hand | from_landscape | (verb == card.BURN)))
    discard(games, herd, plants * from_landscape)
    move_pile(games.landscape, games.discard, verb == card.IGNORE)

    collecting, exchanging = verb == card.COLLECT, verb == card.EXCHANGE
    collect(games, rules, active, plants * collecting)
    spent = plants * (from_hand | exchanging)
    leave_hand(games, active, spent)
    games.discard[herd] += spent
    offer_exchange(games, rules, active, collecting | exchanging)
    assign(games.phase, card.ENDING, (verb == card.IGNORE) | (verb == card.DONE))
    if some(exchanging):
        payment = rules.payment.take(actions, mode="clip") * exchanging
        games.tokens += np.minimum(rules.target - games.tokens, payment * active)
        winners = games.tokens == rules.target
        finish(games, winners, exchanging & winners.any(axis=0))
    proceed(games, rules)


def proceed(games: Columns, rules: Record) -> None:
    wide = len(games) > 4 * FEW_GAMES
    while pending := np.count_nonzero(games.phase > card.OVER):
        if len(games) > FEW_GAMES and 4 * pending < len(games):
            rows = (games.phase > card.OVER).nonzero()[0]
            rest = games.take(rows)
            proceed(rest, rules)
            games.put(rows, rest)
            break
        end_turn(games, rules, games.phase == card.ENDING)
        end_if_nothing_to_collect(games, rules, games.phase == card.REVEALING)
        fill_landscape(games, games.phase == card.FILLING)
        survey(games, rules, games.phase == card.SURVEYING)
        resolve(games, rules, t_rex_waits=wide)
        wide = False
    games.to_play[:] = left_of(games.active, games.phase == card.BURNING, rules.players)


def move_pile(source: Bytes, target: Bytes, where: Flags) -> None:
    moved = source * where.view(np.uint8)
    source -= moved
    target += moved


def discard(games: Columns, kinds: int | slice, counts: Bytes | Flags) -> None:
    games.landscape[kinds] -= counts
    games.discard[kinds] += counts


def leave_hand(games: Columns, seat: Flags, plants: Bytes) -> None:
    leaving = seat.view(np.uint8)[:, None] * plants  # (seats, plants, games)
    games.hands -= leaving
    games.known -= np.minimum(games.known, leaving)
    games.hand_sizes -= seat * total(plants)


def draw_cards(games: Columns, wanted: Bytes) -> Bytes:
    """`draw_card` several times, up to the end of the pile. Returns how many are still due."""
    size = total(games.draw)
    if some(empty := (wanted > 0) & (size == 0)):
        move_pile(games.discard, games.draw, empty)
        size = total(games.draw)
    count = np.minimum(wanted, size)
    due = (wanted - count) * (size > 0)
    while len(games.stack) and len(rows := np.minimum(count, games.stacked).nonzero()[0]):
        for counter in (games.stacked, count, size):
            counter[rows] -= 1
        kind = games.stack[games.stacked[rows], rows]
        games.draw[kind, rows] -= 1
        games.landscape[kind, rows] += 1
    depth = COLUMN[: count.max()]
    # Numbers are drawn only for the cards that are: most games need one or none.
    drawn = (depth < count).reshape(-1).nonzero()[0]
    position = drawn // len(games)
    rows = drawn - position * len(games)
    ranks = np.full((len(depth), len(games)), card.MAX_CARDS, np.uint8)  # beyond any card
    index = games.draws[rows] + position.view(np.uint64)
    ranks.reshape(-1)[drawn] = below_each(
        size[rows] - position, games.seed[rows], card.DRAW_STREAM, index
    )
    games.draws += count
    passed = running_total(games.draw)
    for rank in ranks:
        passed -= (passed > rank).view(np.uint8)
    games.landscape += games.draw
    games.draw[0] = passed[0]
    np.subtract(passed[1:], passed[:-1], out=games.draw[1:])
    games.landscape -= games.draw
    return due


def end_if_nothing_to_collect(games: Columns, rules: Record, where: Flags) -> None:
    if not some(where):
        return
    assign(games.phase, card.FILLING, where)
    herd = slice(card.FIRST_PLANT, rules.first_meat)
    in_reach = total(games.landscape[herd] + games.draw[herd] + games.discard[herd])
    if some(exhausted := where & (in_reach == 0)):
        leaders = games.tokens == games.tokens.max(axis=0)
        finish(games, leaders & (total(leaders) == 1), exhausted)


def finish(games: Columns, winners: Flags, where: Flags) -> None:
    games.winners |= chosen(1 << COLUMN[: len(winners)], winners & where)
    assign(games.phase, card.OVER, where)
    assign(games.end, FINISHED, where)


def fill_landscape(games: Columns, where: Flags) -> None:
    if not some(where):
        return
    full = (card.LANDSCAPE + games.hot_sun) * where
    due = draw_cards(games, full - np.minimum(full, total(games.landscape)))
    assign(games.phase, card.SURVEYING, where & (due == 0))


def survey(games: Columns, rules: Record, where: Flags) -> None:
    events = games.landscape[: card.FIRST_PLANT] > 0
    kinds_of_event = total(events)
    assign(games.phase, card.ENDING, where)
    assign(games.phase, card.COLLECTING, where & (total(games.landscape) > 0))
    assign(games.phase, card.FEEDING, where & (total(games.landscape[rules.first_meat :]) > 0))
    event = chosen(COLUMN[: card.FIRST_PLANT], events)
    assign(games.phase, card.RESOLVING + event, where & (kinds_of_event == 1))
    assign(games.phase, card.CHOOSING, where & (kinds_of_event > 1))


def can_draw_a_dinosaur(games: Columns) -> Flags:
    return total(games.draw[card.FIRST_PLANT :] + games.discard[card.FIRST_PLANT :]) > 0


def resolve(games: Columns, rules: Record, t_rex_waits: bool) -> None:
    """A T-Rex's deal costs the same for few games as for many, so it may wait for more."""
    resolving = games.phase >= card.RESOLVING
    if t_rex_waits:
        resolving &= games.phase != card.RESOLVING + card.T_REX
    if not some(resolving):
        return
    event = one_hot(games.phase, card.FIRST_PLANT, first=card.RESOLVING) & resolving
    assign(games.phase, card.SURVEYING, resolving)
    can_draw = can_draw_a_dinosaur(games)
    games.erupted |= event[card.VOLCANO]
    for kind, phase, possible in (
        (card.EGG, card.HATCHING, can_draw | (total(games.discard[card.EGG + 1 :]) > 0)),
        (card.QUETZALCOATLUS, card.SNATCHING, can_draw | (total(games.hand_sizes) > 0)),
        (card.VOLCANO, card.BURNING, total(games.landscape) > 1),
        (card.HOT_SUN, card.FILLING, games.hot_sun == 0),
    ):
        assign(games.phase, phase, event[kind] & possible)
    rising = event[card.HOT_SUN] & (games.hot_sun == 0)
    games.landscape[card.HOT_SUN] -= rising
    games.hot_sun |= rising
    t_rex(games, rules, event[card.T_REX])
    asteroid(games, event[card.ASTEROID])
    discard(games, slice(card.FIRST_PLANT), event & (games.phase == card.SURVEYING))


def snatch(games: Columns, rules: Record, distance: Bytes, where: Flags) -> None:
    rows = where.nonzero()[0]
    if not len(rows):
        return
    seat = left_of(games.active[rows], distance[rows], rules.players)
    hand = games.hands[seat, :, rows].T  # (plants, rows)
    rank = below_each(total(hand), games.seed[rows], card.PICK_STREAM, games.picks[rows])
    games.picks += where
    plant = take_card(hand, rank, True)
    games.hands[seat, plant, rows] -= 1
    games.hand_sizes[seat, rows] -= 1
    games.known[seat, plant, rows] -= games.known[seat, plant, rows] > 0
    games.landscape[card.FIRST_PLANT + plant, rows] += 1


def t_rex(games: Columns, rules: Record, where: Flags) -> None:
    rows = (where & (total(games.hand_sizes) > 0)).nonzero()[0]
    if not len(rows):
        return
    players = rules.players
    pool = total(games.hands.take(rows, axis=-1))  # (plants, rows)
    cards = total(pool)
    turn = left_of(COLUMN[:players], players - 1 - games.active[rows], players)
    room = cards // players + (turn < cards % players)
    games.hands[..., rows] = deal_out(
        pool, room, games.seed[rows], card.PICK_STREAM, games.picks[rows]
    )
    games.hand_sizes[:, rows] = room
    games.known *= ~where
    games.picks[rows] += cards


def deal_out(pool: Bytes, room: Bytes, seed: Indices, stream: int, start: Indices) -> Bytes:
    """Hands of (seats, plants, games), from a pool of (plants, games) and room (seats, games)."""
    passed = running_total(pool)
    dealt = COLUMN[: passed[-1].max(initial=0)]  # one row for each card of the largest pool
    ranks = below_each(passed[-1] - np.minimum(passed[-1], dealt), seed, stream, start + dealt)
    seat = one_hot(take_cards(room, ranks.astype(np.uint8)), len(room))  # (cards, seats, games)
    hands = np.stack([total(seat & (dealt < stop)[:, None]) for stop in passed], axis=1)
    hands[:, 1:] -= hands[:, :-1].copy()
    return hands


def asteroid(games: Columns, where: Flags) -> None:
    if some(where):
        move_pile(games.landscape[card.FIRST_PLANT :], games.banished[card.FIRST_PLANT :], where)
        move_pile(games.landscape, games.discard, where)
        sunset(games, where)
        games.struck |= where
        assign(games.phase, card.REVEALING, where)


def sunset(games: Columns, where: Flags) -> None:
    move_pile(games.hot_sun, games.discard[card.HOT_SUN], where)


def collect(games: Columns, rules: Record, active: Flags, plants: Bytes) -> None:
    games.landscape[card.FIRST_PLANT : rules.first_meat] -= plants
    joining = active.view(np.uint8)[:, None] * plants  # (seats, plants, games)
    games.hands += joining
    games.known += joining
    games.hand_sizes += active * total(plants)


def offer_exchange(games: Columns, rules: Record, active: Flags, where: Flags) -> None:
    enough = chosen(games.hand_sizes, active) >= rules.smallest_set
    assign(games.phase, card.ENDING, where)
    assign(games.phase, card.EXCHANGING, where & enough)


def end_turn(games: Columns, rules: Record, where: Flags) -> None:
    if not some(where):
        return
    if some(shaken := where & (games.erupted | games.struck > 0)):
        sunset(games, shaken)
        erupted = where & (games.erupted > 0)
        move_pile(games.landscape, games.draw, erupted)
        move_pile(games.discard, games.draw, erupted)
        games.stacked *= ~erupted
        games.erupted *= ~where
        games.struck *= ~where
    games.active[:] = left_of(games.active, where, rules.players)
    assign(games.phase, card.REVEALING, where)
