"""What the cards of Very Bad Lands do, in words. A Dinosaur's text is made from its powers."""

from collections.abc import Iterator, Mapping, Sequence

from dinocards._games.very_bad_lands.cards import DISASTERS, VALUES
from dinocards._games.very_bad_lands.powers import Entry
from dinocards._util.words import listed

_EFFECTS = {
    1: "Counts 12 when it is Night.",
    3: "At the Reveal, shields the lowest value not yet protected.",
    4: "On entering the River: holders of a 6 or more knock.",
    5: "On entering the River: brings the deck's top card with it.",
    7: "At the Reveal, the two lowest unprotected values each lose a life.",
    8: "At the Reveal, shields the values 5, 6 and 7.",
    11: "Makes it Night at the Reveal.",
}


def disaster(value: int | None) -> str:
    if value is None:
        return "?"
    return f"{value} ({DISASTERS[value]})" if value in DISASTERS else str(value)


def the(dinosaur: str) -> str:
    return f"the {dinosaur.replace('_', ' ').title()}"


def card_texts(powers: Mapping[str, Entry], guesses: Mapping[str, str]) -> dict[str, str]:
    texts = {disaster(value): _EFFECTS.get(value, "No effect.") for value in range(1, VALUES + 1)}
    thieves = [the(name) for name, entry in powers.items() if "steals" in entry]
    for name, entry in powers.items():
        text = ". ".join(_sentences(entry, thieves)) or "No power"
        if name in guesses:
            text += " (assumed to be all)" if "card_bonus" in entry else " (assumed)"
        texts[name] = f"{text}."
    return texts


def _sentences(entry: Entry, thieves: Sequence[str]) -> Iterator[str]:
    if bonus := entry.get("show_bonus"):
        yield f"Can spend its turn showing its card, which then counts {_more(bonus)}"
    if "buries" in entry:
        yield "Can spend its turn moving a River card to the bottom of the deck"
    if "steals" in entry:
        yield "Can swap with any player who kept, showed or buried this round"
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
        yield "Counts " + ", and ".join(f"{n:+} with {listed(each)}" for n, each in cards.items())
    times = {"day_bonus": "by day", "night_bonus": "at Night"}
    if by_time := [f"{_more(entry[kind])} {when}" for kind, when in times.items() if kind in entry]:
        yield f"Counts {listed(by_time)}"
    if depth := entry.get("protected_by_river"):
        yield f"Safe when the River totals {depth} or more"
    if "venom" in entry:
        yield "If it loses a life, so does everyone protected"
    if values := entry.get("gains_life_with"):
        lucky = " or ".join(f"the {DISASTERS.get(value, value)}" for value in values)
        yield f"Wins a life by ending a round unharmed with {lucky}"


def _more(bonus: int) -> str:
    return f"{abs(bonus)} {'more' if bonus > 0 else 'less'}"
