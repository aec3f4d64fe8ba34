"""Super Tooth with a list of names for each pile."""

from collections import Counter

from tests.referees.referee import Referee, counts, one_hot

EVENTS = ["egg", "quetzalcoatlus", "t_rex", "hot_sun", "volcano", "asteroid"]
PHASES = ["event", "egg", "quetzalcoatlus", "volcano", "meat", "collect", "exchange"]


class SuperToothReferee(Referee):
    def rules(self):
        self.lay_out()
        while (yield from self.reveal_and_resolve()):
            yield from self.feed()
            if self.landscape:
                yield from self.collect()
                yield from self.exchange()
            if self.winners:
                return
            self.end_turn()
        leaders = [seat for seat in self.seats if self.tokens[seat] == max(self.tokens)]
        self.winners = leaders if len(leaders) == 1 else []

    def lay_out(self):
        setup, ruleset = self.setup, self.ruleset
        self.plants, self.meats = ruleset["plant_eaters"], ruleset["meat_eaters"]
        self.target = ruleset["target"][str(len(self.seats))]
        self.chance = (e for e in self.events if e["kind"] in ("draw", "snatch", "t_rex"))
        self.active = setup.get("active", 0)
        self.tokens = list(setup.get("tokens", [0] * len(self.seats)))
        self.hot_sun = setup.get("hot_sun", False)
        self.landscape, self.discard, self.banished = (
            sorted(setup.get(pile, [])) for pile in ("landscape", "discard", "banished")
        )
        self.erupted = self.struck = False
        self.take_up(setup.get("hands", [[] for _ in self.seats]))
        deck = Counter(ruleset["events"])
        deck.update({name: entry["count"] for name, entry in (self.plants | self.meats).items()})
        deck -= Counter(self.held() + self.landscape + self.discard + self.banished)
        deck -= Counter(hot_sun=self.hot_sun)
        self.draw = list(deck.elements())
        self.promised = list(setup.get("draw", []))  # the order that the next draws must follow
        self.announce(self.active, self.tokens, self.hot_sun)
        self.announce(self.landscape, self.discard, self.banished)

    def play(self, action, table):
        self.promised = list(self.claimed["draw"])
        self.announce(action)
        super().play(action, table)

    def take_up(self, hands):
        self.hands = [sorted(hand) for hand in hands]
        self.watched = [[] for _ in self.seats]  # cards that all saw go in, and none saw leave
        self.announce(self.held(), [len(hand) for hand in hands])
        for seat in self.seats:
            self.whisper(seat, self.hands[seat])

    def held(self):
        return sorted(card for hand in self.hands for card in hand)

    def outcome(self, kind):
        event = next(self.chance)
        assert event["kind"] == kind
        return event

    def draw_card(self):
        if not self.draw:
            self.draw, self.discard = self.discard, []
        if self.draw:
            card = self.outcome("draw")["card"]
            assert not self.promised or self.promised.pop(0) == card
            move(card, self.draw, self.landscape)
            self.announce(card)

    def fill(self):
        for _ in range(3 + self.hot_sun - len(self.landscape)):
            self.draw_card()

    def give_up(self, seat, card, pile):
        move(card, self.hands[seat], pile)
        if card in self.watched[seat]:
            self.watched[seat].remove(card)
        self.announce(card)

    def sunset(self):
        self.discard += ["hot_sun"] * self.hot_sun
        self.hot_sun = False

    def reveal_and_resolve(self):
        """Steps 1 and 2. False if no plant-eater is left."""
        if not set(self.landscape + self.draw + self.discard) & set(self.plants):
            return False
        self.fill()
        while events := sorted(set(self.landscape) & set(EVENTS)):
            event = events[0]
            if len(events) > 1:
                legal = [f"resolve {each}" for each in events]
                event = (yield from self.ask("event", self.active, legal)).split()[1]
            if event == "asteroid":
                self.banished += [card for card in self.landscape if card not in EVENTS]
                self.discard += [card for card in self.landscape if card in EVENTS]
                self.landscape, self.struck = [], True
                self.sunset()
                if not set(self.draw + self.discard) & set(self.plants):
                    return False
                self.fill()
            elif event == "hot_sun" and not self.hot_sun:
                self.landscape.remove(event)
                self.hot_sun = True
                self.fill()
            else:
                yield from self.resolve(event)
                move(event, self.landscape, self.discard)
        return True

    def resolve(self, event):
        draw = ["draw"] if set(self.draw + self.discard) - set(EVENTS) else []
        seat, picks = self.active, []
        if event == "egg":
            verb, picks = "hatch", [card for card in self.discard if card != "egg"] + draw
        elif event == "quetzalcoatlus":
            hands = [self.hands[each] for each in self.around(seat)]
            verb, picks = "snatch", [f"+{k}" for k, hand in enumerate(hands) if hand] + draw
        elif event == "volcano":
            verb, picks, seat, self.erupted = "burn", list(self.landscape), self.left(seat), True
            picks.remove("volcano")
        elif event == "t_rex":
            hands, cards = self.outcome("t_rex")["hands"], self.held()
            receivers = [self.left(seat, turn + 1) for turn in range(len(cards))]
            self.take_up(hands)
            assert self.held() == cards
            assert [len(hand) for hand in hands] == counts(receivers, self.seats)
        if not picks:
            return
        pick = (yield from self.ask(event, seat, [f"{verb} {each}" for each in picks])).split()[1]
        if pick == "draw":
            self.draw_card()
        elif verb == "hatch":
            move(pick, self.discard, self.landscape)
        elif verb == "burn":
            move(pick, self.landscape, self.discard)
        else:
            self.give_up(self.left(seat, int(pick)), self.outcome("snatch")["card"], self.landscape)

    def feed(self):
        while hungry := set(self.landscape) & set(self.meats):
            meals = {}
            for source, pile in (("landscape", self.landscape), ("hand", self.hands[self.active])):
                for meat in hungry:
                    for plant in set(pile) & set(self.plants):
                        if self.plants[plant].get("chases"):
                            meals[f"chase {meat} {source}"] = meat, plant, source
                        elif plant in self.meats[meat]["eats"]:
                            meals[f"feed {meat} {plant} {source}"] = meat, plant, source
            action = yield from self.ask("meat", self.active, ["ignore", *meals])
            if action == "ignore":
                self.discard, self.landscape = self.discard + self.landscape, []
                return
            meat, plant, source = meals[action]
            move(meat, self.landscape, self.discard)
            if source == "hand":
                self.give_up(self.active, plant, self.discard)
            else:
                move(plant, self.landscape, self.discard)

    def collect(self):
        there = Counter(self.landscape)
        legal = [f"collect {plant} {n + 1}" for plant in there for n in range(there[plant])]
        _, plant, amount = (yield from self.ask("collect", self.active, legal)).split()
        for _ in range(int(amount)):
            move(plant, self.landscape, self.hands[self.active])
            self.watched[self.active].append(plant)

    def exchange(self):
        seat, hand = self.active, self.hands[self.active]
        deals = {
            f"exchange {plant} {size}": (plant, int(size), tokens)
            for plant, entry in self.plants.items()
            for size, tokens in entry.get("exchange", self.ruleset["exchange"]).items()
        }
        while not self.winners and any(len(hand) >= size for _, size, _ in deals.values()):
            legal = [deal for deal, (plant, size, _) in deals.items() if hand.count(plant) >= size]
            action = yield from self.ask("exchange", seat, ["done", *legal])
            if action == "done":
                return
            plant, size, tokens = deals[action]
            for _ in range(size):
                self.give_up(seat, plant, self.discard)
            self.tokens[seat] = min(self.tokens[seat] + tokens, self.target)
            self.winners = [seat] * (self.tokens[seat] == self.target)

    def end_turn(self):
        if self.erupted or self.struck:
            self.sunset()
        if self.erupted:
            self.draw += self.landscape + self.discard
            self.landscape, self.discard, self.promised = [], [], []
        self.erupted = self.struck = False
        self.active = self.left(self.active)

    def table(self):
        assert sorted(self.claimed["draw"]) == sorted(self.draw)
        assert self.claimed["draw"][: len(self.promised)] == self.promised
        return {
            "phase": self.phase,
            "to_play": self.to_play,
            "active": self.active,
            "hands": [sorted(hand) for hand in self.hands],
            "tokens": self.tokens,
            "landscape": sorted(self.landscape),
            "discard": sorted(self.discard),
            "banished": sorted(self.banished),
            "hot_sun": self.hot_sun,
            "erupted": self.erupted,
            "struck": self.struck,
            "winners": self.winners,
        }

    def memory(self, seat):
        """The `remembered` part of the seat's table."""
        unplaced = Counter(self.held()) - Counter(self.hands[seat])
        for other in self.around(seat)[1:]:
            unplaced -= Counter(self.watched[other])
        return {
            "hands": [sorted(cards) for cards in self.watched],
            "unplaced": sorted(unplaced.elements()),
            "draw": sorted(self.draw),
        }

    def observation(self, seat):
        seats, plants = self.around(seat), sorted(self.plants)
        species = plants + sorted(self.meats)
        return {
            "hand": counts(self.hands[seat], plants),
            "phase": one_hot(self.phase, PHASES),
            "active": one_hot(self.active, seats),
            "tokens": [self.tokens[each] for each in seats],
            "hand_sizes": [len(self.hands[each]) for each in seats],
            "landscape": counts(self.landscape, EVENTS + species),
            "discard": counts(self.discard, EVENTS + species),
            "banished": counts(self.banished, species),
            "hot_sun": self.hot_sun,
            "erupted": self.erupted,
            "struck": self.struck,
            "draw": counts(self.draw, EVENTS + species),
            "known": [counts(self.watched[each], plants) for each in seats],
            "unplaced": counts(self.memory(seat)["unplaced"], plants),
        }

    def allows(self, seat, table):
        """Whether all that the seat knows of the cards holds in this table."""
        return (
            table["hands"][seat] == sorted(self.hands[seat])
            and sorted(table["draw"]) == sorted(self.draw)
            and sorted(card for hand in table["hands"] for card in hand) == self.held()
            and all(
                len(hand) == len(true) and Counter(watched) <= Counter(hand)
                for hand, true, watched in zip(
                    table["hands"], self.hands, self.watched, strict=True
                )
            )
        )


def move(card, source, target):
    source.remove(card)
    target.append(card)
