"""Agents take their seats and play on: in compiled code if all of them can, and else by asking."""

# ruff: noqa: SLF001 (the protocol below is the inside of a Batch)

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from dinocards._core.agent import Agent, AgentLike, ask, load, name_of
from dinocards._engine.interface import NO_FEATURES, SKIP, Autoplay, Engine, Players, Seating
from dinocards._engine.policies import CompiledPolicy, policy_of
from dinocards._util import checks
from dinocards._util.arrays import Flags, Indices

MAX_AGENTS = 10_000
_SECONDS_A_CALL = 0.05
_FIRST_CALL, _GROWTH = 2**13, 16  # decisions, and the most by which a call exceeds the last
_MOST_PASSES = 256  # in a call, since a recording is given room for them in advance

Agents = AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike]


class Games(Protocol):
    """What is needed of a Batch."""

    @property
    def game(self) -> Any: ...
    @property
    def _engine(self) -> Engine: ...
    def view(self, where: Flags | None = None) -> Any: ...
    def _apply(self, accepted: Indices, autoreset: bool) -> object: ...
    def _autoplay(self, seating: Seating, room: int) -> Autoplay: ...


class Lineup(NamedTuple):
    """Some agents, and which of them has each seat of each game."""

    agents: list[Agent]
    names: list[str]  # for errors
    players: Players

    @classmethod
    def of(cls, given: Agents, players: object, game: Any, size: int) -> "Lineup":
        """From the arguments of `Batch.play_out`."""
        seats = game.num_players
        listed: Any = list(given.values()) if isinstance(given, Mapping) else given
        if not isinstance(listed, list | tuple):
            return cls.of([given], np.zeros((size, seats), np.int32), game, size)  # type: ignore[list-item]
        if players is None:
            listed = checks.items(listed, "agents (one per seat)", seats, seats)
            # One that has several seats is asked once for all of them.
            keys = [each if isinstance(each, str) else id(each) for each in listed]
            numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
            chosen = np.tile([numbers[key] for key in keys], (size, 1))
            firsts = [keys.index(key) for key in numbers]
        else:
            firsts = list(range(len(checks.items(listed, "agents", MAX_AGENTS, 1))))
            chosen = np.asarray(players)
            fits = chosen.shape == (size, seats) and chosen.dtype.kind in "iu"
            if not fits or (size and not 0 <= chosen.min() <= chosen.max() < len(listed)):
                raise ValueError(
                    f"players must be ({size}, {seats}) indices into the {len(listed)} agents"
                )
        agents = [load(listed[number], game, None) for number in firsts]
        labels = [str(key) for key in given] if isinstance(given, Mapping) else listed
        names = [name_of(labels[number]) for number in firsts]
        return cls(agents, names, chosen.astype(np.int32, order="C"))

    def policies(self, game: Any, backend: type[Engine]) -> list[CompiledPolicy] | None:
        """None unless there is one for each agent."""
        if not backend.runs_policies:
            return None
        policies = []
        for agent in self.agents:
            if (policy := policy_of(agent, game)) is None:
                return None
            policies.append(policy)
        return policies

    def actions(self, games: Games, due: Flags) -> Indices:
        """An action for each game in `due`, and else SKIP. Each agent is asked at most once."""
        agents, names, players = self
        if len(agents) == 1 and np.count_nonzero(due) == len(due):
            return ask(agents[0], games.view(), names[0])
        actions = np.full(len(due), SKIP)
        if len(agents) == 1:
            actions[due] = ask(agents[0], games.view(due), names[0])
            return actions
        acting = players[np.arange(len(due)), games._engine.to_play]
        for number in np.bincount(acting[due]).nonzero()[0].tolist():
            its_own = due & (acting == number)
            actions[its_own] = ask(agents[number], games.view(its_own), names[number])
        return actions

    def playing_out(self, games: Games) -> Iterator[None]:
        """Play all games to their ends, with a pause after each pass of asking or compiled call.

        Python hears Ctrl-C only between calls, so they are short. Their length changes no game.
        """
        engine = games._engine
        if (policies := self.policies(games.game, type(engine))) is None:
            while np.count_nonzero(running := engine.running):
                games._apply(self.actions(games, running), False)
                yield
            return
        left, decisions = int(np.count_nonzero(engine.running)), _FIRST_CALL
        while left:
            passes = min(max(decisions // left, 1), _MOST_PASSES)
            play = games._autoplay(Seating(policies, self.players), passes)
            started, asked = time.perf_counter(), passes * left
            left = play(passes, NO_FEATURES)
            pace = _SECONDS_A_CALL / (time.perf_counter() - started + 1e-6)
            decisions = int(asked * min(pace, _GROWTH))
            yield
