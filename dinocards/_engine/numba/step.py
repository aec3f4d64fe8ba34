"""The kernel that moves, pays and looks. Its indices are unsigned, which spares a test for sign."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from dinocards._engine.interface import BEGIN, FORFEIT, SKIP
from dinocards._engine.numba.history import fetch_head, fetch_ring, keep_final_log, open_log
from dinocards._engine.numba.llvm.intrinsics import (
    SPARE,
    bits_where,
    clear,
    copy_bytes,
    fetch_ahead,
    inline,
    lowest_bit,
    own_copy,
)
from dinocards._engine.numba.llvm.logged_game import logged
from dinocards._engine.numba.llvm.pointers import on_stack, row_at
from dinocards._kit.action_bits import WORD
from dinocards._kit.chance import next_seed
from dinocards._kit.helpers_numba import note
from dinocards._kit.rulebook import MOST_ACTIONS, MOST_FEATURES
from dinocards._kit.states import FORFEITED, RUNNING, TRUNCATED

# Bytes: it stays in the first-level cache, and holds an observation or 8 masks.
_SCRATCH_SIZE = max(MOST_FEATURES, 8 * MOST_ACTIONS)
_PADDED_SIZE = _SCRATCH_SIZE + SPARE
ONE, ALL_BITS = np.uint64(1), np.uint64(2**WORD - 1)


@inline
def row_of(rows: Any, index: Any) -> Any:
    """No `rows` means all."""
    return np.uint64(rows[np.uint64(index)]) if len(rows) else np.uint64(index)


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
def _play_block(
    play: Any,
    games: Any,
    stacks: Any,
    logs: Any,
    rules: Any,
    rows: Any,
    actions: Any,
    max_steps: int,
    verbs: Any,
    block: Any,
) -> Any:
    """Returns a bit for each game that ended or is to begin.

    Games go verb by verb, so that the processor can predict which way the rules will branch.
    """
    first, count = block
    waiting, stopped = np.uint64(0), np.uint64(0)
    for offset in range(count):
        index, bit = np.uint64(first + offset), ONE << np.uint64(offset)
        game, action = games[row_of(rows, index)], actions[index]
        if game.end != RUNNING:
            continue
        if action >= 0:
            verbs[offset] = rules.verb[np.uint16(action)]
            waiting |= bit
            fetch_ring(logs, row_of(rows, index))
        elif action != SKIP:
            game.end = FORFEITED if action == FORFEIT else RUNNING
            stopped |= bit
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
            play(logged(game, rules, logs, row), rules, stacks[row], np.uint16(actions[index]))
            if game.steps >= max_steps and game.end == RUNNING:
                game.end = TRUNCATED
            stopped |= np.uint64(game.end != RUNNING) << place
    return stopped


@inline
def _store_masks(masks: Any, legal: Any, rows: Any, scratch: Any, block: Any) -> None:
    """Those of a block of games, from the scratch bytes: as flags, and as bits."""
    width = masks.shape[1]
    first, count = block
    flags = row_at(masks, first * width, count * width)
    for entry in range(count * width if len(masks) else 0):
        flags[entry] = scratch[entry] != 0
    for word in range(len(legal)):
        used = ALL_BITS >> np.uint64(max((word + 1) * WORD - width, 0))
        for offset in range(count):
            bits = ~bits_where(scratch, offset * width + word * WORD, np.uint8(0)) & used
            legal[word, row_of(rows, first + offset)] = bits


def step_for(rules_numba: ModuleType, observe_numba: ModuleType) -> Callable[..., int]:
    begin, play, allow = rules_numba.begin, rules_numba.play, rules_numba.allow
    observe = observe_numba.observe

    def step(
        games: Any,
        stacks: Any,
        logs: Any,
        rules: Any,
        fresh: Any,
        max_steps: int,
        legal: Any,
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
        `finals` from `start` on, and counted. `acting` fills `seats`. Masks that have a width
        but no rows bring `legal` up to date.
        """
        ruleset, slot = own_copy(rules[0]), start
        scratch, last_rows = on_stack(np.uint8, _PADDED_SIZE), on_stack(np.uint8, _PADDED_SIZE)
        size, width, players = observations.shape[1], masks.shape[1], reward.shape[1]
        block = WORD if width * WORD <= _SCRATCH_SIZE else 8
        # Writing an observation runs over into the next, and from this one on that is not ours.
        overrunning = stop - (SPARE + size - 1) // max(size, 1)
        if players:
            clear(reward, start * players, (stop - start) * players)
            clear(winners, start * players, (stop - start) * players)
            clear(terminated, start, stop - start)
            clear(truncated, start, stop - start)
        for first in range(start, stop, block):
            count = min(stop - first, block)
            moving = (first, count if len(actions) else 0)
            stopped = _play_block(
                play, games, stacks, logs, ruleset, rows, actions, max_steps, scratch, moving
            )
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

            clear(scratch, 0, count * width)
            for offset in range(count if size or width else 0):
                index = np.uint64(first + offset)
                game = games[row_of(rows, index)]
                # Playing out of order hides from the processor what comes next.
                fetch_ahead(games, first + offset + block)
                fetch_head(logs, first + offset + block)
                if size:
                    seat = game.to_play if acting else np.uint8(seats[index])
                    if acting:
                        seats[index] = seat
                    at, in_place = (first + offset) * size, first + offset < overrunning
                    out = row_at(observations, at, size + SPARE)
                    if not in_place:
                        out = row_at(last_rows, 0, size + SPARE)
                    observe(game, ruleset, seat, out)
                    if not in_place:
                        copy_bytes(observations, at, last_rows, 0, size)
                if width and game.end == RUNNING:
                    allow(game, ruleset, row_at(scratch, offset * width, width + SPARE))
            if width:
                _store_masks(masks, legal, rows, scratch, (first, count))
        return slot - start

    return step
