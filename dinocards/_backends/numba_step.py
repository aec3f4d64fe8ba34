"""The kernel that moves, pays and looks. Its indices are unsigned, which spares a test for sign."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from dinocards._backends.numba_support import (
    SPARE,
    WORKBENCH_SIZE,
    bits_of,
    clear,
    copy_bytes,
    pasted,
    row_at,
    workbench,
)
from dinocards._core.action_bits import WORD
from dinocards._core.chance import next_seed
from dinocards._core.records import BEGIN, FORFEIT, FORFEITED, RUNNING, TRUNCATED

ALL_BITS = np.uint64(2**WORD - 1)


@pasted
def _pay(game: Any, row: Any, payoffs: Any, outcome: Any) -> None:
    reward, terminated, truncated, winners = outcome
    players = reward.shape[1]
    if game.end == TRUNCATED:
        truncated[row] = True
        return
    terminated[row] = True
    entry = (1 << players) + game.to_play if game.end == FORFEITED else np.int64(game.winners)
    for seat in range(players):
        reward[row, seat] = payoffs[entry, seat]
        winners[row, seat] = game.winners >> seat & 1


@pasted
def _move(play: Any, game: Any, rules: Any, stack: Any, action: int, max_steps: int) -> None:
    if action >= 0:
        game.acted |= 1 << game.to_play
        game.steps += 1
        play(game, rules, stack, np.uint16(action))
        if game.steps >= max_steps and game.end == RUNNING:
            game.end = TRUNCATED
    elif action == FORFEIT:
        game.end = FORFEITED


@pasted
def _mark(
    allow: Any, games: Any, rules: Any, rows: Any, masks: Any, legal: Any, bench: Any, block: Any
) -> None:
    """The masks of a block of games, and the same as bits."""
    width = masks.shape[1]
    first, count = block
    clear(bench, 0, count * width)
    for offset in range(count):
        index = np.uint64(first + offset)
        game = games[np.uint64(rows[index]) if len(rows) else index]
        if game.end == RUNNING:
            allow(game, rules, row_at(bench, offset * width, width + SPARE))
    flags = row_at(masks, first * width, count * width)
    for entry in range(count * width):
        flags[entry] = bench[entry] != 0
    for word in range(len(legal)):
        used = ALL_BITS >> np.uint64(max((word + 1) * WORD - width, 0))
        for offset in range(count):
            index = np.uint64(first + offset)
            bits = bits_of(bench, offset * width + word * WORD) & used
            legal[word, np.uint64(rows[index]) if len(rows) else index] = bits


def step_for(scalar: ModuleType, scalar_view: ModuleType) -> Callable[..., int]:
    begin, play = scalar.begin, scalar.play
    observe, allow = scalar_view.observe, scalar_view.allow

    def step(
        games: Any,
        stacks: Any,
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

        Games that are paid are copied to `finals` from `start` on, and counted. Looking at no
        `rows` means all; `acting` fills `seats`.
        """
        bench, slot = workbench(), start
        size, players = observations.shape[1], reward.shape[1]
        block = WORKBENCH_SIZE // max(size, masks.shape[1], SPARE)
        # Writing an observation runs over into the next, so the last are built on the bench.
        with_room = stop - (SPARE + size - 1) // max(size, 1)
        for first in range(start, stop, block):
            count = min(stop - first, block)
            if players:
                clear(reward, first * players, count * players)
                clear(winners, first * players, count * players)
                clear(terminated, first, count)
                clear(truncated, first, count)
            for index in range(first, first + count if len(actions) else first):
                row = np.uint64(index)
                game, action = games[row], actions[row]
                if game.end != RUNNING:
                    continue
                _move(play, game, rules[0], stacks[row], action, max_steps)
                if game.end != RUNNING and players:
                    _pay(game, row, payoffs, (reward, terminated, truncated, winners))
                    finals[slot] = game
                    slot += 1
                # More than once only for a seed whose game is over before any decision.
                while action == BEGIN or (autoreset and game.end != RUNNING):
                    if action != BEGIN:
                        seed = next_seed(game.seed)
                        games[row] = fresh[0]
                        game.seed = seed
                    begin(game, rules[0], stacks[row])
                    action = 0
            for index in range(first, first + count if size else first):
                row = np.uint64(index)
                game = games[np.uint64(rows[row]) if len(rows) else row]
                if acting:
                    seats[row] = game.to_play
                out = row_at(observations, index * size, size + SPARE)
                if index >= with_room:
                    out = row_at(bench, 0, size + SPARE)
                observe(game, rules[0], np.uint8(seats[row]), out)
                if index >= with_room:
                    copy_bytes(observations, index * size, bench, 0, size)
            if masks.shape[1]:
                _mark(allow, games, rules[0], rows, masks, legal, bench, (first, count))
        return slot - start

    return step
