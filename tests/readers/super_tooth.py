"""Super Tooth as one seat can piece it together."""

from collections import Counter

from tests.readers.reader import Reader
from tests.referees.referee import one_hot
from tests.referees.super_tooth import EVENTS, PHASES


class SuperToothReader(Reader):
    def lay_out(self):
        plants, meats = self.ruleset["plant_eaters"], self.ruleset["meat_eaters"]
        self.plants, self.meats = sorted(plants), sorted(meats)
        self.names = [None, *EVENTS, *self.plants, *self.meats]
        self.draw = Counter(self.ruleset["events"])
        self.draw.update({name: entry["count"] for name, entry in (plants | meats).items()})
        # `held` is all hands together.
        self.places = [None, *(Counter() for _ in range(5))]
        self.held, self.landscape, self.discard, self.banished, self.in_play = self.places[1:]
        self.tokens = [None for _ in self.seats]
        self.phase = None  # unless the Landscape does not show it
        self.drawing_for = None
        self.erupted = self.struck = False
        self.empty_hands()

    def empty_hands(self):
        self.hand, self.sizes = Counter(), [0 for _ in self.seats]
        self.known = [Counter() for _ in self.seats]

    def change_hand(self, seat, card, amount):
        """In everyone's sight."""
        self.sizes[seat] += amount
        self.known[seat][card] = max(self.known[seat][card] + amount, 0)
        self.hand[card] += amount * (seat == self.observer)

    def throw_away(self, *cards):
        for card in cards:
            move(card, self.landscape, self.discard)

    def on_start(self, row):
        if row.seat is None:
            move(self.names[row.card], self.draw, self.places[row.place], row.amount)
        else:
            self.tokens[row.seat] = row.amount

    def on_hand(self, row):
        self.sizes[row.seat] += 1
        self.hand[self.names[row.card]] += row.seat == self.observer
        if self.told:  # else the setup has dealt it
            self.told[-1]["hands"][row.seat].append(self.names[row.card])

    def on_turn(self, row):
        self.active, self.phase, self.erupted, self.struck = row.seat, None, False, False
        self.tell(row, seat=row.seat)

    def on_draw(self, row):
        move(self.names[row.card], self.draw, self.landscape)
        if self.drawing_for:  # which is discarded only now, and so missed any reshuffle
            self.throw_away(self.drawing_for)
        self.drawing_for = None
        self.tell(row, card=self.names[row.card])

    def on_reshuffle(self, row):
        move_all(self.discard, self.draw)
        self.tell(row)

    def on_action(self, row):
        verb, card, plant = row.action.split()[0], self.names[row.card], self.names[row.plant_eater]
        self.phase = "exchange" if verb in ("collect", "exchange") else None
        if plant:
            source = self.places[row.place]
            move(plant, source, self.held if verb == "collect" else self.discard, row.amount)
            self.change_hand(
                row.seat, plant, row.amount * ((verb == "collect") - (source is self.held))
            )
        if verb == "resolve":
            self.phase = card
        elif row.action in ("hatch draw", "snatch draw"):
            self.drawing_for = "egg" if verb == "hatch" else "quetzalcoatlus"
        elif verb == "hatch":
            move(card, self.discard, self.landscape)
            self.throw_away("egg")
        elif verb == "burn":
            self.erupted = True
            self.throw_away(card, "volcano")
        elif verb in ("feed", "chase"):
            self.throw_away(card)
        elif verb == "ignore":
            move_all(self.landscape, self.discard)

    def on_snatch(self, row):
        assert row.seat == self.active
        card = self.names[row.card]
        move(card, self.held, self.landscape)
        self.change_hand(row.other, card, -1)
        self.throw_away("quetzalcoatlus")
        self.tell(row, seat=row.other, card=card)

    def on_spent(self, row):
        card, self.phase = self.names[row.card], None
        self.erupted |= card == "volcano"
        self.throw_away(card)
        self.tell(row, card=card)

    def on_t_rex(self, row):
        self.phase = None
        self.throw_away("t_rex")
        self.empty_hands()
        self.tell(row, hands=[[] for _ in self.seats])

    def on_hot_sun(self, row):
        self.phase = None
        move("hot_sun", self.landscape, self.in_play)
        self.tell(row)

    def on_sunset(self, row):
        move("hot_sun", self.in_play, self.discard)
        self.tell(row)

    def on_asteroid(self, row):
        self.phase, self.struck = None, True
        for event in EVENTS:
            move(event, self.landscape, self.discard, self.landscape[event])
        self.tell(row, banished=[])

    def on_banished(self, row):
        card, banished = self.names[row.card], self.told[-1]["banished"]
        move(card, self.landscape, self.banished, row.amount)
        banished[:] = sorted(banished + [card] * row.amount)

    def on_eruption(self, row):
        move_all(self.landscape, self.draw)
        move_all(self.discard, self.draw)
        self.tell(row)

    def on_tokens(self, row):
        self.tokens[row.seat] = row.amount
        self.tell(row, seat=row.seat, tokens=row.amount)

    def on_exhausted(self, row):
        self.tell(row)

    def phase_of_landscape(self):
        if events := [event for event in EVENTS if self.landscape[event]]:
            return "event" if len(events) > 1 else events[0]
        return "meat" if any(self.landscape[meat] for meat in self.meats) else "collect"

    def observation(self):
        seats, plants, kinds = self.around, self.plants, self.names[1:]
        phase = self.phase or self.phase_of_landscape()
        unplaced = self.held.copy()
        for placed in (self.hand, *(self.known[each] for each in seats[1:])):
            unplaced.subtract(placed)
        return {
            "hand": amounts(self.hand, plants),
            "phase": one_hot(phase, PHASES),
            "active": one_hot(self.active, seats),
            "tokens": amounts(self.tokens, seats),
            "hand_sizes": amounts(self.sizes, seats),
            "landscape": amounts(self.landscape, kinds),
            "discard": amounts(self.discard, kinds),
            "banished": amounts(self.banished, plants + self.meats),
            "hot_sun": self.in_play["hot_sun"],
            "erupted": self.erupted or phase == "volcano",
            "struck": self.struck,
            "draw": amounts(self.draw, kinds),
            "known": [amounts(self.known[each], plants) for each in seats],
            "unplaced": amounts(unplaced, plants),
        }


def amounts(pile, kinds):
    return [pile[kind] for kind in kinds]


def move(card, source, target, amount=1):
    assert source[card] >= amount, f"there is no such {card}"
    source[card] -= amount
    target[card] += amount


def move_all(source, target):
    target.update(source)
    source.clear()
