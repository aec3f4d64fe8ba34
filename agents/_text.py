"""A language model as an agent."""

import copy
import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import add
from typing import Any, NamedTuple

import numpy as np

from dinocards import View
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards.agents._fingerprints import hashed, scope_parts
from dinocards.toolkit import Question, questions, window_of

MAX_RETRIES = 100
Prompt = str | list[dict[str, str]]  # the second is chat messages
Complete = Callable[[list[Any]], Sequence[str | None]]


class Exchange(NamedTuple):
    """One prompt and its reply."""

    slot: int  # of the game in its batch
    seat: int
    attempt: int  # at this decision, from 1
    prompt: Prompt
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

    def __init__(self, complete: Complete, retries: int, name: str, chat: bool) -> None:
        self.name, self._complete, self._retries, self._chat = name, complete, retries, chat
        self.replies = self.unreadable = self.fallbacks = 0
        self.listener: Callable[[Exchange], object] | None = None

    @property
    def fingerprint(self) -> str:
        """Of a model only its name can be known."""
        manner = *scope_parts(self), *["chat"] * self._chat
        return hashed(self.name, self._retries, window_of(self), *manner)

    def act(self, view: View) -> Indices:
        actions = view.action_mask.argmax(axis=1)
        rows = np.flatnonzero(view.action_mask.sum(axis=1) > 1).tolist()
        asked = dict(zip(rows, questions(view, rows, recent=self._chat), strict=True))
        rules = view.game.rules_text()
        waiting = {row: self._prompt(question, rules) for row, question in asked.items()}
        for attempt in range(1, self._retries + 2):
            sent, waiting = waiting, {}
            for row, reply in zip(sent, self._replies_to(list(sent.values())), strict=True):
                question, name = asked[row], None
                try:
                    actions[row] = question.action_in(reply)
                    name = view.game.actions[actions[row]]
                except ValueError as refusal:
                    again = f"\n\nYou have replied once. {refusal} Reply again."
                    repeated = question._replace(menu=question.menu + again)
                    waiting[row] = self._prompt(repeated, rules)
                    actions[row] = _at_random(view, row)
                fallback, slot = name is None and attempt > self._retries, int(view.index[row])
                self._note(Exchange(slot, question.seat, attempt, sent[row], reply, name, fallback))
        return actions

    def _prompt(self, question: Question, rules: str) -> Prompt:
        return question.messages(rules) if self._chat else question.prompt(rules)

    def _replies_to(self, prompts: list[Prompt]) -> list[str]:
        if not prompts:
            return []
        count, what = len(prompts), f"the replies of agent {self.name!r}, one for each prompt,"
        # A copy, as a client may append to the messages, and they have yet to be recorded.
        replies = checks.items(self._complete(copy.deepcopy(prompts)), what, count, count)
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


def _at_random(view: View, row: int) -> int:
    """Drawn by what the seat knows, so that a deterministic model gives a deterministic agent."""
    known = f"{view.observation[row].tolist()} {view.history.key[row] if view.window else ''}"
    legal = view.action_mask[row].nonzero()[0]
    return int(legal[int.from_bytes(hashlib.sha256(known.encode()).digest()) % len(legal)])


def from_text(
    complete: Complete, retries: int = 1, name: str = "language model", *, chat: bool = False
) -> TextAgent:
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
        chat: Whether each prompt is a list of chat messages, as from `text.messages`, instead of
            one string.
    """
    if not callable(complete):
        raise ValueError(f"complete must be a function of prompts, not {checks.show(complete)}")
    retries = checks.integer(retries, 0, MAX_RETRIES, "retries")
    return TextAgent(complete, retries, str(name), checks.boolean(chat, "chat"))
