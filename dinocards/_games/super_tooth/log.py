"""The events that each `note` of the rules of Super Tooth adds to a game's log.

Histories, prompts and `Batch.events` are all made from them. These functions also run on arrays,
so they have no branch on a game's state.
"""

from typing import Any

import numpy as np

from dinocards._games.super_tooth import cards
from dinocards._games.super_tooth.state import Games, RuleParams
from dinocards._kit import default_log, logs
from dinocards._kit.fields import Fields, Part
from dinocards._kit.logs import NOBODY, SECRET, Events, Unpacked, log_event

KINDS = logs.COMMON_KINDS | {
    "start": "For each seat: `seat` has `amount` tokens. After a setup, further rows say that "
    "`amount` copies of `card` start in `place`, where all hands count as one place",
    "action": "`seat` plays `action`. `card` is the event, meat-eater or other card that it acts "
    "on, if any. If it spends or collects cards, `amount` of `plant_eater` leave `place`",
    "hand": "For each card that a setup or a T-Rex deals, in order of kind: `seat` gets `card`. "
    "Secret",
    "turn": "It is the turn of `seat`",
    "draw": "`card` is drawn to the Landscape",
    "reshuffle": "The discards become the draw pile",
    "snatch": "The Quetzalcoatlus of `seat` takes `card` from `other`",
    "spent": "The event `card` can do nothing, and is discarded",
    "t_rex": "A T-Rex mixes all hands, and is discarded",
    "hot_sun": "Hot Sun comes into play",
    "sunset": "Hot Sun leaves play",
    "asteroid": "An Asteroid clears the Landscape",
    "banished": "The Asteroid removes `amount` copies of `card` from the game",
    "eruption": "The Landscape and the discards are shuffled into the draw pile",
    "tokens": "After an exchange, `seat` has `amount` tokens",
    "exhausted": "No plant-eater is left to collect",
}
HAND, TURN, DRAW, RESHUFFLE, SNATCH, SPENT, T_REX, HOT_SUN = range(logs.FIRST_OWN_KIND, 15)
SUNSET, ASTEROID, BANISHED, ERUPTION, TOKENS, EXHAUSTED = range(HOT_SUN + 1, len(KINDS))
CARD, PLANT_EATER, AMOUNT, PLACE = range(logs.ACTION + 1, logs.COLUMNS)
IN_HAND, IN_LANDSCAPE, IN_DISCARDS, OUT_OF_PLAY, IN_PLAY = range(1, 6)

over, ended = default_log.over, default_log.ended


def fields(players: int, actions: int, rules: RuleParams, most: int) -> Fields:
    """`most` is the largest number of cards of a kind."""
    return logs.event_fields(
        *(KINDS, players, actions),
        Part("card", (), rules.kinds, "A kind of card, numbered from 1"),
        Part(
            "plant_eater",
            (),
            rules.first_meat,
            "The card that an action moves, numbered like `card`",
        ),
        Part("amount", (), max(most, rules.target), "A number of cards or tokens"),
        Part(
            "place",
            (),
            IN_PLAY,
            "A hand (1), the Landscape (2), the discards (3), out of the game (4) or in play (5)",
        ),
    )


def event(
    kind: int,
    seat: int = NOBODY,
    other: int = NOBODY,
    action: int = -1,
    card: int = -1,
    plant_eater: int = -1,
    amount: int = 0,
    place: int = 0,
) -> Unpacked:
    return kind, seat + 1, other + 1, action + 1, card + 1, plant_eater + 1, amount, place


def start(game: Any) -> None:
    rules = game.rules
    for seat in range(rules.players):
        log_event(game, event(logs.START, seat, amount=game.tokens[seat]))
    placed(game, cards.HOT_SUN, game.hot_sun, IN_PLAY)
    for kind in range(rules.kinds):
        placed(game, kind, game.landscape[kind], IN_LANDSCAPE)
        placed(game, kind, game.discard[kind], IN_DISCARDS)
        placed(game, kind, game.banished[kind], OUT_OF_PLAY)
    for plant in range(rules.plants):
        held = 0
        for seat in range(rules.players):
            held += game.hands[seat][plant]
        placed(game, cards.FIRST_PLANT + plant, held, IN_HAND)
    hands(game)


def placed(game: Any, kind: int, amount: int, place: int) -> None:
    log_event(game, event(logs.START, card=kind, amount=amount, place=place), amount > 0)


def hands(game: Any) -> None:
    """An event for each card, as the size of a hand is no secret."""
    for seat in range(game.rules.players):
        for plant in range(game.rules.plants):
            dealt = event(HAND + SECRET, seat, card=cards.FIRST_PLANT + plant)
            log_event(game, dealt, game.hands[seat][plant])


def action(game: Any, seat: int, number: int) -> None:
    rules = game.rules
    verb = rules.verb[number]
    from_hand = (verb == cards.FEED_HAND) | (verb == cards.EXCHANGE)
    from_landscape = (verb == cards.FEED_LANDSCAPE) | (verb == cards.COLLECT)
    moves = from_hand | from_landscape
    names = (rules.kind[number] > 0) | (verb == cards.RESOLVE) | (verb == cards.BURN)
    named = (1 + rules.kind[number]) * names  # these count from 1, as in the log
    moved = (1 + cards.FIRST_PLANT + rules.plant[number]) * moves
    amount = rules.amount[number] * moves
    place = IN_HAND * from_hand + IN_LANDSCAPE * from_landscape
    log_event(game, (logs.PLAYS, seat + 1, 0, number + 1, named, moved, amount, place))


def turn(game: Any) -> None:
    log_event(game, event(TURN, game.active))


def draw(game: Any, kind: int) -> None:
    log_event(game, event(DRAW, card=kind))


def reshuffle(game: Any) -> None:
    log_event(game, event(RESHUFFLE))


def snatch(game: Any, seat: int, kind: int) -> None:
    log_event(game, event(SNATCH, game.active, seat, card=kind))


def spent(game: Any, kind: int) -> None:
    log_event(game, event(SPENT, card=kind), kind != cards.T_REX)


def t_rex(game: Any) -> None:
    log_event(game, event(T_REX))
    hands(game)


def hot_sun(game: Any) -> None:
    log_event(game, event(HOT_SUN))


def sunset(game: Any) -> None:
    log_event(game, event(SUNSET))


def asteroid(game: Any) -> None:
    log_event(game, event(ASTEROID))
    for kind in range(cards.FIRST_PLANT, game.rules.kinds):
        amount = game.landscape[kind]
        log_event(game, event(BANISHED, card=kind, amount=amount), amount > 0)


def eruption(game: Any) -> None:
    log_event(game, event(ERUPTION))


def tokens(game: Any, seat: int) -> None:
    log_event(game, event(TOKENS, seat, amount=game.tokens[seat]))


def exhausted(game: Any) -> None:
    log_event(game, event(EXHAUSTED))


# After a resample, on arrays in both backends


def fit_secrets(events: Events, games: Games, rules: RuleParams) -> None:
    """Fill in the secrets that lead to these games, in events that come newest first."""
    kind, seat, other, action, card, plant_eater, amount, place = events.transpose(2, 0, 1)
    kind = kind % SECRET * ((kind == T_REX).cumsum(axis=1) == 0)  # (games, events)
    first = 1 + cards.FIRST_PLANT

    # Undo all that has joined or left a hand since the last deal.
    held = games.column("hands").astype(np.int64)  # (games, seats, plants)
    at = ((kind == logs.PLAYS) & (plant_eater > 0)).nonzero()
    joined = (rules.verb[action[at] - 1] == cards.COLLECT).astype(np.int64) - (place[at] == IN_HAND)
    np.subtract.at(held, (at[0], seat[at] - 1, plant_eater[at] - first), joined * amount[at])
    at = (kind == SNATCH).nonzero()
    np.add.at(held, (at[0], other[at] - 1, card[at] - first), 1)

    # The hands were told seat by seat and kind by kind, so the last card comes first.
    at = (kind == HAND).nonzero()
    later = (kind == HAND).cumsum(axis=1)[at] - 1
    passed = held.reshape(len(held), rules.players * rules.plants)[:, ::-1].cumsum(axis=1)
    card[at] = first + (-1 - (passed[at[0]] <= later[:, None]).sum(axis=1)) % rules.plants
