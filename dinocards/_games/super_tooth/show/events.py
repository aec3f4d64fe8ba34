"""What one observer learns from each `note` of the rules of Super Tooth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.show import moves
from dinocards._games.super_tooth.show.table import hands, named
from dinocards._games.super_tooth.show.text import printed, tally
from dinocards._games.super_tooth.state import State
from dinocards._kit.events import outcome
from dinocards._kit.rulebook import Event, Observer
from dinocards._kit.states import seats_in
from dinocards._util.words import counted

SAID = {
    "reshuffle": "The draw pile is empty, so the discards are shuffled into a new one.",
    "t_rex": "The T-Rex mixes all hands.",
    "hot_sun": "Hot Sun comes into play: the Landscape holds four cards.",
    "sunset": "Hot Sun leaves play.",
    "asteroid": "The Asteroid clears the Landscape, and the turn starts again.",
    "eruption": "After the Volcano, Landscape and discards are shuffled into the draw pile.",
    "exhausted": "No plant-eater is left to collect.",
}
SPENT = {
    card.EGG: "The Egg has nothing to hatch, and is discarded.",
    card.QUETZALCOATLUS: "The Quetzalcoatlus has nothing to snatch, and is discarded.",
    card.VOLCANO: "The Volcano has nothing to burn, and is discarded.",
    card.HOT_SUN: "A second Hot Sun is discarded.",
}


@dataclass
class Witness:
    """A method for each kind of note. Only the T-Rex's deal is secret."""

    game: State
    actions: Sequence[str]
    kinds: Sequence[str]
    ruleset: Mapping[str, Any]
    observer: Observer
    names: Sequence[str]

    def turn(self) -> Event:
        return {"seat": self.game.active, "text": f"It is {self.names[self.game.active]}'s turn."}

    def action(self, seat: int, action: int) -> Event:
        name = self.actions[action]
        text = moves.told(name, seat, self.names, self.ruleset)
        return {"seat": seat, "action": name, "text": text}

    def draw(self, kind: int) -> Event:
        text = f"Drawn to the Landscape: {printed(self.kinds[kind])}."
        return {"card": self.kinds[kind], "text": text}

    def reshuffle(self) -> Event:
        return {"text": SAID["reshuffle"]}

    def snatch(self, seat: int, kind: int) -> Event:
        text = f"The Quetzalcoatlus takes one {printed(self.kinds[kind])} from {self.names[seat]}."
        return {"seat": seat, "card": self.kinds[kind], "text": text}

    def spent(self, event: int) -> Event | None:
        return {"card": self.kinds[event], "text": SPENT[event]} if event in SPENT else None

    def t_rex(self) -> Event:
        dealt = hands(self.game, len(self.names), self.kinds, self.observer)
        shares = [
            f"{name} gets {tally(hand) if hand and hand[0] else counted(len(hand), 'card')}."
            for name, hand in zip(self.names, dealt, strict=True)
        ]
        return {"hands": dealt, "text": " ".join([SAID["t_rex"], *shares])}

    def hot_sun(self) -> Event:
        return {"text": SAID["hot_sun"]}

    def sunset(self) -> Event:
        return {"text": SAID["sunset"]}

    def asteroid(self) -> Event:
        dinosaurs = slice(card.FIRST_PLANT, None)
        banished = named(self.game.landscape[dinosaurs], self.kinds[dinosaurs])
        what = tally(banished) if banished else "nothing"
        return {"banished": banished, "text": f"{SAID['asteroid']} It banishes {what}."}

    def eruption(self) -> Event:
        return {"text": SAID["eruption"]}

    def tokens(self, seat: int) -> Event:
        tokens = self.game.tokens[seat]
        text = f"{self.names[seat]} has {counted(tokens, 'token')}."
        return {"seat": seat, "tokens": tokens, "text": text}

    def exhausted(self) -> Event:
        return {"text": SAID["exhausted"]}

    def over(self) -> Event:
        winners = seats_in(self.game.winners, len(self.names))
        return {"winners": winners, "text": outcome(winners, self.names)}
