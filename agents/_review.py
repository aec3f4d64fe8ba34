"""Judging the decisions of a recorded game by what each seat knew."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core import arguments
from dinocards._core.agent import Agent, AgentLike, built_in_name, history_for, load, shown_to
from dinocards._core.batch import Batch
from dinocards._core.game import Game
from dinocards._core.internals import dealer_of, rulebook_of
from dinocards._core.names import name_of
from dinocards._core.replay import Replay, game_of
from dinocards._kit.arrays import Indices
from dinocards._util import checks
from dinocards.agents._arena.statistics import student
from dinocards.agents._expert import expert
from dinocards.agents._search_options import search
from dinocards.agents._shipped import champion

# How often `action_values` is asked: to choose the best action, and then to measure its lead.
CHOOSING, MEASURING = 4, 16
BUDGET = 384  # trials for each of those, where the review makes the agent
_DECISIONS_AT_ONCE = 16


@dataclass(frozen=True)
class Verdict:
    """A decision that had a choice."""

    step: int  # actions played before it
    seat: int
    action: str
    best: str
    loss: float  # the expected reward given up, at least 0
    error: float  # its standard error
    values: Mapping[str, float] = field(repr=False)  # the expected reward of each legal action

    @property
    def clear(self) -> bool:
        """Whether the loss is beyond its noise. Chance alone does that 1 time in 40 at most."""
        return self.loss > student(MEASURING - 1) * self.error


def review(
    replay: Replay, agent: AgentLike | None = None, seat: int | None = None, seed: int | None = 0
) -> list[Verdict]:
    """Each decision that had a choice, in the order of play, judged by what its seat knew.

    Args:
        replay: The game.
        agent: One with `action_values`. Any other guides a search. By default it is "expert"
            where there is one, and else "search".
        seat: Only this seat's decisions.
        seed: For the search, unless the agent has a seed of its own.
    """
    if not isinstance(replay, Replay):
        raise ValueError(f"review takes a Replay, as from replays.read, not {checks.show(replay)}")
    game = game_of(replay.game, replay.options)
    if seat is not None:
        seat = checks.integer(seat, 0, game.num_players - 1, "seat")
    replay.batch()  # which refuses a game that goes another way
    return list(verdicts(replay, judge_for(game, agent, arguments.seed(seed)), seat))


def judge_for(game: Game, agent: AgentLike | None, seed: int, **options: Any) -> Agent:
    """An agent with `action_values`. `options` are for `load`."""
    if agent is None:
        with suppress(ValueError):
            return expert(game, seed, budget=BUDGET, **options)
        return search(game, seed, budget=BUDGET, **options)
    if built_in_name(agent) in ("search", "expert"):
        return load(agent, game, seed, budget=BUDGET, **options)
    loaded = load(agent, game, seed, **options)
    if hasattr(loaded, "action_values"):
        return loaded
    make: Callable[..., Agent] = expert if hasattr(loaded, "probabilities") else search
    return make(game, seed, budget=BUDGET, rollout=loaded)


def adviser_for(game: Game, agent: AgentLike | None, seed: int, **options: Any) -> Agent | None:
    """Whose probabilities go with that judge's values, if anyone's."""
    if agent is None or built_in_name(agent) == "expert":
        with suppress(ValueError):
            return champion(game, seed, any_ruleset=options.get("any_ruleset", False))
        return None
    loaded = load(agent, game, seed, **options)
    return loaded if hasattr(loaded, "probabilities") else None


def verdicts(replay: Replay, judge: Agent, seat: int | None) -> Iterator[Verdict]:
    """`best` is chosen on one sample and measured on another, or noise would pass for mistakes."""
    for steps, games in _decisions(replay, seat, history_for([judge])):
        view, book = games.view(), rulebook_of(games.game)
        rows = np.arange(len(steps))
        played = np.array([book.action_number(replay.actions[step]) for step in steps])
        values = _sampled(judge, games, CHOOSING).mean(axis=0)
        best = np.nanargmax(values, axis=1)
        best = np.where(values[rows, best] > values[rows, played], best, played)
        leads = np.zeros((MEASURING, len(steps)))
        if len(doubted := np.flatnonzero(best != played)):
            again, places = (
                _sampled(judge, games.clone(doubted), MEASURING),
                np.arange(len(doubted)),
            )
            leads[:, doubted] = again[:, places, best[doubted]] - again[:, places, played[doubted]]
            values[doubted] = again.mean(axis=0)
        for row, legal in enumerate(view.action_mask):
            yield Verdict(
                step=int(steps[row]),
                seat=int(view.seat[row]),
                action=book.actions[played[row]],
                best=book.actions[best[row]],
                loss=max(float(leads[:, row].mean()), 0.0),
                error=float(leads[:, row].std(ddof=1)) / math.sqrt(MEASURING),
                values={book.actions[a]: float(values[row, a]) for a in np.flatnonzero(legal)},
            )


def _decisions(replay: Replay, seat: int | None, window: int) -> Iterator[tuple[Indices, Batch]]:
    """Some steps that had a choice, and a batch with a game at each."""
    game, start, steps = replay.batch(at=0, history=window), None, []
    for step, action in enumerate(replay.actions):
        view = game.view()
        if seat in (None, view.seat[0]) and view.action_mask.sum() > 1:
            start = start or game.clone()
            steps.append(step)
        dealer_of(game).advance([action])
        if start and (len(steps) == _DECISIONS_AT_ONCE or step == len(replay.actions) - 1):
            games, wanted = start.clone([0] * len(steps)), np.array(steps)
            for earlier in range(steps[0], steps[-1]):
                dealer_of(games).advance([replay.actions[earlier]] * len(steps), earlier < wanted)
            yield wanted, games
            start, steps = None, []


def _sampled(judge: Any, games: Batch, count: int) -> NDArray[np.float64]:
    """(count, games, actions). A game's rows are independent samples."""
    view = games.clone(np.tile(np.arange(len(games)), count)).view()
    mask = view.action_mask.copy()
    values = np.asarray(judge.action_values(shown_to(judge, view)))
    fits = values.shape == mask.shape and values.dtype.kind in "fiu"
    if not (fits and np.isfinite(values[mask]).all()):
        raise ValueError(
            f"the action_values of agent {name_of(judge)!r} must have shape {mask.shape}, "
            "(rows, actions), with a finite number for each legal action"
        )
    return np.where(mask, values, np.nan).reshape(count, len(games), -1)
