"""What one observer learns from each `note` of the rules of Very Bad Lands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

from dinocards._games.very_bad_lands import cards as card
from dinocards._games.very_bad_lands.powers import Entry
from dinocards._games.very_bad_lands.show import moves
from dinocards._games.very_bad_lands.show.card_texts import disaster, the
from dinocards._games.very_bad_lands.show.table import flags, last_reveal
from dinocards._games.very_bad_lands.state import State
from dinocards._kit.events import outcome
from dinocards._kit.lanes import Lanes
from dinocards._kit.rulebook import Event, Observer
from dinocards._kit.states import seats_in
from dinocards._util.words import listed, spoken


@dataclass
class Witness:
    """A method for each kind of note."""

    game: State
    actions: Sequence[str]
    species: Sequence[str | None]  # by number
    powers: Mapping[str, Entry]
    observer: Observer
    names: Sequence[str]

    def _is(self, *seats: int) -> bool:
        return self.observer is None or self.observer in seats

    def _held(self, seat: int, *witnesses: int) -> int | None:
        return self.game.hands[seat] & card.VALUE if self._is(seat, *witnesses) else None

    def _each(self, template: str, entries: Sequence[str | None]) -> str:
        pairs = zip(self.names, entries, strict=True)
        return "".join(" " + template.format(name, entry) for name, entry in pairs if entry)

    def offers(self) -> Event:
        offers = [
            [self.species[each] if self._is(seat) else None for each in self.game.offers[seat]]
            for seat in range(len(self.names))
        ]
        words = [listed([spoken(each) for each in pair if each], "") for pair in offers]
        return {
            "offers": offers,
            "text": "The draft begins." + self._each("{} is offered {}.", words),
        }

    def dinosaurs(self) -> Event | None:
        dinosaurs = [self.species[each] for each in self.game.dinosaurs[: len(self.names)]]
        if not any(dinosaurs):
            return None
        text = self._each("{} is the {}.", [each and spoken(each) for each in dinosaurs])
        return {"dinosaurs": dinosaurs, "text": text.strip()}

    def action(self, seat: int, action: int) -> Event:
        if self.game.phase == card.DRAFT and not self._is(seat):
            return {"seat": seat, "action": None, "text": f"{self.names[seat]} picks in secret."}
        name = self.actions[action]
        return {"seat": seat, "action": name, "text": moves.told(name, seat, self.names)}

    def deal(self, river: int) -> Event:
        cards = [self._held(seat) for seat in range(len(self.names))]
        text = (
            f"Round {self.game.round + 1} is dealt, with {disaster(river)} in the River and "
            f"{self.names[self.game.first_player]} first."
        )
        text += self._each("{} holds {}.", [disaster(value) if value else None for value in cards])
        return {"round": self.game.round, "cards": cards, "river": river, "text": text}

    def flood(self, value: int) -> Event:
        return {"card": value, "text": f"The Flood brings {disaster(value)} to the River."}

    def heatwave(self) -> Event:
        knocks = flags(self.game.knocks, len(self.names))
        who = listed([name for name, knock in zip(self.names, knocks, strict=True) if knock])
        return {"knocks": knocks, "text": f"Heatwave: {who} knocked."}

    def show(self, seat: int) -> Event:
        value = self.game.hands[seat] & card.VALUE
        return {"seat": seat, "card": value, "text": f"{self.names[seat]} shows {disaster(value)}."}

    def _swap(self, seat: int, given: int | None, taken: int | None, place: str) -> Event:
        text = moves.swap(self.names[seat], given, taken, place)
        return {"seat": seat, "given": given, "taken": taken, "text": text}

    def swap_river(self, seat: int, given: int) -> Event:
        return self._swap(seat, given, self.game.hands[seat] & card.VALUE, "the River")

    def swap_deck(self, seat: int) -> Event:
        given = self.game.deck[0] & card.VALUE if self._is(seat) else None
        return self._swap(seat, given, self._held(seat), "the deck")

    def swap_hands(self, seat: int, other: int) -> Event:
        given, taken = self._held(other, seat), self._held(seat, other)
        return {"other": other} | self._swap(seat, given, taken, self.names[other])

    def reveal(self, effects: Sequence[bool], swims: Lanes, shaken: Lanes, gains: Lanes) -> Event:
        seats = range(len(self.names))
        event = last_reveal(self.game, len(seats))
        event["effects"] = [
            card.DISASTERS[each].lower() for each in compress(card.REVEAL_EFFECTS, effects)
        ]
        lowest = "hurricane" if "hurricane" in event["effects"] else "lowest"
        dinosaurs = [self.species[self.game.dinosaurs[seat]] for seat in seats]
        event["protected_by"] = [
            (dinosaurs[seat] if swims[seat] else "earthquake" if shaken[seat] else "glaciation")
            if event["protected"][seat]
            else None
            for seat in seats
        ]
        event["lost_to"] = [
            ("venom" if event["protected"][seat] else lowest) if event["lost"][seat] else None
            for seat in seats
        ]
        event["gained"] = flags(gains, len(seats))
        event["lives"] = self.game.lives[: len(seats)]
        in_play = listed([name.capitalize() for name in event["effects"]], "no effect")
        causes = self._causes(event, dinosaurs)
        fates = [f"{self.names[seat]} {_fate(event, seat, causes)}." for seat in seats]
        event["text"] = " ".join([f"Reveal, with {in_play} in play.", *fates])
        return event

    def _causes(self, reveal: Event, dinosaurs: Sequence[str | None]) -> dict[str, str]:
        """Words for each entry of `protected_by` and `lost_to`."""
        causes = dict(_CAUSES)
        for name, lost_to in zip(dinosaurs, reveal["lost_to"], strict=True):
            entry = self.powers.get(name or "", {})
            if name and "protected_by_river" in entry:
                causes[name] = f"is protected by a River of {entry['protected_by_river']} or more"
            if name and "venom" in entry and lost_to not in (None, "venom"):
                causes.setdefault("venom", f"loses a life to {the(name)}'s venom")
        return causes

    def over(self) -> Event:
        winners = seats_in(self.game.winners, len(self.names))
        return {"winners": winners, "text": outcome(winners, self.names)}


_CAUSES = {
    "earthquake": "is protected by the Earthquake",
    "glaciation": "is protected by the Glaciation",
    "lowest": "loses a life as the lowest unprotected",
    "hurricane": "loses a life to the Hurricane",
}


def _fate(reveal: Event, seat: int, causes: Mapping[str, str]) -> str:
    printed, value = reveal["cards"][seat], reveal["values"][seat]
    parts = [f"has {disaster(printed)}" + (f" worth {value}" if value != printed else "")]
    if reveal["protected"][seat]:
        parts.append(causes[reveal["protected_by"][seat]])
    if reveal["lost"][seat]:
        parts.append(causes[reveal["lost_to"][seat]])
    if reveal["gained"][seat]:
        parts.append("gains a life")
    return listed(parts)
