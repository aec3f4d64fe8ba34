"""The events that each `note` of the rules of Very Bad Lands adds to a game's log.

Histories, prompts and `Batch.events` are all made from them. These functions also run on arrays,
so they have no branch on a game's state.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.helpers_numba import printed
from dinocards._games.very_bad_lands.state import Games, RuleParams
from dinocards._kit import default_log, logs
from dinocards._kit.fields import Fields, Part
from dinocards._kit.lanes import Lanes
from dinocards._kit.logs import NOBODY, SECRET, Events, Logs, Unpacked, column_of, log_event
from dinocards._kit.rounds import Opening
from dinocards._util.arrays import Indices

KINDS = logs.COMMON_KINDS | {
    "start": "For each seat: `seat` has `amount` lives, and `other` is the First Player",
    "action": "`seat` plays `action`. A pick in the draft is secret",
    "offers": "For each seat: `seat` is offered `card` and `second`. Secret",
    "dinosaurs": "For each seat that has one: `seat` is the Dinosaur `card`",
    "deal": "A round begins, with `card` in the River and `seat` as First Player",
    "hand": "For each seat: `seat` is dealt `card`. Secret",
    "flood": "A Flood brings `card` from the deck to the River",
    "heatwave": "A Heatwave acts. A `knock` follows for each seat that knocks",
    "knock": "`seat` knocks",
    "show": "`seat` shows `card`",
    "swap_river": "`seat` gives `card` to the River for `second`",
    "swap_deck": "`seat` gives `card` to the deck for `second`. Secret",
    "swap_hands": "`seat` gives `card` to `other` for `second`. Secret",
    "reveal": "A Reveal. `amount` is 1 plus the effects in play: add 1 for Night, 2 for the "
    "Earthquake, 4 for the Glaciation and 8 for the Hurricane",
    "revealed": "For each seat: `seat` holds `card`, whose value with bonuses is `amount` minus "
    "129, and `fate` is the outcome",
}
OFFERS, DINOSAURS, DEAL, HAND, FLOOD, HEATWAVE, KNOCK, SHOW = range(logs.FIRST_OWN_KIND, 15)
SWAP_RIVER, SWAP_DECK, SWAP_HANDS, REVEAL, REVEALED = range(SHOW + 1, len(KINDS))
CARD, SECOND, AMOUNT, FATE = range(logs.ACTION + 1, logs.COLUMNS)
WORTH_OFFSET = 1 - card.LOWEST_VALUE

over, ended = default_log.over, default_log.ended


def fields(players: int, actions: int, species: int) -> Fields:
    cards = card.VALUES + species
    return logs.event_fields(
        *(KINDS, players, actions),
        Part("card", (), cards, "1 to 11 are printed values. Dinosaurs follow from 12 on"),
        Part("second", (), cards, "A second card, numbered like `card`"),
        Part(
            "amount",
            (),
            card.HIGHEST_VALUE + WORTH_OFFSET,
            "A number whose meaning depends on the kind",
        ),
        Part(
            "fate",
            (),
            12,
            "A seat's protection at a Reveal: none (1), its power (2), the Earthquake (3) or the "
            "Glaciation (4). Add 4 if it loses a life, or 8 if it gains one",
        ),
    )


def event(
    kind: int,
    seat: int = NOBODY,
    other: int = NOBODY,
    action: int = -1,
    card: int = 0,
    second: int = 0,
    amount: int = 0,
    fate: int = 0,
) -> Unpacked:
    return kind, seat + 1, other + 1, action + 1, card, second, amount, fate


def start(game: Any) -> None:
    for seat in range(game.rules.players):
        log_event(game, event(logs.START, seat, game.first_player, amount=game.lives[seat]))


def action(game: Any, seat: int, number: int) -> None:
    log_event(game, event(logs.PLAYS + SECRET * (game.phase == card.DRAFT), seat, action=number))


def offers(game: Any) -> None:
    for seat in range(game.rules.players):
        first, second = card.VALUES + game.offers[seat][0], card.VALUES + game.offers[seat][1]
        log_event(game, event(OFFERS + SECRET, seat, card=first, second=second))


def dinosaurs(game: Any) -> None:
    for seat in range(game.rules.players):
        dinosaur = game.dinosaurs[seat]
        log_event(game, event(DINOSAURS, seat, card=card.VALUES + dinosaur), dinosaur > 0)


def deal(game: Any, turned_up: int) -> None:
    log_event(game, event(DEAL, game.first_player, card=turned_up))
    for seat in range(game.rules.players):
        log_event(game, event(HAND + SECRET, seat, card=printed(game.hands[seat])))


def flood(game: Any, value: int) -> None:
    log_event(game, event(FLOOD, card=value))


def heatwave(game: Any) -> None:
    log_event(game, event(HEATWAVE))
    for seat in range(game.rules.players):
        log_event(game, event(KNOCK, seat), game.knocks[seat])


def show(game: Any, seat: int) -> None:
    log_event(game, event(SHOW, seat, card=printed(game.hands[seat])))


def swap_river(game: Any, seat: int, given: int) -> None:
    log_event(game, event(SWAP_RIVER, seat, card=given, second=printed(game.hands[seat])))


def swap_deck(game: Any, seat: int) -> None:
    given, taken = printed(game.deck[0]), printed(game.hands[seat])
    log_event(game, event(SWAP_DECK + SECRET, seat, card=given, second=taken))


def swap_hands(game: Any, seat: int, other: int) -> None:
    given, taken = printed(game.hands[other]), printed(game.hands[seat])
    log_event(game, event(SWAP_HANDS + SECRET, seat, other, card=given, second=taken))


def reveal(game: Any, effects: Any, swims: Lanes, shaken: Lanes, gains: Lanes) -> None:
    in_play = effects[0] + 2 * effects[1] + 4 * effects[2] + 8 * effects[3]
    log_event(game, event(REVEAL, amount=1 + in_play))
    for seat in range(game.rules.players):
        held, worth = game.last_cards[seat], game.last_values[seat] + WORTH_OFFSET
        by_power, by_earthquake = np.int64(swims[seat]), np.int64(shaken[seat])
        shield = (1 + (1 - by_power) * (2 - by_earthquake)) * np.int64(held & card.PROTECTED != 0)
        fate = 1 + shield + 4 * (held & card.LOST != 0) + 8 * np.int64(gains[seat])
        log_event(game, event(REVEALED, seat, card=printed(held), amount=worth, fate=fate))


# For histories of one round


def round_events(players: int, boxes: int) -> int:
    """No round has more, from its deal to the end of the game. Nor has the draft.

    A card that has been in the River never reaches a seat whose turn is still to come. So it acts
    again only if it is buried and a Flood brings it back, as each Flood can do for one Heatwave.
    """
    heatwaves, floods = 2 * boxes, boxes * (boxes + 1) // 2
    turns = 4 * players  # an action and a swap, and both again to take it back
    ending = players  # `over`, and all but one may win
    return (2 + heatwaves) * (1 + players) + floods + turns + ending  # with the deal and the Reveal


def lives_gained(fate: Any) -> Any:
    """At a Reveal: -1, 0 or 1."""
    return (fate > 8) * 2 - (fate > 4)


def reopen(game: Any, ring: Any, total: int) -> None:
    """Log `opening` for one compiled game, whose real log has `total` events in `ring`."""
    for seat in range(game.rules.players):
        lives: Any = np.int64(game.lives[seat])
        for age in range(2 * game.rules.players if game.phase == card.OVER else 0):
            words = ring[total - 1 - age & len(ring) - 1]
            kind, named = column_of(words[0], logs.KIND), column_of(words[0], logs.SEAT)
            if kind == REVEALED and named == seat + 1:
                lives -= lives_gained(column_of(words[1], FATE - CARD))
        log_event(game, event(logs.START, seat, game.first_player, amount=lives))
    dinosaurs(game)


def opening(
    column: Callable[[str], NDArray[Any]], log: Logs, rows: Indices, players: int
) -> Opening:
    """What `start` and `dinosaurs` would log, with the lives that this round began with."""
    lives: Any = column("lives")[rows, :players].astype(np.int64)
    if len(finished := (column("phase")[rows] == card.OVER).nonzero()[0]):
        events = log.take(rows[finished]).latest(2 * players)  # the Reveal's rows, and the winners
        at, ages = (events[..., logs.KIND] == REVEALED).nonzero()
        revealed = events[at, ages]
        lives[finished[at], revealed[:, logs.SEAT] - 1] -= lives_gained(revealed[:, FATE])
    seats: Any = np.arange(players)
    first_player: Any = column("first_player")[rows, None]
    dinosaur = column("dinosaurs")[rows, :players]
    words = np.empty((len(rows), 2, players, 2), np.int64)
    starts = event(logs.START, seats, first_player, amount=lives)
    words[:, 0, :, 0], words[:, 0, :, 1] = logs.packed(starts)
    named = event(DINOSAURS, seats, card=card.VALUES + dinosaur)
    words[:, 1, :, 0], words[:, 1, :, 1] = logs.packed(named)
    present = np.concatenate([np.ones_like(dinosaur), dinosaur], axis=1) > 0
    return Opening(words.reshape(len(rows), -1, 2), present)


# After a resample, on arrays in both backends


def fit_secrets(events: Events, games: Games, rules: RuleParams) -> None:
    """Fill in the secrets that lead to these games, in events that come newest first."""
    kind, seat = events[..., logs.KIND] % SECRET, events[..., logs.SEAT] - 1  # (games, events)
    drafting = (games.phase == card.DRAFT)[:, None]
    rows, ages = (drafting & (kind == OFFERS)).nonzero()
    events[rows, ages, CARD:AMOUNT] = card.VALUES + games.offers[seat[rows, ages], :, rows]
    rows, ages = (drafting & (kind == logs.PLAYS)).nonzero()
    events[rows, ages, logs.ACTION] = card.DO_PICK + games.dinosaurs[seat[rows, ages], rows]

    # Undo this round's swaps, from the last on. No Flood follows a swap with the deck.
    kind[(kind == DEAL).cumsum(axis=1) > 0] = 0
    held = printed(np.concatenate([games.hands, games.deck[:1]])).T  # (games, seats + 1)
    other = np.where(kind == SWAP_DECK, rules.players, events[..., logs.OTHER] - 1)
    for age in np.flatnonzero(kind.any(axis=0)):
        rows = ((kind[:, age] == SWAP_HANDS) | (kind[:, age] == SWAP_DECK)).nonzero()[0]
        own, theirs = (rows, seat[rows, age]), (rows, other[rows, age])
        events[rows, age, CARD], events[rows, age, SECOND] = held[theirs], held[own]
        held[own], held[theirs] = held[theirs], held[own]
        rows = (kind[:, age] == SWAP_RIVER).nonzero()[0]
        held[rows, seat[rows, age]] = events[rows, age, CARD]
        rows = (kind[:, age] == HAND).nonzero()[0]
        events[rows, age, CARD] = held[rows, seat[rows, age]]
