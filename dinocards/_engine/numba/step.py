"""The kernel that moves and pays, and then looks. Unsigned indices spare a test for the sign."""

# ruff: noqa: RUF005 (Numba joins tuples with + alone)

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from dinocards._engine.interface import BEGIN, FORFEIT, SKIP
from dinocards._engine.numba.history import fetch_head, fetch_ring, keep_final_log, open_log
from dinocards._engine.numba.llvm.intrinsics import bits_where, clear, inline, lowest_bit, own_copy
from dinocards._engine.numba.llvm.logged_game import logged
from dinocards._engine.numba.llvm.pointers import call_at, on_stack
from dinocards._engine.numba.look import row_of
from dinocards._kit.action_bits import WORD
from dinocards._kit.chance import next_seed
from dinocards._kit.helpers_numba import note
from dinocards._kit.states import FORFEITED, RUNNING, TRUNCATED

ONE = np.uint64(1)


@inline
def payoff_entry(game: Any, players: int) -> Any:
    """Of a game that has ended and was not truncated, in `GameSpec.payoffs`."""
    return (1 << players) + game.to_play if game.end == FORFEITED else np.int64(game.winners)


@inline
def _pay(game: Any, row: Any, payoffs: Any, outcome: Any) -> None:
    reward, terminated, truncated, winners = outcome
    players = reward.shape[1]
    if game.end == TRUNCATED:
        truncated[row] = True
        return
    terminated[row] = True
    entry = payoff_entry(game, players)
    for seat in range(players):
        reward[row, seat] = payoffs[entry, seat]
        winners[row, seat] = game.winners >> seat & 1


@inline
def _sort_out(
    games: Any, logs: Any, rules: Any, rows: Any, actions: Any, verbs: Any, first: int, last: int
) -> tuple[Any, Any]:
    """A bit for each game that has an action, with its verb, and for each that ends or begins."""
    waiting, stopped = np.uint64(0), np.uint64(0)
    for offset in range(last - first):
        index, bit = np.uint64(first + offset), ONE << np.uint64(offset)
        row, action = row_of(rows, index), actions[index]
        game = games[row]
        fetch_head(logs, first + offset + WORD)
        if game.end != RUNNING:
            continue
        if action >= 0:
            verbs[offset] = rules.verb[np.uint16(action)]
            waiting |= bit
            fetch_ring(logs, row)
        elif action != SKIP:
            game.end = FORFEITED if action == FORFEIT else RUNNING
            stopped |= bit
    return waiting, stopped


def step_for(rules_numba: ModuleType) -> Callable[..., int]:
    begin, play = rules_numba.begin, rules_numba.play

    def step(
        games: Any,
        stacks: Any,
        logs: Any,
        rules: Any,
        fresh: Any,
        max_steps: int,
        legal: Any,
        look: int,
        # Move
        actions: Any,
        autoreset: bool,
        finals: Any,
        # Pay
        payoffs: Any,
        reward: Any,
        terminated: Any,
        truncated: Any,
        winners: Any,
        # Look
        rows: Any,
        acting: bool,
        observations: Any,
        masks: Any,
        seats: Any,
        start: int,
        stop: int,
    ) -> int:
        """A block of games at a time, while it is in the cache. An empty array skips its part.

        It works on the games in `rows`, or without any on all. Those that are paid are copied to
        `finals` from `start` on, and counted. `look` is the address of that kernel.
        """
        ruleset, slot, players = own_copy(rules[0]), start, reward.shape[1]
        verbs = on_stack(np.uint8, WORD)
        if players:
            clear(reward, start * players, (stop - start) * players)
            clear(winners, start * players, (stop - start) * players)
            clear(terminated, start, stop - start)
            clear(truncated, start, stop - start)
        for first in range(start, stop, WORD):
            last = min(first + WORD, stop)
            waiting, stopped = _sort_out(games, logs, ruleset, rows, actions, verbs, first, last)
            # Games go verb by verb, so that the processor can predict how the rules will branch.
            while waiting:
                alike = waiting & bits_where(verbs, 0, verbs[lowest_bit(waiting)])
                waiting ^= alike
                while alike:
                    place = lowest_bit(alike)
                    alike &= alike - ONE
                    index = np.uint64(first) + place
                    row = row_of(rows, index)
                    game = games[row]
                    game.acted |= 1 << game.to_play
                    game.steps += 1
                    action = np.uint16(actions[index])
                    play(logged(game, ruleset, logs, row), ruleset, stacks[row], action)
                    if game.steps >= max_steps and game.end == RUNNING:
                        game.end = TRUNCATED
                    stopped |= np.uint64(game.end != RUNNING) << place
            while stopped:
                index = np.uint64(first) + lowest_bit(stopped)
                row = row_of(rows, index)
                stopped &= stopped - ONE
                game, begins = games[row], actions[index] == BEGIN
                with_log = logged(game, ruleset, logs, row)
                note(with_log, "ended")
                if players:
                    _pay(game, index, payoffs, (reward, terminated, truncated, winners))
                    finals[slot] = game
                    keep_final_log(logs, row, slot)
                    slot += 1
                # More than once only for a seed whose game is over before any decision.
                while begins or (autoreset and game.end != RUNNING):
                    if not begins:
                        seed = next_seed(game.seed)
                        games[row] = fresh[0]
                        game.seed = seed
                    open_log(with_log)
                    begin(with_log, ruleset, stacks[row])
                    begins = False
            if observations.shape[1] or masks.shape[1]:
                seen = rows, acting, observations, masks, seats
                call_at(look, (games, rules, legal) + seen + (stop - last, first, last))
        return slot - start

    return step
