"""What the readers of both games have in common."""

from types import SimpleNamespace


class Reader:
    """`on_KIND` takes each row, in which seats are absolute, actions are names, and 0 is None."""

    def __init__(self, game, observer, rows):
        self.ruleset, self.observer = game.options["ruleset"], observer
        self.seats = range(game.num_players)
        self.around = [self.left(observer, distance) for distance in self.seats]
        self.told = []  # what `batch.events` gives, without the texts
        self.steps = self.unread = 0
        self.lay_out()
        columns, kinds = list(game.event_fields), game.event_kinds
        seats, actions = [None, *self.around], [None, *game.actions]
        for numbers in rows:
            row = SimpleNamespace(**dict(zip(columns, numbers, strict=True)))
            row.kind, row.action = kinds[row.kind], actions[row.action]
            row.seat, row.other = seats[row.seat], seats[row.other]
            if row.kind == "action":
                self.steps += 1
                self.unread *= row.seat != observer
                self.tell(row, seat=row.seat, action=row.action)
            self.unread += 1
            getattr(self, f"on_{row.kind}")(row)

    def left(self, seat, distance=1):
        return (seat + distance) % len(self.seats)

    def tell(self, row, **keys):
        self.told.append({"step": self.steps, "kind": row.kind, **keys})

    def on_over(self, row):
        self.phase = "over"
        self.tell(row, winners=[])

    def on_wins(self, row):
        self.told[-1]["winners"].append(row.seat)

    def on_truncated(self, row):
        self.tell(row)

    def on_forfeit(self, row):
        self.tell(row, seat=row.seat)
