"""Very Bad Lands by rule of thumb: end the turn with the card least likely to cost a life.

The risk of a card allows for the player's own power, the effects in the River, and the card of
the player on the right, if that is known. It takes every other hand for a random card, and
ignores lives and the others' powers.
"""

import tomllib
from collections.abc import Sequence
from math import comb
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards import Game
from dinocards._util.arrays import Indices
from dinocards.agents._heuristics._ratings import RatingAgent, Sums

# What any player knows of the rules.
VALUES = 11
METEORITE, METEORITE_AT_NIGHT = 1, 12
EFFECTS = 11, 8, 3, 7  # at the Reveal: Night, Earthquake, Glaciation and Hurricane
LOWEST_KNOCK = 6
SHAKEN_FROM, SHAKEN_TO = 5, 7  # the values that an Earthquake protects
MOVES = ("keep", "show", "bury", "swap river", "swap left", "swap deck", "steal", "take back")

Entry = dict[str, Any]  # a Dinosaur's powers

# In the draft, what each kind of power is worth; for a number, what each point of it is. It ranks
# the first box by how often each Dinosaur survives when this player holds all four seats.
MERITS = {
    **{"show_bonus": 2.75, "venom": 10, "day_bonus": 3, "night_bonus": 1.5, "card_bonus": 0.8},
    **{"silences_card": 7, "protected_by_river": 66, "steals": 5, "gains_life_with": 4},
    **{"refuses_swaps": 3, "takes_back": 2, "buries": 1},
}
IGUANODON_MERIT = 8  # whatever bonus `[iguanodon]` gives it
# What is known of a card: whether it knocked (unheard, high, low), and its value or 0.
KNOWLEDGE = (3, VALUES + 1)

EXTRA_LIFE = 0.5  # as a share of the cost of losing one
SECOND_CHANCE = 0.6  # of the risk of a blind swap, what is left if it can be taken back
PASSING_ON = 0.02  # a card passed to the left may stay in a hand, where it can lose instead
CAUTION = 0.002  # other things being equal, keep


class Holder(NamedTuple):
    """The powers that change what a card is worth to its holder."""

    card_bonus: tuple[int, ...]  # by printed value, with the bonus for showing if it shows
    gains_life_with: tuple[bool, ...]  # by printed value
    day_bonus: int
    night_bonus: int
    silences_card: bool
    takes_back: bool

    @classmethod
    def of(cls, entry: Entry, *, shown: bool = False) -> "Holder":
        values, for_showing = range(VALUES + 1), entry.get("show_bonus", 0) * shown
        return cls(
            tuple(entry.get("card_bonus", {}).get(str(each), 0) + for_showing for each in values),
            tuple(each in entry.get("gains_life_with", ()) for each in values),
            *(entry.get(kind, 0) for kind in cls._fields[2:]),
        )


class Tables(NamedTuple):
    given_to: int  # the last subject
    victims: int  # the seats that a thief who can take its card back may have robbed, or 0
    # Entries of an observation:
    stole: int
    robbed: int  # the first, which is the observer's
    known: int  # the first, which is of the seat on its left


class Heuristic(RatingAgent):
    def __init__(self, game: Game) -> None:
        # The text leaves an Iguanodon out of `powers` if its bonus is 0 or for no card.
        entries = tomllib.loads(game.ruleset_text())["powers"]
        powers = {name: entries.get(name, {}) for name in game.groupings()["dinosaur"].labels[1:]}
        plain, showing = ([Holder.of(e, shown=s) for e in powers.values()] for s in (False, True))
        holders = list(dict.fromkeys([Holder.of({}), *plain, *showing]))
        risks = _risks(game, holders)
        holder, *effects, right, knock, _ = (step // risks.itemsize for step in risks.strides)
        players = game.num_players
        # Subjects: each seat's card from one's own on, the top of the deck, and then these.
        deck, no_card, given, shown, given_to = range(players, players + 5)
        self._given_to = given_to
        self._returns_thefts = any({"steals", "takes_back"} <= set(e) for e in powers.values())

        self._sums = Sums(game, given_to + 1)
        weights, at = self._sums.weights.T, self._sums.at
        values = np.arange(1, VALUES + 1)
        for column, usual in zip(at["dinosaurs"][0], plain, strict=True):
            weights[column, :given_to] = holders.index(usual) * holder
        for value, step in zip(EFFECTS, effects, strict=True):
            weights[at["river"][value - 1], :given_to] = step
        weights[at["known"][players - 2], :given_to] = right * values[:, None]
        weights[at["known"][players - 2], players - 1] = 0  # if robbed, it no longer holds that
        for place, columns in enumerate([at["card"], *at["known"]]):
            weights[columns, place] += values
            weights[[at["high"][place], at["low"][place]], place] = knock, 2 * knock
        weights[at["given"], given] = 1
        weights[:, shown] = weights[:, 0]
        weights[at["dinosaurs"][0], shown] = [holders.index(each) * holder for each in showing]
        for move, place in ("swap left", 1), ("swap deck", deck), ("swap river", given):
            weights[at["moves"][0, MOVES.index(move)], given_to] = place
        merits = {name: _merit(entry) for name, entry in powers.items()}
        if "iguanodon" in game.options["ruleset"] and powers["iguanodon"]:
            merits["iguanodon"] = IGUANODON_MERIT

        def rating(action: str) -> tuple[int, int, float]:
            """The card that the action leaves in hand, a shift in the lookup, and a bonus."""
            match action.split():
                case ["keep" | "accept"]:
                    return 0, 0, CAUTION
                case ["show"]:
                    return shown, 0, 2 * CAUTION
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
            return no_card, 0, merits[action.removeprefix("pick ")]

        super().__init__(-risks, *zip(*map(rating, game.actions), strict=True))

    def _tables(self) -> Tables:
        at = self._sums.at
        victims = (len(at["robbed"]) - 1) * self._returns_thefts
        stole = at["moves"][0, MOVES.index("steal")]
        return Tables(self._given_to, victims, stole, at["robbed"][0], at["known"][0, 0])

    @staticmethod
    def _finish_keys(keys: Any, observation: Any, tables: Tables) -> None:
        """The last sum says where the seat's old card went. Its key is that of the card there."""
        place = keys[tables.given_to]
        if tables.victims:
            victim = np.int64(1)  # the first robbed seat whose card it knows
            for seat in range(tables.victims, 0, -1):
                known, first = 0, tables.known + (seat - 1) * VALUES
                for entry in range(first, first + VALUES):
                    known = known | observation[entry]
                likely = np.int64(known & observation[tables.robbed + seat])
                victim = victim + (seat - victim) * likely
            place = place + victim * observation[tables.stole]
        key = 0
        for subject in range(tables.given_to):
            key = key + keys[subject] * (place == subject)
        keys[tables.given_to] = key


def _merit(entry: Entry) -> float:
    points = entry | {
        "show_bonus": max(entry.get("show_bonus", 0), 0),  # nobody has to show
        "card_bonus": sum(entry.get("card_bonus", {}).values()),
        "protected_by_river": 1 / max(entry.get("protected_by_river", np.inf), 5),
        "gains_life_with": len(entry.get("gains_life_with", ())),
    }
    return sum(MERITS.get(kind, 0) * amount for kind, amount in points.items())


def _risks(game: Game, holders: Sequence[Holder]) -> NDArray[np.float64]:
    """By holder, the River's count of each effect, the card on the right or 0, and KNOWLEDGE."""
    counts = range(game.fields["river"].bound + 1)
    axes = (range(len(holders)), *[counts] * len(EFFECTS), range(VALUES + 1))
    seen = _risk_of_holding(game, holders, *np.ix_(*axes, range(1, VALUES + 1)))
    risks = np.empty(seen.shape[:-1] + KNOWLEDGE)
    risks[..., 1:] = seen[..., None, :]
    low = LOWEST_KNOCK - 1
    for knock, possible in enumerate([seen, seen[..., low:], seen[..., :low]]):
        risks[..., knock, 0] = possible.mean(axis=-1)
    risks[[bool(each.takes_back) for each in holders], ..., 0] *= SECOND_CHANCE
    return risks


def _risk_of_holding(
    game: Game, holders: Sequence[Holder], holder: Indices, *situation: Indices
) -> NDArray[np.float64]:
    """Roughly the chance of losing a life. The arguments broadcast against each other."""
    *river, right, printed = situation
    powers: Any = Holder._make(map(np.array, zip(*holders, strict=True)))  # each by holder
    rivals = game.num_players - 1
    in_a_hand = 1 - (1 - 1 / VALUES) ** rivals
    night, earthquake, glaciation, hurricane = (
        np.where(
            (count > 0)
            | (right == effect)
            | (printed == effect) & (powers.silences_card[holder] == 0),
            1,
            in_a_hand,
        )
        for effect, count in zip(EFFECTS, river, strict=True)
    )

    def risk(worth: Any, rival: Any, by_time: Any) -> NDArray[np.float64]:
        value = worth + powers.card_bonus[holder, printed] + by_time[holder]
        under = np.clip((value - 1) / (VALUES + 1), 0, 1)  # the chance that a hand is lower
        first, second, third = _places(rivals - 1, under, np.where(rival, rival < value, under))
        # A Glaciation spares the lowest, and a Hurricane takes one more.
        hit = (1 - glaciation) * (first + hurricane * second)
        hit += glaciation * (second + hurricane * third)
        return hit * (1 - earthquake * ((value >= SHAKEN_FROM) & (value <= SHAKEN_TO)))

    dark = [np.where(c == METEORITE, METEORITE_AT_NIGHT, c) for c in (printed, right)]
    total = night * risk(dark[0], dark[1], powers.night_bonus)
    total += (1 - night) * risk(printed, right, powers.day_bonus)
    thrives = powers.gains_life_with[holder, printed]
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
