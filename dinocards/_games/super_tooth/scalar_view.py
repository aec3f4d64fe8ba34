"""What a seat knows and may do in one game of Super Tooth. See also vector_view.py."""

from dinocards._core.records import Record, Row
from dinocards._core.scalar import copy_row, left_of, put_one_hot, scratch
from dinocards._games.super_tooth import layout as card
from dinocards._games.super_tooth.scalar import can_draw_a_dinosaur, deal_out


def allow(game: Record, rules: Record, mask: Row) -> None:
    """Mark the legal actions of a running game in a mask of zeros."""
    do = rules.do
    hand = game.hands[game.active]
    if game.phase == card.COLLECTING:
        start = do.collect
        for plant in range(rules.plants):
            there = game.landscape[card.FIRST_PLANT + plant]
            for fewer in range(card.MAX_LANDSCAPE):
                mask[start + plant * card.MAX_LANDSCAPE + fewer] = there > fewer
    elif game.phase == card.EXCHANGING:
        for action in range(do.exchange, do.done):
            mask[action] = hand[rules.plant[action]] >= rules.amount[action]
        mask[do.done] = True
    elif game.phase == card.FEEDING:
        for action in range(do.feed, do.ignore, 2):
            hungry = game.landscape[rules.kind[action]] > 0
            plant = rules.plant[action]
            mask[action] = hungry & (game.landscape[card.FIRST_PLANT + plant] > 0)
            mask[action + 1] = hungry & (hand[plant] > 0)
        mask[do.ignore] = True
    elif game.phase == card.HATCHING:
        for kind in range(card.EGG + 1, rules.kinds):
            mask[do.hatch + kind - 1] = game.discard[kind] > 0
        mask[do.snatch - 1] = can_draw_a_dinosaur(game)
    elif game.phase == card.SNATCHING:
        for distance in range(rules.players):
            seat = left_of(game.active, distance, rules.players)
            mask[do.snatch + distance] = game.hand_sizes[seat] > 0
        mask[do.burn - 1] = can_draw_a_dinosaur(game)
    elif game.phase == card.BURNING:
        for kind in range(rules.kinds):
            mask[do.burn + kind] = game.landscape[kind] > (kind == card.VOLCANO)
    else:
        for event in range(card.FIRST_PLANT):
            mask[do.resolve + event] = game.landscape[event] > 0


def observe(game: Record, rules: Record, seat: int, observation: Row) -> None:
    """Write all of the seat's observation, in the order of its fields."""
    at = rules.at
    players = rules.players
    copy_row(observation, at.hand, game.hands[seat], 0)
    put_one_hot(observation, at.phase, card.OVER, (game.phase + 1) * (game.phase != card.OVER))
    put_one_hot(observation, at.active, players, left_of(game.active, players - seat, players) + 1)
    for place in range(card.MAX_PLAYERS):
        if place < players:
            other = left_of(seat, place, players)
            observation[at.tokens + place] = game.tokens[other]
            observation[at.hand_sizes + place] = game.hand_sizes[other]
    copy_row(observation, at.landscape, game.landscape, 0)
    copy_row(observation, at.discard, game.discard, 0)
    copy_row(observation, at.banished, game.banished, card.FIRST_PLANT)
    observation[at.hot_sun] = game.hot_sun
    observation[at.erupted] = game.erupted
    observation[at.struck] = game.struck
    copy_row(observation, at.draw, game.draw, 0)
    for place in range(card.MAX_PLAYERS):
        if place < players:
            known = game.known[left_of(seat, place, players)]
            copy_row(observation, at.known + place * rules.plants, known, 0)
    unplaced = scratch()
    count_unplaced(game, seat, unplaced)
    copy_row(observation, at.unplaced, unplaced, 0)


def count_unplaced(game: Record, seat: int, unplaced: Row) -> None:
    """The cards that the seat knows to be in the other hands, without knowing in which."""
    for plant in range(card.MAX_PLANTS):
        hidden = 0
        for other in range(card.MAX_PLAYERS):
            hidden += game.hands[other][plant] - game.known[other][plant]
        unplaced[plant] = hidden - game.hands[seat][plant] + game.known[seat][plant]


def resample(game: Record, rules: Record, seat: int) -> None:
    """Deal the unplaced cards afresh. The game's new seed has reshuffled the draw pile."""
    unplaced, room = scratch(), scratch()
    count_unplaced(game, seat, unplaced)
    for other in range(rules.players):
        if other != seat:
            room[other] = game.hand_sizes[other]
            for plant in range(card.MAX_PLANTS):
                room[other] -= game.known[other][plant]
                game.hands[other][plant] = game.known[other][plant]
    game.stacked = game.draws = game.picks = 0
    deal_out(game, rules, unplaced, room, card.GUESS_STREAM, game.picks)
