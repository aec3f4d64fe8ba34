"""Checking and printing a ruleset of Very Bad Lands."""

from collections.abc import Mapping
from typing import Any

from dinocards._games.very_bad_lands.cards import DINOSAURS, MAX_BOXES, VALUES
from dinocards._kit import rulesets
from dinocards._util import checks

NAME = "very_bad_lands"
MAX_LIVES = 250
MAX_ROSTER = 100
MAX_BONUS = 100
ONE_BOX_SERVES = 6
ASSUMED_POWERS = {
    "iguanodon": "its bonus is all of its power",
    "spinosaurus": "no power",
    "tyrannosaurus": "only the Oviraptor may swap with it",
}


def checked(ruleset: Mapping[Any, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    keys = ("game", "lives", "max_lives", "boxes", "roster", "iguanodon")
    given = rulesets.over_defaults(ruleset, defaults, keys)
    max_lives = checks.integer(given["max_lives"], 1, MAX_LIVES, "max_lives")
    result: dict[str, Any] = {
        "game": NAME,
        "lives": checks.integer(given["lives"], 1, max_lives, "lives (at most max_lives)"),
        "max_lives": max_lives,
    }
    if given.get("boxes") is not None:
        result["boxes"] = checks.integer(given["boxes"], 1, MAX_BOXES, "boxes")
    roster = checks.items(given["roster"], "roster", MAX_ROSTER)
    result["roster"] = sorted(checks.choice(name, DINOSAURS, "Dinosaur") for name in roster)

    power = rulesets.section(given, "iguanodon", ("cards", "bonus"), keys)
    power = defaults["iguanodon"] | power
    cards = checks.items(power["cards"], "iguanodon.cards", VALUES)
    result["iguanodon"] = {
        "cards": sorted({checks.integer(card, 1, VALUES, "iguanodon.cards") for card in cards}),
        "bonus": checks.integer(power["bonus"], -MAX_BONUS, MAX_BONUS, "iguanodon.bonus"),
    }
    return result


def boxes_for(ruleset: Mapping[str, Any], num_players: int) -> int:
    return ruleset.get("boxes", 1 if num_players <= ONE_BOX_SERVES else 2)


def as_toml(ruleset: Mapping[str, Any], defaults: Mapping[str, Any]) -> str:
    second_box = "ASSUMED: the second box repeats the first"
    boxes = f"# boxes = 1  # left out: 1 for up to {ONE_BOX_SERVES} players, else 2. {second_box}"
    if "boxes" in ruleset:
        boxes = f"boxes = {ruleset['boxes']}  # {second_box}"
    bound = "  # ASSUMED: none is printed, but observations need a bound"
    is_default = ruleset["max_lives"] == defaults["max_lives"]
    roster = [
        f'  "{name}",' + (f"  # ASSUMED: {ASSUMED_POWERS[name]}" if name in ASSUMED_POWERS else "")
        for name in ruleset["roster"]
    ]
    lines = [
        "# Very Bad Lands: T-Rex. Every key but `game` may be left out.",
        f'game = "{NAME}"',
        f"lives = {ruleset['lives']}",
        f"max_lives = {ruleset['max_lives']}{bound if is_default else ''}",
        boxes,
        "",
        "# The Dinosaurs in one box.",
        "roster = [",
        *roster,
        "]",
        "",
        "[iguanodon]",
        f"cards = {ruleset['iguanodon']['cards']}  # printed values that get the bonus",
        f"bonus = {ruleset['iguanodon']['bonus']}",
    ]
    return "\n".join(lines) + "\n"
