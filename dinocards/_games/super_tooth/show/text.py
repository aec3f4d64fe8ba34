"""Super Tooth in words: card texts, a table, and the moves that can be played at it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from dinocards._games.super_tooth.ruleset import exchange_rates
from dinocards._kit.rulebook import Table, outcome
from dinocards._util.words import counted, listed, spoken

_EVENTS = {
    "egg": "The player adds a card to the Landscape: one chosen from the discards, or the top card "
    "of the draw pile.",
    "quetzalcoatlus": "The player adds a card to the Landscape: a random one from a hand, or the "
    "top card of the draw pile.",
    "t_rex": "Mixes all hands and deals them out again.",
    "hot_sun": "The Landscape is filled up to four cards, until a Volcano or Asteroid ends that.",
    "volcano": "The next player chooses another card of the Landscape to discard. When the turn "
    "ends, Hot Sun ends, and the Landscape and the discards are shuffled into the draw pile.",
    "asteroid": "Removes the Landscape's dinosaurs from the game, ends Hot Sun, and starts the "
    "turn again.",
}
_TASKS = {
    "event": "choose the next event",
    "egg": "hatch the Egg",
    "quetzalcoatlus": "send the Quetzalcoatlus",
    "volcano": "choose what the Volcano burns",
    "meat": "feed, chase or ignore the meat-eaters",
    "collect": "collect",
    "exchange": "exchange sets for tokens, or stop",
}


@lru_cache(maxsize=256)
def printed(kind: str) -> str:
    return "T-Rex" if kind == "t_rex" else spoken(kind)


def card_texts(ruleset: Mapping[str, Any]) -> dict[str, str]:
    texts = {}
    for name, entry in ruleset["plant_eaters"].items():
        worth = ", ".join(
            f"{size} for {counted(tokens, 'token')}"
            for size, tokens in exchange_rates(ruleset, name).items()
        )
        texts[name] = f"Plant-eater. {f'Exchange {worth}' if worth else 'Cannot be exchanged'}."
        texts[name] += " Chases off any meat-eater." * ("chases" in entry)
    for name, entry in ruleset["meat_eaters"].items():
        texts[name] = f"Meat-eater. Eats {listed([*map(printed, entry['eats'])], 'nothing')}."
    texts |= {name: f"Event. {text}" for name, text in _EVENTS.items() if ruleset["events"][name]}
    return {printed(name): text for name, text in texts.items()}


def tally(cards: Sequence[str]) -> str:
    return ", ".join(f"{n} {printed(kind)}" for kind, n in Counter(cards).items()) or "empty"


def describe(table: Table, names: Sequence[str], target: int) -> str:
    memory = table.get("remembered")
    draw = tally(memory["draw"]) if memory else ", ".join(map(printed, table["draw"])) or "empty"
    lines = [
        f"Super Tooth: the turn of {names[table['active']]}, first to {counted(target, 'token')}",
        f"Landscape: {tally(table['landscape'])}{' (Hot Sun in play)' * table['hot_sun']}",
        f"Draw pile ({len(table['draw'])}, {'order unknown' if memory else 'top first'}): {draw}",
        f"Discard pile ({len(table['discard'])}): {tally(table['discard'])}",
    ]
    if table["banished"]:
        lines.append(f"Banished: {tally(table['banished'])}")
    if table["erupted"] or table["struck"]:
        lines.append(f"This turn has had {'a Volcano' if table['erupted'] else 'an Asteroid'}.")
    width = max(map(len, names))
    for seat, (name, hand) in enumerate(zip(names, table["hands"], strict=True)):
        if None in hand:
            known = table["remembered"]["hands"][seat]
            cards = "hidden" + (f", known to hold {tally(known)}" if known else "")
        else:
            cards = tally(hand)
        marker = ">" if seat == table["to_play"] else " "
        tokens = table["tokens"][seat]
        lines.append(f"{marker} {name:<{width}}  tokens {tokens} | hand ({len(hand)}): {cards}")
    if memory and memory["unplaced"]:
        lines.append(f"Somewhere in the hidden hands: {tally(memory['unplaced'])}")
    if table["phase"] == "over":
        lines.append(outcome(table["winners"], names))
    else:
        lines.append(f"{names[table['to_play']]} to {_TASKS[table['phase']]}.")
    return "\n".join(lines)


# Moves, before they are played


def label(action: str) -> str:
    verb, *rest = action.split()
    if verb in ("feed", "chase"):
        return " ".join([verb, *map(printed, rest[:-1]), rest[-1]])
    return action if rest == ["draw"] else " ".join([verb, *map(printed, rest)])


def explained(action: str, table: Table, names: Sequence[str], ruleset: Mapping[str, Any]) -> str:
    match action.split():
        case ["resolve", event]:
            return f"Let the {printed(event)} act next."
        case ["hatch" | "snatch", "draw"]:
            return "Add the top card of the draw pile to the Landscape."
        case ["hatch", kind]:
            return f"Move one {printed(kind)} from the discards to the Landscape."
        case ["snatch", distance]:
            owner = names[(table["active"] + int(distance)) % len(names)]
            return f"Move a random card from the hand of {owner} to the Landscape."
        case ["burn", kind]:
            return f"Discard one {printed(kind)} from the Landscape."
        case ["feed", meat, plant, source]:
            return f"Discard the {printed(meat)}, and one {food_from(plant, source, 'your')}."
        case ["chase", meat, source]:
            chaser = food_from(chaser_in(ruleset), source, "your")
            return f"Discard the {printed(meat)}, and one {chaser}."
        case ["ignore"]:
            return "Discard the whole Landscape, and end your turn."
        case ["collect", plant, amount]:
            return f"Take {amount} {printed(plant)} from the Landscape into your hand."
        case ["exchange", plant, amount]:
            tokens = counted(exchange_rates(ruleset, plant)[int(amount)], "token")
            return f"Discard {amount} {printed(plant)} from your hand, for {tokens}."
        case _:
            return "Exchange no more, and end your turn."


def food_from(plant: str, source: str, whose: str) -> str:
    return f"{printed(plant)} from {f'{whose} hand' if source == 'hand' else 'the Landscape'}"


def chaser_in(ruleset: Mapping[str, Any]) -> str:
    return next(name for name, entry in ruleset["plant_eaters"].items() if "chases" in entry)
