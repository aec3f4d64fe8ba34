"""What agents, trainers and evaluators are written with, beside a Game and its Batches.

Ours use nothing else, so yours can do all that they do.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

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
    scope_of,
    shown_to,
    window_of,
)
from dinocards._core.batch import (
    Batch,
    Game,
    View,
    begun,
    deal_from,
    engine_of,
    make,
    rulebook_of,
    with_states,
)
from dinocards._core.prompts import Question, questions
from dinocards._kit.chance import (
    AGENT_STREAM,
    RESAMPLE_STREAM,
    SLOT_STREAM,
    derived_seed,
    derived_seeds,
)
from dinocards._kit.logs import ACTION, KIND, PLAYS
from dinocards._kit.states import States

__all__ = [
    "AgentLike",
    "Question",
    "Rewound",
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
    "reshuffled",
    "rewound",
    "scope_of",
    "shown_to",
    "stacked",
    "window_of",
]


def as_game(game: Game | str) -> Game:
    """A Game as it is, or for a name that game with its default options."""
    return game if isinstance(game, Game) else make(game)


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


def reshuffled(batch: Batch, seed: int | None = None) -> Batch:
    """A copy with the same cards dealt so far, and new luck in every shuffle and draw to come.

    That is the order of Super Tooth's draw pile, and the later rounds of Very Bad Lands. What a
    setup has stacked stays. The copy does not record or reset itself.
    """
    states = engine_of(batch).states(np.arange(len(batch)))
    states.games["seed"] = arguments.seeds(seed, len(batch), RESAMPLE_STREAM)
    return with_states(batch, states)


class Rewound(NamedTuple):
    """Guesses at the start of a round, and what has been played since."""

    guesses: Batch
    actions: NDArray[np.int64]  # (guesses, most played), with -1 for a secret pick and as padding
    played: NDArray[np.int64]  # (guesses,): the number of actions


def rewound(view: View, n: ArrayLike, seed: int | None = None) -> Rewound:
    """`view.resample(n)`, with each guess taken back to this round's deal or the draft's start.

    Playing a guess's `actions` leads to a game that the seat could not tell from its own. On the
    way, an agent can be asked whether it would have played them. `n` is a number of guesses for
    every row, or one for each. The view must be of running games that keep some history; a
    guess's own history is that of a game set up at the deal.
    """
    game, counts = view.game, np.asarray(n)
    if not game.longest_round:
        raise ValueError(f"{game.name} has no rounds that leave nothing hidden behind")
    if (
        counts.shape not in ((), (len(view),))
        or counts.dtype.kind not in "iu"
        or (counts < 1).any()
    ):
        raise ValueError("n must be a whole number from 1 on, or one such number for each row")
    if not len(view) or not view.action_mask.any(axis=1).all():
        raise ValueError("the view must have at least one game, and none that has ended")
    if not (whole := view.with_window(game.longest_round, "round")).window:
        raise ValueError("no history is kept here; make the batch with history=1 or more")
    counts, seed = np.broadcast_to(counts, len(view)).astype(np.int64), checked_seed(seed)
    history = whole.history
    moves = history.events[:, :, KIND] == PLAYS
    played = moves.sum(axis=1)
    actions = np.full((len(view), played.max()), -1)
    actions[np.arange(played.max()) < played[:, None]] = history.events[moves][:, ACTION] - 1

    rows = np.arange(len(view)).repeat(counts)
    guesses = view.with_window(0).resample(1, seed).clone(rows).view().resample(1, seed ^ 1)
    histories = [history.events[row, :size].tolist() for row, size in enumerate(history.length)]
    starts = rulebook_of(game).rewound(engine_of(guesses).states(), counts, histories)
    starts.games["steps"] -= played[rows].astype(np.uint32)
    starts.games["acted"] = 0
    return Rewound(begun(view, starts), actions[rows], played[rows])


def stacked(game: Game, setup: Mapping[str, Any], decks: ArrayLike) -> Batch:
    """A game for each row of `decks`, as `reset` deals it from `setup` with that `deck` on top.

    The cards are numbers, and zeros pad a row. This is far faster than a setup for each game. The
    batch runs on NumPy, and does not reset itself.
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
