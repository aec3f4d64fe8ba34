"""Super Tooth in words: card texts, and a table for the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from dinocards._games.super_tooth.ruleset import exchange_rates
from dinocards._kit.events import outcome
from dinocards._kit.rulebook import Table
from dinocards._util.words import listed

_EVENTS = {
    "egg": "Brings a card of your choice from the discards, or the top card, to the Landscape.",
    "quetzalcoatlus": "Brings a random card from a hand, or the top card, to the Landscape.",
    "t_rex": "Mixes all hands and deals them out again.",
    "hot_sun": "Keeps the Landscape at four cards until a Volcano or an Asteroid ends it.",
    "volcano": "The next player burns a Landscape card. After the turn, all piles are reshuffled.",
    "asteroid": "Removes the Landscape's dinosaurs from the game, and restarts the turn.",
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


def card_texts(ruleset: Mapping[str, Any]) -> dict[str, str]:
    texts = {}
    for name, entry in ruleset["plant_eaters"].items():
        rates = [f"{size} for {tokens}" for size, tokens in exchange_rates(ruleset, name).items()]
        chases = " Chases off any meat-eater." if "chases" in entry else ""
        texts[name] = f"Plant-eater. Cards for tokens: {', '.join(rates) or 'none'}.{chases}"
    for name, entry in ruleset["meat_eaters"].items():
        texts[name] = f"Meat-eater. Eats {listed(entry['eats'], 'nothing')}."
    return texts | {name: text for name, text in _EVENTS.items() if ruleset["events"][name]}


def tally(cards: Sequence[str]) -> str:
    counted = [name if n == 1 else f"{name} x{n}" for name, n in Counter(cards).items()]
    return ", ".join(counted) or "empty"


def describe(table: Table, names: Sequence[str], target: int) -> str:
    memory = table.get("remembered")
    draw = tally(memory["draw"]) if memory else ", ".join(table["draw"]) or "empty"
    lines = [
        f"Super Tooth: {names[table['active']]}'s turn, first to {target} tokens",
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
