"""`dinocards bench`: throughput on this machine."""

import argparse
import json
from collections.abc import Callable
from itertools import product
from typing import Any

from dinocards import _games
from dinocards._cli import options
from dinocards._cli.throughput import interleaved, machine, machine_in_words, random_play
from dinocards._core.arguments import MAX_SIZE
from dinocards._core.game import make
from dinocards._engine import engine_class
from dinocards._engine.threads import MAX_THREADS
from dinocards._util.commands import add_json, whole_number
from dinocards._util.progress import progress_bar
from dinocards.agents import _flags as flags

ROUNDS = 5
MAX_SECONDS = 3600


def _numbers(high: int) -> Callable[[str], list[int]]:
    return lambda text: [whole_number(1, high)(word) for word in text.split(",")]


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser, optional=True)
    parser.add_argument(
        "--backend", metavar="A,B", help="numba, numpy or both (default: those that work)"
    )
    parser.add_argument(
        "--batch",
        type=_numbers(MAX_SIZE),
        default=[1, 16, 256, 4096, 65536],
        metavar="N,N,..",
        help="batch sizes (default: 1,16,256,4096,65536)",
    )
    parser.add_argument(
        "--threads",
        type=_numbers(MAX_THREADS),
        default=[1],
        metavar="N,N,..",
        help="thread counts for numba; numpy always has one (default: 1)",
    )
    parser.add_argument(
        "--seconds", type=float, default=0.5, help="time to measure each row (default: 0.5)"
    )
    options.add_seed(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    if not 0 < args.seconds <= MAX_SECONDS:
        raise ValueError(f"--seconds must be above 0 and at most {MAX_SECONDS}, not {args.seconds}")
    given: dict[str, Any] = flags.game_options(args)
    games = [make(name, **given) for name in ([args.game] if args.game else _games.NAMES)]
    words = args.backend.split(",") if args.backend else ["auto", "numpy"]
    cases = [
        (game, backend, size, threads)
        for game, backend in product(games, dict.fromkeys(engine_class(w).name for w in words))
        for size, threads in product(args.batch, args.threads if backend == "numba" else [1])
    ]
    results = []
    with progress_bar(len(cases), "rows") as bar:
        for game, backend, size, threads in cases:
            burst = random_play(game, size, backend, threads, args.seed)
            rate = interleaved({game: burst}, args.seconds, ROUNDS)[game]
            results.append(
                {
                    "game": game.id,
                    "players": game.num_players,
                    "observation_size": game.observation_size,
                    "actions": len(game.actions),
                    "backend": backend,
                    "batch": size,
                    "threads": threads,
                    "decisions_per_second": rate.median,
                    "slowest_round": rate.low,
                    "fastest_round": rate.high,
                }
            )
            bar.update()
    report = {"machine": machine(), "results": results}
    print(json.dumps(report, indent=2) if args.json else _in_words(report))


def _in_words(report: dict[str, Any]) -> str:
    lines = [machine_in_words(report["machine"])]
    heading = None
    for row in report["results"]:
        if heading != row["game"]:
            heading = row["game"]
            lines += [
                "",
                f"{heading}: {row['players']} players, {row['observation_size']} features, "
                f"{row['actions']} actions, random play",
                f"backend      batch  threads   decisions/s  range of {ROUNDS} rounds",
            ]
        lines.append(
            f"{row['backend']:<7}  {row['batch']:>9,}  {row['threads']:>7}  "
            f"{row['decisions_per_second']:>12,.0f}  "
            f"{row['slowest_round']:,.0f} to {row['fastest_round']:,.0f}"
        )
    return "\n".join(lines)
