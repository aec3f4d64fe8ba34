"""The Dinosaurs' powers as ruleset data: checking them, and turning them into numbers."""

import re
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

from dinocards._games.very_bad_lands import cards as card
from dinocards._util import checks

MAX_BONUS = 100
# Every Disaster of both boxes, at Night.
MAX_RIVER = card.MAX_BOXES * (sum(range(2, card.VALUES + 1)) + card.METEORITE_AT_NIGHT)

Entry = dict[str, Any]  # one Dinosaur's powers by kind, without those that it lacks
_VALUES = {checks.normal(name): value for value, name in card.DISASTERS.items()}


def printed_value(given: object, what: str) -> int:
    """From a number, digits, or a Disaster's name."""
    if isinstance(given, str) and not re.fullmatch(r" *-?[0-9]{1,9} *", given):
        return _VALUES[checks.choice(given, _VALUES, f"Disaster (or printed value) in {what}")]
    return checks.integer(int(given) if isinstance(given, str) else given, 1, card.VALUES, what)


def _bonus(given: object, what: str) -> int:
    return checks.integer(given, -MAX_BONUS, MAX_BONUS, what)


def _river_total(given: object, what: str) -> int:
    return checks.integer(given, 0, MAX_RIVER, what)


def _cards(given: object, what: str) -> list[int]:
    return sorted({printed_value(each, what) for each in checks.items(given, what, card.VALUES)})


def _bonus_by_card(given: object, what: str) -> dict[str, int]:
    """Keys are text, as they are in TOML and JSON."""
    bonuses: dict[int, int] = {}
    for key, bonus in checks.mapping(given, what).items():
        if (value := printed_value(key, f"a key of {what}")) in bonuses:
            raise ValueError(f"{what} has the card {value} twice")
        bonuses[value] = _bonus(bonus, f"{what}.{value}")
    return {str(value): bonuses[value] for value in sorted(bonuses) if bonuses[value]}


# Each kind of power with its check, in the order of play. It is a field of `state.Powers` too.
KINDS: dict[str, Callable[[object, str], Any]] = {
    "show_bonus": _bonus,
    "buries": checks.boolean,
    "steals": checks.boolean,
    "refuses_swaps": checks.boolean,
    "takes_back": checks.boolean,
    "silences_card": checks.boolean,
    "card_bonus": _bonus_by_card,
    "day_bonus": _bonus,
    "night_bonus": _bonus,
    "protected_by_river": _river_total,
    "venom": checks.boolean,
    "gains_life_with": _cards,
}


def checked_entry(given: object, what: str) -> Entry:
    """A power that is 0, false or empty is absent."""
    typed = checks.keyed(given, KINDS, what)
    entry = {kind: KINDS[kind](typed[kind], f"{what}.{kind}") for kind in KINDS if kind in typed}
    entry = {kind: value for kind, value in entry.items() if value}
    for value, night, shown in product(range(1, card.VALUES + 1), (False, True), (False, True)):
        total = card.METEORITE_AT_NIGHT if night and value == card.METEORITE else value
        total += entry.get("card_bonus", {}).get(str(value), 0)
        total += entry.get("night_bonus" if night else "day_bonus", 0)
        total += entry.get("show_bonus", 0) * shown
        if not card.LOWEST_VALUE <= total <= card.HIGHEST_VALUE:
            raise ValueError(
                f"the bonuses of {what} can add up to a value of {total}, with a {value} "
                f"{'at Night' if night else 'by day'}; a value must be from "
                f"{card.LOWEST_VALUE} to {card.HIGHEST_VALUE}"
            )
    return entry


def as_numbers(powers: Mapping[str, Entry]) -> dict[str, list[Any]]:
    """The fields of `state.Powers`, for these Dinosaurs in order."""
    entries: list[Entry] = [{}, *powers.values()]
    values = range(card.VALUES + 1)
    return {kind: [entry.get(kind, 0) for entry in entries] for kind in KINDS} | {
        "card_bonus": [[e.get("card_bonus", {}).get(str(v), 0) for v in values] for e in entries],
        "gains_life_with": [[v in e.get("gains_life_with", ()) for v in values] for e in entries],
    }
