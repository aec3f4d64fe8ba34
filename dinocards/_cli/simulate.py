"""`dinocards simulate`: many games, with results per seat and speed."""

import argparse
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from dinocards._cli.options import DEFAULT_BATCH, add_backend, add_batch, add_record, add_seed
from dinocards._core.agent import Agent, ask, history_for, name_of, player_name
from dinocards._core.autoplay import Lineup
from dinocards._core.batch import Batch, apply, deal
from dinocards._engine.interface import StepRewards
from dinocards._engine.threads import MAX_THREADS
from dinocards._kit.chance import SLOT_STREAM, derived_seeds
from dinocards._util.arrays import Indices
from dinocards._util.commands import add_json, whole_number, writing
from dinocards._util.lines import LineWriter
from dinocards._util.progress import progress_bar
from dinocards._util.words import aligned
from dinocards.agents import _flags as flags
from dinocards.agents._loading import load
from dinocards.replays._writing import BatchWriter

Steps = Iterator[tuple[Batch, StepRewards, int]]  # each with its number of decisions
_LONGEST_STRETCH = 256  # games; so many are dealt ahead for each slot before play starts


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    flags.add_agent_options(parser)
    number = whole_number
    parser.add_argument(
        "--games", type=number(1, 10**15), default=10_000, metavar="N", help="default: 10,000"
    )
    parser.add_argument(
        "--agents",
        default="random",
        metavar="A,B,..",
        help=f"one for all seats, or one each: {flags.AGENT_HELP} (default: random)",
    )
    add_record(parser)
    add_seed(parser)
    add_batch(parser)
    parser.add_argument(
        "--threads", type=number(1, MAX_THREADS), default=1, metavar="N", help="default: 1"
    )
    add_backend(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    game = flags.game_from(args)
    words = flags.agent_words("--agents", args.agents, game.num_players)
    agents = [
        flags.agent_from(word, game, args.seed, seat, args=args) for seat, word in enumerate(words)
    ]
    names = [player_name(word) for word in words] * (game.num_players // len(words))
    new_batch = partial(
        game.batch,
        backend=args.backend,
        threads=args.threads,
        record=args.record is not None,
        history=history_for(agents),
    )
    warm_up = new_batch(1)  # so that compiling is over before the clock starts
    warm_up.reset(seed=0)
    ask(load("random", game), warm_up.view())
    steps: Steps = (
        each
        for seeds, games in _batches(new_batch, args.seed, args.games, args.batch)
        for each in _steps(new_batch(len(seeds)), seeds, games, agents, names)
    )
    with writing(args.record, force=args.force, sources=flags.files_read(words, args.ruleset)):
        report = {"game": game.id, "seed": args.seed, "backend": warm_up.backend}
        with ExitStack() as stack:
            if args.record is not None:
                file = stack.enter_context(LineWriter(args.record, overwrite=True))
                steps = _recorded(steps, stack.enter_context(BatchWriter(file, game, names)))
            report |= _tally(steps, names, args.games)
        if args.json:
            print(json.dumps(report | flags.replies_as_data(args), indent=2))
            return
        print(_in_words(report, args.record))
        for name, replies in flags.reported_replies(args).items():
            print(replies.in_words(name_of(name)))


def _batches(
    new_batch: Callable[[int], Batch], seed: int, games: int, size: int
) -> Iterator[tuple[Indices, Indices]]:
    """For one batch of at most `size` after another: each slot's first seed, and its games.

    The games are those of the default batch, at any size. Every slot plays a set number of them,
    as stopping at a total would favour short games.
    """
    slots = min(games, DEFAULT_BATCH)
    stretches = min(size, games) // slots
    for first in range(0, slots, size):
        own = np.arange(first, min(first + size, slots))
        seeds = derived_seeds(seed, SLOT_STREAM, own).astype(np.int64)
        quotas = games // slots + (own < games % slots)
        if stretches > 1:
            yield from _side_by_side(new_batch(slots), seeds, quotas, stretches)
        else:
            yield seeds, quotas


def _side_by_side(
    ahead: Batch, seeds: Indices, remaining: Indices, stretches: int
) -> Iterator[tuple[Indices, Indices]]:
    """Cut each slot's run of games into stretches. Dealing finds where they start."""
    deal(ahead, seeds)
    while remaining.any():
        length = min(-(-int(remaining.max()) // stretches), _LONGEST_STRETCH)
        starts, quotas = np.empty((2, stretches, len(ahead)), np.int64)
        for stretch in range(stretches):
            starts[stretch], quotas[stretch] = ahead.seeds, np.minimum(remaining, length)
            remaining = remaining - quotas[stretch]
            for _ in range(length):
                deal(ahead)
        yield starts[quotas > 0], quotas[quotas > 0]


def _steps(
    batch: Batch, seeds: Indices, games: Indices, agents: list[Agent], names: list[str]
) -> Steps:
    """Agents look through their views, so a step makes no observations of its own."""
    seats = np.arange(batch.game.num_players) % len(agents)
    lineup, remaining = Lineup(agents, names, np.tile(seats, (len(batch), 1))), games.copy()
    deal(batch, seeds)
    while playing := int(np.count_nonzero(remaining)):
        outcome = apply(batch, lineup.actions(batch, remaining > 0), True)
        remaining -= outcome.terminated | outcome.truncated
        yield batch, outcome, playing


def _recorded(steps: Steps, writer: BatchWriter) -> Steps:
    for step in steps:
        writer.after_step(step[0])
        yield step
    writer.flush()  # while the clock runs


def _tally(steps: Steps, names: Sequence[str], games: int) -> dict[str, Any]:
    wins, rewards = np.zeros(len(names), np.int64), np.zeros(len(names))
    decisions = truncated = 0
    started = time.perf_counter()
    with progress_bar(games, "games") as bar:
        for _, step, played in steps:
            decisions += played
            ended = (step.terminated | step.truncated).nonzero()[0]
            wins += step.winners[ended].sum(axis=0)
            rewards += step.reward[ended].sum(axis=0, dtype=np.float64)
            truncated += int(np.count_nonzero(step.truncated))
            bar.update(len(ended))
    seconds = time.perf_counter() - started
    return {
        "games": games,
        "truncated": truncated,
        "decisions": decisions,
        "seconds": seconds,
        "decisions_per_second": decisions / seconds,
        "seats": [
            {
                "seat": seat,
                "agent": name,
                "wins": int(wins[seat]),
                "losses": games - truncated - int(wins[seat]),
                "win_rate": wins[seat] / games,
                "mean_reward": rewards[seat] / games,
            }
            for seat, name in enumerate(names)
        ],
    }


def _in_words(report: dict[str, Any], record: str | None) -> str:
    games = report["games"]
    rows = [["seat", "agent", "won", "lost", "mean reward"]]
    for seat in report["seats"]:
        won, lost = f"{seat['win_rate']:6.1%}", f"{seat['losses'] / games:6.1%}"
        rows.append([str(seat["seat"]), seat["agent"], won, lost, f"{seat['mean_reward']:+.3f}"])
    lines = [
        f"{report['game']}: {games:,} games, {report['truncated']:,} truncated, "
        f"{report['decisions'] / games:.1f} decisions a game, seed {report['seed']}",
        aligned(rows, "rlrrr"),
        f"{report['decisions']:,} decisions in {report['seconds']:.2f} s: "
        f"{report['decisions_per_second']:,.0f} a second on {report['backend']}"
        + (f", including recording to {name_of(record)}" if record else ""),
    ]
    return "\n".join(lines)
