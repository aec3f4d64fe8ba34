"""The rows of a history of Very Bad Lands in words. Seats count from the observer."""

from collections.abc import Sequence
from itertools import compress

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands import log
from dinocards._games.very_bad_lands.show import moves
from dinocards._games.very_bad_lands.show.card_texts import disaster
from dinocards._kit import logs
from dinocards._util.words import listed, spoken

_SHIELDS = (None, "their power", "the Earthquake", "the Glaciation")
_CHANGES = (None, "loses a life", "gains a life")


def recited(
    row: Sequence[int], names: Sequence[str], actions: Sequence[str], species: Sequence[str]
) -> str | None:
    """None where another row, or the position, says as much."""
    kind, seat, other, action, first, second, amount, fate = row
    who = names[seat - 1]
    match kind:
        case logs.PLAYS if not action:
            return f"{who} picks in secret."
        case logs.PLAYS:
            name = actions[action - 1]
            return None if name.startswith(("swap", "show")) else moves.told(name, seat - 1, names)
        case log.OFFERS if first:
            offers = [spoken(species[each - card.VALUES - 1]) for each in (first, second)]
            return f"{who} is offered {listed(offers)}."
        case log.DINOSAURS:
            return f"{who} is the {spoken(species[first - card.VALUES - 1])}."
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
            return moves.swap(who, first, second, "the River")
        case log.SWAP_DECK:
            return moves.swap(who, first, second, "the deck")
        case log.SWAP_HANDS:
            return moves.swap(who, first, second, names[other - 1])
        case log.REVEAL:
            acting = [amount - 1 >> place & 1 for place in range(len(card.REVEAL_EFFECTS))]
            effects = [card.DISASTERS[each] for each in compress(card.REVEAL_EFFECTS, acting)]
            return f"Reveal, with {listed(effects, 'no effect')} in play."
        case log.REVEALED:
            return f"{who} {_fate(first, amount - log.WORTH_OFFSET, fate)}."
    return None


def _fate(printed: int, value: int, fate: int) -> str:
    change, shield = divmod(fate - 1, len(_SHIELDS))
    parts = [
        f"has {disaster(printed)}" + f" worth {value}" * (value != printed),
        shield and f"is protected by {_SHIELDS[shield]}",
        _CHANGES[change],
    ]
    return listed([part for part in parts if part])
