"""Where a game of Very Bad Lands starts: the `dinosaurs` option and setups."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.powers import printed_value
from dinocards._games.very_bad_lands.state import STATE, RuleParams
from dinocards._kit.states import States, packed
from dinocards._util import checks

MODES = {"draft": 2, "deal": 1, "none": 0}  # Dinosaurs drawn for each seat

KEYS = ("dinosaurs", "offers", "lives", "first_player", "deck")


def checked_option(
    dinosaurs: object, rules: RuleParams, names: Collection[str]
) -> str | list[str | None]:
    if not isinstance(dinosaurs, str):
        if not isinstance(dinosaurs, list | tuple | np.ndarray):
            raise ValueError(
                f"dinosaurs must be {', '.join(MODES)} or a list with a name per seat, "
                f"not {checks.show(dinosaurs)}"
            )
        return _one_per_seat(dinosaurs, rules.players, names)
    mode = checks.choice(dinosaurs, MODES, "dinosaurs option")
    _check_roster(mode, rules)
    return mode


def _one_per_seat(dinosaurs: object, players: int, names: Collection[str]) -> list[str | None]:
    return [
        None
        if name is None or (isinstance(name, str) and checks.normal(name) == "none")
        else checks.choice(name, names, "Dinosaur")
        for name in checks.items(dinosaurs, "dinosaurs (one per seat)", players, players)
    ]


def _check_roster(mode: str, rules: RuleParams) -> None:
    needed, there = MODES[mode] * rules.players, sum(rules.roster)
    if needed > there:
        remedies = [f"a roster of {-(-needed // rules.boxes)} (a name may repeat)"]
        if rules.boxes == 1 and needed <= 2 * there:
            remedies.append("boxes = 2")
        remedies += [
            f'dinosaurs="{m}"' for m, each in MODES.items() if each * rules.players <= there
        ]
        raise ValueError(
            f"the {mode} for {rules.players} players needs {needed} Dinosaurs, but the roster "
            f"gives {there}; use {' or '.join(remedies)}"
        )


def checked(setup: object, rules: RuleParams, names: Collection[str]) -> dict[str, Any]:
    given = {k: v for k, v in checks.keyed(setup, KEYS, "setup").items() if v is not None}
    players = rules.players
    result: dict[str, Any] = {}
    if "dinosaurs" in given and "offers" in given:
        raise ValueError("a setup takes dinosaurs (no draft) or offers (a draft), not both")
    if "dinosaurs" in given:
        result["dinosaurs"] = _one_per_seat(given["dinosaurs"], players, names)
    if "offers" in given:
        _check_roster("draft", rules)  # a resample draws the other seats' offers from it
        result["offers"] = [
            sorted(
                checks.choice(name, names, "Dinosaur")
                for name in checks.items(pair, "each seat's offers", 2, 2)
            )
            for pair in checks.items(given["offers"], "offers (a pair per seat)", players, players)
        ]
    if "lives" in given:
        lives = checks.items(given["lives"], "lives (one per seat)", players, players)
        result["lives"] = [checks.integer(each, 1, rules.max_lives, "lives") for each in lives]
    if "first_player" in given:
        result["first_player"] = checks.integer(
            given["first_player"], 0, players - 1, "first_player"
        )
    if "deck" in given:
        result["deck"] = _checked_deck(given["deck"], rules.boxes)
    return result


def _checked_deck(deck: object, boxes: int) -> list[int]:
    cards = checks.items(deck, "deck", card.VALUES * boxes)
    values = [printed_value(entry, "each card of deck") for entry in cards]
    for value, count in Counter(values).items():
        if count > boxes:
            raise ValueError(f"deck names the {value} {count} times, but the game has {boxes}")
    return values


def start(
    setup: Mapping[str, Any], players: int, lives: int, option: Any, species: Sequence[str | None]
) -> States:
    given = "none" if "offers" in setup else setup.get("dinosaurs", option)
    fixed = not isinstance(given, str)
    deck = setup.get("deck", [])
    state = packed(
        STATE,
        phase=card.DRAFT if "offers" in setup or given == "draft" else card.SWAP,
        to_draw=0 if fixed else MODES[given],
        dinosaurs=[species.index(name) for name in given] if fixed else [],
        offers=[[species.index(name) for name in pair] for pair in setup.get("offers", [[]])],
        lives=setup.get("lives", [lives] * players),
        first_player=setup.get("first_player", 0),
        stacked=len(deck),
    )
    return States(state, np.array([deck], np.uint8))
