"""Super Tooth by rule of thumb: build up a set, and exchange it once that beats waiting.

Cards are worth more the nearer they bring a set to the exchange that the player needs. An action
is rated by the worth, in tokens, that it adds to the hand or puts within reach. Of the other
hands, only their sizes count: they say what a T-Rex would bring or cost.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards import Game
from dinocards._util.arrays import Indices
from dinocards.agents._heuristics._ratings import RatingAgent, Sums

SLIGHTLY = 0.01
UNCOLLECTED = 0.7  # the share of its worth that a card has while it lies in the Landscape
PACK = 0.3  # the likely cost of a second meat-eater
BLIND_CARD = 0.15  # the worth of an unseen card in the Landscape
THEFT = 0.05  # and of its coming out of a rival's hand
REDEALT_CARD = 0.1  # of each card that a T-Rex would bring
PATIENCE = 0.08  # of waiting for a larger set, if a T-Rex would change nothing
DECISIVE = 1000.0
HORIZON = 4  # needing more tokens than this is like needing all
# Events that add a card come first, and those that upset the table last.
EVENT_ORDER = ("hot_sun", "volcano", "quetzalcoatlus", "egg", "asteroid", "t_rex")
# Whoever burns is not the one to collect, so takes away what would help most.
BURNING = {"quetzalcoatlus": 2.5, "egg": 2.0, "hot_sun": 2.0}  # in blind cards

MAX_CARDS, MAX_LANDSCAPE = 255, 4  # in a deck, and face up under Hot Sun
_COUNTS = np.arange(MAX_CARDS + MAX_LANDSCAPE + 2)
Rating = tuple[int, Any]  # a subject, and a rating for each of its keys


class Tables(NamedTuple):
    plants: int
    target: int
    level: int  # the hand's key if it is of the average size
    starts: Indices  # by plant-eater and then by tokens: its first key
    prizes: Indices  # by a plant-eater's key: the Landscape's, if that is the best to collect
    cash: Indices  # by a plant-eater's key: the tokens that its cards in hand would fetch


class Heuristic(RatingAgent):
    """The subjects are each plant-eater, the Landscape as a whole, and the hand as a whole."""

    def __init__(self, game: Game) -> None:
        ruleset, fields, players = game.options["ruleset"], game.fields, game.num_players
        plants = {name: number for number, name in enumerate(ruleset["plant_eaters"])}
        chasers = [name for name in plants if "chases" in ruleset["plant_eaters"][name]]
        sets = {name: _exchange_rates(ruleset, name) for name in plants}
        self._target = target = fields["tokens"].bound
        landscape, hand = len(plants), len(plants) + 1

        # A plant-eater's key: the tokens needed, its cards in hand, and those in the Landscape.
        aims = [min(tokens, target) for tokens in (*range(1, HORIZON + 1), target)]
        shape = (len(aims), fields["hand"].bound + 1, MAX_LANDSCAPE + 1)
        aim, held, there = np.indices(shape).reshape(3, -1)
        firsts = np.arange(len(plants)) * len(held)
        aim_by_tokens = np.clip(target - 1 - np.arange(target + 1), 0, HORIZON)
        self._starts = firsts[:, None] + aim_by_tokens * shape[1] * shape[2]
        worth = {name: np.array([_worth(sets[name], each) for each in aims]) for name in plants}

        def gain(name: str, before: Any, after: Any) -> NDArray[np.float64]:
            """From holding `before` more cards of this name to holding `after` more."""
            start, end = np.maximum(held + before, 0), np.maximum(held + after, 0)
            return worth[name][aim, end] - worth[name][aim, start]

        # The Landscape's key: the best that could be collected, and its number of meat-eaters.
        prizes, ranks = np.unique([gain(name, 0, there) for name in plants], return_inverse=True)
        self._prizes = ranks.ravel() * (MAX_LANDSCAPE + 1)
        ignoring = PACK * (np.arange(MAX_LANDSCAPE + 1) > 1) - prizes[:, None]

        # The hand's key: the cards that it is short of the average, and whether exchanging wins.
        self._cash = np.concatenate([_cash(sets[name])[held] for name in plants])
        most = fields["hand_sizes"].bound * (players - 1)
        self._level = 2 * most
        short, wins = np.indices((2 * most + 1, 2)).reshape(2, -1)
        redeal = REDEALT_CARD * np.clip((short - most) / players, -4, 4)

        self._sums = sums = Sums(game, len(plants) + 3)
        on_table = sums.at["landscape"][len(ruleset["events"]) :]
        for plant in plants.values():
            sums.weights[plant, [sums.at["hand"][plant], on_table[plant]]] = shape[2], 1
        sums.weights[landscape, on_table[len(plants) :]] = 1
        sums.weights[hand, sums.at["hand_sizes"]] = 2 * (1 - players), *[2] * (players - 1)
        sums.weights[-1, sums.at["tokens"][0]] = 1

        def always(value: float) -> Rating:
            return hand, np.full(len(wins), value)

        def meal(name: str, source: str) -> Rating:
            spared = UNCOLLECTED * gain(name, there, there - 1) + 2 * SLIGHTLY
            if source == "hand":
                return plants[name], np.where(there, spared, gain(name, 0, -1)) - SLIGHTLY
            return plants[name], spared

        def rating(action: str) -> Rating:
            match action.split():
                case ["collect", name, amount]:
                    return plants[name], gain(name, 0, int(amount)) + SLIGHTLY * int(amount)
                case ["exchange", name, size]:
                    tokens = sets[name][int(size)]
                    full = tokens == max(sets[name].values())  # so there is nothing to wait for
                    return plants[name], gain(name, 0, -int(size)) + tokens + PATIENCE * full
                case ["done"]:
                    return hand, np.where(wins, -DECISIVE, np.minimum(redeal, -SLIGHTLY) + PATIENCE)
                case ["feed", _, name, source]:
                    return meal(name, source)
                case ["chase", _, source]:
                    return meal(chasers[0], source)
                case ["ignore"]:
                    return landscape, ignoring.ravel()
                case ["hatch", name] if name in plants:
                    return plants[name], gain(name, 0, there + 1)
                case ["hatch", "t_rex"]:
                    return hand, redeal
                case ["hatch", "hot_sun"]:
                    return always(BLIND_CARD + SLIGHTLY)
                case ["hatch" | "snatch", "draw"]:
                    return always(BLIND_CARD)
                case ["snatch", distance] if distance != "+0":
                    return always(BLIND_CARD + THEFT)
                case ["burn", name] if name in plants:
                    return plants[name], BLIND_CARD * there
                case ["burn", "t_rex"]:
                    return hand, -3 * redeal
                case ["burn", name]:
                    return always(BLIND_CARD * BURNING.get(name, 0))
                case ["resolve", event]:
                    return always(-EVENT_ORDER.index(event))
            return always(-DECISIVE)

        subjects, lookups = zip(*map(rating, game.actions), strict=True)
        offsets = np.cumsum([0, *map(len, lookups[:-1])]) - np.append(firsts, [0, 0]).take(subjects)
        super().__init__(np.concatenate(lookups), subjects, offsets, np.zeros(len(subjects)))

    def _tables(self) -> Tables:
        starts = self._starts
        return Tables(
            len(starts), self._target, self._level, starts.ravel(), self._prizes, self._cash
        )

    @staticmethod
    def _finish_keys(keys: Any, observation: Any, tables: Tables) -> None:
        landscape, hand, tokens = tables.plants, tables.plants + 1, keys[tables.plants + 2]
        prize, cash = 0, tokens
        for plant in range(tables.plants):
            key = keys[plant] + tables.starts[plant * (tables.target + 1) + tokens]
            keys[plant] = key
            prize, cash = np.maximum(prize, tables.prizes[key]), cash + tables.cash[key]
        keys[landscape] += prize
        keys[hand] += tables.level + (cash >= tables.target)


def _worth(sets: dict[int, int], needed: int) -> NDArray[np.float64]:
    """Of each number of matching cards: half of the best-paying set is worth a quarter of it."""
    size = max(sets, key=lambda size: min(sets[size], needed) / size, default=1)
    whole, rest = np.divmod(_COUNTS, size)
    return min(sets.get(size, 0), needed) * (whole + (rest / size) ** 2)


def _cash(sets: dict[int, int]) -> Indices:
    """The most tokens that each number of matching cards can be exchanged for."""
    most = [0]
    for cards in range(1, len(_COUNTS)):
        most.append(max([0, *(pay + most[cards - n] for n, pay in sets.items() if n <= cards)]))
    return np.array(most)


def _exchange_rates(ruleset: dict[str, Any], plant: str) -> dict[int, int]:
    """The tokens for each size of set."""
    rates = ruleset["plant_eaters"][plant].get("exchange", ruleset["exchange"])
    return {int(size): tokens for size, tokens in rates.items()}
