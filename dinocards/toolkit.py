"""Helpers for writing your own agents, trainers and evaluators.

The built-in ones are written with these, a Game and its Batches, so yours can do the same things.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from itertools import chain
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
    advance,
    begun,
    deal_from,
    engine_of,
    make,
    rulebook_of,
    with_states,
)
from dinocards._core.prompts import Question, questions
from dinocards._engine import engine_class
from dinocards._kit.chance import (
    AGENT_STREAM,
    RESAMPLE_STREAM,
    SLOT_STREAM,
    derived_seed,
    derived_seeds,
)
from dinocards._kit.logs import ACTION, KIND, PLAYS
from dinocards._kit.states import States
from dinocards._util.sources import module_digest

__all__ = [
    "AgentLike",
    "Question",
    "Rewound",
    "agent_seed",
    "as_game",
    "ask",
    "ask_probabilities",
    "checked_seed",
    "compiled",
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
    "with_scores",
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


def reshuffled(batch: Batch, seed: int | None = None) -> Batch:
    """A copy with the same cards dealt so far, and new luck in every shuffle and draw to come.

    That is the order of Super Tooth's draw pile, and the later rounds of Very Bad Lands. What a
    setup has stacked stays. `seed` fixes the new luck, and None takes entropy. The copy does not
    record or reset itself.
    """
    states = engine_of(batch).states(np.arange(len(batch)))
    states.games["seed"] = arguments.seeds(seed, len(batch), RESAMPLE_STREAM)
    return with_states(batch, states)


class Rewound(NamedTuple):
    """Guesses at the start of a round, and what has been played since.

    Attributes:
        guesses: The games, each at its deal or at the start of its draft.
        actions: What has been played since, of shape (guesses, most played). -1 stands for a secret
            pick, and pads a row.
        played: The number of actions in each row.
    """

    guesses: Batch
    actions: NDArray[np.int64]
    played: NDArray[np.int64]


def rewound(view: View, n: ArrayLike, seed: int | None = None) -> Rewound:
    """`view.resample(n)`, with each guess taken back to this round's deal or the draft's start.

    Playing a guess's `actions` leads to a game that the seat could not tell from its own. On the
    way, an agent can be asked whether it would have played them. `n` is a number of guesses for
    every row, or one for each. `seed` fixes the guesses, and None takes entropy. `view` must be of
    running games that keep some history; a guess's own is that of a game set up at the deal.
    """
    game, counts = view.game, np.asarray(n)
    if not game.longest_round:
        raise ValueError(f"{game.name} has no rounds that leave nothing hidden behind")
    fits = counts.shape in ((), (len(view),)) and counts.dtype.kind in "iu"
    if not fits or (counts < 1).any():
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


def stacked(
    game: Game,
    setup: Mapping[str, Any],
    decks: ArrayLike,
    actions: ArrayLike | None = None,
    *,
    history: int = 0,
) -> Batch:
    """Deal many games from one setup, each with other cards on top of the deck.

    This is far faster than giving `reset` a setup for each game. The batch does not reset itself.

    Args:
        game: The game.
        setup: The position that all the games start from, as for `Batch.reset`.
        decks: The setup's `deck` for each game, of shape (games, cards). Cards are numbers, and
            zeros pad the end of a row.
        actions: What is then played in each game, of shape (games, steps). -1 pads a row.
        history: How many events the batch keeps, as for `Game.batch`.
    """
    book, tops = rulebook_of(game), np.array(decks, ndmin=2)
    places = tops.T.copy()  # sums along short rows are slow
    if (
        tops.ndim != 2
        or tops.dtype.kind not in "iu"
        or ((places[:-1] == 0) & (places[1:] != 0)).any()
    ):
        raise ValueError("decks must be (games, cards) of whole numbers, with any zeros last")
    lowest, highest = int(places.min(initial=0)), int(places.max(initial=0))
    for card in chain([lowest, highest], range(1, highest)):  # as often as any row has it
        if card:
            most = (places == card).sum(axis=0, dtype=np.int16).max()
            book.checked_setup({**setup, "deck": [card] * most})
    starts = book.start(book.checked_setup(setup)).games.repeat(len(tops))
    starts["stacked"] = (places != 0).sum(axis=0, dtype=np.int16)
    batch = game.batch(len(tops), autoreset=False, history=history)
    deal_from(batch, States(starts, np.ascontiguousarray(tops, np.uint8)))
    for step in () if actions is None else np.transpose(actions):
        advance(batch, step, None if step.min() >= 0 else step != -1)
    return batch


def with_scores(batch: Batch, scores: ArrayLike) -> Batch:
    """Return a copy of running games in which the seats have other lives or tokens.

    `scores` is (seats,) or (games, seats), within what a setup allows. Observations and histories
    of the scope "round" show the change; a whole game's history cannot. The copy does not record
    or reset itself.
    """
    book, given = rulebook_of(batch.game), np.asarray(scores)
    if given.shape not in ((book.num_players,), (len(batch), book.num_players)):
        raise ValueError(f"scores must be (seats,) or (games, seats), not of shape {given.shape}")
    for extreme in (given.min(), given.max()) if given.size else ():
        book.checked_setup({book.score_field: [extreme] * book.num_players})
    states = engine_of(batch).states(np.arange(len(batch)))
    states.games[book.score_field][:, : book.num_players] = given
    return with_states(batch, states)


def compiled(function: Callable[..., None]) -> Callable[..., None]:
    """Compile a loop with Numba on its first use, and keep it in the library's cache.

    The function takes arrays and numbers, and writes its results to arrays that it is given. It may
    not allocate or call other functions, and it runs without the GIL. Where Numba cannot be used,
    it runs as plain Python.
    """
    digest, kernels = module_digest(function), dict[tuple[object, ...], Callable[..., None]]()

    @wraps(function)
    def call(*given: Any) -> None:
        if (kinds := tuple(map(_kind_of, given))) not in kernels:
            if engine_class("auto").name != "numba":
                return function(*given)
            from dinocards._engine.numba.cache import specialised

            kernels[kinds] = specialised(function, given, digest)
        return kernels[kinds](*given)

    return call


def _kind_of(argument: object) -> object:
    """What decides its type in Numba, whose own `typeof` would take longer than a short loop."""
    if isinstance(argument, np.ndarray):
        return argument.dtype, argument.ndim, argument.flags.c_contiguous, argument.flags.writeable
    return type(argument)
