"""Playing games to their ends: in compiled code if every agent can be, and else by asking."""

import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from dinocards._core.agent import Agent, ask
from dinocards._core.dealer import Dealer
from dinocards._core.internals import dealer_of
from dinocards._engine.interface import SKIP, Players, Seating
from dinocards._engine.policies import CompiledPolicy, policy_of

if TYPE_CHECKING:
    from dinocards._core.batch import Batch

_SECONDS_A_CALL = 0.05
_FIRST_CALL, _GROWTH = 2**13, 16  # decisions, and the most by which a call exceeds the last
_MOST_RECORDED = 256  # rounds for which a recording is given room in advance


def policies_of(agents: Sequence[object], dealer: Dealer) -> list[CompiledPolicy] | None:
    """None unless there is one for each agent."""
    if not dealer.options.backend.runs_policies:
        return None
    policies = []
    for agent in agents:
        if (policy := policy_of(agent, dealer.game)) is None:
            return None
        policies.append(policy)
    return policies


def playing_out(
    batch: "Batch", agents: Sequence[Agent], players: Players, names: Sequence[str] = ()
) -> Iterator[int]:
    """Yields the number of games that are still running, now and then and at the end."""
    dealer = dealer_of(batch)
    if (policies := policies_of(agents, dealer)) is not None:
        yield from _in_compiled_code(dealer, Seating(policies, players))
    engine = dealer.engine
    while left := int(np.count_nonzero(running := engine.running)):
        yield left
        actions, acting = (
            np.full(dealer.size, SKIP),
            players[np.arange(dealer.size), engine.to_play],
        )
        for number, agent in enumerate(agents):
            if np.count_nonzero(due := running & (acting == number)):
                actions[due] = ask(agent, batch.view(due), names[number] if names else None)
        dealer.apply(actions, autoreset=False)
    dealer.ended = None
    yield 0


def _in_compiled_code(dealer: Dealer, seating: Seating) -> Iterator[int]:
    """In short calls, since Python hears Ctrl-C only between them. Their length changes no game."""
    left, decisions, rounds = int(np.count_nonzero(dealer.engine.running)), _FIRST_CALL, None
    while left:
        yield left
        most = max(decisions // left, 1)
        if dealer.recording is not None:
            most = min(most, _MOST_RECORDED)
            dealer.recording.make_room(int(dealer.engine.steps.max()) + most)
        if rounds is None or dealer.recording is not None:
            rounds = dealer.autoplay(seating)
        dealer.before_whole_change()
        started, asked = time.perf_counter(), most * left
        left = rounds(most)
        pace = _SECONDS_A_CALL / (time.perf_counter() - started + 1e-6)
        decisions = int(asked * min(pace, _GROWTH))
