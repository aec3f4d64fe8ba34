"""The rows of the log of Very Bad Lands in words, and as the dicts of `Batch.events`."""

from collections.abc import Mapping, Sequence

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands import log
from dinocards._games.very_bad_lands.powers import Entry
from dinocards._games.very_bad_lands.show.rules_text import disaster, the
from dinocards._games.very_bad_lands.show.table import ascending
from dinocards._games.very_bad_lands.show.text import name_on_left
from dinocards._games.very_bad_lands.state import State
from dinocards._kit import logs
from dinocards._kit.rulebook import Event, Rows
from dinocards._util.words import listed, spoken

# What a `fate` stands for: see log.py.
_SHIELDS = ("", "their power", "the Earthquake", "the Glaciation")
_BY_POWER = 1
_LOSES, _GAINS = 1, 2


def recited(
    row: Sequence[int], names: Sequence[str], actions: Sequence[str], powers: Mapping[str, Entry]
) -> str | None:
    """One row in words, or None where another row or the position says as much."""
    kind, seat, other, action, first, second, amount, fate = row
    who = names[seat - 1]
    match kind:
        case logs.PLAYS if not action:
            return f"{who} picks in secret."
        case logs.PLAYS:
            name = actions[action - 1]
            return None if name.startswith(("swap", "show")) else _told(name, seat - 1, names)
        case log.OFFERS if first:
            offers = [spoken(_species(each, powers)) for each in (first, second)]
            return f"{who} is offered {listed(offers)}."
        case log.DINOSAURS:
            return f"{who} is {the(_species(first, powers))}."
        case log.DEAL:
            return f"A round is dealt, with {disaster(first)} in the River and {who} first."
        case log.HAND if first:
            return f"{who} gets {disaster(first)}."
        case log.FLOOD:
            return f"The Flood brings {disaster(first)} to the River."
        case log.HEATWAVE:
            return "A Heatwave: whoever holds a 6 or more knocks."
        case log.KNOCK:
            return f"{who} knocks."
        case log.SHOW:
            return f"{who} shows {disaster(first)}."
        case log.SWAP_RIVER:
            return _swap(who, first, second, "the River")
        case log.SWAP_DECK:
            return _swap(who, first, second, "the deck")
        case log.SWAP_HANDS:
            return _swap(who, first, second, names[other - 1])
        case log.REVEAL:
            return f"Reveal, with {listed(_effects(amount), 'no effect')} in play."
        case log.REVEALED:
            shield = _SHIELDS[_shield(fate)]
            return _fate(row, who, shield, _venom(powers) if shield else "")
    return None


def _told(action: str, seat: int, names: Sequence[str]) -> str:
    """An event that says which cards moved follows a swap."""
    match action.split():
        case ["pick", dinosaur]:
            deed = f"picks the {spoken(dinosaur)}"
        case ["keep"]:
            deed = "keeps their card"
        case ["swap", "left"]:
            deed = "chooses to swap with the player on their left"
        case ["swap", "deck"]:
            deed = "chooses to swap with the deck"
        case ["swap", "river", _]:
            deed = "chooses to swap with the River"
        case ["show"]:
            deed = "chooses to show their card"
        case ["bury", value]:
            deed = f"buries the River's {disaster(int(value))} under the deck"
        case ["steal", distance]:
            deed = f"chooses to rob {name_on_left(seat, int(distance), names)}"
        case ["accept"]:
            deed = "lets the swap stand"
        case _:
            deed = "chooses to take the swap back"
    return f"{names[seat]} {deed}."


def _swap(who: str, given: int | None, taken: int | None, place: str) -> str:
    if not given:
        return f"{who} swaps cards with {place}."
    return f"{who} gives {disaster(given)} to {place} for {disaster(taken)}."


def _effects(amount: int) -> list[str]:
    effects = enumerate(card.REVEAL_EFFECTS)
    return [card.DISASTERS[each] for place, each in effects if amount - 1 >> place & 1]


def _shield(fate: int) -> int:
    return (fate - 1) % len(_SHIELDS)


def _change(fate: int) -> int:
    return (fate - 1) // len(_SHIELDS)


def _venom(powers: Mapping[str, Entry]) -> str:
    """Nothing else costs a protected player a life. One row does not say whose it was."""
    venomous = [name for name, entry in powers.items() if "venom" in entry]
    return f" to {the(venomous[0])}'s venom" if len(venomous) == 1 else " to venom"


def _fate(row: Sequence[int], who: str, shield: str, cause: str) -> str:
    printed, value = row[log.CARD], row[log.AMOUNT] - log.WORTH_OFFSET
    parts = [
        f"has {disaster(printed)}" + f" worth {value}" * (value != printed),
        shield and f"is protected by {shield}",
        ("", f"loses a life{cause}", "gains a life")[_change(row[log.FATE])],
    ]
    return f"{who} {listed([part for part in parts if part])}."


# As dicts. Seats count from seat 0 here.


def keys(
    rows: Rows,
    game: State,
    names: Sequence[str],
    actions: Sequence[str],
    powers: Mapping[str, Entry],
) -> Event:
    """See `Rulebook.event_keys`."""
    kind, seat, other, action, first, second, _, _ = rows[0]
    match kind:
        case logs.PLAYS if not action:
            return {"seat": seat - 1, "action": None}
        case logs.PLAYS:  # a history leaves a swap to the next row, but each event has a text
            name = actions[action - 1]
            return {"seat": seat - 1, "action": name, "text": _told(name, seat - 1, names)}
        case log.OFFERS:
            offers = [[_dinosaur(n, powers) for n in row[log.CARD : log.AMOUNT]] for row in rows]
            said = _each_recited(rows, names, powers)
            return {"offers": offers, "text": " ".join(["The draft begins.", *said])}
        case log.DINOSAURS:
            by_seat = {row[logs.SEAT] - 1: _dinosaur(row[log.CARD], powers) for row in rows}
            return {"dinosaurs": [by_seat.get(each) for each in range(len(names))]}
        case log.DEAL:
            cards = [row[log.CARD] or None for row in rows[1:]]
            text = " ".join(_each_recited(rows, names, powers))
            text = text.replace("A round", f"Round {game.round + 1}", 1)  # which no row holds
            return {"round": game.round, "cards": cards, "river": first, "text": text}
        case log.FLOOD:
            return {"card": first}
        case log.HEATWAVE:
            knocking = [row[logs.SEAT] - 1 for row in rows[1:]]
            return {"knocks": [each in knocking for each in range(len(names))]}
        case log.SHOW:
            return {"seat": seat - 1, "card": first}
        case log.SWAP_RIVER | log.SWAP_DECK | log.SWAP_HANDS:
            swap = {"seat": seat - 1, "given": first or None, "taken": second or None}
            return {"other": other - 1} | swap if other else swap
    return _reveal(rows, game, names, powers)


def _each_recited(rows: Rows, names: Sequence[str], powers: Mapping[str, Entry]) -> list[str]:
    return [text for row in rows if (text := recited(row, names, (), powers))]


def _species(number: int, powers: Mapping[str, Entry]) -> str:
    return list(powers)[number - card.VALUES - 1]


def _dinosaur(number: int, powers: Mapping[str, Entry]) -> str | None:
    return _species(number, powers) if number else None


def _reveal(rows: Rows, game: State, names: Sequence[str], powers: Mapping[str, Entry]) -> Event:
    """With the causes, which one row alone does not give."""
    opening, *seats = rows
    species = (None, *powers)
    dinosaurs = [species[each] for each in game.dinosaurs[: len(seats)]]
    effects = [name.lower() for name in _effects(opening[log.AMOUNT])]
    shields = [_shield(row[log.FATE]) for row in seats]
    changes = [_change(row[log.FATE]) for row in seats]
    lowest = "hurricane" if "hurricane" in effects else "lowest"
    lost_to = [
        ("venom" if shield else lowest) if change == _LOSES else None
        for shield, change in zip(shields, changes, strict=True)
    ]

    causes = {"lowest": " as the lowest unprotected", "hurricane": " to the Hurricane"}
    for name, cause in zip(dinosaurs, lost_to, strict=True):
        if name and cause == lowest and "venom" in powers[name]:
            causes.setdefault("venom", f" to {the(name)}'s venom")
    said, protected_by = _each_recited([opening], names, powers), []
    for seat, (name, shield) in enumerate(zip(dinosaurs, shields, strict=True)):
        protected_by.append((None, name, "earthquake", "glaciation")[shield])
        words = _SHIELDS[shield]
        if name and shield == _BY_POWER:
            words = f"a River of {powers[name]['protected_by_river']} or more"
        said.append(_fate(seats[seat], names[seat], words, causes.get(lost_to[seat] or "", "")))
    return {
        "cards": [row[log.CARD] for row in seats],
        "values": [row[log.AMOUNT] - log.WORTH_OFFSET for row in seats],
        "protected": [shield > 0 for shield in shields],
        "lost": [change == _LOSES for change in changes],
        "river": ascending(game.last_river),
        "effects": effects,
        "protected_by": protected_by,
        "lost_to": lost_to,
        "gained": [change == _GAINS for change in changes],
        "lives": game.lives[: len(seats)],
        "text": " ".join(said),
    }
