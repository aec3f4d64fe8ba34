"""Who plays the seats that the learner does not."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinocards._core.agent import Agent, AgentLike, ask, built_in_name, history_for, load
from dinocards._core.batch import Batch
from dinocards._core.game import Game
from dinocards._core.internals import dealer_of
from dinocards._core.names import name_of
from dinocards._engine.interface import SKIP, TICKETS
from dinocards._engine.policies import Compilable
from dinocards._kit.arrays import Flags, Indices, OwnsArrays
from dinocards._kit.chance import AGENT_STREAM, SEATING_STREAM, below_each, derived_seed
from dinocards._util import checks

MAX_POOL = 1_000

Pool = AgentLike | Sequence[AgentLike]


class _Member(NamedTuple):
    given: AgentLike
    name: str
    agent: Agent


class Opponents(OwnsArrays):
    """A pool of agents, and the one that was drawn for each seat of each game."""

    def __init__(self, game: Game, size: int) -> None:
        self._game = game
        self._seed = self._loaded = 0
        # The pool, and after it the members of earlier pools that have games to finish.
        self._members: list[_Member] = []
        self.drawn = np.zeros((size, game.num_players), np.int32)

    @property
    def agents(self) -> list[Agent]:
        return [member.agent for member in self._members]

    def copy(self) -> "Opponents":
        """With the same agents."""
        twin = copy(self)
        twin.drawn = self.drawn.copy()
        return twin

    def replace(
        self, agents: Pool, weights: ArrayLike | None, log_at_least: Callable[[int], None]
    ) -> None:
        """Games under way keep their opponents. `log_at_least` gets the window that these need."""
        several = isinstance(agents, list | tuple)
        given: list[Any] = checks.items(agents, "opponents", MAX_POOL, 1) if several else [agents]
        thresholds = _thresholds(weights, len(given))
        pool = self._load(given, self._seed, self._loaded)
        log_at_least(history_for(member.agent for member in pool))
        drawn = self.drawn
        if self._members:
            busy, places = np.unique(drawn, return_inverse=True)
            drawn = places.reshape(drawn.shape).astype(np.int32) + len(pool)
            pool += [self._members[number] for number in busy]
        self._members, self.thresholds, self.drawn = pool, thresholds, drawn
        self._loaded += len(given)

    def restart(self, seed: int) -> None:
        """Forget all games. Agents given by name or path start afresh from the seed."""
        pool = []
        for number, member in enumerate(self._members[: len(self.thresholds)]):
            given, _, agent = member
            # Loading takes many games' time.
            if built_in_name(given) and isinstance(agent, Compilable):
                own_seed = derived_seed(seed, AGENT_STREAM, number)
                pool.append(member._replace(agent=agent.reseeded(own_seed)))
            else:
                pool += self._load([given], seed, number)
        self._members, self.drawn = pool, np.zeros_like(self.drawn)
        self._seed, self._loaded = seed, len(pool)

    def _load(self, given: list[AgentLike], seed: int, first: int) -> list[_Member]:
        members = []
        for number, each in enumerate(given, first):
            agent = load(each, self._game, derived_seed(seed, AGENT_STREAM, number))
            members.append(_Member(each, name_of(each), agent))
        return members

    def draw(self, rows: Indices, seeds: NDArray[np.uint64]) -> None:
        """Seat agents at these new games, by their seeds."""
        if len(self._members) == 1:
            return
        draws = 1 + np.arange(self._game.num_players)  # draw 0 is the learner's seat
        tickets = below_each(TICKETS, seeds[:, None], SEATING_STREAM, draws)
        self.drawn[rows] = self.thresholds.searchsorted(tickets, side="right")
        self.dismiss_idle()

    def dismiss_idle(self) -> None:
        """Let go of earlier pools' members that have finished their games."""
        if len(self._members) > len(self.thresholds):
            self._members = self._members[: max(len(self.thresholds), self.drawn.max() + 1)]

    def actions(self, batch: Batch, due: Flags) -> Indices:
        """An action for each game in `due`, else SKIP. Each agent that has a move is asked once."""
        actions = np.full(len(due), SKIP)
        if len(self._members) == 1:
            _, name, agent = self._members[0]
            actions[due] = ask(agent, batch.view(due), name)
            return actions
        acting = self.drawn[np.arange(len(due)), dealer_of(batch).engine.to_play]
        for number in np.bincount(acting[due]).nonzero()[0].tolist():
            _, name, agent = self._members[number]
            its_own = due & (acting == number)
            actions[its_own] = ask(agent, batch.view(its_own), name)
        return actions

    def names(self, row: int) -> list[str]:
        return [self._members[number].name for number in self.drawn[row]]


def _thresholds(weights: ArrayLike | None, count: int) -> NDArray[np.uint64]:
    """For each agent, the first ticket that is not its own or an earlier agent's."""
    shares = np.ones(count)
    if weights is not None:
        try:
            shares = np.array(weights, np.float64)
        except (TypeError, ValueError, OverflowError):
            shares = np.empty(0)
        usable = shares.shape == (count,) and np.isfinite(shares).all()
        if not usable or shares.min() < 0 or shares.max() == 0:
            raise ValueError(
                f"weights must be a number for each of the {count} opponents, none negative and "
                f"not all zero, not {checks.show(weights)}"
            )
    totals = (shares / shares.max()).cumsum()
    return (totals / totals[-1] * TICKETS).astype(np.uint64)
