"""What agents, trainers and evaluators are written with, beside a Game and its Batches.

Ours use nothing else, so yours can do all that they do.
"""

from collections.abc import Mapping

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
from dinocards._core.batch import as_game
from dinocards._core.prompts import Question, questions
from dinocards._kit.chance import AGENT_STREAM, SLOT_STREAM, derived_seed, derived_seeds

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
    "window_of",
]


def checked_seed(seed: object) -> int:
    """A whole number that may be a seed, or for None one from entropy."""
    return arguments.seed(seed)


def agent_seed(seed: int, number: int) -> int:
    """A seed of its own for each of a run's agents, unrelated to the deals of that seed."""
    return derived_seed(seed, AGENT_STREAM, number)


def game_seeds(seed: int, slots: ArrayLike) -> NDArray[np.int64]:
    """The seeds that `batch.reset(seed)` gives to these slots, in a batch of any size."""
    return derived_seeds(seed, SLOT_STREAM, slots).astype(np.int64)


def games() -> dict[str, Mapping[str, str]]:
    """The name of each game, with the help for each option that it alone has."""
    return {book.name: dict(book.own_options) for book in _games.RULEBOOKS.values()}
