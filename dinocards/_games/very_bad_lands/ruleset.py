"""Checking and printing a ruleset of Very Bad Lands.

A checked ruleset has `powers` and `second_roster` only where they say something new, and has the
Iguanodon's bonus as `iguanodon` wherever that can hold it. So equal games have equal fingerprints.
"""

from collections.abc import Collection, Mapping
from typing import Any

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.powers import MAX_BONUS, Entry, checked_entry
from dinocards._kit import rulesets
from dinocards._kit.rulesets import toml_key, toml_value
from dinocards._util import checks

NAME = "very_bad_lands"
MAX_LIVES = 250
MAX_ROSTER = 100
assert MAX_ROSTER * card.MAX_BOXES < 256  # a roster is counted in bytes
ONE_BOX_SERVES = 6
ASSUMED_POWERS = {
    "iguanodon": "its bonus is all of its power",
    "spinosaurus": "no power",
    "tyrannosaurus": "only the Oviraptor may swap with it",
}
_KEYS = ("game", "lives", "max_lives", "boxes", "roster", "second_roster", "iguanodon", "powers")
# They would read as the option `dinosaurs`, or as another cause in the event of a Reveal.
_RESERVED_NAMES = (
    "none",
    "draft",
    "deal",
    "earthquake",
    "glaciation",
    "hurricane",
    "lowest",
    "venom",
)


def checked(ruleset: Mapping[Any, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    usual = defaults["powers"]
    given = rulesets.over_defaults(ruleset, {**defaults, "powers": {}}, _KEYS)
    max_lives = checks.integer(given["max_lives"], 1, MAX_LIVES, "max_lives")
    result: dict[str, Any] = {
        "game": NAME,
        "lives": checks.integer(given["lives"], 1, max_lives, "lives (at most max_lives)"),
        "max_lives": max_lives,
    }
    if given.get("boxes") is not None:
        result["boxes"] = checks.integer(given["boxes"], 1, card.MAX_BOXES, "boxes")

    entries = _entries(given["powers"], usual)
    names = dict.fromkeys([*usual, *entries])
    result["roster"] = _roster(given["roster"], "roster", names)
    if given.get("second_roster") is not None:
        second = _roster(given["second_roster"], "second_roster", names)
        result |= {"second_roster": second} if second != result["roster"] else {}
    if short_form := _iguanodon(given, entries.get("iguanodon"), usual["iguanodon"]):
        result["iguanodon"] = short_form
        entries.pop("iguanodon", None)
    if changed := {name: entry for name, entry in entries.items() if entry != usual.get(name)}:
        result["powers"] = changed
    return result


def _entries(given: object, usual: Mapping[str, Entry]) -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    for written, entry in checks.mapping(given, "powers").items():
        name = rulesets.card_name(written)
        if name in _KEYS and name not in usual:
            raise ValueError(
                f"the key {name!r} is inside [powers]; move it above the first [table]"
            )
        if name in entries or name in _RESERVED_NAMES:
            raise ValueError(
                f"the name {name!r} in powers is taken: names must differ from each other, and "
                f"from {', '.join(_RESERVED_NAMES)}"
            )
        entries[name] = checked_entry(entry, f"powers.{name}")
        if len(usual.keys() | entries.keys()) > card.MAX_SPECIES:
            raise ValueError(
                f"powers has too many new Dinosaurs; the limit is {card.MAX_SPECIES} in all, "
                f"with the {len(usual)} of the first box"
            )
    return dict(sorted(entries.items()))


def _roster(given: object, what: str, names: Collection[str]) -> list[str]:
    listed = checks.items(given, what, MAX_ROSTER)
    return sorted(checks.choice(name, names, "Dinosaur") for name in listed)


def _iguanodon(
    given: Mapping[str, Any], entry: Entry | None, usual: Entry
) -> dict[str, Any] | None:
    """The short form of its powers, if it has one. `entry` is what `powers` says of it."""
    if "iguanodon" not in given:
        return _short_form(usual if entry is None else entry)
    typed = (_short_form(usual) or {}) | rulesets.section(
        given, "iguanodon", ("cards", "bonus"), _KEYS
    )
    cards = checks.items(typed["cards"], "iguanodon.cards", card.VALUES)
    short_form = {
        "cards": sorted({checks.integer(c, 1, card.VALUES, "iguanodon.cards") for c in cards}),
        "bonus": checks.integer(typed["bonus"], -MAX_BONUS, MAX_BONUS, "iguanodon.bonus"),
    }
    if entry not in (None, _long_form(short_form)):
        raise ValueError("[iguanodon] and powers.iguanodon differ; keep one of them")
    return short_form


def _short_form(entry: Entry) -> dict[str, Any] | None:
    if list(entry) != ["card_bonus"] or len(bonuses := set(entry["card_bonus"].values())) > 1:
        return None
    return {"cards": [*map(int, entry["card_bonus"])], "bonus": bonuses.pop()}


def _long_form(short_form: Mapping[str, Any]) -> Entry:
    bonuses = dict.fromkeys(short_form["cards"], short_form["bonus"])
    return checked_entry({"card_bonus": bonuses}, "iguanodon")


def powers_of(ruleset: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Entry]:
    """Every Dinosaur's, in the order of their numbers: the first box, then new ones by name."""
    powers = defaults["powers"] | ruleset.get("powers", {})
    if "iguanodon" in ruleset:
        powers["iguanodon"] = _long_form(ruleset["iguanodon"])
    return powers


def guessed(powers: Mapping[str, Entry], defaults: Mapping[str, Any]) -> dict[str, str]:
    """Those of ASSUMED_POWERS that the ruleset has not corrected."""
    usual = defaults["powers"]
    return {name: guess for name, guess in ASSUMED_POWERS.items() if powers[name] == usual[name]}


def boxes_for(ruleset: Mapping[str, Any], num_players: int) -> int:
    return ruleset.get("boxes", 1 if num_players <= ONE_BOX_SERVES else 2)


def dinosaurs_in(ruleset: Mapping[str, Any], boxes: int) -> list[str]:
    """The rosters of that many boxes, together."""
    return ruleset["roster"] + ruleset.get("second_roster", ruleset["roster"]) * (boxes - 1)


def as_toml(ruleset: Mapping[str, Any], defaults: Mapping[str, Any]) -> str:
    boxes = f"# boxes = 1  # left out: 1 for up to {ONE_BOX_SERVES} players, else 2"
    bound = "  # ASSUMED: none is printed, but observations need a bound"
    is_default = ruleset["max_lives"] == defaults["max_lives"]
    second_roster = ["# second_roster = []  # left out, it repeats the first. ASSUMED"]
    if "second_roster" in ruleset:
        second_roster = _listed("second_roster", ruleset)
    lines = [
        "# Very Bad Lands: T-Rex. Every key but `game` may be left out.",
        f'game = "{NAME}"',
        f"lives = {ruleset['lives']}",
        f"max_lives = {ruleset['max_lives']}{bound if is_default else ''}",
        f"boxes = {ruleset['boxes']}" if "boxes" in ruleset else boxes,
        "",
        "# The Dinosaurs in each box.",
        *_listed("roster", ruleset),
        *second_roster,
        "",
        *_powers_as_toml(ruleset, defaults),
    ]
    return "\n".join(lines) + "\n"


def _listed(key: str, ruleset: Mapping[str, Any]) -> list[str]:
    return [f"{key} = [", *(f"  {toml_value(name)}," for name in ruleset[key]), "]"]


def _powers_as_toml(ruleset: Mapping[str, Any], defaults: Mapping[str, Any]) -> list[str]:
    powers, in_boxes = powers_of(ruleset, defaults), dinosaurs_in(ruleset, card.MAX_BOXES)
    remarks = {name: "in no roster" for name in powers if name not in in_boxes}
    remarks |= {name: f"ASSUMED: {guess}" for name, guess in guessed(powers, defaults).items()}
    lines = []
    if ruleset.get("iguanodon") != _short_form(powers["iguanodon"]):  # a bonus for no card, or of 0
        lines += [f"iguanodon = {toml_value(ruleset['iguanodon'])}", ""]
        del powers["iguanodon"]
    lines += [
        "# An entry replaces that Dinosaur's powers. A new name is a new Dinosaur.",
        "[powers]",
    ]
    for name, entry in powers.items():
        remark = f"  # {remarks[name]}" if name in remarks else ""
        lines.append(f"{toml_key(name)} = {toml_value(entry)}{remark}")
    return lines
