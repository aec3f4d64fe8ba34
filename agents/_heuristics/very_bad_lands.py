"""Very Bad Lands by rule of thumb: end the turn with the card least likely to cost a life.

The risk of a card allows for the player's own power, the effects in the River, and the card of
the player on the right, if that is known. It takes every other hand for a random card, and
ignores lives and the others' powers.
"""

from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core.game import Game
from dinocards._games.very_bad_lands import cards as card
from dinocards._kit.arrays import Bytes, Indices
from dinocards.agents._heuristics._ratings import RatingAgent, Sums

# By how often each survives when this player holds all four seats.
DRAFT_ORDER = (
    *("protoceratops", "dilophosaurus", "pachycephalosaurus", "iguanodon", "saltasaurus"),
    *("plesiosaurus", "oviraptor", "baby_parasaurolophus", "tyrannosaurus"),
    *("injured_edmontosaurus", "dimetrodon", "spinosaurus"),
)
# The powers that change what a card is worth. A Protoceratops has one only if it shows.
POWERS = (
    *(None, "shown", "baby_parasaurolophus", "iguanodon", "injured_edmontosaurus"),
    *("pachycephalosaurus", "saltasaurus"),
)
EFFECTS = card.REVEAL_EFFECTS
# What is known of a card: whether it knocked (unheard, high, low), and its value or 0.
KNOWLEDGE = (3, card.VALUES + 1)

EXTRA_LIFE = 0.5  # as a share of the cost of losing one
SECOND_CHANCE = 0.6  # of the risk of a blind swap, what is left if it can be taken back
PASSING_ON = 0.02  # a card passed to the left may stay in a hand, where it can lose instead
CAUTION = 0.002  # other things being equal, keep


class Heuristic(RatingAgent):
    def __init__(self, game: Game) -> None:
        risks = _risks(game)
        power, *effects, right, knock, _ = (step // risks.itemsize for step in risks.strides)
        players = game.num_players
        # Subjects: each seat's card from one's own on, the top of the deck, and then these.
        deck, no_card, given, given_to = range(players, players + 4)
        self._given_to = given_to

        self._sums = Sums(game, given_to + 1)
        weights, at = self._sums.weights.T, self._sums.at
        values = np.arange(1, card.VALUES + 1)
        for number, name in enumerate(POWERS):
            if name in card.DINOSAURS:
                weights[at["dinosaurs"][0, card.DINOSAURS.index(name)], :given_to] = number * power
        for value, step in zip(EFFECTS, effects, strict=True):
            weights[at["river"][value - 1], :given_to] = step
        weights[at["known"][players - 2], :given_to] = right * values[:, None]
        weights[at["known"][players - 2], players - 1] = 0  # if robbed, it no longer holds that
        for place, columns in enumerate([at["card"], *at["known"]]):
            weights[columns, place] += values
            weights[[at["high"][place], at["low"][place]], place] = knock, 2 * knock
        weights[at["given"], given] = 1
        for move, place in ("swap left", 1), ("swap deck", deck), ("swap river", given):
            weights[at["moves"][0, card.MOVES.index(move)], given_to] = place

        def rating(action: str) -> tuple[int, int, float]:
            """The card that the action leaves in hand, a shift in the lookup, and a bonus."""
            match action.split():
                case ["keep" | "accept"]:
                    return 0, 0, CAUTION
                case ["show"]:
                    return 0, POWERS.index("shown") * power, 2 * CAUTION
                case ["bury", value] if int(value) in EFFECTS:
                    return 0, -effects[EFFECTS.index(int(value))], 0
                case ["bury", _]:
                    return 0, 0, 0
                case ["swap", "river", value]:
                    return no_card, int(value), 0
                case ["swap", "left"]:
                    return 1, 0, PASSING_ON
                case ["swap", "deck"]:
                    return deck, 0, 0
                case ["steal", distance]:
                    return int(distance), 0, PASSING_ON
                case ["take", "back"]:
                    return given_to, 0, 0
            return no_card, 0, -DRAFT_ORDER.index(action.removeprefix("pick "))

        super().__init__(-risks, *zip(*map(rating, game.actions), strict=True))

    def _keys(self, observation: Bytes) -> Indices:
        keys = self._sums(observation)
        size = len(observation)
        keys[self._given_to] = keys.take(keys[self._given_to] * size + np.arange(size))
        return keys


def _risks(game: Game) -> NDArray[np.float64]:
    """By power, the River's count of each effect, the card on the right or 0, and KNOWLEDGE."""
    counts = range(game.fields["river"].bound + 1)
    axes = (range(len(POWERS)), *[counts] * len(EFFECTS), range(card.VALUES + 1))
    seen = _risk_of_holding(game, *np.ix_(*axes, range(1, card.VALUES + 1)))
    risks = np.empty(seen.shape[:-1] + KNOWLEDGE)
    risks[..., 1:] = seen[..., None, :]
    low = card.LOWEST_KNOCK - 1
    for knock, possible in enumerate([seen, seen[..., low:], seen[..., :low]]):
        risks[..., knock, 0] = possible.mean(axis=-1)
    risks[POWERS.index("injured_edmontosaurus"), ..., 0] *= SECOND_CHANCE
    return risks


def _risk_of_holding(game: Game, power: Indices, *situation: Indices) -> NDArray[np.float64]:
    """Roughly the chance of losing a life. The arguments broadcast against each other."""
    *river, right, printed = situation
    has = {name: power == number for number, name in enumerate(POWERS)}
    rivals = game.num_players - 1
    in_a_hand = 1 - (1 - 1 / card.VALUES) ** rivals
    night, earthquake, glaciation, hurricane = (
        np.where(
            (count > 0) | (right == effect) | (printed == effect) & ~has["saltasaurus"],
            1,
            in_a_hand,
        )
        for effect, count in zip(EFFECTS, river, strict=True)
    )
    iguanodon = game.options["ruleset"]["iguanodon"]
    bonus = iguanodon["bonus"] * (has["iguanodon"] & np.isin(printed, iguanodon["cards"]))
    bonus = bonus + card.SHOW_BONUS * has["shown"]

    def risk(worth: Any, rival: Any, skull: int) -> NDArray[np.float64]:
        value = worth + bonus + skull * has["pachycephalosaurus"]
        under = np.clip((value - 1) / (card.VALUES + 1), 0, 1)  # the chance that a hand is lower
        first, second, third = _places(rivals - 1, under, np.where(rival, rival < value, under))
        # A Glaciation spares the lowest, and a Hurricane takes one more.
        hit = (1 - glaciation) * (first + hurricane * second)
        hit += glaciation * (second + hurricane * third)
        return hit * (1 - earthquake * ((value >= card.SHAKEN_FROM) & (value <= card.SHAKEN_TO)))

    dark = [np.where(c == card.METEORITE, card.METEORITE_AT_NIGHT, c) for c in (printed, right)]
    total = night * risk(dark[0], dark[1], card.NIGHT_BONUS)
    total += (1 - night) * risk(printed, right, card.DAY_BONUS)
    thrives = has["baby_parasaurolophus"] & (printed == card.METEORITE)
    return total - EXTRA_LIFE * thrives * (1 - total)


def _places(strangers: int, under: Any, right_under: Any) -> list[NDArray[np.float64]]:
    """The chances of being lowest, second and third, given each rival's of being lower."""
    exactly = [
        comb(strangers, k) * under**k * (1 - under) ** max(strangers - k, 0) for k in range(3)
    ]
    return [
        (1 - right_under) * without + right_under * beside
        for without, beside in zip(exactly, [0, *exactly[:2]], strict=True)
    ]
