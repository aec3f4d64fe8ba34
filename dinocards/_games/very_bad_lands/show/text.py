"""Very Bad Lands in words: a table, and the moves that can be played at it."""

from collections.abc import Mapping, Sequence

from dinocards._games.very_bad_lands.cards import METEORITE, REVEAL_EFFECTS
from dinocards._games.very_bad_lands.powers import Entry
from dinocards._games.very_bad_lands.show.rules_text import EFFECTS, disaster
from dinocards._kit.rulebook import Table, outcome
from dinocards._util.words import listed, spoken

_ACTING_IN_A_HAND = (METEORITE, *REVEAL_EFFECTS)


def describe(table: Table, names: Sequence[str], powers: Mapping[str, Entry]) -> str:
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
        lines.append(f"{marker} {name:<{width}}  {' | '.join(_seat(table, seat, powers))}")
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


def _seat(table: Table, seat: int, powers: Mapping[str, Entry]) -> list[str]:
    parts = [f"lives {table['lives'][seat]}"]
    if table["dinosaurs"][seat]:
        parts.append(spoken(table["dinosaurs"][seat]))
    if table["phase"] == "draft":
        return [
            *parts,
            "offered " + " and ".join(spoken(name or "?") for name in table["offers"][seat]),
        ]
    held = disaster(table["cards"][seat])
    if table["cards"][seat] is None:
        if remembered := table["remembered"]["cards"][seat]:
            held += f", remembered as {disaster(remembered)}"
        elif table["hints"][seat]:
            held += ", 6 or more" if table["hints"][seat] == "high" else ", 5 or less"
    if table["shown"][seat]:
        held += f", shown for {powers[table['dinosaurs'][seat]]['show_bonus']:+}"
    parts.append(f"card {held}")
    if seat == table["first_player"]:
        parts.append("First Player")
    if table["knocks"] and table["knocks"][seat]:
        parts.append("knocked")
    if table["robbed"][seat]:
        parts.append("robbed")
    if table["moves"][seat]:
        parts.append(f"played {table['moves'][seat]}")
    return parts


# Moves, before they are played


def label(action: str) -> str:
    verb, _, dinosaur = action.partition(" ")
    return f"pick {spoken(dinosaur)}" if verb == "pick" else action


def explained(
    action: str,
    table: Table,
    names: Sequence[str],
    powers: Mapping[str, Entry],
    texts: Mapping[str, str],
) -> str:
    seat = table["to_play"]
    match action.split():
        case ["pick", dinosaur]:
            return f"Play as this Dinosaur. {texts[spoken(dinosaur)]}"
        case ["keep"]:
            return f"Keep your {disaster(table['cards'][seat])}."
        case ["swap", "left"]:
            return f"Trade your card for that of {name_on_left(seat, 1, names)}."
        case ["swap", "deck"]:
            return "Trade your card for the top card of the deck."
        case ["swap", "river", value]:
            trade = f"Trade your card for the River's {disaster(int(value))}."
            return f"{trade} {EFFECTS[int(value)]}" if int(value) in _ACTING_IN_A_HAND else trade
        case ["show"]:
            bonus = powers[table["dinosaurs"][seat]]["show_bonus"]
            return f"Keep your card and turn it face up, for {bonus:+} at the Reveal."
        case ["bury", value]:
            return f"Keep your card, and put the River's {disaster(int(value))} under the deck."
        case ["steal", distance]:
            return f"Trade your card for that of {name_on_left(seat, int(distance), names)}."
        case ["accept"]:
            return f"Keep the {disaster(table['cards'][seat])} that your swap brought."
        case _:
            return "Undo your swap, and have your old card again."


def name_on_left(seat: int, distance: int, names: Sequence[str]) -> str:
    return names[(seat + distance) % len(names)]
