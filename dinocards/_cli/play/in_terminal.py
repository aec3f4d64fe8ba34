"""Playing in the terminal."""

import difflib
import re
from collections.abc import Sequence

from dinocards._cli.play.session import Session
from dinocards._cli.review import say_costliest, with_progress
from dinocards._cli.terminal import (
    LONGEST_NAME,
    QUIT,
    listen,
    prompt,
    say,
    say_cards,
    say_columns,
    say_events,
)
from dinocards._core.agent import name_of, seat_names
from dinocards._core.batch import events_for, rulebook_of, table_for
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
    **dict.fromkeys(QUIT, "quit"),
    **dict.fromkeys(("?", "help"), "help"),
    **dict.fromkeys(("h", "hint"), "hint"),
    "rules": "rules",
    **dict.fromkeys(("c", "card", "cards"), "cards"),
    **dict.fromkeys(("t", "table"), "table"),
    **dict.fromkeys(("log", "history"), "history"),
}
_LONGEST_LINE = 200


def play_in_terminal(session: Session) -> None:
    person = _Person(session)
    with session.recorded():
        person.welcome()
        while session.replay.end == "open":
            if session.agent_is_due:
                session.ask_agent()
                continue
            session.save()
            if (action := person.decide()) is None:
                break
            session.play(action)
            session.save()
        session.quit()
        person.farewell()
    if session.replay.end != "open" and person.wants_a_review():
        replay, judge = session.replay, session.load_judge()
        say_costliest(replay, with_progress(replay, judge, session.seat), name_of(judge))


class _Person:
    """The human's seat. All that it prints is as that seat may know it."""

    def __init__(self, session: Session) -> None:
        self._session, self._seat = session, session.seat
        self._batch, self._game = session.batch, session.batch.game
        self._book = rulebook_of(self._game)
        self._names = seat_names(session.players, LONGEST_NAME)
        self._events_shown = 0

    def welcome(self) -> None:
        listen()
        others = ", ".join(name for seat, name in enumerate(self._names) if seat != self._seat)
        you = f"You are {self._names[self._seat]}, in seat {self._seat}"
        say(f"{self._book.title}. {you}, against {others}.")
        say(self._book.goal(), hang=0)
        hint = "hint, " if self._session.adviser else ""
        say(f"Type a move's number or name, or: rules, {hint}cards, table, history, help, quit.")

    def farewell(self) -> None:
        ending = self._session.replay
        if ending.end != "open":
            self._show_new_events()
            self._show_table()
        if ending.end == "finished":
            say(self._session.outcome())
        say(f"The seed was {ending.seed}.")

    def wants_a_review(self) -> bool:
        return prompt("Review your moves? (y/N) > ").lower() in ("y", "yes", "review")

    def decide(self) -> str | None:
        """A legal action, or None to quit."""
        legal = self._session.legal_moves()
        self._show_new_events()
        self._show_table()
        self._show_moves(legal)
        offered = None  # a guess, which is played only once the person agrees
        while True:
            default = offered or (legal[0] if len(legal) == 1 else None)
            choices = f"Enter: {default}" if default else f"1-{len(legal)}"
            line = prompt(f"Your move ({choices}) > ")[:_LONGEST_LINE]
            word, _, rest = line.lower().partition(" ")
            command, offered = _COMMANDS.get(word), None
            if default and line.lower() in ("", "y", "yes"):
                return default
            if command == "quit" and not rest:
                return None
            # With more words, `c steg 2` is a move, and `cards steg` is not.
            if command and (not rest or word in ("card", "cards")):
                self._run_command(command, rest, legal)
            elif len(found := moves_meant(line, legal, self._game.actions)) == 1:
                return found[0]
            else:
                offered = self._explain_refusal(line, found, legal)

    def _run_command(self, command: str, rest: str, legal: Sequence[str]) -> None:
        if command == "hint":
            say(self._hint())
        elif command == "rules":
            say(self._game.rules_text(), hang=2)
        elif command == "cards":
            say_cards(self._game, rest)
        elif command == "table":
            self._show_table()
            self._show_moves(legal)
        elif command == "history":
            say_events(events_for(self._batch, 0, self._seat, self._names), self._names)
        else:
            say_columns([row for row in _HELP if row[0] != "hint" or self._session.adviser])

    def _explain_refusal(self, line: str, found: Sequence[str], legal: Sequence[str]) -> str | None:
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
            return self._session.hint().words
        except (ValueError, ImportError, OSError) as error:  # no reason to lose the game
            return f"No hint: {checks.printable(str(error))}"

    def _show_new_events(self) -> None:
        events = events_for(self._batch, 0, self._seat, self._names)
        print()
        say_events(events[self._events_shown :], self._names)
        self._events_shown = len(events)

    def _show_table(self) -> None:
        print()
        say(self._book.describe(table_for(self._batch, 0, self._seat), self._names))

    def _show_moves(self, legal: Sequence[str]) -> None:
        book, table = self._book, table_for(self._batch, 0, self._seat)
        say_columns(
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
