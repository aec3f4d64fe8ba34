"""The actions of Super Tooth in plain words: before they are played, and after."""

from collections.abc import Mapping, Sequence
from typing import Any

from dinocards._games.super_tooth.ruleset import exchange_rates
from dinocards._games.super_tooth.show.text import printed
from dinocards._kit.rulebook import Table
from dinocards._util.words import counted


def label(action: str) -> str:
    verb, *rest = action.split()
    if verb in ("feed", "chase"):
        return " ".join([verb, *map(printed, rest[:-1]), rest[-1]])
    return action if rest == ["draw"] else " ".join([verb, *map(printed, rest)])


def explained(action: str, table: Table, names: Sequence[str], ruleset: Mapping[str, Any]) -> str:
    match action.split():
        case ["resolve", event]:
            return f"Let the {printed(event)} act next."
        case ["hatch" | "snatch", "draw"]:
            return "Add the top card of the draw pile to the Landscape."
        case ["hatch", kind]:
            return f"Move one {printed(kind)} from the discards to the Landscape."
        case ["snatch", distance]:
            owner = names[(table["active"] + int(distance)) % len(names)]
            return f"Move a random card from the hand of {owner} to the Landscape."
        case ["burn", kind]:
            return f"Discard one {printed(kind)} from the Landscape."
        case ["feed", meat, plant, source]:
            return f"Discard the {printed(meat)}, and one {_from(plant, source, 'your')}."
        case ["chase", meat, source]:
            return (
                f"Discard the {printed(meat)}, and one {_from(_chaser(ruleset), source, 'your')}."
            )
        case ["ignore"]:
            return "Discard the whole Landscape, and end your turn."
        case ["collect", plant, amount]:
            return f"Take {amount} {printed(plant)} from the Landscape into your hand."
        case ["exchange", plant, amount]:
            tokens = counted(exchange_rates(ruleset, plant)[int(amount)], "token")
            return f"Discard {amount} {printed(plant)} from your hand, for {tokens}."
        case _:
            return "Exchange no more, and end your turn."


def told(action: str, seat: int, names: Sequence[str], ruleset: Mapping[str, Any]) -> str:
    match action.split():
        case ["resolve", event]:
            deed = f"lets the {printed(event)} act next"
        case ["hatch", "draw"]:
            deed = "hatches the Egg from the draw pile"
        case ["hatch", kind]:
            deed = f"hatches the Egg into a discarded {printed(kind)}"
        case ["snatch", "draw"]:
            deed = "sends the Quetzalcoatlus to the draw pile"
        case ["snatch", distance]:
            owner = names[(seat + int(distance)) % len(names)]
            deed = f"sends the Quetzalcoatlus to the hand of {owner}"
        case ["burn", kind]:
            deed = f"has the Volcano burn one {printed(kind)}"
        case ["feed", meat, plant, source]:
            deed = f"feeds the {printed(meat)} one {_from(plant, source, 'their')}"
        case ["chase", meat, source]:
            chaser = _from(_chaser(ruleset), source, "their")
            deed = f"chases the {printed(meat)} off with one {chaser}"
        case ["ignore"]:
            deed = "ignores the meat-eaters, and the Landscape is discarded"
        case ["collect", plant, amount]:
            deed = f"collects {amount} {printed(plant)}"
        case ["exchange", plant, amount]:
            deed = f"exchanges {amount} {printed(plant)}"
        case _:
            deed = "ends their turn"
    return f"{names[seat]} {deed}."


def _from(plant: str, source: str, whose: str) -> str:
    return f"{printed(plant)} from {f'{whose} hand' if source == 'hand' else 'the Landscape'}"


def _chaser(ruleset: Mapping[str, Any]) -> str:
    return next(name for name, entry in ruleset["plant_eaters"].items() if "chases" in entry)
