"""The rules and cards of Very Bad Lands under one ruleset, for a reader who is to play."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.powers import Entry
from dinocards._util.words import counted, listed, spoken

EFFECTS = {
    1: "Counts 12 when it is Night.",
    3: "At the Reveal, protects the lowest value that is not protected yet.",
    4: "When it enters the River, everyone who holds a 6 or more must say so by knocking.",
    5: "When it enters the River, the top card of the deck joins it there.",
    7: "At the Reveal, the two lowest unprotected values each lose a life.",
    8: "At the Reveal, protects the values 5, 6 and 7.",
    11: "Makes it Night at the Reveal.",
}
_ROUND = """\
The cards are called Disasters. A round:
1. Deal. All Disasters are shuffled. Each player gets one, in secret. One more lies face up in \
the middle, which is called the River, and the rest are the deck.
2. Swaps. From the First Player on, going left, each player acts once: keep the card, swap it with \
a card of the River, or swap it with the card of the player on the left. The last player cannot \
swap left, and may swap with the top of the deck instead. Only those who give or get a hidden card \
see it.
3. Reveal. All cards are turned up, and the lowest unprotected value loses a life, with all who tie.
The First Player's role then moves left."""
_ENTERING = (
    "A Heatwave or a Flood acts each time it enters the River, at the deal too. A knock goes by "
    "the printed value, after the swap that caused it. With an empty deck a Flood brings nothing."
)
_REVEAL = """\
The Reveal, in order:
a. A card has its effect from the River or from any hand.{copies}
b. Each card counts its printed value, but the Meteorite counts 12 at Night.{bonuses}
c. The Earthquake protects, going by those values{river}.
d. The Glaciation protects the lowest value still unprotected, with all who tie.
e. The lowest unprotected value loses a life. In a Hurricane the two lowest players do, with all \
who tie with one of them: of 2, 2 and 5 both 2s lose, and of 2, 5 and 5 all three lose. If all \
are protected, nobody loses."""
_BONUSES = " A Dinosaur's bonus is then added, and never changes the card's effect."
_FINE_PRINT = {
    "steals": "To steal is to swap with a player who kept, showed or buried this round, even one "
    "who has been robbed since. The last player too can steal, also from the First Player. A "
    "thief cannot be refused. A stolen card loses its bonus for being shown.",
    "takes_back": "Taking a swap back returns only the two cards. Knocks, flooded cards and thefts "
    "still count, and a card that returns to the River does not act again. The player does not "
    "count as one who kept.",
    "protected_by_river": "In the River's total, the Meteorite counts 12 at Night.",
    "day_bonus": "It is day at every Reveal at which it is not Night.",
    "venom": "Venom acts after step e. Nobody loses more than one life in a round.",
    "gains_life_with": "A life is gained last of all, up to {max_lives} lives.",
}


def goal(lives: int) -> str:
    return (
        f"Do not run out of lives. Everyone starts with {counted(lives, 'life', 'lives')}, and in "
        "each round the lowest card costs one. The game ends as soon as someone has none left, "
        "and all who still have a life win."
    )


def rules_text(
    ruleset: Mapping[str, Any],
    boxes: int,
    option: str | Sequence[str | None],
    powers: Mapping[str, Entry],
    texts: Mapping[str, str],
) -> str:
    """`powers` has only the Dinosaurs that can be in this game."""
    kinds = {kind for entry in powers.values() for kind in entry}
    river = ", and so does a power that goes by the River" * ("protected_by_river" in kinds)
    copies = " Two copies act as one." * (boxes > 1)
    bonuses = _BONUSES * any(kind.endswith("bonus") for kind in kinds)
    reveal = _REVEAL.format(river=river, copies=copies, bonuses=bonuses)
    parts = [_ROUND, "\n".join(_disasters(boxes)), reveal]
    if powers:
        lines = [_handing_out(option), *(f"- {spoken(n)}: {texts[spoken(n)]}" for n in powers)]
        lines += [text.format_map(ruleset) for kind, text in _FINE_PRINT.items() if kind in kinds]
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def _disasters(boxes: int) -> Iterator[str]:
    copies = "once" if boxes == 1 else "twice"
    values = f"The Disasters have the values 1 to {card.VALUES}, each {copies}."
    yield f"{values} Only these have an effect:"
    yield from (f"- {disaster(value)}: {effect}" for value, effect in EFFECTS.items())
    yield _ENTERING


def _handing_out(option: str | Sequence[str | None]) -> str:
    if option == "draft":
        return (
            "Each player has a Dinosaur with a power, for the whole game. First comes a draft: in "
            "turn, each picks one of two that only they are offered. The picks are then shown "
            "together. The Dinosaurs:"
        )
    if option == "deal":
        return "Each player is dealt a Dinosaur with a power, face up, for the whole game:"
    owners = [f"Player {seat} is the {spoken(name)}" for seat, name in enumerate(option) if name]
    return f"A Dinosaur gives a power for the whole game. {listed(owners)}:"


# The cards. A Dinosaur's text is made from its powers.


@cache
def disaster(value: int | None) -> str:
    if value is None:
        return "?"
    return f"{value} ({card.DISASTERS[value]})" if value in card.DISASTERS else str(value)


def the(dinosaur: str) -> str:
    return f"the {spoken(dinosaur)}"


def card_texts(powers: Mapping[str, Entry], guesses: Mapping[str, str]) -> dict[str, str]:
    texts = {
        disaster(value): EFFECTS.get(value, "No effect.") for value in range(1, card.VALUES + 1)
    }
    thieves = [the(name) for name, entry in powers.items() if "steals" in entry]
    for name, entry in powers.items():
        text = ". ".join(_sentences(entry, thieves)) or "No power"
        if name in guesses:
            text += " (assumed to be all)" if "card_bonus" in entry else " (assumed)"
        texts[spoken(name)] = f"{text}."
    return texts


def _sentences(entry: Entry, thieves: Sequence[str]) -> Iterator[str]:
    if bonus := entry.get("show_bonus"):
        yield f"Can spend its turn showing its card, which then counts {_more(bonus)}"
    if "buries" in entry:
        yield "Can spend its turn burying a River card under the deck"
    if "steals" in entry:
        yield "Can steal: swap with any player who kept, showed or buried this round"
    if "refuses_swaps" in entry:
        yield f"Nobody {f'but {listed(thieves)} ' if thieves else ''}can swap with it"
    if "takes_back" in entry:
        yield "Sees what its swap brought, and can then take the swap back"
    if "silences_card" in entry:
        yield "Its card has no effect at the Reveal, only a value"
    if by_card := entry.get("card_bonus"):
        cards: dict[int, list[str]] = {}
        for value, bonus in by_card.items():
            cards.setdefault(bonus, []).append(disaster(int(value)))
        parts = [f"{_more(bonus)} with the {listed(each)}" for bonus, each in cards.items()]
        yield f"Counts {', and '.join(parts)}"
    times = {"day_bonus": "by day", "night_bonus": "at Night"}
    if by_time := [f"{_more(entry[kind])} {when}" for kind, when in times.items() if kind in entry]:
        yield f"Counts {listed(by_time)}"
    if depth := entry.get("protected_by_river"):
        yield f"Is protected when the River adds up to {depth} or more"
    if "venom" in entry:
        yield "If it loses a life, its venom costs everyone who is protected one too"
    if values := entry.get("gains_life_with"):
        lucky = " or ".join(f"the {card.DISASTERS.get(value, value)}" for value in values)
        yield f"Wins a life by ending a round unharmed with {lucky}"


def _more(bonus: int) -> str:
    return f"{abs(bonus)} {'more' if bonus > 0 else 'less'}"
