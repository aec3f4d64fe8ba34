"""Very Bad Lands in words: card texts, and a table for the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from dinocards._kit.events import outcome
from dinocards._kit.rulebook import Table
from dinocards._util.words import listed

DISASTERS = {
    1: "Meteorite",
    3: "Glaciation",
    4: "Heatwave",
    5: "Flood",
    6: "Mudslide",
    7: "Hurricane",
    8: "Earthquake",
    11: "Night",
}
_EFFECTS = {
    1: "Counts 12 when it is Night.",
    3: "At the Reveal, shields the lowest value not yet protected.",
    4: "On entering the River: holders of a 6 or more knock.",
    5: "On entering the River: brings the deck's top card with it.",
    7: "At the Reveal, the two lowest unprotected values each lose a life.",
    8: "At the Reveal, shields the values 5, 6 and 7.",
    11: "Makes it Night at the Reveal.",
}
_POWERS = {
    "baby_parasaurolophus": "Wins a life by ending a round unharmed with the Meteorite.",
    "dilophosaurus": "If it loses a life, so does everyone protected.",
    "dimetrodon": "Can spend its turn moving a River card to the bottom of the deck.",
    "injured_edmontosaurus": "Sees what its swap brought, and can then take the swap back.",
    "oviraptor": "Can swap with any player who kept, showed or buried this round.",
    "pachycephalosaurus": "Counts 4 more by day and 2 less at Night.",
    "plesiosaurus": "Safe when the River totals 11 or more.",
    "protoceratops": "Can spend its turn showing its card, which then counts 4 more.",
    "saltasaurus": "Its card has no effect at the Reveal, only a value.",
    "spinosaurus": "No power (assumed).",
    "tyrannosaurus": "Nobody but the Oviraptor can swap with it (assumed).",
}


def disaster(value: int | None) -> str:
    if value is None:
        return "?"
    return f"{value} ({DISASTERS[value]})" if value in DISASTERS else str(value)


def card_texts(ruleset: Mapping[str, Any]) -> dict[str, str]:
    power = ruleset["iguanodon"]
    cards = listed([disaster(value) for value in power["cards"]], "no card")
    powers = _POWERS | {"iguanodon": f"Counts {power['bonus']:+} with {cards} (assumed to be all)."}
    effects = {disaster(value): _EFFECTS.get(value, "No effect.") for value in range(1, 12)}
    return effects | dict(sorted(powers.items()))


def describe(table: Table, names: Sequence[str]) -> str:
    if table["phase"] == "draft":
        lines = ["Very Bad Lands: the draft"]
    else:
        river = ", ".join(map(disaster, table["river"])) or "empty"
        lines = [f"Very Bad Lands: round {table['round'] + 1}", f"River: {river}", _deck(table)]
    if table["last_reveal"]:
        lines.append(_last_reveal(table["last_reveal"], names))
    width = max(map(len, names))
    for seat, name in enumerate(names):
        marker = ">" if seat == table["to_play"] else " "
        lines.append(f"{marker} {name:<{width}}  {' | '.join(_seat(table, seat))}")
    if table["phase"] == "over":
        lines.append(outcome(table["winners"], names))
    else:
        task = {
            "draft": "pick a Dinosaur",
            "swap": "play",
            "lament": "accept or take back the swap",
        }
        lines.append(f"{names[table['to_play']]} to {task[table['phase']]}.")
    return "\n".join(lines)


def _last_reveal(reveal: Table, names: Sequence[str]) -> str:
    values = [f"{name} {value}" for name, value in zip(names, reveal["values"], strict=True)]
    losers = [name for name, lost in zip(names, reveal["lost"], strict=True) if lost]
    return f"Last Reveal: {', '.join(values)}; {listed(losers)} lost a life"


def _deck(table: Table) -> str:
    known = table["remembered"]["deck"] if "remembered" in table else table["deck"]
    size = f"Deck: {len(known)} card{'s' * (len(known) != 1)}"
    if not any(known):
        return size
    return f"{size}, from the top: {' '.join(str(value or '?') for value in known)}"


def _seat(table: Table, seat: int) -> list[str]:
    parts = [f"lives {table['lives'][seat]}"]
    if table["dinosaurs"][seat]:
        parts.append(table["dinosaurs"][seat])
    if table["phase"] == "draft":
        return [*parts, "offered " + " and ".join(name or "?" for name in table["offers"][seat])]
    held = disaster(table["cards"][seat])
    if table["cards"][seat] is None:
        if remembered := table["remembered"]["cards"][seat]:
            held += f", remembered as {disaster(remembered)}"
        elif table["hints"][seat]:
            held += ", 6 or more" if table["hints"][seat] == "high" else ", 5 or less"
    parts.append(f"card {held}{', shown for +4' if table['shown'][seat] else ''}")
    if seat == table["first_player"]:
        parts.append("First Player")
    if table["knocks"] and table["knocks"][seat]:
        parts.append("knocked")
    if table["robbed"][seat]:
        parts.append("robbed")
    if table["moves"][seat]:
        parts.append(f"played {table['moves'][seat]}")
    return parts
