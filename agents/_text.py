"""A language model as an agent."""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dinocards._core.prompts import WINDOW, Question, questions
from dinocards._core.replies import UnreadableReplyError, checked_retries, move_in
from dinocards._core.view import View
from dinocards._kit.arrays import Indices
from dinocards._util import checks

Complete = Callable[[list[str]], Sequence[str]]


class Exchange(NamedTuple):
    """One prompt and its reply."""

    slot: int  # of the game in its batch
    seat: int
    prompt: str
    reply: str
    action: str | None  # None if the reply was unreadable
    fallback: bool  # it was the last try, so a random move followed


class TextAgent:
    """Counts its `replies`, the `unreadable` ones, and its `fallbacks` to a random move."""

    history_window = WINDOW

    def __init__(self, complete: Complete, retries: int, name: str) -> None:
        self.name, self._complete, self._retries = name, complete, retries
        self.replies = self.unreadable = self.fallbacks = 0
        self.listener: Callable[[Exchange], object] | None = None

    def act(self, view: View) -> Indices:
        actions = view.action_mask.argmax(axis=1)
        rows = np.flatnonzero(view.action_mask.sum(axis=1) > 1).tolist()
        asked, rules = dict(zip(rows, questions(view, rows), strict=True)), view.game.rules_text()
        waiting = {row: question.prompt(rules) for row, question in asked.items()}
        for tries_left in range(self._retries, -1, -1):
            sent, waiting = waiting, {}
            for row, reply in zip(sent, self._replies_to(list(sent.values())), strict=True):
                question, name = asked[row], None
                try:
                    actions[row] = question.actions[move_in(reply, question.labels)]
                    name = view.game.actions[actions[row]]
                except UnreadableReplyError as refusal:
                    first = question.prompt(rules)
                    waiting[row] = f"{first}\n\nYou have replied once. {refusal} Reply again."
                    actions[row] = _at_random(question, first)
                fallback = name is None and not tries_left
                self._note(
                    Exchange(int(view.index[row]), question.seat, sent[row], reply, name, fallback)
                )
        return actions

    def _replies_to(self, prompts: list[str]) -> list[str]:
        if not prompts:
            return []
        count, what = len(prompts), f"the replies of agent {self.name!r}, one for each prompt,"
        replies = checks.items(self._complete(prompts), what, count, count)
        for reply in replies:
            if not isinstance(reply, str | None):  # a server gives None when the model is silent
                raise ValueError(f"{what} must be text, not {checks.show(reply)}")
        return [str(reply or "") for reply in replies]

    def _note(self, exchange: Exchange) -> None:
        self.replies += 1
        self.unreadable += exchange.action is None
        self.fallbacks += exchange.fallback
        if self.listener is not None:
            self.listener(exchange)


def _at_random(question: Question, prompt: str) -> int:
    """Drawn by the prompt, so that a deterministic model gives a deterministic agent."""
    ticket = int.from_bytes(hashlib.sha256(prompt.encode()).digest())
    return question.actions[ticket % len(question.actions)]


def from_text(complete: Complete, retries: int = 1, name: str = "language model") -> TextAgent:
    """An agent that asks a language model, with prompts that stand alone. Forced moves are not
    asked.

    Args:
        complete: Takes a list of prompts, and returns a list with a reply to each.
        retries: How often a reply without a legal move is asked for again, with the reason. After
            that the agent plays a random legal move, and counts it in `agent.fallbacks`.
        name: For results and replays.
    """
    if not callable(complete):
        raise ValueError(f"complete must be a function of prompts, not {checks.show(complete)}")
    return TextAgent(complete, checked_retries(retries), str(name))
