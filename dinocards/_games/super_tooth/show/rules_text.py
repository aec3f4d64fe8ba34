"""The rules of Super Tooth under one ruleset, for a reader who is to play by them."""

from collections.abc import Iterator, Mapping
from typing import Any

from dinocards._games.super_tooth.ruleset import deck
from dinocards._games.super_tooth.show.text import card_texts, printed
from dinocards._util.words import counted

_TABLE = (
    "A card is an event or a dinosaur, and a dinosaur is a plant-eater or a meat-eater. Hands are "
    "secret, start empty, and hold any number of plant-eaters but nothing else. Everyone sees the "
    "cards that enter and leave them. The face-up cards in the middle are the Landscape, and what "
    "a turn leaves there stays. The discards are open to all, and are shuffled into a new draw "
    "pile when a card is needed and there is none. With both piles empty, nothing is drawn."
)
_TURN = """\
Player 0 starts. A turn:
1. Reveal. The Landscape is filled up to three cards from the draw pile.
2. Events. Each event in the Landscape acts, new arrivals too, in the order that the player \
chooses. It is then discarded, as is one with nothing to act on, and its place is not refilled.
3. Meat-eaters. The player gets rid of each by giving up one card from the Landscape or the hand: \
one that it eats{chaser}. Both cards are discarded. Or the player ignores them, which discards \
the whole Landscape and ends the turn.
4. Collect. The player must take some or all of the Landscape's cards of one species. If the \
Landscape is empty, the turn ends.
5. Exchange. The player may discard sets of one species from the hand for tokens, as many sets \
as they like.
Play then moves left. If a turn starts with no plant-eater in the Landscape or either pile, the \
game ends: a sole leader in tokens wins, and with a shared lead nobody does."""
_DRAWING = "The draw pile can be chosen only while one of the piles holds a dinosaur."
_FINE_PRINT = {
    "egg": f"It cannot fetch another Egg. {_DRAWING}",
    "quetzalcoatlus": f"The player chooses the hand, which may be their own. {_DRAWING}",
    "t_rex": "All the cards are dealt in secret, starting on the player's left, even if unevenly.",
    "hot_sun": "It is set aside, and fills the Landscape at once. A second one does nothing.",
    "volcano": "A burnt event never acts. The shuffle comes even if there was nothing to burn, or "
    "an Asteroid follows.",
    "asteroid": "Those dinosaurs are said to be banished. Other events in the Landscape are "
    "discarded without acting. A Hot Sun that comes later in the turn ends with the turn.",
}


def goal(target: int) -> str:
    return (
        f"Be the first to have {counted(target, 'token')}, which wins at once. Collect "
        "plant-eaters of one species, and exchange sets of them for tokens."
    )


def rules_text(ruleset: Mapping[str, Any]) -> str:
    chasers = [
        printed(name) for name, entry in ruleset["plant_eaters"].items() if "chases" in entry
    ]
    turn = _TURN.format(chaser="".join(f", or one {name}, which chases it" for name in chasers))
    return "\n\n".join([_TABLE, turn, "\n".join(_cards(ruleset))])


def _cards(ruleset: Mapping[str, Any]) -> Iterator[str]:
    counts, texts = deck(ruleset), card_texts(ruleset)
    yield f"The {sum(counts.values())} cards:"
    for kind in (*ruleset["plant_eaters"], *ruleset["meat_eaters"], *ruleset["events"]):
        if count := counts[kind]:
            text = f"{texts[printed(kind)]} {_FINE_PRINT.get(kind, '')}".strip()
            yield f"- {printed(kind)} ({counted(count, 'card')}): {text}"
