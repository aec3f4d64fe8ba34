"""The rows of the log of Super Tooth in words, and as the dicts of `Batch.events`."""

from collections.abc import Mapping, Sequence
from typing import Any

from dinocards._games.super_tooth import cards, log
from dinocards._games.super_tooth.show.text import chaser_in, food_from, printed, tally
from dinocards._kit import logs
from dinocards._kit.rulebook import Event, Rows
from dinocards._util.words import counted

_SAID = {
    log.RESHUFFLE: "The draw pile is empty, so the discards are shuffled into a new one.",
    log.T_REX: "The T-Rex mixes all hands.",
    log.HOT_SUN: "Hot Sun comes into play: the Landscape holds four cards.",
    log.SUNSET: "Hot Sun leaves play.",
    log.ASTEROID: "The Asteroid clears the Landscape, and the turn starts again.",
    log.ERUPTION: "After the Volcano, Landscape and discards are shuffled into the draw pile.",
    log.EXHAUSTED: "No plant-eater is left to collect.",
}
_SPENT = {
    cards.EGG: "The Egg has nothing to hatch, and is discarded.",
    cards.QUETZALCOATLUS: "The Quetzalcoatlus has nothing to snatch, and is discarded.",
    cards.VOLCANO: "The Volcano has nothing to burn, and is discarded.",
    cards.HOT_SUN: "A second Hot Sun is discarded.",
}


def recited(
    row: Sequence[int],
    names: Sequence[str],
    actions: Sequence[str],
    kinds: Sequence[str],
    ruleset: Mapping[str, Any],
) -> str | None:
    """One row in words, or None where another row or the position says as much."""
    kind, seat, other, action, card, _, amount, _ = row
    who, what = names[seat - 1], printed(kinds[card - 1])
    match kind:
        case logs.PLAYS:
            return _told(actions[action - 1], seat - 1, names, ruleset)
        case log.HAND if card:
            return f"{who} is dealt one {what}."
        case log.TURN:
            return f"{who} begins a turn."
        case log.DRAW:
            return f"Drawn: {what}."
        case log.SNATCH:
            return f"The Quetzalcoatlus takes one {what} from {names[other - 1]}."
        case log.SPENT:
            return _SPENT.get(card - 1)
        case log.BANISHED:
            return f"It banishes {amount} {what}."
        case log.TOKENS:
            return f"{who} has {counted(amount, 'token')}."
    return _SAID.get(kind)


def _told(action: str, seat: int, names: Sequence[str], ruleset: Mapping[str, Any]) -> str:
    match action.split():
        case ["resolve", event]:
            deed = f"lets the {printed(event)} act next"
        case ["hatch", "draw"]:
            deed = "hatches the Egg from the draw pile"
        case ["hatch", kind]:
            deed = f"hatches the Egg into a discarded {printed(kind)}"
        case ["snatch", "draw"]:
            deed = "sends the Quetzalcoatlus to the draw pile"
        case ["snatch", distance]:
            owner = names[(seat + int(distance)) % len(names)]
            deed = f"sends the Quetzalcoatlus to the hand of {owner}"
        case ["burn", kind]:
            deed = f"has the Volcano burn one {printed(kind)}"
        case ["feed", meat, plant, source]:
            deed = f"feeds the {printed(meat)} one {food_from(plant, source, 'their')}"
        case ["chase", meat, source]:
            chaser = food_from(chaser_in(ruleset), source, "their")
            deed = f"chases the {printed(meat)} off with one {chaser}"
        case ["ignore"]:
            deed = "ignores the meat-eaters, and the Landscape is discarded"
        case ["collect", plant, amount]:
            deed = f"collects {amount} {printed(plant)}"
        case ["exchange", plant, amount]:
            deed = f"exchanges {amount} {printed(plant)}"
        case _:
            deed = "ends their turn"
    return f"{names[seat]} {deed}."


# As dicts. Seats count from seat 0 here.


def keys(rows: Rows, names: Sequence[str], actions: Sequence[str], kinds: Sequence[str]) -> Event:
    """See `Rulebook.event_keys`."""
    kind, seat, other, action, card, _, amount, _ = rows[0]
    match kind:
        case logs.PLAYS:
            return {"seat": seat - 1, "action": actions[action - 1]}
        case log.TURN:
            return {"seat": seat - 1}
        case log.DRAW | log.SPENT:
            return {"card": kinds[card - 1]}
        case log.SNATCH:
            return {"seat": other - 1, "card": kinds[card - 1]}
        case log.TOKENS:
            return {"seat": seat - 1, "tokens": amount}
        case log.ASTEROID:
            each = [kinds[row[log.CARD] - 1] for row in rows[1:] for _ in range(row[log.AMOUNT])]
            return {"banished": sorted(each)}
        case log.T_REX:
            return _t_rex(rows[1:], names, kinds)
    return {}


def _t_rex(dealt: Rows, names: Sequence[str], kinds: Sequence[str]) -> Event:
    """With a sentence for each hand, as one for each card would be too many."""
    hands: list[list[Any]] = [[] for _ in names]
    for row in dealt:  # in order of kind, and so of name
        hands[row[logs.SEAT] - 1].append(kinds[row[log.CARD] - 1] if row[log.CARD] else None)
    shares = [
        f"{name} gets {tally(hand) if hand and hand[0] else counted(len(hand), 'card')}."
        for name, hand in zip(names, hands, strict=True)
    ]
    return {"hands": hands, "text": " ".join([_SAID[log.T_REX], *shares])}
