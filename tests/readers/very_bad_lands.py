"""Very Bad Lands as one seat can piece it together."""

from dataclasses import dataclass

from tests.readers.reader import Reader
from tests.referees.referee import counts, one_hot
from tests.referees.very_bad_lands import MOVES, VALUES, powers_in

EFFECTS = {1: "night", 2: "earthquake", 4: "glaciation", 8: "hurricane"}


@dataclass
class Card:
    value: int = 0  # as long as it has not been seen
    knocked: bool | None = None


class VeryBadLandsReader(Reader):
    def lay_out(self):
        self.powers = powers_in(self.ruleset)
        self.names = dict(enumerate(self.powers, 12))
        self.boxes = self.ruleset.get("boxes", 1 if len(self.seats) <= 6 else 2)
        self.lives, self.dinosaurs = [None for _ in self.seats], [None for _ in self.seats]
        self.offers, self.rounds = [], 0
        self.clear()

    def clear(self):
        self.hands, self.moves = [Card() for _ in self.seats], [None for _ in self.seats]
        self.river, self.deck, self.shown, self.robbed = [], [], set(), set()
        self.knocks, self.given = None, 0

    def on_start(self, row):
        self.lives[row.seat] = row.amount
        self.first = self.to_play = row.other

    def on_offers(self, row):
        self.phase, offers = "draft", [self.names.get(row.card), self.names.get(row.second)]
        if row.seat == self.observer:
            self.offers = offers
        if not self.told:
            self.tell(row, offers=[None for _ in self.seats])
        self.told[-1]["offers"][row.seat] = offers

    def on_dinosaurs(self, row):
        self.dinosaurs[row.seat] = self.names[row.card]
        if not self.told or self.told[-1]["kind"] != row.kind:
            self.tell(row, dinosaurs=self.dinosaurs)

    def on_deal(self, row):
        self.clear()
        self.phase, self.offers, self.river = "swap", [], [row.card]
        self.first = self.to_play = row.seat
        self.deck = [Card() for _ in range(len(VALUES) * self.boxes - len(self.seats) - 1)]
        self.tell(row, round=self.rounds, cards=[None for _ in self.seats], river=row.card)

    def on_hand(self, row):
        self.hands[row.seat] = Card(row.card)
        self.told[-1]["cards"][row.seat] = row.card or None

    def on_flood(self, row):
        self.deck.pop(0)
        self.river.append(row.card)
        self.tell(row, card=row.card)

    def on_heatwave(self, row):
        self.knocks = [False for _ in self.seats]
        for card in self.hands:
            card.knocked = False
        self.tell(row, knocks=self.knocks)

    def on_knock(self, row):
        self.knocks[row.seat] = self.hands[row.seat].knocked = True

    def on_action(self, row):
        seat, self.to_play = row.seat, self.left(row.seat)
        if self.phase == "draft":
            self.dinosaurs[seat] = row.action and row.action.removeprefix("pick ")
            return
        self.phase, self.given = "swap", 0
        if row.action == "accept":
            return
        move = self.moves[seat] = next(move for move in MOVES if row.action.startswith(move))
        if move == "bury":
            self.deck.append(Card(int(row.action.split()[1])))
            self.river.remove(self.deck[-1].value)
        if move == "steal":
            self.robbed.add(self.left(seat, int(row.action.split()[1])))
        swaps = move.startswith(("swap", "steal"))
        if swaps and self.powers.get(self.dinosaurs[seat], {}).get("takes_back"):
            self.phase, self.to_play = "lament", seat

    def on_show(self, row):
        self.hands[row.seat].value = row.card
        self.shown.add(row.seat)
        self.tell(row, seat=row.seat, card=row.card)

    def on_swap_river(self, row):
        self.river.remove(row.second)
        self.river.append(row.card)
        self.hands[row.seat] = Card(row.second)
        self.given = row.card * (self.phase == "lament")
        self.tell(row, seat=row.seat, given=row.card, taken=row.second)

    def on_swap_deck(self, row):
        self.swap(row, self.deck, 0)

    def on_swap_hands(self, row):
        self.shown.discard(row.other)
        self.swap(row, self.hands, row.other, other=row.other)

    def swap(self, row, cards, place, **keys):
        given, taken = self.hands[row.seat], cards[place]
        self.hands[row.seat], cards[place] = taken, given
        for card, value in ((given, row.card), (taken, row.second)):
            assert not value or card.value in (0, value), "a card has changed its value"
            card.value = card.value or value
        self.tell(row, seat=row.seat, given=row.card or None, taken=row.second or None, **keys)

    def on_reveal(self, row):
        self.rounds += 1
        effects = [name for bit, name in EFFECTS.items() if (row.amount - 1) & bit]
        self.tell(row, effects=effects, river=sorted(self.river))

    def on_revealed(self, row):
        assert self.hands[row.seat].value in (0, row.card), "a card has changed its value"
        self.hands[row.seat].value = row.card
        change, shield = divmod(row.fate - 1, 4)
        lost, gained, reveal = change == 1, change == 2, self.told[-1]
        self.lives[row.seat] += gained - lost
        lowest = "hurricane" if "hurricane" in reveal["effects"] else "lowest"
        entries = {
            "cards": row.card,
            "values": row.amount - 129,
            "protected": shield > 0,
            "protected_by": [None, self.dinosaurs[row.seat], "earthquake", "glaciation"][shield],
            "lost": lost,
            "lost_to": ("venom" if shield else lowest) if lost else None,
            "gained": gained,
            "lives": self.lives[row.seat],
        }
        for key, entry in entries.items():
            reveal.setdefault(key, [None for _ in self.seats])[row.seat] = entry

    def observation(self):
        seats = self.around
        places = [*(self.hands[each] for each in seats), self.deck[0] if self.deck else Card()]
        seen = [one_hot(card.value, VALUES) for card in places]
        return {
            "card": seen[0],
            "dinosaurs": [one_hot(self.dinosaurs[each], self.powers) for each in seats],
            "offers": counts(self.offers, self.powers),
            "phase": one_hot(self.phase, ["draft", "swap", "lament"]),
            "to_play": one_hot(None if self.phase == "over" else self.to_play, seats),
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
            "buried": counts([card.value for card in self.deck[1:]], VALUES),
        }
