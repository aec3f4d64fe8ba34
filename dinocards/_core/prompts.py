"""Decisions as prompts for a language model. They hold only a seat's table and history."""

from collections.abc import Sequence
from typing import NamedTuple

from dinocards._core.batch import History, View, rulebook_of
from dinocards._core.replies import UnreadableReplyError, move_in, reply_text
from dinocards._kit.logs import KIND
from dinocards._kit.rulebook import MOST_ACTIONS, Rulebook
from dinocards._util import checks
from dinocards._util.words import counted

WINDOW = 128  # events; a round of ten players has about 50
MAX_STORY = 2000  # characters about what has happened

Messages = list[dict[str, str]]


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

    def messages(self, rules: str) -> Messages:
        """Return the prompt as a system message with the text `rules`, and a user message."""
        return [{"role": "system", "content": rules}, {"role": "user", "content": self.prompt()}]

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


def messages(view: View) -> list[Messages]:
    """Return chat messages for each row of a view: a system message and a user message.

    The system message has the rules, and is the same for every seat and decision of a Game. The
    user message has the recent events, the position and the legal moves. Recent events are those of
    this round in Very Bad Lands, and those from the seat's last move on in Super Tooth.
    """
    rules = view.game.rules_text()
    return [each.messages(rules) for each in questions(view, range(len(view)), recent=True)]


def read_move(reply: str | None, view: View | Sequence[str], row: int = 0) -> str | None:
    """Return the name of the legal action that a model's reply states, or None. It never guesses.

    The text environments and `agents.from_text` read replies in just this way.

    Args:
        reply: What the model wrote.
        view: The view that it was asked about. Or the names of the legal actions in the order of
            the prompt, such as `moves` in a row of `text.dataset`.
        row: The row of the view.
    """
    if isinstance(view, View):
        mask = view.action_mask[checks.integer(row, 0, len(view) - 1, "the row of a view")]
        moves = [view.game.actions[action] for action in mask.nonzero()[0]]
        labels = [*map(rulebook_of(view.game).label, moves)]
    else:
        moves = labels = checks.items(view, "view, unless it is a View,", MOST_ACTIONS)
        if not all(isinstance(move, str) and move.strip() for move in moves):
            raise ValueError(f"view must be a View or names of actions, not {checks.show(view)}")
    try:
        return moves[move_in(reply_text(reply, "a reply"), labels)]
    except UnreadableReplyError:
        return None


def questions(
    view: View, rows: Sequence[int], told: int = 0, *, recent: bool = False
) -> list[Question]:
    """Put some rows of a view into words, for a language model.

    Args:
        view: The games.
        rows: The rows to put into words.
        told: How many of the game's first events the model has already been told. They are left out
            of the story.
        recent: Whether the story has only the recent events, as in `text.messages`.
    """
    book = rulebook_of(view.game)
    history, asked = _history(view), []
    for row in rows:
        seat, table = int(view.seat[row]), view.table(row)
        names = names_for(book, seat)
        actions = view.action_mask[row].nonzero()[0].tolist()
        labels = [book.label(book.actions[action]) for action in actions]
        menu = [
            f"{number}. [{label}] {book.explained(book.actions[action], table, names)}"
            for number, (action, label) in enumerate(zip(actions, labels, strict=True), 1)
        ]
        menu = ["Your legal moves:", *menu, "End your reply with one of them, in square brackets."]
        if history is None:
            story = "" if recent else "Earlier events are left out."
        elif recent:
            story = _story(book, history, row, seat, _recent(book, history, row), "Recent events")
        else:
            story = story_since(book, history, row, seat, told)
        position = f"The position now:\n{book.position(table, names)}"
        asked.append(
            Question(seat, actions, labels, story, position, "\n".join(menu) * any(labels))
        )
    return asked


def names_for(book: Rulebook, seat: int) -> list[str]:
    return [f"Player {each}" + " (you)" * (each == seat) for each in range(book.num_players)]


def story_since(book: Rulebook, history: History, row: int, seat: int, told: int) -> str:
    heading = "Since your last prompt" if told else "What has happened"
    return _story(book, history, row, seat, int(history.total[row]) - told, heading)


def _history(view: View) -> History | None:
    """As much as the batch keeps, since the position alone is enough to play by."""
    return view.with_window(min(view.window, WINDOW), view.scope).history if view.window else None


def _recent(book: Rulebook, history: History, row: int) -> int:
    """The number of events from the last deal on, or without rounds from the seat's last move."""
    if not book.deal_kind:
        return int(history.unread[row])
    length = history.length[row]
    deals = (history.events[row, :length, KIND] == book.deal_kind).nonzero()[0]
    return int(length - deals[-1] if len(deals) else length)


def _story(book: Rulebook, history: History, row: int, seat: int, untold: int, heading: str) -> str:
    names = names_for(book, seat)
    names = names[seat:] + names[:seat]  # as a history counts seats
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
    if untold:
        heading += f" ({counted(untold, 'earlier event is', 'earlier events are')} left out)"
    return "\n".join([f"{heading}:", *reversed(lines)])
