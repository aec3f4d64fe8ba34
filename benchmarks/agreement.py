"""Play the same random games on both backends, and compare every step, with and without history.

python -m benchmarks.agreement [--decisions 10000000]
"""

import argparse
import dataclasses
import sys
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

import dinocards
from dinocards import _games, agents
from dinocards._util.commands import whole_number

BACKENDS = ("numpy", "numba")
SAMPLE_EVERY = 16  # steps between comparisons of the whole truth and of resamples
WINDOW = 48  # events: no power of two, and fewer than most games have


class DisagreementError(Exception):
    pass


def check(what: str, first: Any, second: Any) -> None:
    if (first.dtype, first.shape) != (second.dtype, second.shape):
        raise DisagreementError(f"{what} differs in type or shape")
    if not np.array_equal(first, second):
        raise DisagreementError(f"{what} differs in game {np.argwhere(first != second)[0, 0]}")


def check_fields(both: Sequence[dinocards.Step | dinocards.History], when: str) -> None:
    for field in dataclasses.fields(both[0]):
        check(f"{when}: {field.name}", *(getattr(each, field.name) for each in both))


def check_histories(both: Sequence[dinocards.Batch], seats: Any, when: str) -> None:
    """Of those seats, in the games, the games that have just ended, and the next seats' guesses."""
    guessers = (seats + 1) % both[0].game.num_players
    check_fields([batch.history(seats) for batch in both], f"{when}: history")
    check_fields([batch.final().history(seats[0]) for batch in both], f"{when}: final history")
    guesses = [batch.resample(guessers, 0) for batch in both]
    check_fields([guess.history(seats) for guess in guesses], f"{when}: guessed history")


def compare(game: dinocards.Game, size: int, steps: int, seed: int, history: int) -> int:
    """Returns the number of games that ended."""
    both = [game.batch(size, backend=backend, history=history) for backend in BACKENDS]
    agent, ended = agents.load("random", game, seed), 0
    check_fields([batch.reset(seed=seed) for batch in both], "reset")
    for number in range(steps):
        actions = agent.act(both[-1].view())
        results = [batch.step(actions) for batch in both]
        check_fields(results, f"step {number}")
        if history:
            check_fields([batch.view().history for batch in both], f"step {number}: view's history")
        ended += int((results[0].terminated | results[0].truncated).sum())
        if number % SAMPLE_EVERY == 0:
            seats = (np.arange(size) + number) % game.num_players
            check(f"step {number}: state", *(batch.state() for batch in both))
            check(f"step {number}: observe", *(batch.observe(seats) for batch in both))
            check(f"step {number}: final", *(batch.final().state() for batch in both))
            check(f"step {number}: resample", *(b.resample(seats, number).state() for b in both))
            if history:
                check_histories(both, seats, f"step {number}")
    return ended


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--decisions",
        type=whole_number(1, 10**12),
        default=10_000_000,
        help="for each game, shared among its player counts, and half of them with history "
        "(default: 10,000,000)",
    )
    parser.add_argument("--batch", type=whole_number(1, 2**20), default=2048, help="default: 2,048")
    parser.add_argument("--seed", type=whole_number(0, 2**53 - 1), default=0, help="default: 0")
    args = parser.parse_args(argv)
    for name in _games.NAMES:
        counts = _games.find(name).player_counts
        runs = list(product(counts, (0, WINDOW)))
        steps = -(-args.decisions // (args.batch * len(runs)))
        ended = 0
        for players, history in runs:
            game, seed = dinocards.make(name, players), (args.seed + history) % 2**53
            try:
                ended += compare(game, args.batch, steps, seed, history)
            except DisagreementError as error:
                print(f"{name}, {players} players, history={history}, {error}")
                return 1
        print(
            f"{name}: {steps * args.batch * len(runs):,} decisions agree, in {ended:,} whole "
            f"games of {counts[0]} to {counts[-1]} players",
            flush=True,
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
