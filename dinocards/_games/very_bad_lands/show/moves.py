"""The actions of Very Bad Lands in plain words: before they are played, and after."""

from collections.abc import Mapping, Sequence

from dinocards._games.very_bad_lands.cards import METEORITE, REVEAL_EFFECTS
from dinocards._games.very_bad_lands.powers import Entry
from dinocards._games.very_bad_lands.show.card_texts import EFFECTS, disaster
from dinocards._kit.rulebook import Table
from dinocards._util.words import spoken

_ACTING_IN_A_HAND = (METEORITE, *REVEAL_EFFECTS)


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
            return f"Trade your card for that of {_left_of(seat, 1, names)}."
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
            return f"Trade your card for that of {_left_of(seat, int(distance), names)}."
        case ["accept"]:
            return f"Keep the {disaster(table['cards'][seat])} that your swap brought."
        case _:
            return "Undo your swap, and have your old card again."


def told(action: str, seat: int, names: Sequence[str]) -> str:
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
            deed = f"chooses to rob {_left_of(seat, int(distance), names)}"
        case ["accept"]:
            deed = "lets the swap stand"
        case _:
            deed = "takes the swap back"
    return f"{names[seat]} {deed}."


def _left_of(seat: int, distance: int, names: Sequence[str]) -> str:
    return names[(seat + distance) % len(names)]


def swap(who: str, given: int | None, taken: int | None, place: str) -> str:
    if not given:
        return f"{who} swaps cards with {place}."
    return f"{who} gives {disaster(given)} to {place} for {disaster(taken)}."
