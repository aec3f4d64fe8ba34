"""What the cards of Very Bad Lands do, in words. A Dinosaur's text is made from its powers."""

from collections.abc import Iterator, Mapping, Sequence

from dinocards._games.very_bad_lands.cards import DISASTERS, VALUES
from dinocards._games.very_bad_lands.powers import Entry
from dinocards._util.words import listed, spoken

EFFECTS = {
    1: "Counts 12 when it is Night.",
    3: "At the Reveal, protects the lowest value that is not protected yet.",
    4: "When it enters the River, everyone who holds a 6 or more must say so by knocking.",
    5: "When it enters the River, the top card of the deck joins it there.",
    7: "At the Reveal, the two lowest unprotected values each lose a life.",
    8: "At the Reveal, protects the values 5, 6 and 7.",
    11: "Makes it Night at the Reveal.",
}


def disaster(value: int | None) -> str:
    if value is None:
        return "?"
    return f"{value} ({DISASTERS[value]})" if value in DISASTERS else str(value)


def the(dinosaur: str) -> str:
    return f"the {spoken(dinosaur)}"


def card_texts(powers: Mapping[str, Entry], guesses: Mapping[str, str]) -> dict[str, str]:
    texts = {disaster(value): EFFECTS.get(value, "No effect.") for value in range(1, VALUES + 1)}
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
        lucky = " or ".join(f"the {DISASTERS.get(value, value)}" for value in values)
        yield f"Wins a life by ending a round unharmed with {lucky}"


def _more(bonus: int) -> str:
    return f"{abs(bonus)} {'more' if bonus > 0 else 'less'}"
