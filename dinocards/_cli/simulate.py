"""`dinocards simulate`: many games, with results per seat and speed."""

import argparse
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._cli.options import (
    DEFAULT_BATCH,
    add_backend,
    add_batch,
    add_record,
    add_seed,
    add_threads,
)
from dinocards._core.agent import Agent, history_for, name_of, player_name
from dinocards._core.autoplay import Lineup
from dinocards._core.batch import Batch, Game, deal, engine_of, spec_of
from dinocards._kit.chance import SLOT_STREAM, derived_seeds
from dinocards._kit.states import FINISHED
from dinocards._util.arrays import Indices
from dinocards._util.commands import add_json, whole_number, writing
from dinocards._util.cores import checked_threads
from dinocards._util.lines import LineWriter
from dinocards._util.progress import progress_bar
from dinocards._util.words import aligned
from dinocards.agents import _flags as flags
from dinocards.agents._loading import load
from dinocards.replays._writing import BatchWriter

Endings = Iterator[tuple[Batch, Indices]]  # at each pause in play, the rows that have just ended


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
    add_threads(parser)
    add_backend(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    game = flags.game_from(args)
    words = flags.agent_words("--agents", args.agents, game.num_players)
    agents = [
        flags.agent_from(word, game, args.seed, seat, args=args) for seat, word in enumerate(words)
    ]
    names = [player_name(word) for word in words] * (game.num_players // len(words))
    threads = checked_threads(args.threads)
    new_batch = partial(
        game.batch,
        backend=args.backend,
        threads=threads,
        record=args.record is not None,
        history=history_for(agents),
    )
    warm_up = new_batch(1)  # so that compiling is over before the clock starts
    warm_up.reset(seed=0)
    warm_up.play_out(load("random", game))
    endings = _played(_dealt(new_batch, args.seed, args.games, args.batch), agents, names)
    with writing(args.record, force=args.force, sources=flags.files_read(words, args.ruleset)):
        report = {"game": game.id, "seed": args.seed, "backend": warm_up.backend}
        with ExitStack() as stack:
            if args.record is not None:
                file = stack.enter_context(LineWriter(args.record, overwrite=True))
                writer = stack.enter_context(BatchWriter(file, game, names, threads))
                endings = _recorded(endings, writer)
            report |= _tally(endings, game, names, args.games)
        if args.json:
            print(json.dumps(report | flags.replies_as_data(args), indent=2))
            return
        print(_in_words(report, args.record))
        for name, replies in flags.reported_replies(args).items():
            print(replies.in_words(name_of(name)))


def _dealt(new_batch: Callable[[int], Batch], seed: int, games: int, size: int) -> Iterator[Batch]:
    """At any size, the games are those of the default batch as it is reset again and again."""
    slots = min(games, DEFAULT_BATCH)
    side_by_side = max(min(size, games) // slots, 1)  # so many deals make one batch
    for first in range(0, slots, size):
        own = np.arange(first, min(first + size, slots))
        quota = int(np.sum(games // slots + (own < games % slots)))
        deals = _deals(new_batch(len(own)), derived_seeds(seed, SLOT_STREAM, own))
        for left in range(quota, 0, -side_by_side * len(own)):
            if side_by_side == 1 and left >= len(own):
                yield next(deals)
            else:
                seeds = np.concatenate([each.seeds for each in islice(deals, side_by_side)])[:left]
                batch = new_batch(len(seeds))
                deal(batch, seeds)
                yield batch


def _deals(batch: Batch, seeds: NDArray[Any]) -> Iterator[Batch]:
    """The batch with the games of these seeds, and then with each next game."""
    deal(batch, seeds)
    while True:
        yield batch
        deal(batch)


def _played(batches: Iterator[Batch], agents: list[Agent], names: list[str]) -> Endings:
    seats = np.arange(len(names), dtype=np.int32) % len(agents)
    for batch in batches:
        running = np.ones(len(batch), np.bool_)
        for _ in Lineup(agents, names, np.tile(seats, (len(batch), 1))).playing_out(batch):
            before, running = running, batch.running
            yield batch, np.flatnonzero(before & ~running)


def _recorded(endings: Endings, writer: BatchWriter) -> Endings:
    for ending in endings:
        writer.add(*ending)
        yield ending
    writer.flush()  # while the clock runs


def _tally(endings: Endings, game: Game, names: Sequence[str], games: int) -> dict[str, Any]:
    spec = spec_of(game)
    outcomes = np.zeros(len(spec.winner_flags), np.int64)  # finished games, by their winners
    decisions = 0
    started = time.perf_counter()
    with progress_bar(games, "games") as bar:
        for batch, ended in endings:
            engine = engine_of(batch)
            decisions += int(engine.steps[ended].sum(dtype=np.int64))
            finished = ended[engine.end[ended] == FINISHED]
            outcomes += np.bincount(engine.winners[finished], minlength=len(outcomes))
            bar.update(len(ended))
    seconds = time.perf_counter() - started
    wins, rewards = outcomes @ spec.winner_flags, outcomes @ spec.win_payoffs
    truncated = games - int(outcomes.sum())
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
