"""What one observer learns from each `note` of the rules of Super Tooth."""

from collections.abc import Sequence
from dataclasses import dataclass

from dinocards._games.super_tooth import cards as card
from dinocards._games.super_tooth.show.table import hands, named
from dinocards._games.super_tooth.show.text import tally
from dinocards._games.super_tooth.state import State
from dinocards._kit.events import outcome
from dinocards._kit.rulebook import Event, Observer
from dinocards._kit.states import seats_in

_SPENT = {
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
    observer: Observer
    names: Sequence[str]

    def turn(self) -> Event:
        return {"seat": self.game.active, "text": f"It is {self.names[self.game.active]}'s turn."}

    def action(self, seat: int, action: int) -> Event:
        name = self.actions[action]
        return {"seat": seat, "action": name, "text": f"{self.names[seat]} plays {name}."}

    def draw(self, kind: int) -> Event:
        return {"card": self.kinds[kind], "text": f"Drawn to the Landscape: {self.kinds[kind]}."}

    def reshuffle(self) -> Event:
        return {"text": "The draw pile is empty, so the discards are shuffled into a new one."}

    def snatch(self, seat: int, kind: int) -> Event:
        text = f"The Quetzalcoatlus takes {self.kinds[kind]} from {self.names[seat]}."
        return {"seat": seat, "card": self.kinds[kind], "text": text}

    def spent(self, event: int) -> Event | None:
        return {"card": self.kinds[event], "text": _SPENT[event]} if event in _SPENT else None

    def t_rex(self) -> Event:
        dealt = hands(self.game, len(self.names), self.kinds, self.observer)
        shares = [
            f"{name} gets {tally(hand) if hand and hand[0] else len(hand)}."
            for name, hand in zip(self.names, dealt, strict=True)
        ]
        return {"hands": dealt, "text": " ".join(["The T-Rex mixes all hands.", *shares])}

    def hot_sun(self) -> Event:
        return {"text": "Hot Sun comes into play: the Landscape holds four cards."}

    def sunset(self) -> Event:
        return {"text": "Hot Sun leaves play."}

    def asteroid(self) -> Event:
        dinosaurs = slice(card.FIRST_PLANT, None)
        banished = named(self.game.landscape[dinosaurs], self.kinds[dinosaurs])
        what = tally(banished) if banished else "nothing"
        text = f"The Asteroid banishes {what} and clears the Landscape. The turn starts again."
        return {"banished": banished, "text": text}

    def eruption(self) -> Event:
        return {
            "text": "After the Volcano, Landscape and discards are shuffled into the draw pile."
        }

    def tokens(self, seat: int) -> Event:
        tokens = self.game.tokens[seat]
        text = f"{self.names[seat]} has {tokens} token{'s' * (tokens != 1)}."
        return {"seat": seat, "tokens": tokens, "text": text}

    def exhausted(self) -> Event:
        return {"text": "No plant-eater is left to collect."}

    def over(self) -> Event:
        winners = seats_in(self.game.winners, len(self.names))
        return {"winners": winners, "text": outcome(winners, self.names)}
