"""A language model as an agent."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import add
from typing import NamedTuple

import numpy as np

from dinocards import View
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards.agents._fingerprints import hashed, scope_parts
from dinocards.toolkit import Question, questions, window_of

MAX_RETRIES = 100
Complete = Callable[[list[str]], Sequence[str]]


class Exchange(NamedTuple):
    """One prompt and its reply."""

    slot: int  # of the game in its batch
    seat: int
    attempt: int  # at this decision, from 1
    prompt: str
    reply: str
    action: str | None  # None if the reply was unreadable
    fallback: bool  # it was the last try, so a random move followed


class Replies(NamedTuple):
    """What a language model answered."""

    replies: int = 0
    unreadable: int = 0  # of the replies
    decisions: int = 0  # that it was asked about
    fallbacks: int = 0  # of the decisions: those made at random

    def plus(self, action: str | None, fallback: bool) -> "Replies":
        """With one more reply, in which that action was read."""
        more = 1, action is None, fallback or action is not None, fallback
        return Replies._make(map(add, self, more))

    def in_words(self, name: str) -> str:
        replies, unreadable, decisions, fallbacks = self
        return (
            f"{name}: {unreadable:,} of {replies:,} replies were unreadable "
            f"({unreadable / max(replies, 1):.1%}), and {fallbacks:,} of {decisions:,} decisions "
            f"were fallbacks to a random move ({fallbacks / max(decisions, 1):.1%})"
        )


_tallies: list[dict[str, Replies]] = []


@contextmanager
def counting_replies() -> Iterator[dict[str, Replies]]:
    """By name, of every model that is asked in the block, even from within another agent."""
    tally: dict[str, Replies] = {}
    _tallies.append(tally)
    try:
        yield tally
    finally:
        _tallies[:] = [each for each in _tallies if each is not tally]


class TextAgent:
    """Counts its `replies`, the `unreadable` ones, and its `fallbacks` to a random move."""

    history_window = 128  # events: as many as a prompt can tell
    history_scope = "game"

    def __init__(self, complete: Complete, retries: int, name: str) -> None:
        self.name, self._complete, self._retries = name, complete, retries
        self.replies = self.unreadable = self.fallbacks = 0
        self.listener: Callable[[Exchange], object] | None = None

    @property
    def fingerprint(self) -> str:
        """Of a model only its name can be known."""
        return hashed(self.name, self._retries, window_of(self), *scope_parts(self))

    def act(self, view: View) -> Indices:
        actions = view.action_mask.argmax(axis=1)
        rows = np.flatnonzero(view.action_mask.sum(axis=1) > 1).tolist()
        asked, rules = dict(zip(rows, questions(view, rows), strict=True)), view.game.rules_text()
        waiting = {row: question.prompt(rules) for row, question in asked.items()}
        for attempt in range(1, self._retries + 2):
            sent, waiting = waiting, {}
            for row, reply in zip(sent, self._replies_to(list(sent.values())), strict=True):
                question, name = asked[row], None
                try:
                    actions[row] = question.action_in(reply)
                    name = view.game.actions[actions[row]]
                except ValueError as refusal:
                    first = question.prompt(rules)
                    waiting[row] = f"{first}\n\nYou have replied once. {refusal} Reply again."
                    actions[row] = _at_random(question, first)
                fallback, slot = name is None and attempt > self._retries, int(view.index[row])
                self._note(Exchange(slot, question.seat, attempt, sent[row], reply, name, fallback))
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
        for tally in _tallies:
            so_far = tally.get(self.name, Replies())
            tally[self.name] = so_far.plus(exchange.action, exchange.fallback)
        if self.listener is not None:
            self.listener(exchange)


def _at_random(question: Question, prompt: str) -> int:
    """Drawn by the prompt, so that a deterministic model gives a deterministic agent."""
    ticket = int.from_bytes(hashlib.sha256(prompt.encode()).digest())
    return question.actions[ticket % len(question.actions)]


def from_text(complete: Complete, retries: int = 1, name: str = "language model") -> TextAgent:
    """Make an agent that asks a language model for its moves.

    Each prompt is complete, and needs no earlier conversation. A decision with only one legal move
    is played without asking.

    Args:
        complete: A function that takes a list of prompts, and returns a list with a reply to each.
        retries: How many times the model is asked again, with the reason, after a reply without a
            legal move. After that the agent plays a random legal move, and counts it in
            `agent.fallbacks`.
        name: The agent's name in results and replays. A resumed arena recognises the model by this
            name, so give each model its own.
    """
    if not callable(complete):
        raise ValueError(f"complete must be a function of prompts, not {checks.show(complete)}")
    return TextAgent(complete, checks.integer(retries, 0, MAX_RETRIES, "retries"), str(name))
