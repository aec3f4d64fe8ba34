"""The person's side of `dinocards play`. All that it prints is as their seat may know it."""

import difflib
import re
from collections.abc import Callable, Sequence

from dinocards._cli import terminal
from dinocards._cli.terminal import say
from dinocards._core.agent import Agent, seat_names
from dinocards._core.batch import Batch, events_for, rulebook_of, table_for
from dinocards._util import checks

_HELP = [
    ("2", "play the move with that number"),
    ("a move's name", "play it; the first letters of its words are enough"),
    ("hint", "what an agent would play in your place"),
    ("rules", "the goal and the rules"),
    ("cards [NAME]", "what the cards do"),
    ("table", "the table and your moves again"),
    ("history", "all that you have seen happen"),
    ("quit", "stop; with --record the game is kept"),
]
_COMMANDS = {
    **dict.fromkeys(terminal.QUIT, "quit"),
    **dict.fromkeys(("?", "help"), "help"),
    **dict.fromkeys(("h", "hint"), "hint"),
    "rules": "rules",
    **dict.fromkeys(("c", "card", "cards"), "cards"),
    **dict.fromkeys(("t", "table"), "table"),
    **dict.fromkeys(("log", "history"), "history"),
}
_LONGEST_LINE = 200
_LEAST_CHANCE = 0.005  # rarer moves are left out of a hint


class Person:
    def __init__(
        self,
        batch: Batch,
        seat: int,
        players: Sequence[str],
        adviser: Callable[[], Agent],
        adviser_name: str,
    ) -> None:
        self._batch, self._game, self._seat = batch, batch.game, seat
        self._book = rulebook_of(batch.game)
        self._names = seat_names(players, terminal.LONGEST_NAME)
        self._adviser, self._adviser_name = adviser, adviser_name
        self._told = 0  # events

    def welcome(self) -> None:
        terminal.listen()
        others = ", ".join(name for seat, name in enumerate(self._names) if seat != self._seat)
        you = f"You are {self._names[self._seat]}, in seat {self._seat}"
        say(f"{self._book.title}. {you}, against {others}.")
        say(self._book.goal(), hang=0)
        say("Type a move's number or name, or: rules, hint, cards, table, history, help, quit.")

    def farewell(self) -> None:
        ending = self._batch.replay(0)
        if ending.end != "open":
            self._tell_news()
            self._show_table()
        if ending.end == "finished":
            say("You win." if self._seat in ending.winners else "You lose.")
        say(f"The seed was {ending.seed}.")

    def wants_a_review(self) -> bool:
        return terminal.prompt("Review your moves? (y/N) > ").lower() in ("y", "yes", "review")

    def decide(self) -> str | None:
        """A legal action, or None to quit."""
        mask = self._batch.view().action_mask[0]
        legal = [self._game.actions[action] for action in mask.nonzero()[0]]
        self._tell_news()
        self._show_table()
        self._show_moves(legal)
        offered = None  # a guess, which is played only once the person agrees
        while True:
            default = offered or (legal[0] if len(legal) == 1 else None)
            choices = f"Enter: {default}" if default else f"1-{len(legal)}"
            line = terminal.prompt(f"Your move ({choices}) > ")[:_LONGEST_LINE]
            word, _, rest = line.lower().partition(" ")
            command, offered = _COMMANDS.get(word), None
            if default and line.lower() in ("", "y", "yes"):
                return default
            if command == "quit" and not rest:
                return None
            # With more words, `c steg 2` is a move, and `cards steg` is not.
            if command and (not rest or word in ("card", "cards")):
                self._obey(command, rest, legal)
            elif len(found := moves_meant(line, legal, self._game.actions)) == 1:
                return found[0]
            else:
                offered = self._object(line, found, legal)

    def _obey(self, command: str, rest: str, legal: Sequence[str]) -> None:
        if command == "hint":
            say(self._hint())
        elif command == "rules":
            say(self._game.rules_text(), hang=2)
        elif command == "cards":
            terminal.say_cards(self._game, rest)
        elif command == "table":
            self._show_table()
            self._show_moves(legal)
        elif command == "history":
            terminal.say_events(events_for(self._batch, 0, self._seat, self._names))
        else:
            terminal.say_columns(_HELP)

    def _object(self, line: str, found: Sequence[str], legal: Sequence[str]) -> str | None:
        """Say why a line is no move, and return the move that it may have been a slip for."""
        typed = checks.normal(line)
        spellings = {checks.normal(name): name for name in legal}
        commands = [word for word in _COMMANDS if len(word) > 1]
        nearest = difflib.get_close_matches(typed, [*spellings, *commands], n=1)
        if found:
            say(f"That could be {' or '.join(found)}.")
        elif typed in self._book.action_numbers:
            say(f"You cannot play {self._game.actions[self._book.action_number(typed)]} now.")
        elif nearest and not typed.isdecimal():
            say(f"Did you mean {spellings.get(nearest[0], nearest[0])}?")
            return spellings.get(nearest[0])
        else:
            say(f"Type a number from 1 to {len(legal)}, a move's name, or help.")
        return None

    def _hint(self) -> str:
        try:
            chances = terminal.opinion(self._adviser(), self._adviser_name, self._batch.view())
        except (ValueError, ImportError, OSError) as error:  # no reason to lose the game
            return f"No hint: {checks.printable(str(error))}"
        likely = {name: chance for name, chance in chances.items() if chance >= _LEAST_CHANCE}
        moves = [f"{name} ({chance:.0%})" for name, chance in likely.items()]
        return f"{self._adviser_name} would play {', '.join(moves if len(moves) > 1 else likely)}."

    def _tell_news(self) -> None:
        events = events_for(self._batch, 0, self._seat, self._names)
        print()
        terminal.say_events(events[self._told :])
        self._told = len(events)

    def _show_table(self) -> None:
        print()
        say(self._book.describe(table_for(self._batch, 0, self._seat), self._names))

    def _show_moves(self, legal: Sequence[str]) -> None:
        book, table = self._book, table_for(self._batch, 0, self._seat)
        terminal.say_columns(
            [
                (f"{number:>2}. {book.label(move)}", book.explained(move, table, self._names))
                for number, move in enumerate(legal, 1)
            ]
        )


def moves_meant(line: str, legal: Sequence[str], actions: Sequence[str]) -> list[str]:
    """The legal moves that a line may stand for: by number, by name, or by its words' starts."""
    if number := re.fullmatch(r"([0-9]+)[.)]?", line):
        return [move for place, move in enumerate(legal, 1) if place == int(number[1])]
    if line in legal:
        return [line]
    if named := [name for name in actions if checks.normal(name) == checks.normal(line)]:
        return [name for name in named if name in legal]
    typed = _words(line)
    if all(word.isdecimal() for word in typed):
        return []  # "-1" or "#3" is not the move that has that number in its name
    return [move for move in legal if _abbreviates(typed, _words(move))]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", checks.normal(text))


def _abbreviates(typed: Sequence[str], words: Sequence[str]) -> bool:
    """Whether each typed word starts a later word of the move. A number must be whole."""
    remaining = iter(words)
    return all(
        any(word == part if part.isdecimal() else word.startswith(part) for word in remaining)
        for part in typed
    )
