"""Helpers for writing your own agents, trainers and evaluators.

The built-in ones are written with these, a Game and its Batches, so yours can do the same things.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinocards import _games
from dinocards._core import arguments
from dinocards._core.agent import (
    AgentLike,
    ask,
    ask_probabilities,
    distinct_names,
    history_for,
    name_of,
    shown_to,
    window_of,
)
from dinocards._core.batch import Batch, Game, deal_from, make, rulebook_of
from dinocards._core.prompts import Question, questions
from dinocards._kit.chance import AGENT_STREAM, SLOT_STREAM, derived_seed, derived_seeds
from dinocards._kit.states import States

__all__ = [
    "AgentLike",
    "Question",
    "agent_seed",
    "as_game",
    "ask",
    "ask_probabilities",
    "checked_seed",
    "distinct_names",
    "game_seeds",
    "games",
    "history_for",
    "name_of",
    "questions",
    "shown_to",
    "stacked",
    "window_of",
]


def as_game(game: Game | str) -> Game:
    """Return a Game unchanged, or make the game of that name with its default options."""
    return game if isinstance(game, Game) else make(game)


def checked_seed(seed: object) -> int:
    """Return `seed` if it is a valid seed, or one from system entropy if it is None.

    Raises:
        ValueError: If it is not a whole number from 0 to 2**53 - 1.
    """
    return arguments.seed(seed)


def agent_seed(seed: int, number: int) -> int:
    """Derive a seed for one of a run's agents, unrelated to the deals and to the other agents.

    Args:
        seed: The seed of the run.
        number: Any number that tells this agent from the others.
    """
    return derived_seed(seed, AGENT_STREAM, number)


def game_seeds(seed: int, slots: ArrayLike) -> NDArray[np.int64]:
    """Return the seeds that `batch.reset(seed)` gives to these slots, in a batch of any size."""
    return derived_seeds(seed, SLOT_STREAM, slots).astype(np.int64)


def games() -> dict[str, Mapping[str, str]]:
    """Return a dict from each game's name to the options that it alone has, with their help."""
    return {book.name: dict(book.own_options) for book in _games.RULEBOOKS.values()}


def stacked(game: Game, setup: Mapping[str, Any], decks: ArrayLike) -> Batch:
    """Deal many games from one setup, each with other cards on top of the deck.

    This is far faster than giving `reset` a setup for each game. The batch runs on NumPy, and does
    not reset itself.

    Args:
        game: The game.
        setup: The position that all the games start from, as for `Batch.reset`.
        decks: The setup's `deck` for each game, of shape (games, cards). Cards are numbers, and
            zeros pad the end of a row.
    """
    book, tops = rulebook_of(game), np.array(decks, ndmin=2)
    if (
        tops.ndim != 2
        or tops.dtype.kind not in "iu"
        or (np.diff(tops == 0, axis=1) & (tops[:, 1:] != 0)).any()
    ):
        raise ValueError("decks must be (games, cards) of whole numbers, with any zeros last")
    for card in np.unique(tops[tops != 0]).tolist():  # as often as any row has it
        book.checked_setup({**setup, "deck": [card] * (tops == card).sum(axis=1).max()})
    starts = book.start(book.checked_setup(setup)).games.repeat(len(tops))
    starts["stacked"] = np.count_nonzero(tops, axis=1)
    batch = game.batch(len(tops), backend="numpy", autoreset=False)
    deal_from(batch, States(starts, tops.astype(np.uint8)))
    return batch
