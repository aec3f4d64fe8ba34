"""Decisions as prompts for a language model. They hold only a seat's table and history."""

from collections.abc import Sequence
from typing import NamedTuple

from dinocards._core.batch import History, View, rulebook_of
from dinocards._core.replies import move_in
from dinocards._kit.rulebook import Rulebook
from dinocards._util.words import counted

WINDOW = 128  # events; a round of ten players has about 50
MAX_STORY = 2000  # characters about what has happened


class Question(NamedTuple):
    """One decision in words, split into the parts of a prompt for a language model.

    Attributes:
        seat: The seat that is to act.
        actions: The indices of the legal actions.
        labels: The names of those actions, as the prompt has them.
        story: What has happened, as far as the seat witnessed it.
        position: The current position, as the seat sees it.
        menu: The numbered list of legal moves, and how to answer.
    """

    seat: int
    actions: list[int]
    labels: list[str]
    story: str
    position: str
    menu: str

    def prompt(self, rules: str | None = None) -> str:
        """Return the whole prompt. It opens with the text `rules`, if that is given."""
        parts = rules, f"You are Player {self.seat}.", self.story, self.position, self.menu
        return "\n\n".join(part for part in parts if part)

    def action_in(self, reply: str) -> int:
        """Return the index of the action that a model's reply states.

        Raises:
            ValueError: If the reply states no legal move. The message is worded for the model.
        """
        return self.actions[move_in(reply, self.labels)]


def prompts(view: View) -> list[str]:
    """Return a prompt for each row of a view, which needs no earlier conversation.

    A prompt has the rules, the latest events in the view's history, the position and the legal
    moves.
    """
    rules = view.game.rules_text()
    return [question.prompt(rules) for question in questions(view, range(len(view)))]


def questions(view: View, rows: Sequence[int], told: int = 0) -> list[Question]:
    """Put some rows of a view into words, for a language model.

    Args:
        view: The games.
        rows: The rows to put into words.
        told: How many of the game's first events the model has already been told. They are left out
            of the story.
    """
    book = rulebook_of(view.game)
    history, asked = _history(view), []
    for row in rows:
        seat = int(view.seat[row])
        names = [f"Player {each}" + " (you)" * (each == seat) for each in range(book.num_players)]
        table = view.table(row)
        actions = view.action_mask[row].nonzero()[0].tolist()
        labels = [book.label(book.actions[action]) for action in actions]
        menu = [
            f"{number}. [{label}] {book.explained(book.actions[action], table, names)}"
            for number, (action, label) in enumerate(zip(actions, labels, strict=True), 1)
        ]
        menu = ["Your legal moves:", *menu, "End your reply with one of them, in square brackets."]
        story = "Earlier events are left out."
        if history is not None:
            story = _story(book, history, row, names[seat:] + names[:seat], told)
        position = f"The position now:\n{book.describe(table, names)}"
        asked.append(
            Question(seat, actions, labels, story, position, "\n".join(menu) * any(labels))
        )
    return asked


def _history(view: View) -> History | None:
    """As much as the batch keeps, since the position alone is enough to play by."""
    return view.with_window(min(view.window, WINDOW), view.scope).history if view.window else None


def _story(book: Rulebook, history: History, row: int, names: Sequence[str], told: int) -> str:
    untold = int(history.total[row]) - told
    events = history.events[row, : history.length[row]].tolist()
    lines: list[str] = []
    room = MAX_STORY
    while untold and events:
        if line := book.recited(events.pop(), names):
            if (room := room - len(line) - 1) < 0:
                break
            lines.append(line)
        untold -= 1
    if not (lines or untold):
        return ""
    heading = "Since your last prompt" if told else "What has happened"
    if untold:
        heading += f" ({counted(untold, 'earlier event is', 'earlier events are')} left out)"
    return "\n".join([f"{heading}:", *reversed(lines)])
