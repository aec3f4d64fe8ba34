"""Super Tooth in words: card texts, and a table for the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from dinocards._games.super_tooth.ruleset import exchange_rates
from dinocards._kit.events import outcome
from dinocards._kit.rulebook import Table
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
