"""`dinocards bench`: throughput on this machine."""

import argparse
import io
import json
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from itertools import groupby, product
from operator import itemgetter
from pathlib import Path
from typing import Any

from dinocards import _games
from dinocards._cli import options, simulate
from dinocards._cli.paths import PATHS, RECORDED_GAMES, Burst, Setting
from dinocards._cli.throughput import interleaved, machine, machine_in_words, random_play
from dinocards._core.arguments import MAX_SIZE
from dinocards._core.batch import Game, make
from dinocards._engine import engine_class
from dinocards._engine.threads import MAX_THREADS
from dinocards._util import checks
from dinocards._util.commands import add_json, whole_number
from dinocards._util.progress import progress_bar
from dinocards.agents import _flags as flags

ROUNDS = 5
MAX_SECONDS = 3600
SIZES = (1, 16, 256, 4096, 65536)

Row = dict[str, Any]
_WIDTH = max(map(len, PATHS))
_HEADING = itemgetter("game", "players", "observation_size", "actions")


def _numbers(high: int) -> Callable[[str], list[int]]:
    return lambda text: [whole_number(1, high)(word) for word in text.split(",")]


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser, optional=True)
    parser.add_argument(
        "--paths",
        metavar="A,B",
        help="the paths whose names hold one of these words, such as env or pretrained; or all "
        "(default: all, unless --backend, --batch or --threads is given)",
    )
    parser.add_argument(
        "--backend", metavar="A,B", help="numba, numpy or both (default: those that work)"
    )
    parser.add_argument(
        "--batch",
        type=_numbers(MAX_SIZE),
        metavar="N,N,..",
        help=f"batch sizes (default: {','.join(map(str, SIZES))})",
    )
    parser.add_argument(
        "--threads",
        type=_numbers(MAX_THREADS),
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
    of_batches = any((args.backend, args.batch, args.threads))
    paths = [*product(games, _named(args.paths or "all"))] if args.paths or not of_batches else []
    batches = [*_batches(games, args)] if of_batches or not args.paths else []
    report: dict[str, Any] = {"machine": machine(), "paths": [], "results": []}
    with progress_bar(len(paths) + len(batches), "rows") as bar:
        for game, name in paths:
            report["paths"].append(_path_row(args, game, name))
            bar.update()
        for case in batches:
            report["results"].append(_batch_row(args, *case))
            bar.update()
    print(json.dumps(report, indent=2) if args.json else _in_words(report))


def _named(text: str) -> list[str]:
    def holds(name: str, word: str) -> bool:
        return word == "all" or word in name.lower().replace(",", "")

    words = [word.strip() for word in text.lower().split(",")]
    for word in words:
        if not any(holds(name, word) for name in PATHS):
            raise ValueError(f"no path's name holds {checks.show(word)}: {'; '.join(PATHS)}")
    return [name for name in PATHS if any(holds(name, word) for word in words)]


def _batches(games: list[Game], args: argparse.Namespace) -> Iterator[tuple[Game, str, int, int]]:
    words = args.backend.split(",") if args.backend else ["auto", "numpy"]
    for game, backend in product(games, dict.fromkeys(engine_class(w).name for w in words)):
        counts = args.threads if args.threads and backend == "numba" else [1]
        for size, threads in product(args.batch or SIZES, counts):
            yield game, backend, size, threads


def _about(game: Game) -> Row:
    sizes = {"observation_size": game.observation_size, "actions": len(game.actions)}
    return {"game": game.id, "players": game.num_players, **sizes}


def _timed(burst: Burst, seconds: float, key: str) -> Row:
    rate = interleaved({key: burst}, seconds, ROUNDS)[key]
    return {key: rate.median, "slowest_round": rate.low, "fastest_round": rate.high}


def _batch_row(args: argparse.Namespace, game: Game, backend: str, size: int, threads: int) -> Row:
    row = _about(game) | {"backend": backend, "batch": size, "threads": threads}
    burst = random_play(game, size, backend, threads, args.seed)
    return row | _timed(burst, args.seconds, "decisions_per_second")


def _path_row(args: argparse.Namespace, game: Game, name: str) -> Row:
    row = _about(game) | {"path": name, "unit": PATHS[name].unit}
    setting = Setting(game, args.seed, RECORDED_GAMES, partial(_record, args, game))
    try:
        return row | _timed(PATHS[name].start(setting), args.seconds, "per_second")
    except (ImportError, ValueError) as error:  # an extra is missing, or no network fits the game
        return row | {"skipped": str(error)}


def _record(args: argparse.Namespace, game: Game, games: int, path: Path) -> int:
    simulate.configure(parser := argparse.ArgumentParser())
    own = parser.parse_args([game.id, f"--games={games}", f"--record={path}", "--force", "--json"])
    vars(own).update(flags.game_flags(args), seed=args.seed)
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()):
        flags.with_fallbacks_told(simulate.run, own)
    return json.loads(out.getvalue())["decisions"]


def _in_words(report: dict[str, Any]) -> str:
    lines = [machine_in_words(report["machine"])]
    for key, what, columns, line in (
        ("paths", "as people use it", f"{'path':<{_WIDTH}}  {'a second':>12}", _path_line),
        ("results", "random play", "backend      batch  threads   decisions/s", _batch_line),
    ):
        for (game, players, features, actions), own in groupby(report[key], _HEADING):
            heading = f"{game}: {players} players, {features} features, {actions} actions, {what}"
            lines += ["", heading, f"{columns}  range of {ROUNDS} rounds", *map(line, own)]
    return "\n".join(lines)


def _path_line(row: Row) -> str:
    if "skipped" in row:
        return f"{row['path']:<{_WIDTH}}  skipped: {row['skipped']}"
    return f"{row['path']:<{_WIDTH}}  {row['per_second']:>12,.0f}  {_range(row)} {row['unit']}"


def _batch_line(row: Row) -> str:
    return (
        f"{row['backend']:<7}  {row['batch']:>9,}  {row['threads']:>7}  "
        f"{row['decisions_per_second']:>12,.0f}  {_range(row)}"
    )


def _range(row: Row) -> str:
    return f"{row['slowest_round']:,.0f} to {row['fastest_round']:,.0f}"
