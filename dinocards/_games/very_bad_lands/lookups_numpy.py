"""Lookups for the NumPy rules: where a rule has few cases, looking one up takes fewer calls."""

from typing import Any

import numpy as np

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.state import NumpyRules
from dinocards._kit.arrays import Bytes, Words
from dinocards._kit.helpers_numpy import COLUMN
from dinocards._kit.piles import width_for

RIVER = width_for(card.VALUES + 1)
SEEN_BY = (card.SEEN << np.arange(card.MAX_PLAYERS)).astype(np.uint16)[:, None]  # (seats, 1)
# What each part of a turn adds to its index in `turns`, beside the Dinosaur.
BY_PHASE, IF_LAST, IF_BLOCKED = 64, 32, 16


def lookups(rules: NumpyRules) -> dict[str, Any]:
    seats, value_bits = np.arange(rules.players), np.arange(2 << card.VALUES)
    values = np.arange(card.VALUES + 1)
    return _of_seats_at_reveal(rules) | {
        "added_up": ((value_bits[:, None] >> values & 1) @ values).astype(np.uint8),
        # Whoever gets a card looks at it. The place after the seats is the top of the deck.
        "seen_at": np.append(SEEN_BY[: rules.players], np.uint16(0)),
        "unshuffled": np.tile(COLUMN[1 : card.VALUES + 1], (rules.boxes, 1)),
        "choices": np.arange(card.VALUES * rules.boxes, 1, -1, dtype=np.uint64)[:, None],
        # For each seat and First Player, the position of its card in the pile.
        "dealt": (seats[:, None] - seats) % rules.players,
        "turns": _turns(),
        "turn_fields": _turn_fields(rules.players),
    }


def _of_seats_at_reveal(rules: NumpyRules) -> dict[str, Any]:
    """By `dinosaur * RIVER + printed value`: its worth by day and by night, and its effect."""
    dinosaur, value = np.divmod(np.arange(256), RIVER)
    bonus = rules.iguanodon_bonus.take(value, mode="clip") * (dinosaur == card.IGUANODON)
    skull = dinosaur == card.PACHYCEPHALOSAURUS
    by_day = value + bonus + card.DAY_BONUS * skull
    by_night = np.where(value == card.METEORITE, card.METEORITE_AT_NIGHT, value)
    by_night += bonus + card.NIGHT_BONUS * skull
    return {
        "worth": np.array([by_day, by_night], np.int8),
        "effect": ((dinosaur != card.SALTASAURUS) << value).astype(np.uint16),
    }


def _turns() -> Words:
    """A seat's actions as bits, if the River holds every value. Picks and thefts are left out.

    The last seat's swap is blocked by an empty deck, and another's by a Tyrannosaurus.
    """
    entry = np.arange(256)
    phase, dinosaur = entry // BY_PHASE, entry % IF_BLOCKED
    last, blocked = entry & IF_LAST > 0, entry & IF_BLOCKED > 0
    every_value = 2**card.VALUES - 1
    turn = np.full(256, 1 << card.DO_KEEP | every_value << card.DO_SWAP_RIVER)
    turn |= (last & ~blocked) << card.DO_SWAP_DECK
    turn |= (~last & (~blocked | (dinosaur == card.OVIRAPTOR))) << card.DO_SWAP_LEFT
    turn |= (dinosaur == card.PROTOCERATOPS) << card.DO_SHOW
    turn |= (dinosaur == card.DIMETRODON) * every_value << card.DO_BURY
    lament = 1 << card.DO_ACCEPT | 1 << card.DO_TAKE_BACK
    return (turn * (phase == card.SWAP) | lament * (phase == card.LAMENT)).astype(np.uint64)


def _turn_fields(players: int) -> Bytes:
    """The one-hots of the phase, the seat to play and the First Player, for each combination."""
    phase, to_play, first = np.indices((card.OVER + 1, players, players)).reshape(3, -1)
    fields = np.zeros((len(phase), width_for(card.OVER + 2 * players)), np.uint8)
    rows, running = np.arange(len(phase)), phase != card.OVER
    fields[rows, phase] = fields[rows, card.OVER + to_play] = running
    fields[rows, card.OVER + players + first] = 1
    return fields
