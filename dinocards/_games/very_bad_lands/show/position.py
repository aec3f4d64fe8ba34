"""A seat's table of Very Bad Lands as a prompt tells it: the players in their turns' order."""

from collections.abc import Iterator, Mapping, Sequence

from dinocards._games.very_bad_lands.powers import Entry
from dinocards._games.very_bad_lands.show.rules_text import disaster, the
from dinocards._kit.rulebook import Table, outcome
from dinocards._util.words import counted, listed

_DONE = {
    "keep": "kept",
    "show": "showed their card",
    "bury": "buried a card",
    "swap river": "swapped with the River",
    "swap left": "swapped left",
    "swap deck": "swapped with the deck",
    "steal": "stole",
    "take back": "took a swap back",
}
_TO_DO = {
    "draft": "is to pick",
    "swap": "is to play",
    "lament": "is to accept the swap or take it back",
}
_HINTED = {None: "a hidden card", "high": "a hidden 6 or more", "low": "a hidden 5 or less"}


def position(table: Table, names: Sequence[str], powers: Mapping[str, Entry]) -> str:
    if table["phase"] == "draft":
        lines = ["The Dinosaurs are being drafted."]
    else:
        river = listed([*map(disaster, table["river"])], "no card")
        lines = [f"Round {table['round'] + 1}. The River has {river}. {_deck(table)}"]
    lines.append("The players, in the order of their turns:")
    for turn in range(len(names)):
        seat = (table["first_player"] + turn) % len(names)
        dinosaur = table["dinosaurs"][seat]
        who = f"{names[seat]}, {the(dinosaur)}," if dinosaur else names[seat]
        lines.append(f"- {who} {listed([*_facts(table, seat, powers)])}.")
    if table["phase"] == "over":
        lines.append(outcome(table["winners"], names))
    return "\n".join(lines)


def _deck(table: Table) -> str:
    cards = table["remembered"]["deck"]
    known = [f"card {at} is {disaster(value)}" for at, value in enumerate(cards, 1) if value]
    size = f"The deck has {counted(len(cards), 'card')}."
    return f"{size} From its top, {listed(known)}." if known else size


def _facts(table: Table, seat: int, powers: Mapping[str, Entry]) -> Iterator[str]:
    yield f"has {counted(table['lives'][seat], 'life', 'lives')}"
    if table["phase"] != "draft":
        yield from _this_round(table, seat, powers)
    elif all(table["offers"][seat]):
        yield f"can be {' or '.join(map(the, table['offers'][seat]))}"
    if seat == table["to_play"]:
        yield _TO_DO[table["phase"]]


def _this_round(table: Table, seat: int, powers: Mapping[str, Entry]) -> Iterator[str]:
    if table["knocks"] and table["knocks"][seat]:
        yield "knocked"
    if table["moves"][seat]:
        yield _DONE[table["moves"][seat]]
    if table["robbed"][seat]:
        yield "was robbed"
    value = table["cards"][seat] or table["remembered"]["cards"][seat]
    held = f"holds {disaster(value) if value else _HINTED[table['hints'][seat]]}"
    if table["shown"][seat]:
        held += f" with a bonus of {powers[table['dinosaurs'][seat]]['show_bonus']:+}"
    yield held
