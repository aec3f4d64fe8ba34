"""What the referees of both games have in common."""

SPECTATOR = "spectator"


class Referee:
    """`rules` is a generator that yields the legal actions and is sent the one played."""

    def __init__(self, options, setup, events, table):
        self.options, self.ruleset, self.setup = options, options["ruleset"], setup
        self.seats = range(options["num_players"])
        self.events = events
        self.claimed = table  # the library's table at the same point
        self.actions = []
        self.winners = []
        # A hash of all that each observer has seen or heard; equal for games that look alike.
        self.perceived = dict.fromkeys([*self.seats, SPECTATOR], 0)
        self._rules = self.rules()
        self._advance(None)

    def play(self, action, table):
        assert action in self.legal
        self.actions.append(action)
        self.claimed = table
        self._advance(action)

    def _advance(self, action):
        try:
            self.legal = set(self._rules.send(action))
        except StopIteration:
            self.phase, self.to_play, self.legal = "over", None, set()

    def ask(self, phase, seat, legal):
        self.phase, self.to_play = phase, seat
        return (yield legal)

    def announce(self, *fact):
        for observer in self.perceived:
            self.whisper(observer, *fact)

    def whisper(self, observer, *fact):
        self.perceived[observer] = hash((self.perceived[observer], repr(fact)))

    def left(self, seat, distance=1):
        return (seat + distance) % len(self.seats)

    def around(self, seat):
        return [self.left(seat, distance) for distance in self.seats]


def counts(cards, kinds):
    return [cards.count(kind) for kind in kinds]


def one_hot(card, kinds):
    return counts([card], kinds)
