"""What `play`, `replay` and `review` share: games in words, and reading a line from a person."""

import io
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core.agent import Agent, ask, ask_probabilities
from dinocards._core.batch import Game, View, rulebook_of
from dinocards._kit.rulebook import Event
from dinocards._util import checks
from dinocards._util.words import aligned, last_part, sentence_a_line

LONGEST_NAME = 24
QUIT = ("q", "quit", "exit")


def short(name: str) -> str:
    """A player's name, safe to print."""
    return last_part(checks.printable(name), LONGEST_NAME)


def _width() -> int:
    return shutil.get_terminal_size((100, 24)).columns - 1


def say(text: str, *, hang: int = 4) -> None:
    """Print, with long lines folded to the terminal."""
    width = max(_width(), hang + 20)
    for line in text.split("\n"):
        print(textwrap.fill(line, width, subsequent_indent=" " * hang, break_on_hyphens=False))


def say_events(events: Iterable[Event], names: Sequence[str]) -> None:
    """An event too long for a line, such as one with a fate for each seat, gets one a sentence."""
    for event in events:
        text = f"* {event['text']}"
        if len(text) > _width():
            text = sentence_a_line(text, names).replace("\n", "\n    ")
        say(text, hang=6)


def say_columns(rows: Sequence[tuple[str, str]]) -> None:
    """A long line is folded under its second column."""
    widest = max((len(left) for left, _ in rows), default=0)
    for line in aligned(rows, "ll").splitlines() if rows else ():
        say(f"  {line}", hang=min(widest + 4, 48))


def say_cards(game: Game, wanted: str = "") -> None:
    """What every card does, or those whose names hold `wanted`."""
    texts = rulebook_of(game).card_guide()
    part = checks.normal(wanted)
    rows = [(name, text) for name, text in texts.items() if part in checks.normal(name)]
    if not rows:
        say(f"No card is called {checks.show(wanted)}. These are all:")
    say_columns(rows or list(texts.items()))


def listen() -> None:
    """Before the first `prompt`: forgive stray bytes, and allow the arrow keys."""
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
        if sys.stdin.isatty():
            with suppress(ImportError):
                import_module("readline")


def prompt(text: str) -> str:
    """A line from the person. The end of input is a wish to quit."""
    try:
        return input(text).strip()
    except EOFError:
        print()
        return QUIT[0]


def opinion(agent: Agent, name: str, view: View) -> dict[str, float]:
    """How likely the agent is to play each legal action in a view of one game, likeliest first.

    An agent without `probabilities` is asked for one move, which counts as certain.
    """
    actions, legal = view.game.actions, view.action_mask[0].nonzero()[0]
    if hasattr(agent, "probabilities"):
        chances: NDArray[Any] = ask_probabilities(agent, view, name)
    else:
        chances = np.arange(len(actions)) == ask(agent, view, name)[:, None]
    return {
        actions[a]: float(chances[0, a]) for a in sorted(legal, key=lambda a: -1.0 * chances[0, a])
    }
