"""The cards of Super Tooth for a person to look up, with which of their figures are stand-ins."""

from collections.abc import Mapping
from typing import Any

from dinocards._games.super_tooth.ruleset import deck
from dinocards._games.super_tooth.show.text import printed
from dinocards._util.words import listed

# By the ruleset's table. Each is a stand-in for as long as that table is the default one.
_STAND_INS = {
    "exchange": "the rates of exchange",
    "plant_eaters": "the plant-eaters' counts, and all their names but the Triceratops's",
    "meat_eaters": "the meat-eaters' names, counts and diets",
    "events": "the events' counts",
}
_ON_ALL = {
    "Meat-eaters": "Each must be fed or chased with a card from the Landscape or the player's "
    "hand, or else the whole Landscape is discarded.",
    "Ties": "If no plant-eater is left to collect, the game ends. A sole leader in tokens then "
    "wins, and with a shared lead nobody does.",
}


def card_guide(
    texts: Mapping[str, str], ruleset: Mapping[str, Any], defaults: Mapping[str, Any]
) -> dict[str, str]:
    assumed = [table for table in _STAND_INS if ruleset[table] == defaults[table]]
    guide, counts = dict(texts), deck(ruleset)
    for table in "plant_eaters", "meat_eaters", "events":
        for kind, entry in ruleset[table].items():
            figures = ["count"] * (table in assumed)
            if table == "meat_eaters" and table in assumed:
                figures.append("diet")
            if table == "plant_eaters" and "exchange" in assumed and "exchange" not in entry:
                figures.append("rates of exchange")
            if printed(kind) in guide:
                guide[printed(kind)] += f" The deck has {counts[kind]}."
                guide[printed(kind)] += f" Assumed: its {listed(figures)}." * bool(figures)
    notes = dict(_ON_ALL)
    if assumed:
        notes["Stand-ins"] = (
            "The library's copy of the rules lacks the deck list and the table of exchanges. These "
            f"are assumed: {'; '.join(_STAND_INS[table] for table in assumed)}. An owner of the "
            "game can put the real figures in a ruleset file."
        )
    return notes | guide
