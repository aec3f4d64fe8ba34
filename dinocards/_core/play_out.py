"""Playing games to their ends: in compiled code if every agent can be, and else by asking."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from dinocards._core.agent import Agent, ask
from dinocards._core.dealer import Dealer
from dinocards._core.internals import dealer_of
from dinocards._engine.interface import SKIP
from dinocards._engine.policies import CompiledPolicy, policy_of
from dinocards._engine.rounds import ENDLESS, Players, Seating

if TYPE_CHECKING:
    from dinocards._core.batch import Batch

_DECISIONS_AT_ONCE = 2**18  # between two chances for Ctrl-C and progress bars
_FEW_GAMES = 8192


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


def play_out_at_once(dealer: Dealer, agents: Sequence[Agent], players: Players) -> bool:
    """In one call that nothing can cut short, if that will not be long. Says whether it did."""
    if dealer.size > _FEW_GAMES or dealer.recording is not None:
        return False
    if (policies := policies_of(agents, dealer)) is None:
        return False
    rounds = dealer.rounds(Seating(policies, players))
    dealer.before_whole_change()
    rounds(ENDLESS)
    return True


def playing_out(
    batch: "Batch", agents: Sequence[Agent], players: Players, names: Sequence[str] = ()
) -> Iterator[int]:
    """Yields the number of games that are still running, now and then and at the end."""
    dealer = dealer_of(batch)
    engine, policies = dealer.engine, policies_of(agents, dealer)
    while left := int(np.count_nonzero(running := engine.running)):
        yield left
        if policies is not None:
            most = min(max(_DECISIONS_AT_ONCE // left, 1), 256)
            if dealer.recording is not None:
                dealer.recording.make_room(int(engine.steps.max()) + most)
            rounds = dealer.rounds(Seating(policies, players))
            dealer.before_whole_change()
            rounds(most)
            continue
        actions, acting = (
            np.full(dealer.size, SKIP),
            players[np.arange(dealer.size), engine.to_play],
        )
        for number, agent in enumerate(agents):
            if np.count_nonzero(due := running & (acting == number)):
                actions[due] = ask(agent, batch.view(due), names[number] if names else None)
        dealer.apply(actions, autoreset=False)
    yield 0
