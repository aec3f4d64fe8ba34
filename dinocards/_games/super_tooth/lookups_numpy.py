"""Lookups for the NumPy rules: where a rule has few cases, looking one up takes fewer calls."""

from typing import Any

import numpy as np

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.state import NumpyRules
from dinocards._kit.arrays import Bytes
from dinocards._kit.piles import width_for

# What a Landscape adds to its index in `surveyed`, beside a bit for each event.
IF_PLANTS, IF_MEAT = 64, 128
_ACTING = {
    card.EGG: card.HATCHING,
    card.QUETZALCOATLUS: card.SNATCHING,
    card.HOT_SUN: card.FILLING,
    card.VOLCANO: card.BURNING,
    card.ASTEROID: card.REVEALING,
}


def lookups(rules: NumpyRules) -> dict[str, Any]:
    width = width_for(rules.kinds)
    bits = np.dtype(f"u{width // 8}")  # as `piles.present` gives them
    acting = [_ACTING.get(event, card.SURVEYING) for event in range(card.FIRST_PLANT)]
    return _of_actions(rules) | {
        "plant_bits": np.array(2**rules.first_meat - 2**card.FIRST_PLANT, bits),
        "all_but_meat": np.array(2**rules.first_meat - 1, bits),
        "is_dinosaur": (np.arange(width) >= card.FIRST_PLANT).view(np.uint8),
        "surveyed": np.array([_surveyed(entry) for entry in range(256)], np.uint8),
        # By event: for one that is spent, and then for one that acts.
        "resolved": np.array([[card.SURVEYING] * card.FIRST_PLANT, acting], np.uint8),
    }


def _surveyed(entry: int) -> int:
    """Steps 2 to 4: events come first, then meat-eaters, then plant-eaters."""
    meat, plants, events = entry & IF_MEAT, entry & IF_PLANTS, entry % IF_PLANTS
    if events:
        return card.CHOOSING if events & events - 1 else card.RESOLVING + events.bit_length() - 1
    return card.FEEDING if meat else card.COLLECTING if plants else card.ENDING


def _of_actions(rules: NumpyRules) -> dict[str, Bytes]:
    """The cards that each action moves, whatever the game's state. The last row is no action."""
    verb, kind, plant, amount = (
        column[: rules.actions + 1]
        for column in (rules.verb, rules.kind, rules.plant, rules.amount)
    )

    def only(*verbs: int) -> Bytes:
        return np.isin(verb, verbs)[:, None].view(np.uint8)

    one_card = np.eye(width_for(rules.kinds), dtype=np.uint8)
    named, herd = one_card[kind], one_card.take(card.FIRST_PLANT + plant, 0) * amount[:, None]
    held = np.eye(width_for(rules.plants), dtype=np.uint8)[plant] * amount[:, None]
    discarded = (
        one_card[card.EGG] * only(card.HATCH, card.HATCH_DRAW)
        + one_card[card.QUETZALCOATLUS] * only(card.SNATCH, card.SNATCH_DRAW)
        + one_card[card.VOLCANO] * only(card.BURN)
        + named * only(card.BURN, card.FEED_HAND, card.FEED_LANDSCAPE)
        + herd * only(card.FEED_LANDSCAPE)
    )
    hatched, spent = named * only(card.HATCH), only(card.FEED_HAND, card.EXCHANGE)
    ends_turn = np.isin(verb, (card.IGNORE, card.COLLECT, card.EXCHANGE, card.DONE))
    phase = np.where(ends_turn, card.ENDING, card.SURVEYING)
    return {
        "to_landscape": hatched - discarded - herd * only(card.COLLECT),  # a loss wraps around
        "to_discard": discarded - hatched + herd * spent,
        "joining": held * only(card.COLLECT),
        "leaving": held * spent,
        "next_phase": np.where(verb == card.RESOLVE, card.RESOLVING + kind, phase).astype(np.uint8),
    }
