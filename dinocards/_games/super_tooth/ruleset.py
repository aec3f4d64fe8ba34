"""Checking and printing a ruleset of Super Tooth."""

import re
from collections.abc import Mapping
from typing import Any

from dinocards._games.super_tooth import cards as card
from dinocards._kit import rulesets
from dinocards._kit.rulesets import toml_key, toml_value
from dinocards._util import checks

NAME = "super_tooth"
MAX_TOKENS = 250
MAX_SPECIES = card.MAX_KINDS - len(card.EVENTS)


def checked(ruleset: Mapping[Any, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    keys = ("game", "target", "exchange", "plant_eaters", "meat_eaters", "events")
    given = rulesets.over_defaults(ruleset, defaults, keys)
    taken = {"draw", *card.EVENTS}
    plants = {
        name: _plant_eater(name, entry)
        for name, entry in _species(given, "plant_eaters", card.MAX_PLANTS, taken).items()
    }
    meats = {
        name: _meat_eater(name, entry, plants)
        for name, entry in _species(given, "meat_eaters", MAX_SPECIES - len(plants), taken).items()
    }
    events = rulesets.section(given, "events", card.EVENTS, keys)
    result = {
        "game": NAME,
        "target": _token_table(given["target"], "target", "players", 2, card.MAX_PLAYERS),
        "exchange": _exchange(given["exchange"], "exchange"),
        "plant_eaters": plants,
        "meat_eaters": meats,
        "events": {name: _count(events.get(name, 0), f"events.{name}") for name in card.EVENTS},
    }
    chasers = [name for name, entry in plants.items() if "chases" in entry]
    if len(chasers) > 1:
        raise ValueError(f"at most one plant-eater chases, not {' and '.join(chasers)}")
    if not any(entry["count"] for entry in plants.values()):
        raise ValueError("plant_eaters must have at least one card")
    if (cards := sum(deck(result).values())) > card.MAX_CARDS:
        raise ValueError(f"the deck has {cards} cards; the limit is {card.MAX_CARDS}")
    return result


def deck(ruleset: Mapping[str, Any]) -> dict[str, int]:
    """The number of cards of each kind, in the order of the kinds."""
    species = ruleset["plant_eaters"] | ruleset["meat_eaters"]
    return ruleset["events"] | {name: entry["count"] for name, entry in species.items()}


def exchange_rates(ruleset: Mapping[str, Any], plant: str) -> dict[int, int]:
    """The tokens for each size of set."""
    rates = ruleset["plant_eaters"][plant].get("exchange", ruleset["exchange"])
    return {int(size): tokens for size, tokens in rates.items()}


def _species(given: Mapping[str, Any], key: str, most: int, taken: set[str]) -> dict[str, Any]:
    table = checks.mapping(given[key], key)
    if len(table) > most:
        raise ValueError(
            f"{key} has {len(table)} species; the limits are {card.MAX_PLANTS} plant-eaters "
            f"and {MAX_SPECIES} species in all"
        )
    species = {}
    for written, entry in table.items():
        name = rulesets.card_name(written)
        if name in taken:
            raise ValueError(
                f"the card name {name!r} is taken: names must differ from each other, "
                "from the events and from 'draw'"
            )
        taken.add(name)
        species[name] = entry
    return dict(sorted(species.items()))


def _count(value: object, what: str) -> int:
    return checks.integer(value, 0, card.MAX_CARDS, what)


def _plant_eater(name: str, entry: object) -> dict[str, Any]:
    what = f"plant_eaters.{name}"
    given = checks.keyed(entry, ("count", "chases", "exchange"), what)
    result: dict[str, Any] = {"count": _count(given.get("count"), f"{what}.count")}
    if checks.boolean(given.get("chases", False), f"{what}.chases"):
        result["chases"] = True
    if "exchange" in given:
        result["exchange"] = _exchange(given["exchange"], f"{what}.exchange")
    return result


def _meat_eater(name: str, entry: object, plants: Mapping[str, Any]) -> dict[str, Any]:
    what = f"meat_eaters.{name}"
    given = checks.keyed(entry, ("count", "eats"), what)
    diet = checks.items(given.get("eats"), f"{what}.eats", card.MAX_PLANTS)
    return {
        "count": _count(given.get("count"), f"{what}.count"),
        "eats": sorted(
            {checks.choice(each, plants, f"plant-eater in {what}.eats") for each in diet}
        ),
    }


def _exchange(table: object, what: str) -> dict[str, int]:
    if len(checks.mapping(table, what)) > card.MAX_SET_SIZES:
        raise ValueError(f"{what} may list at most {card.MAX_SET_SIZES} sizes of set")
    return _token_table(table, what, "matching cards", 1, card.MAX_CARDS)


def _token_table(table: object, what: str, keys: str, low: int, high: int) -> dict[str, int]:
    """Keys are text, as they are in TOML and JSON."""
    numbers: dict[int, int] = {}
    for key, tokens in checks.mapping(table, what).items():
        digits = isinstance(key, str) and re.fullmatch(r" *[0-9]{1,9} *", key)
        number = checks.integer(int(key) if digits else key, low, high, f"a key of {what} ({keys})")
        if number in numbers:
            raise ValueError(f"{what} has the key {number} twice")
        numbers[number] = checks.integer(tokens, 1, MAX_TOKENS, f"{what}.{number} (tokens)")
    return {str(number): numbers[number] for number in sorted(numbers)}


def as_toml(ruleset: Mapping[str, Any], defaults: Mapping[str, Any]) -> str:
    def comment(key: str, meaning: str, assumed: str) -> str:
        is_default = ruleset[key] == defaults[key]
        return f"# {meaning}. ASSUMED{assumed}" if is_default else f"# {meaning}"

    lines = [
        "# Super Tooth. A top-level key or table that is left out keeps its default; one that is "
        "given\n# replaces the default whole.",
        f'game = "{NAME}"',
        f"target = {toml_value(ruleset['target'])}  # players = tokens to win",
        f"exchange = {toml_value(ruleset['exchange'])}  "
        + comment("exchange", "matching cards = tokens", ""),
    ]
    for key, meaning, assumed in (
        (
            "plant_eaters",
            "Each may have an `exchange` of its own",
            "all but the Triceratops's role",
        ),
        ("meat_eaters", "What each can be fed", "names, counts and diets"),
        ("events", "Cards of each event", "the counts"),
    ):
        lines += ["", comment(key, meaning, f": {assumed}"), f"[{key}]"]
        lines += [f"{toml_key(name)} = {toml_value(entry)}" for name, entry in ruleset[key].items()]
    return "\n".join(lines) + "\n"
