"""Super Tooth by rule of thumb: build up a set, and exchange it once that beats waiting.

Cards are worth more the nearer they bring a set to the exchange that the player needs. An action
is rated by the worth, in tokens, that it adds to the hand or puts within reach. What the others
hold is ignored.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core.game import Game
from dinocards._core.records import Indices
from dinocards._core.vector import Bytes
from dinocards._games.super_tooth import layout as card
from dinocards._games.super_tooth.ruleset import exchange_table
from dinocards.agents._heuristics._ratings import RatingAgent

STEEPNESS = 2.0  # half a set is worth a quarter of a whole one
WAITING = 1.0  # an unfinished set is worth less, as a T-Rex may scatter it
BLIND_CARD = 0.1  # the worth of an unseen card in the Landscape
THEFT = 0.05  # and of its coming out of a rival's hand
SLIGHTLY = 0.01
DECISIVE = 1000.0
HORIZON = 4  # needing more tokens than this is like needing all
# Those that add a card come first, and those that take the Landscape away last.
EVENT_ORDER = ("hot_sun", "volcano", "quetzalcoatlus", "egg", "t_rex", "asteroid")
# Whoever burns is not the one to collect, and leaves the meat-eaters be.
BURNING = {"egg": 0.25, "quetzalcoatlus": 0.28, "hot_sun": 0.25, "t_rex": 0.05}
HATCHING_SUN = 0.2

Rating = tuple[int, Any]  # a subject, and a rating for each of its keys


class Heuristic(RatingAgent):
    """A plant-eater's key counts the tokens needed, and its cards in hand and in the Landscape."""

    def __init__(self, game: Game) -> None:
        ruleset, fields = game.options["ruleset"], game.fields
        plants = {name: number for number, name in enumerate(ruleset["plant_eaters"])}
        chasers = [name for name in plants if "chases" in ruleset["plant_eaters"][name]]
        sets = {name: exchange_table(ruleset, name) for name in plants}
        self._target = target = fields["tokens"].bound
        shape = (HORIZON + 1, fields["hand"].bound + 1, card.MAX_LANDSCAPE + 1)
        need, held, there = np.indices(shape).reshape(3, -1)
        aims = [min(tokens, target) for tokens in (*range(1, HORIZON + 1), target)]
        worth = {name: np.array([_worth(sets[name], aim) for aim in aims]) for name in plants}

        def gain(name: str, before: Any, after: Any) -> NDArray[np.float64]:
            counts = np.maximum([held + before], 0), np.maximum([held + after], 0)
            return (worth[name][need, counts[1]] - worth[name][need, counts[0]])[0]

        # The two other subjects: the best that could be collected, and whether exchanging wins.
        prize, can_win = len(plants), len(plants) + 1
        prizes, ranks = np.unique([gain(name, 0, there) for name in plants], return_inverse=True)
        self._ranks = ranks.ravel()
        self._cash = np.concatenate([_cash(sets[name])[held] for name in plants])
        firsts = np.arange(len(plants)) * len(held)
        needs = np.clip(target - 1 - np.arange(target + 1), 0, HORIZON)
        self._starts = firsts[:, None] + needs * shape[1] * shape[2]  # (plants, tokens)
        self._columns = np.r_[
            fields["hand"].slice,
            fields["landscape"].slice.start + card.FIRST_PLANT + np.arange(len(plants)),
            fields["tokens"].slice.start,
        ]

        def always(value: float) -> Rating:
            return can_win, [value, value]

        def meal(name: str, source: str) -> Rating:
            if source == "hand":
                return plants[name], gain(name, 0, -1) + SLIGHTLY
            return plants[name], gain(name, there, there - 1) * SPARE + 2 * SLIGHTLY

        def rating(action: str) -> Rating:
            match action.split():
                case ["collect", name, amount]:
                    return plants[name], gain(name, 0, int(amount)) + SLIGHTLY * int(amount)
                case ["exchange", name, size]:
                    return plants[name], gain(name, 0, -int(size)) + sets[name][int(size)]
                case ["done"]:
                    return can_win, [-SLIGHTLY, -DECISIVE]
                case ["feed", _, name, source]:
                    return meal(name, source)
                case ["chase", _, source]:
                    return meal(chasers[0], source)
                case ["ignore"]:
                    return prize, -prizes
                case ["hatch", name] if name in plants:
                    return plants[name], gain(name, 0, there + 1)
                case ["hatch", "hot_sun"]:
                    return always(HATCHING_SUN)
                case ["burn", name] if name in plants:
                    return plants[name], BLIND_CARD * there
                case ["burn", name]:
                    return always(BURNING.get(name, 0))
                case ["hatch" | "snatch", "draw"]:
                    return always(BLIND_CARD)
                case ["snatch", distance] if distance != "+0":
                    return always(BLIND_CARD + THEFT)
                case ["resolve", event]:
                    return always(-EVENT_ORDER.index(event))
            return always(-DECISIVE)

        subjects, tables = zip(*map(rating, game.actions), strict=True)
        offsets = np.cumsum([0, *map(len, tables[:-1])]) - np.append(firsts, [0, 0]).take(subjects)
        super().__init__(np.concatenate(tables), subjects, offsets, np.zeros(len(subjects)))

    def _keys(self, observation: Bytes) -> Indices:
        plants = len(self._starts)
        seen = observation.T[self._columns].astype(np.int64)
        held, there, tokens = seen[:plants], seen[plants:-1], seen[-1]
        keys = np.empty((plants + 2, len(observation)), np.int64)
        counts = held * (card.MAX_LANDSCAPE + 1) + there
        counts = np.add(counts, self._starts.take(tokens, axis=1), out=keys[:plants])
        keys[-2] = self._ranks.take(counts).max(axis=0)
        keys[-1] = self._cash.take(counts).sum(axis=0) + tokens >= self._target
        return keys

SPARE=1.0
_COUNTS = np.arange(card.MAX_CARDS + card.MAX_LANDSCAPE + 2)


def _worth(sets: dict[int, int], needed: int) -> NDArray[np.float64]:
    """Of each number of matching cards, on the way to the set that pays best for each card."""
    size = max(sets, key=lambda size: min(sets[size], needed) / size, default=1)
    whole, rest = np.divmod(_COUNTS, size)
    return min(sets.get(size, 0), needed) * (whole + WAITING * (rest / size) ** STEEPNESS)


def _cash(sets: dict[int, int]) -> Indices:
    """The most tokens that each number of matching cards can be exchanged for."""
    most = [0]
    for cards in range(1, len(_COUNTS)):
        most.append(max([0, *(pay + most[cards - n] for n, pay in sets.items() if n <= cards)]))
    return np.array(most)
