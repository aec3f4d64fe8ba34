"""Judged positions as the rows that trainers of language models read."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from dinocards._core import arguments
from dinocards._core.agent import Agent, AgentLike, Judge, history_for, load, load_judge
from dinocards._core.batch import Batch, Game, rulebook_of
from dinocards._core.prompts import WINDOW, messages
from dinocards._kit.chance import AGENT_STREAM, SLOT_STREAM, derived_seed, derived_seeds
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.keywords import keywords
from dinocards._util.progress import progress_bar
from dinocards.envs._options import ANY_GAME, game_from

MAX_POSITIONS = 1_000_000
SPLITS = ("train", "test")  # by the last bit of a deal's seed, so no two calls can mix them
_DEALS_AT_ONCE = 256


@keywords(*ANY_GAME)
def dataset(
    game: str | Game,
    size: int,
    *,
    split: str = "train",
    seed: int | None = 0,
    judge: AgentLike | None = None,
    player: AgentLike | None = None,
    history: int = WINDOW,
    **options: Any,
) -> list[dict[str, Any]]:
    """Return positions as chat messages, with a judge's value and probability for each legal move.

    Each row is one decision, drawn from a game of its own. It is a dict of plain data, with the
    keys `prompt`, `completion`, `moves`, `values`, `probabilities`, `seed` and `actions`.

    Args:
        game: A game's name, or a Game. A Game has its own options already, so they cannot be given
            again.
        size: The number of positions.
        split: "train" or "test". The two never share a deal, whatever their `seed`.
        seed: The seed of the deals, the play and the judge. None takes system entropy.
        judge: Who values the moves, as `agent` does in `agents.review`.
        player: The agent that plays every seat of the games. By default it is the one that guides
            the judge.
        history: The most events that a prompt tells, up to 128.
    """
    played, size = game_from(game, options), checks.integer(size, 1, MAX_POSITIONS, "size")
    parity = SPLITS.index(checks.choice(split, SPLITS, "split"))
    seed, window = (
        derived_seed(arguments.seed(seed), SLOT_STREAM, parity),
        arguments.window(history),
    )
    judging = load_judge(judge, played, derived_seed(seed, AGENT_STREAM, 0))
    agent = judging.player
    if player is not None:
        agent = load(player, played, derived_seed(seed, AGENT_STREAM, 1))
    kept = max(window, judging.history_window, history_for([agent]))
    games = played.batch(_DEALS_AT_ONCE, autoreset=False, record=True, history=kept)
    rng = np.random.default_rng(seed)
    rows: list[dict[str, Any]] = []
    with progress_bar(size, "positions") as bar:
        for first in count(0, _DEALS_AT_ONCE):
            seeds = derived_seeds(seed, SLOT_STREAM, first + np.arange(_DEALS_AT_ONCE))
            games.reset(seed=seeds.astype(np.int64) // 2 * 2 + parity)
            found = _stop_at_choices(games, agent, rng)
            # A deal that ends before any decision is followed by another, of either split.
            found = found[games.seeds[found] % 2 == parity][: size - len(rows)]
            if not len(found):
                raise ValueError(f"none of {_DEALS_AT_ONCE} games had a choice of moves")
            rows += _rows(games.clone(found), judging, window, rng)
            bar.update(len(found))
            if len(rows) == size:
                break
    return rows


def _stop_at_choices(games: Batch, agent: Agent, rng: np.random.Generator) -> Indices:
    """Play each new game up to one of its choices, drawn evenly. Gives the games that have any."""
    whole, played = games.clone(), list[Indices]()
    choices, chosen = np.zeros((2, len(games)), np.int64)
    while whole.running.any():
        has_choice = whole.view().action_mask.sum(axis=1) > 1
        choices += has_choice
        chosen[has_choice & (rng.random(len(games)) * choices < 1)] = len(played)
        played.append(whole.ask(agent))
        whole.step(played[-1])
    for step in range(chosen.max()):
        games.step(played[step], step < chosen)
    return choices.nonzero()[0]


def _rows(
    games: Batch, judge: Judge, window: int, rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    book, view = rulebook_of(games.game), games.view().with_window(window)
    columns = messages(view), view.action_mask, *judge.with_probabilities(games), games.replays()
    for prompt, legal, values, chances, replay in zip(*columns, strict=True):
        drawn = book.actions[rng.choice(len(chances), p=chances)]
        yield {
            "prompt": prompt,
            "completion": [{"role": "assistant", "content": f"[{book.label(drawn)}]"}],
            "moves": [book.actions[action] for action in legal.nonzero()[0]],
            "values": values[legal].tolist(),
            "probabilities": chances[legal].tolist(),
            "seed": replay.seed,
            "actions": replay.actions,
        }
