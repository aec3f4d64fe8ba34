"""Unbiased estimates of the edge from single games, by playing on from the lone agent's decisions.

A *baseline* is a fast policy that takes the lone agent's seat in playouts. By the
performance-difference lemma, the agent's edge is the baseline's own edge plus the expected sum of
the advantages of the agent's actions over the baseline. That holds for any baseline. The more it
plays like the agent, the less the sum varies.
"""

from collections.abc import Callable, Sequence

import numpy as np

from dinocards import Agent, Batch, Game
from dinocards._engine.policies import Compilable
from dinocards._util.arrays import Indices
from dinocards.agents._adapters import FunctionAgent, Sb3Agent
from dinocards.agents._advantages import Advantages, is_guessable, keeps_memory, reseeded
from dinocards.agents._arena.schedule import Split
from dinocards.agents._arena.statistics import Floats
from dinocards.agents._expert import ExpertAgent
from dinocards.agents._fingerprints import fingerprint_of
from dinocards.agents._guesses import at_once
from dinocards.agents._loading import load
from dinocards.agents._search import SearchAgent
from dinocards.agents._text import TextAgent
from dinocards.toolkit import history_for, scope_of

# These leave the playouts' noise well below the spread between games. The clock has no say in them,
# so that the seed fixes the result.
_BUDGET_OF_GUESSES, _BUDGET_OF_PLAYOUTS = 4096, 1536  # for a decision
_BASELINE_GAMES = 512  # for each of the agent's games
_HISTORY_COST = 4  # an agent that reads a history is slow, and gets so many times fewer of each
_PILOT_GAMES = 64


def why_not_played_out(table: Agent, game: Game) -> str | None:
    """What keeps an agent from having the table in playouts. One that may be slow is not asked."""
    if isinstance(table, TextAgent):
        return "it is a language model, and would get thousands of prompts for each game"
    if isinstance(table, SearchAgent | ExpertAgent):
        return "it searches, which is far too slow for thousands of playouts of each game"
    if getattr(table, "fast", _is_known_to_be_fast(table)) is not True:
        return (
            "it is not known to be fast enough for thousands of playouts of each game; "
            "if it is, give it the attribute fast = True"
        )
    if keeps_memory(table, game):
        return (
            "it keeps a memory of its own, by view.index or view.first, which cannot be copied "
            "into a playout; give it a history_window instead"
        )
    return None


def _is_known_to_be_fast(agent: Agent) -> bool:
    if isinstance(agent, FunctionAgent):
        return agent.batched
    is_pure = getattr(agent, "observation_only", False) is True
    return is_pure or isinstance(agent, Compilable | Sb3Agent)


class Playouts:
    """At a table of one agent. The baselines are that agent, a strong player and `random`."""

    def __init__(
        self, split: Split, table: Agent, seed: int, new_batch: Callable[..., Batch]
    ) -> None:
        self._split, self._game, self._new_batch = split, split.game, new_batch
        self._rng = np.random.default_rng(seed)
        self._table = table = reseeded(table, self._seed())
        # A baseline plays millions of decisions, and the first champion is the faster.
        others = [self._loaded("champion-v1") or self._loaded("heuristic"), self._loaded("random")]
        own = fingerprint_of(table)
        self._baselines = [table, *(a for a in others if a and fingerprint_of(a) != own)]
        cost = _HISTORY_COST if history_for([table]) else 1
        self._is_guessable = is_guessable(self._game, table)
        self._budget = (_BUDGET_OF_GUESSES if self._is_guessable else _BUDGET_OF_PLAYOUTS) // cost
        self._baseline_games = _BASELINE_GAMES // cost
        pilot = self._dealt(_PILOT_GAMES, self._seed())
        pilot.play_out(table)
        self._longest = 4 * int(pilot.steps.max())

    def estimates(
        self, seeds: Indices, seats: Indices, actions: Sequence[Indices]
    ) -> tuple[Floats, Indices]:
        """(games, baselines) from games with the agent in these seats, and each seat's group."""
        # With any history at all, a batch keeps the round that guesses are taken back through.
        games = self._dealt(len(seeds), seeds, least_history=self._is_guessable)
        estimates, script = self._baseline_edges(games, seats), _padded(actions)
        measures = [
            Advantages(each, self._budget, self._longest, self._rng, True, self._table)
            for each in self._baselines
        ]
        while (running := games.running).any():
            view, played = games.view(), script[np.arange(len(games)), games.steps]
            # The agent's choices wait until one is due in every game: many at once are faster.
            due = running & ((view.seat != seats) | (view.action_mask.sum(axis=1) == 1))
            if not due.any():
                due, rows = running, np.flatnonzero(running)
                for column, measure in enumerate(measures):
                    estimates[rows, column] += measure(games.clone(rows), played[rows])
            games.step(played, due)
        return estimates, self._split.groups(games)[np.arange(len(games)), seats]

    def _baseline_edges(self, starts: Batch, seats: Indices) -> Floats:
        """(games, baselines). Each game has samples of its own, so their noise is in its spread."""
        edges, count = np.zeros((len(starts), len(self._baselines))), self._baseline_games
        step = max(at_once(self._table) // count, 1)
        for first in range(0, len(starts), step):
            some = np.arange(first, min(first + step, len(starts)))
            lone = seats[some].repeat(count)
            if self._split.is_grouping:  # a seat must keep its Dinosaur
                games = starts.clone(some.repeat(count)).resample(lone, self._seed())
            else:
                games = self._dealt(len(lone), self._seed())
            is_lone = np.arange(self._game.num_players) == lone[:, None]
            for column, baseline in enumerate(self._baselines):
                played = games.clone()
                played.play_out([self._table, baseline], is_lone.astype(np.int64) * bool(column))
                edges[some, column] = played.winners[is_lone].reshape(-1, count).mean(axis=1)
        return edges - edges[:, :1]

    def _dealt(self, size: int, seed: int | Indices, least_history: int = 0) -> Batch:
        games = self._new_batch(
            size,
            autoreset=False,
            history=max(history_for([self._table]), int(least_history)),
            history_scope=scope_of(self._table),
        )
        games.reset(seed)
        return games

    def _loaded(self, name: str) -> Agent | None:
        try:
            return load(name, self._game, self._seed(), any_ruleset=True)
        except ValueError:  # there is none for this game
            return None

    def _seed(self) -> int:
        return int(self._rng.integers(2**53))


def _padded(actions: Sequence[Indices]) -> Indices:
    """(games, 1 + the most actions), as a game that has ended is looked up too."""
    lengths = np.array([len(each) for each in actions])
    script = np.zeros((len(actions), lengths.max() + 1), np.int64)
    script[np.arange(script.shape[1]) < lengths[:, None]] = np.concatenate(actions)
    return script
