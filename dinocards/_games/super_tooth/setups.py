"""Where a game of Super Tooth starts."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.state import STATE, RuleParams
from dinocards._kit.states import States, packed
from dinocards._util import checks

PILES = ("landscape", "discard", "banished", "draw")
KEYS = ("active", "hands", "tokens", "hot_sun", *PILES)


def checked(setup: object, rules: RuleParams, deck: Mapping[str, int]) -> dict[str, Any]:
    given = {k: v for k, v in checks.keyed(setup, KEYS, "setup").items() if v is not None}
    players, kinds = rules.players, list(deck)
    result: dict[str, Any] = {}
    if "active" in given:
        result["active"] = checks.integer(given["active"], 0, players - 1, "active")
    if "hands" in given:
        plants = kinds[card.FIRST_PLANT : rules.first_meat]
        hands = checks.items(given["hands"], "hands (one per seat)", players, players)
        result["hands"] = [sorted(_cards(hand, "a hand", plants)) for hand in hands]
    if "tokens" in given:
        result["tokens"] = [
            checks.integer(each, 0, rules.target - 1, "tokens (below the target)")
            for each in checks.items(given["tokens"], "tokens (one per seat)", players, players)
        ]
    if "hot_sun" in given:
        result["hot_sun"] = checks.boolean(given["hot_sun"], "hot_sun")
    for pile in PILES:
        if pile in given:
            most = card.MAX_LANDSCAPE if pile == "landscape" else card.MAX_CARDS
            allowed = kinds[card.FIRST_PLANT :] if pile == "banished" else kinds
            cards = _cards(given[pile], pile, allowed, most)
            result[pile] = cards if pile == "draw" else sorted(cards)
    for name, count in (_placed(result) + Counter(result.get("draw", []))).items():
        if count > deck[name]:
            raise ValueError(f"the setup uses {count} of {name}, but the deck has {deck[name]}")
    return result


def _cards(cards: object, where: str, kinds: Collection[str], most: int = card.MAX_CARDS) -> Any:
    return [checks.choice(c, kinds, f"card for {where}") for c in checks.items(cards, where, most)]


def _placed(setup: Mapping[str, Any]) -> Counter[str]:
    """The cards that are not in the draw pile."""
    piles = [*setup.get("hands", []), *(setup.get(pile, []) for pile in PILES if pile != "draw")]
    placed = Counter(name for pile in piles for name in pile)
    placed["hot_sun"] += setup.get("hot_sun", False)
    return placed


def start(setup: Mapping[str, Any], rules: RuleParams, deck: Mapping[str, int]) -> States:
    kinds = list(deck)
    plants = kinds[card.FIRST_PLANT : rules.first_meat]
    hands = setup.get("hands", [[]])
    placed = _placed(setup)
    stack = [kinds.index(name) for name in reversed(setup.get("draw", []))]
    state = packed(
        STATE,
        phase=card.REVEALING,
        active=setup.get("active", 0),
        hot_sun=setup.get("hot_sun", False),
        tokens=setup.get("tokens", []),
        hands=[[hand.count(plant) for plant in plants] for hand in hands],
        hand_sizes=[len(hand) for hand in hands],
        draw=[deck[name] - placed[name] for name in kinds],
        stacked=len(stack),
        **{
            pile: [setup[pile].count(name) for name in kinds]
            for pile in PILES
            if pile != "draw" and pile in setup
        },
    )
    return States(state, np.array([stack], np.uint8))
