"""Judging the decisions of a recorded game by what each seat knew."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards import Agent, Batch, Game, make
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.cores import checked_threads
from dinocards.agents._arena.statistics import student
from dinocards.agents._expert import ExpertAgent, expert
from dinocards.agents._loading import built_in_name, load
from dinocards.agents._search import SearchAgent, search
from dinocards.agents._shipped import champion
from dinocards.replays import Replay
from dinocards.toolkit import AgentLike, checked_seed, history_for, name_of, shown_to

# How often `action_values` is asked: to choose the best action, and then to measure its lead.
CHOOSING, MEASURING = 4, 16
BUDGET = 384  # trials for each of those, where the review makes the agent
_PILOT_GAMES = 64
_DECISIONS_AT_ONCE = 16


@dataclass(frozen=True)
class Verdict:
    """A review's judgement of one decision.

    Attributes:
        step: The number of actions that were played before this one.
        seat: The seat that decided.
        action: The action that it played.
        best: The action that the judge prefers, which may be the same.
        loss: The expected reward that was given up by not playing `best`. It is at least 0.
        error: The standard error of `loss`.
        values: The expected reward of each legal action, by its name.
    """

    step: int
    seat: int
    action: str
    best: str
    loss: float
    error: float
    values: Mapping[str, float] = field(repr=False)

    @property
    def clear(self) -> bool:
        """Whether the loss is larger than the noise in its estimate.

        For an action that is as good as `best`, this is true at most 1 time in 40.
        """
        return self.loss > student(MEASURING - 1) * self.error


def review(
    replay: Replay,
    agent: AgentLike | None = None,
    seat: int | None = None,
    seed: int | None = 0,
    *,
    threads: int | None = 1,
) -> list[Verdict]:
    """Judge the decisions of a recorded game, and return the verdicts in the order of play.

    Each decision is judged by what its seat knew at the time, and not by how the cards fell.
    Decisions with only one legal action are left out.

    Args:
        replay: The game.
        agent: The judge. By default it is "expert", or "search" for a game that has no expert. An
            agent with `action_values` judges by those, and any other agent guides a search.
        seat: Judge only this seat's decisions.
        seed: The seed of the search, unless the agent has a seed of its own.
        threads: The most threads that search, or None for one on each core.
    """
    if not isinstance(replay, Replay):
        raise ValueError(f"review takes a Replay, as from replays.read, not {checks.show(replay)}")
    game = replay.make()
    if seat is not None:
        seat = checks.integer(seat, 0, game.num_players - 1, "seat")
    replay.batch()  # which refuses a game that goes another way
    return list(verdicts(replay, judge_for(game, agent, checked_seed(seed)), seat, threads))


def judge_for(game: Game, agent: AgentLike | None, seed: int, **options: Any) -> Agent:
    """An agent with `action_values`. `options` are for `load`."""
    budget = _budget(game)
    if agent is None:
        with suppress(ValueError):
            return expert(game, seed, budget=budget, **options)
        return search(game, seed, budget=budget, **options)
    if built_in_name(agent) in ("search", "expert"):
        return load(agent, game, seed, budget=budget, **options)
    loaded = load(agent, game, seed, **options)
    if hasattr(loaded, "action_values"):
        return loaded
    make_judge: Callable[..., Agent] = expert if hasattr(loaded, "probabilities") else search
    return make_judge(game, seed, budget=budget, rollout=loaded)


def _budget(game: Game) -> int:
    """A trial is a whole game, so rules that make games longer get fewer, in the same time."""
    usual = make(game.id, game.num_players)
    if game.fingerprint == usual.fingerprint:
        return BUDGET
    return math.ceil(BUDGET * min(_mean_length(usual) / _mean_length(game), 1))


@lru_cache(16)
def _mean_length(game: Game) -> float:
    batch = game.batch(_PILOT_GAMES)
    batch.reset(seed=0)
    batch.play_out(load("random", game))
    return float(batch.steps.mean())


def adviser_for(game: Game, agent: AgentLike | None, seed: int, **options: Any) -> Agent | None:
    """Whose probabilities go with that judge's values, if anyone's."""
    if agent is None or built_in_name(agent) == "expert":
        with suppress(ValueError):
            return champion(game, seed, any_ruleset=options.get("any_ruleset", False))
        return None
    loaded = load(agent, game, seed, **options)
    return loaded if hasattr(loaded, "probabilities") else None


def verdicts(
    replay: Replay, judge: Agent, seat: int | None, threads: int | None = None
) -> Iterator[Verdict]:
    """`best` is chosen on one sample and measured on another, or noise would pass for mistakes."""
    for steps, games in _decisions(replay, seat, history_for([judge]), checked_threads(threads)):
        view, names = games.view(), games.game.actions
        rows = np.arange(len(steps))
        played = view.legal([replay.actions[step] for step in steps])
        values = sampled_values(judge, games, CHOOSING).mean(axis=0)
        best = np.nanargmax(values, axis=1)
        best = np.where(values[rows, best] > values[rows, played], best, played)
        leads, errors = np.zeros((2, len(steps)))
        if len(doubted := np.flatnonzero(best != played)):
            pair = best[doubted], played[doubted]
            leads[doubted], errors[doubted] = _measured(judge, games.clone(doubted), *pair)
            values[doubted, best[doubted]] = values[doubted, played[doubted]] + leads[doubted]
        for row, legal in enumerate(view.action_mask):
            yield Verdict(
                step=int(steps[row]),
                seat=int(view.seat[row]),
                action=names[played[row]],
                best=names[best[row]],
                loss=max(float(leads[row]), 0.0),
                error=float(errors[row]),
                values={names[a]: float(values[row, a]) for a in np.flatnonzero(legal)},
            )


def _measured(judge: Agent, games: Batch, best: Indices, played: Indices) -> NDArray[np.float64]:
    """(2, games): the lead of `best` and its standard error, from our judges in whole games."""
    if isinstance(judge, ExpertAgent):
        return judge.leads(shown_to(judge, games.view()), best, played, MEASURING)
    values, rows = sampled_values(judge, games, MEASURING), np.arange(len(games))
    leads = values[:, rows, best] - values[:, rows, played]
    variances = leads.var(axis=0, ddof=1) / MEASURING
    if isinstance(judge, SearchAgent):  # as if one more trial had gone the other way
        trials = np.maximum(judge.budget // games.view().action_mask.sum(axis=1), 1)
        variances += (2 / (MEASURING * trials)) ** 2
    return np.array([leads.mean(axis=0), np.sqrt(variances)])


def _decisions(
    replay: Replay, seat: int | None, window: int, threads: int
) -> Iterator[tuple[Indices, Batch]]:
    """Some steps that had a choice, and a batch with a game at each."""
    game, start, steps = replay.batch(at=0, threads=threads, history=window), None, []
    for step, action in enumerate(replay.actions):
        view = game.view()
        if seat in (None, view.seat[0]) and view.action_mask.sum() > 1:
            start = start or game.clone()
            steps.append(step)
        game.step([action])
        if start and (len(steps) == _DECISIONS_AT_ONCE or step == len(replay.actions) - 1):
            games, wanted = start.clone([0] * len(steps)), np.array(steps)
            for earlier in range(steps[0], steps[-1]):
                games.step([replay.actions[earlier]] * len(steps), earlier < wanted)
            yield wanted, games
            start, steps = None, []


def sampled_values(judge: Any, games: Batch, count: int) -> NDArray[np.float64]:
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
