"""Very Bad Lands with an object for each card."""

from dataclasses import dataclass, field

from tests.referees.referee import Referee, counts, one_hot

VALUES = range(1, 12)
FIRST_BOX = {
    "baby_parasaurolophus": {"gains_life_with": [1]},
    "dilophosaurus": {"venom": True},
    "dimetrodon": {"buries": True},
    "iguanodon": {"card_bonus": {"3": 10}},
    "injured_edmontosaurus": {"takes_back": True},
    "oviraptor": {"steals": True},
    "pachycephalosaurus": {"day_bonus": 4, "night_bonus": -2},
    "plesiosaurus": {"protected_by_river": 11},
    "protoceratops": {"show_bonus": 4},
    "saltasaurus": {"silences_card": True},
    "spinosaurus": {},
    "tyrannosaurus": {"refuses_swaps": True},
}
DINOSAURS = list(FIRST_BOX)
MOVES = ["keep", "show", "bury", "swap river", "swap left", "swap deck", "steal", "take back"]


def powers_in(ruleset):
    """Of every Dinosaur, in the order of actions and features."""
    powers = FIRST_BOX | dict(sorted(ruleset.get("powers", {}).items()))
    if short := ruleset.get("iguanodon"):
        powers["iguanodon"] = {
            "card_bonus": dict.fromkeys(map(str, short["cards"]), short["bonus"])
        }
    return powers


@dataclass
class Card:
    value: int
    seen_by: set = field(default_factory=set)
    knocked: bool | None = None


class VeryBadLandsReferee(Referee):
    def rules(self):
        players = len(self.seats)
        self.boxes = self.ruleset.get("boxes", 1 if players <= 6 else 2)
        self.powers = powers_in(self.ruleset)
        self.lives = list(self.setup.get("lives", [self.ruleset["lives"]] * players))
        self.first = self.setup.get("first_player", 0)
        self.offers = self.last_reveal = None
        self.announce(self.lives, self.first)
        self.clear()
        yield from self.give_powers()
        while True:
            self.deal()
            for seat in self.around(self.first):
                yield from self.turn(seat)
            self.reveal()
            if 0 in self.lives:
                self.winners = [seat for seat in self.seats if self.lives[seat]]
                return
            self.first = self.left(self.first)

    def give_powers(self):
        how = self.setup.get("dinosaurs", self.options["dinosaurs"])
        self.dinosaurs = [None for _ in self.seats]
        if how == "draft" or "offers" in self.setup:
            self.offers = [sorted(two) for two in self.setup.get("offers", self.claimed["offers"])]
            for seat in self.seats:
                self.whisper(seat, self.offers[seat])
            for seat in self.around(self.first):
                legal = [f"pick {offer}" for offer in self.offers[seat]]
                self.dinosaurs[seat] = (yield from self.ask("draft", seat, legal)).split()[1]
                self.announce(seat, "picks")
                self.whisper(seat, self.dinosaurs[seat])
            self.offers = None
        elif how != "none":
            self.dinosaurs = list(self.claimed["dinosaurs"] if how == "deal" else how)
        self.announce(self.dinosaurs)

    def clear(self):
        self.hands = [Card(None) for _ in self.seats]
        self.moves = [None for _ in self.seats]
        self.river, self.deck, self.shown, self.robbed = [], [], set(), set()
        self.knocks, self.given = None, 0

    def deal(self):
        self.clear()
        # The shuffle is read off the new table. In the River, only a Flood has a successor.
        order = [self.claimed["cards"][seat] for seat in self.around(self.first)]
        order += sorted(self.claimed["river"], key=lambda value: value != 5) + self.claimed["deck"]
        assert sorted(order) == sorted([*VALUES] * self.boxes)
        stacked = [] if self.last_reveal else self.setup.get("deck", [])
        assert order[: len(stacked)] == stacked
        self.deck = [Card(value) for value in order]
        for seat in self.around(self.first):
            self.receive(seat, self.deck.pop(0))
        self.put_in_river(self.deck.pop(0).value)

    def receive(self, seat, card):
        self.hands[seat] = card
        card.seen_by.add(seat)
        self.whisper(seat, card.value)

    def face_up(self, card):
        card.seen_by.update(self.seats)
        self.announce(card.value)
        return card

    def put_in_river(self, value, acts=True):
        self.river.append(value)
        self.announce(value)
        if acts and value == 5 and self.deck:
            self.put_in_river(self.deck.pop(0).value)
        if acts and value == 4:
            self.knocks = [card.value >= 6 for card in self.hands]
            self.announce(self.knocks)
            for card in self.hands:
                card.knocked = card.value >= 6

    def choices(self, seat):
        legal = ["keep", *(f"swap river {value}" for value in self.river)]
        if self.left(seat) == self.first:
            legal += ["swap deck"] * bool(self.deck)
        elif not self.power(self.left(seat), "refuses_swaps") or self.power(seat, "steals"):
            legal.append("swap left")
        if self.power(seat, "show_bonus"):
            legal.append("show")
        if self.power(seat, "buries"):
            legal += [f"bury {value}" for value in self.river]
        if self.power(seat, "steals"):
            moves = [self.moves[other] for other in self.around(seat)]
            legal += [f"steal +{k}" for k, move in enumerate(moves) if move in MOVES[:3]]
        return legal

    def turn(self, seat):
        action = yield from self.ask("swap", seat, self.choices(seat))
        self.announce(action)
        move = self.moves[seat] = next(move for move in MOVES if action.startswith(move))
        number = int(action.removeprefix(move) or 1)
        if move == "show":
            self.face_up(self.hands[seat])
            self.shown.add(seat)
        elif move == "bury":
            self.river.remove(number)
            self.deck.append(self.face_up(Card(number)))
        elif move != "keep":
            old = self.hands[seat].value
            self.swap(seat, move, number)
            if self.power(seat, "takes_back"):
                self.given = old if move == "swap river" else 0
                answer = yield from self.ask("lament", seat, ["accept", "take back"])
                self.announce(answer)
                if answer == "take back":
                    self.swap(seat, move, self.given or number, acts=False)
                    self.moves[seat] = answer
                self.given = 0

    def swap(self, seat, move, number, acts=True):
        own = self.hands[seat]
        if move == "swap river":
            self.river.remove(number)
            self.hands[seat] = self.face_up(Card(number))
            self.put_in_river(own.value, acts)
        elif move == "swap deck":
            self.receive(seat, self.deck[0])
            self.deck[0] = own
        else:
            other = self.left(seat, number)
            self.receive(seat, self.hands[other])
            self.receive(other, own)
            self.shown.discard(other)
            if move == "steal":
                self.robbed.add(other)

    def reveal(self):
        cards = [self.face_up(card).value for card in self.hands]
        effects = {cards[seat] for seat in set(self.seats) - self.having("silences_card")}
        effects.update(self.river)
        night = 11 in effects
        worth = {value: 12 if night and value == 1 else value for value in VALUES}
        values = [
            worth[card]
            + self.power(seat, "show_bonus") * (seat in self.shown)
            + self.power(seat, "card_bonus", {}).get(str(card), 0)
            + self.power(seat, "night_bonus" if night else "day_bonus")
            for seat, card in enumerate(cards)
        ]

        depth = sum(worth[value] for value in self.river)
        swimmers = self.having("protected_by_river")
        protected = {seat for seat in swimmers if depth >= self.power(seat, "protected_by_river")}
        if 8 in effects:
            protected |= {seat for seat in self.seats if values[seat] in (5, 6, 7)}

        def lowest(count):
            exposed = set(self.seats) - protected
            worst = sorted(values[seat] for seat in exposed)[:count]
            return {seat for seat in exposed if values[seat] in worst}

        if 3 in effects:
            protected |= lowest(1)
        lost = lowest(2 if 7 in effects else 1)
        if lost & self.having("venom"):
            lost |= protected
        for seat in lost:
            self.lives[seat] -= 1
        for seat in self.having("gains_life_with") - lost:
            gains = cards[seat] in self.power(seat, "gains_life_with")
            self.lives[seat] = min(self.lives[seat] + gains, self.ruleset["max_lives"])
        self.last_reveal = {
            "cards": cards,
            "values": values,
            "protected": [seat in protected for seat in self.seats],
            "lost": [seat in lost for seat in self.seats],
            "river": sorted(self.river),
        }

    def power(self, seat, kind, absent=0):
        return self.powers.get(self.dinosaurs[seat], {}).get(kind, absent)

    def having(self, kind):
        return {seat for seat in self.seats if self.power(seat, kind)}

    def table(self):
        return {
            "phase": self.phase,
            "to_play": self.to_play,
            "first_player": self.first,
            "lives": self.lives,
            "dinosaurs": self.dinosaurs,
            "offers": self.offers,
            "cards": [card.value for card in self.hands],
            "river": sorted(self.river),
            "deck": [card.value for card in self.deck],
            "knocks": self.knocks,
            "moves": self.moves,
            "shown": [seat in self.shown for seat in self.seats],
            "robbed": [seat in self.robbed for seat in self.seats],
            "hints": [{True: "high", False: "low"}.get(card.knocked) for card in self.hands],
            "last_reveal": self.last_reveal,
            "winners": self.winners,
        }

    def memory(self, seat):
        """The `remembered` part of the seat's table."""
        return {
            place: [card.value if seat in card.seen_by else None for card in cards]
            for place, cards in (("cards", self.hands), ("deck", self.deck))
        }

    def observation(self, seat):
        seats = self.around(seat)
        places = [*(self.hands[each] for each in seats), self.deck[0] if self.deck else Card(None)]
        seen = [one_hot(card.value if seat in card.seen_by else None, VALUES) for card in places]
        secret = seats[1:] if self.offers else []
        return {
            "card": seen[0],
            "dinosaurs": [
                one_hot(None if each in secret else self.dinosaurs[each], self.powers)
                for each in seats
            ],
            "offers": counts(self.offers[seat] if self.offers else [], self.powers),
            "phase": one_hot(self.phase, ["draft", "swap", "lament"]),
            "to_play": one_hot(self.to_play, seats),
            "first_player": one_hot(self.first, seats),
            "lives": [self.lives[each] for each in seats],
            "river": counts(self.river, VALUES),
            "deck_size": len(self.deck),
            "moves": [one_hot(self.moves[each], MOVES) for each in seats],
            "shown": [each in self.shown for each in seats],
            "robbed": [each in self.robbed for each in seats],
            "heard": self.knocks is not None,
            "knocks": [bool(self.knocks and self.knocks[each]) for each in seats],
            "given": self.given,
            "known": seen[1:],
            "high": [card.knocked is True for card in places],
            "low": [card.knocked is False for card in places],
            "buried": counts([c.value for c in self.deck[1:] if seat in c.seen_by], VALUES),
        }

    def allows(self, seat, table):
        """Whether all that the seat knows of the cards holds in this table."""
        if self.offers:
            own = table["offers"][seat], table["dinosaurs"][seat]
            return own == (self.offers[seat], self.dinosaurs[seat])
        cards, values = self.hands + self.deck, table["cards"] + table["deck"]
        return sorted(values) == sorted(card.value for card in cards) and all(
            value == card.value if seat in card.seen_by else card.knocked in (None, value >= 6)
            for card, value in zip(cards, values, strict=True)
        )
