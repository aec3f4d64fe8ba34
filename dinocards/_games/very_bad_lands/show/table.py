"""A game of Very Bad Lands in plain data, as one observer sees it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.state import State
from dinocards._kit.rulebook import SPECTATOR, Observer, Table
from dinocards._kit.states import seats_in
from dinocards._util.json_columns import (
    BOOLEANS,
    BYTES,
    NULL,
    Column,
    Vocabulary,
    arrays,
    either,
    integers,
    objects,
    set_bits,
)

_MOVES = (None, *card.MOVES)
_HINTS = {0: None, card.HIGH: "high", card.LOW: "low"}


def table(game: State, players: int, species: Sequence[str | None], observer: Observer) -> Table:
    seats = range(players)
    hands, deck = game.hands[:players], game.deck[: game.deck_size]
    drafting, over = game.phase == card.DRAFT, game.phase == card.OVER
    own = [observer is None or observer == seat for seat in seats]
    offers = None
    if drafting:
        offers = [[species[each] if own[s] else None for each in game.offers[s]] for s in seats]
    in_sight = [not drafting and (own[seat] or over or game.shown[seat]) for seat in seats]
    result = {
        "phase": card.PHASES[game.phase],
        "to_play": None if over else game.to_play,
        "round": game.round - over,
        "first_player": game.first_player,
        "lives": game.lives[:players],
        "dinosaurs": [
            species[game.dinosaurs[s]] if own[s] or not drafting else None for s in seats
        ],
        "offers": offers,
        "cards": [hands[seat] & card.VALUE if in_sight[seat] else None for seat in seats],
        "river": ascending(game.river),
        "deck": [each & card.VALUE if observer is None else None for each in deck],
        "moves": [_MOVES[move] for move in game.moves[:players]],
        "shown": flags(game.shown, players),
        "robbed": flags(game.robbed, players),
        "knocks": flags(game.knocks, players) if game.heard else None,
        "hints": [_HINTS[each & (card.HIGH | card.LOW)] for each in hands],
        "last_reveal": last_reveal(game, players) if game.round else None,
        "winners": seats_in(game.winners, players),
    }
    if observer is not None:
        seen = 0 if observer == SPECTATOR else card.SEEN << observer
        result["remembered"] = {
            place: [each & card.VALUE if each & seen else None for each in cards]
            for place, cards in (("cards", hands), ("deck", deck))
        }
    return result


def last_reveal(game: State, players: int) -> Table:
    cards = game.last_cards[:players]
    return {
        "cards": [each & card.VALUE for each in cards],
        "values": game.last_values[:players],
        "protected": [each & card.PROTECTED > 0 for each in cards],
        "lost": [each & card.LOST > 0 for each in cards],
        "river": ascending(game.last_river),
    }


def ascending(counts: list[int]) -> list[int]:
    return [value for value, count in enumerate(counts) if count for _ in range(count)]


def flags(entries: list[int], players: int) -> list[bool]:
    return [*map(bool, entries[:players])]


# The whole truth of many games as JSON: what `table` gives, with its keys sorted, but faster.

_PHASE_WORDS = Vocabulary(card.PHASES)
_MOVE_WORDS = Vocabulary(_MOVES)
_HINT_WORDS = Vocabulary(list(_HINTS.values()))
_VALUE_WORDS = Vocabulary(range(card.LOWEST_VALUE, card.HIGHEST_VALUE + 1))


def tables_as_json(games: NDArray[np.void], players: int, species: Sequence[str | None]) -> Column:
    dinosaurs = Vocabulary(species)
    hands = games["hands"][:, :players]  # (games, seats)
    drafting, over = games["phase"] == card.DRAFT, games["phase"] == card.OVER
    offers = arrays(dinosaurs.lists(games["offers"][:, seat]) for seat in range(players))
    knocks = BOOLEANS.lists(games["knocks"][:, :players] > 0)
    return objects(
        {
            "cards": either(drafting, arrays([NULL] * players), BYTES.lists(hands & card.VALUE)),
            "deck": BYTES.lists(games["deck"] & card.VALUE, games["deck_size"]),
            "dinosaurs": dinosaurs.lists(games["dinosaurs"][:, :players]),
            "first_player": BYTES.each(games["first_player"]),
            "hints": _HINT_WORDS.lists((hands & card.HIGH > 0) + 2 * (hands & card.LOW > 0)),
            "knocks": either(games["heard"] > 0, knocks, NULL),
            "last_reveal": either(games["round"] > 0, last_reveals(games, players), NULL),
            "lives": BYTES.lists(games["lives"][:, :players]),
            "moves": _MOVE_WORDS.lists(games["moves"][:, :players]),
            "offers": either(drafting, offers, NULL),
            "phase": _PHASE_WORDS.each(games["phase"]),
            "river": BYTES.piles(games["river"]),
            "robbed": BOOLEANS.lists(games["robbed"][:, :players] > 0),
            "round": integers(games["round"].astype(np.int64) - over),
            "shown": BOOLEANS.lists(games["shown"][:, :players] > 0),
            "to_play": either(over, NULL, BYTES.each(games["to_play"])),
            "winners": set_bits(games["winners"], players),
        }
    )


def last_reveals(games: NDArray[np.void], players: int) -> Column:
    cards, values = games["last_cards"][:, :players], games["last_values"][:, :players].astype(int)
    return objects(
        {
            "cards": BYTES.lists(cards & card.VALUE),
            "lost": BOOLEANS.lists(cards & card.LOST > 0),
            "protected": BOOLEANS.lists(cards & card.PROTECTED > 0),
            "river": BYTES.piles(games["last_river"]),
            "values": _VALUE_WORDS.lists(values - card.LOWEST_VALUE),
        }
    )
