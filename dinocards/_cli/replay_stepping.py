"""`dinocards replay FILE --game K`: one recorded game in the terminal, a decision at a time."""

from collections import defaultdict
from typing import Any

from dinocards._cli import terminal
from dinocards._cli.replay_listing import summary
from dinocards._cli.terminal import say
from dinocards._core.agent import Agent, history_for, seat_names
from dinocards._core.batch import advance, events_for, rulebook_of, table_for
from dinocards._kit.rulebook import Event, Observer
from dinocards._util import checks
from dinocards.replays._rerun import Entry

_HELP = [
    ("Enter, n", "the next step"),
    ("b", "a step back"),
    ("12, end", "go to that step"),
    ("seat 2, all", "what one seat saw, or all cards"),
    ("history", "all that has happened so far"),
    ("cards [NAME]", "what the cards do"),
    ("q", "quit"),
]


class Walkthrough:
    """Step k is the table after k actions, with the events that led there and the move made."""

    def __init__(
        self, entry: Entry, observer: Observer, agent: Agent | None, agent_name: str, backend: str
    ) -> None:
        self._number, self._game, self._replay = entry
        self._agent, self._agent_name = agent, agent_name
        self._names = seat_names(self._replay.players, terminal.LONGEST_NAME)
        self._last = len(self._replay.actions)
        self._whole = self._replay.batch(backend=backend)
        self._start = self._replay.batch(0, backend=backend, history=history_for([agent]))
        self._step, self._batch = 0, self._start.clone()
        self._look_as(observer)

    def _look_as(self, observer: Observer) -> None:
        self._observer = observer
        self._events: dict[int, list[Event]] = defaultdict(list)
        for event in events_for(self._whole, 0, observer, self._names):
            self._events[event["step"]].append(event)

    def _history(self) -> list[Event]:
        return [event for step in range(self._step + 1) for event in self._events[step]]

    def _go_to(self, step: int) -> None:
        if step < self._step:
            self._step, self._batch = 0, self._start.clone()
        for action in self._replay.actions[self._step : step]:
            advance(self._batch, [action])
        self._step = step

    def as_data(self, step: int | None) -> dict[str, Any]:
        self._go_to(self._last if step is None else step)
        data = summary(self._number, self._replay)
        if self._observer is not None:
            data["seed"] = None  # it gives every card away
        table = table_for(self._batch, 0, self._observer)
        return data | {"step": self._step, "table": table, "events": self._history()}

    def recite(self, only: int | None) -> None:
        """Without a keyboard: every step, or one."""
        self._introduce()
        for step in range(self._last + 1) if only is None else [only]:
            self._show(step)

    def converse(self, start: int) -> None:
        terminal.listen()
        self._introduce()
        self._show(start)
        while True:
            line = terminal.prompt(f"[{self._step}/{self._last}] Enter: next, ?: help, q: quit > ")
            word, _, rest = line.lower().partition(" ")
            if word in terminal.QUIT:
                return
            try:
                self._obey(word, rest.strip())
            except ValueError as error:
                say(checks.printable(str(error)))

    def _obey(self, word: str, rest: str) -> None:
        if word in ("", "n", "next"):
            if self._step == self._last:
                raise ValueError("That was the last step.")
            self._show(self._step + 1)
        elif word in ("b", "back"):
            self._show(max(self._step - 1, 0))
        elif word.isdecimal() or word == "end":
            self._show(self._last if word == "end" else _number(word, self._last, "A step"))
        elif word == "all" or word in ("s", "seat"):
            everything = "all" in (word, rest)
            self._look_as(None if everything else _number(rest, len(self._names) - 1, "A seat"))
            self._show(self._step)
        elif word in ("history", "log"):
            terminal.say_events(self._history())
        elif word in ("c", "card", "cards"):
            terminal.say_cards(self._game, rest)
        else:
            terminal.say_columns(_HELP)

    def _introduce(self) -> None:
        seats = ", ".join(f"{seat}: {name}" for seat, name in enumerate(self._names))
        say(f"Game {self._number}, {self._game.id}, {self._last} steps. Seats: {seats}")

    def _show(self, step: int) -> None:
        self._go_to(step)
        eyes = "all cards" if self._observer is None else f"as {self._names[self._observer]} saw it"
        print(f"\n--- Step {step} of {self._last}, {eyes} ---")
        terminal.say_events(self._events[step])
        print()
        say(
            rulebook_of(self._game).describe(table_for(self._batch, 0, self._observer), self._names)
        )
        if step < self._last:
            self._show_decision(self._replay.actions[step])
        elif self._replay.offender is not None:
            say(f"{self._names[self._replay.offender]} forfeits with an illegal action.")
        elif self._replay.end != "finished":
            say("The record stops here, with the game unfinished.")

    def _show_decision(self, played: str) -> None:
        view = self._batch.view()
        if self._observer not in (None, view.seat[0]):
            return  # another seat's legal actions would give its cards away
        legal = [self._game.actions[action] for action in view.action_mask[0].nonzero()[0]]
        notes = dict.fromkeys(legal, "")
        if self._agent is not None:
            chances = terminal.opinion(self._agent, self._agent_name, view)
            notes = {name: f"{chances[name]:>6.1%}  " for name in legal}
        whose = "" if self._agent is None else f", with the probabilities of {self._agent_name}"
        say(f"Legal actions{whose}:")
        label = rulebook_of(self._game).label
        terminal.say_columns(
            [(label(name), notes[name] + "<- played" * (name == played)) for name in legal]
        )


def _number(text: str, most: int, what: str) -> int:
    return checks.integer(int(text) if text.isdecimal() and len(text) < 20 else text, 0, most, what)
