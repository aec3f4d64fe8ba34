"""`dinocards bench`: throughput on this machine."""

import argparse
import io
import json
import platform
import statistics
import time
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from importlib import metadata
from itertools import groupby, product
from operator import itemgetter, truediv
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import dinocards
from dinocards import _games
from dinocards._cli.options import add_seed
from dinocards._cli.paths import PATHS, RECORDED_GAMES, Burst, Setting, batch
from dinocards._cli.simulate import configure as configure_simulate
from dinocards._cli.simulate import run as run_simulate
from dinocards._core.arguments import MAX_SIZE
from dinocards._core.batch import Game, make
from dinocards._engine import engine_class
from dinocards._util import checks
from dinocards._util.commands import add_json, whole_number
from dinocards._util.cores import MAX_THREADS, checked_threads, usable_cores
from dinocards._util.progress import progress_bar
from dinocards._util.words import aligned
from dinocards.agents import _flags as flags

ROUNDS = 5
MAX_SECONDS = 3600
SIZES = (1, 16, 256, 4096, 65536)

Row = dict[str, Any]
_RANGE = f"range of {ROUNDS} rounds"
_BATCH_COLUMNS = ["backend", "batch", "threads", "decisions/s", _RANGE]
_HEADING = itemgetter("game", "players", "observation_size", "actions")
Key = TypeVar("Key", bound=Hashable)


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
        help="thread counts for numba; numpy has one (default: 1, and for paths all cores too)",
    )
    parser.add_argument(
        "--seconds", type=float, default=0.5, help="time to measure each row (default: 0.5)"
    )
    add_seed(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    if not 0 < args.seconds <= MAX_SECONDS:
        raise ValueError(f"--seconds must be above 0 and at most {MAX_SECONDS}, not {args.seconds}")
    given: dict[str, Any] = flags.game_options(args)
    games = [make(name, **given) for name in ([args.game] if args.game else _games.NAMES)]
    of_batches = any((args.backend, args.batch, args.threads))
    paths = [*product(games, _named(args.paths or "all"))] if args.paths or not of_batches else []
    batches = [*_batches(games, args)] if args.backend or args.batch or not args.paths else []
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


def _figures(rate: "Rate", key: str) -> Row:
    return {key: rate.median, "slowest_round": rate.low, "fastest_round": rate.high}


def _batch_row(args: argparse.Namespace, game: Game, backend: str, size: int, threads: int) -> Row:
    row = _about(game) | {"backend": backend, "batch": size, "threads": threads}
    burst = random_play(game, size, backend, threads, args.seed)
    return row | _figures(interleaved({0: burst}, args.seconds, ROUNDS)[0], "decisions_per_second")


def _path_row(args: argparse.Namespace, game: Game, name: str) -> Row:
    """The figures are for one thread. `speedups` has what other numbers multiply them by."""
    use = PATHS[name]
    row = _about(game) | {"path": name, "unit": use.unit}
    counts = {1, *(args.threads or [checked_threads(None)])} if use.has_threads else {1}
    try:
        bursts = {
            n: use.start(
                Setting(game, args.seed, RECORDED_GAMES, partial(_simulate, args, game, n), n)
            )
            for n in sorted(counts)
        }
        speeds = by_round(bursts, args.seconds, ROUNDS)
    except (ImportError, ValueError) as error:  # an extra is missing, or no network fits the game
        return row | {"skipped": str(error)}
    alone = speeds.pop(1)
    speedups = {n: statistics.median(map(truediv, each, alone)) for n, each in speeds.items()}
    return row | _figures(Rate.of(alone), "per_second") | {"speedups": speedups}


def _simulate(
    args: argparse.Namespace, game: Game, threads: int, games: int, path: Path | None
) -> int:
    configure_simulate(parser := argparse.ArgumentParser())
    own = parser.parse_args([game.id, f"--games={games}", "--force", "--json"])
    vars(own).update(
        flags.game_flags(args), seed=args.seed, threads=threads, record=path and str(path)
    )
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()):
        flags.with_fallbacks_told(run_simulate, own)
    return json.loads(out.getvalue())["decisions"]


def _in_words(report: dict[str, Any]) -> str:
    parts = [machine_in_words(report["machine"])]
    for key, what, columns, sides, cells in (
        (
            "paths",
            "as people use it",
            ["path", "a second", _RANGE, "with threads"],
            "lrll",
            _path_cells,
        ),
        ("results", "random play", _BATCH_COLUMNS, "lrrrl", _batch_cells),
    ):
        for (game, players, features, actions), own in groupby(report[key], _HEADING):
            heading = f"{game}: {players} players, {features} features, {actions} actions, {what}"
            rows = [columns, *map(cells, own)]
            parts.append(f"{heading}\n{aligned(rows, sides)}")
    return "\n\n".join(parts)


def _path_cells(row: Row) -> list[str]:
    if "skipped" in row:
        return [row["path"], "", f"skipped: {row['skipped']}", ""]
    speedups = ", ".join(f"{gain:.2f}x on {n}" for n, gain in row["speedups"].items())
    return [row["path"], f"{row['per_second']:,.0f}", f"{_range(row)} {row['unit']}", speedups]


def _batch_cells(row: Row) -> list[str]:
    numbers = (row[key] for key in ("batch", "threads", "decisions_per_second"))
    return [row["backend"], *(f"{number:,.0f}" for number in numbers), _range(row)]


def _range(row: Row) -> str:
    return f"{row['slowest_round']:,.0f} to {row['fastest_round']:,.0f}"


class Rate(NamedTuple):
    """Decisions per second over several rounds."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, rounds: Sequence[float]) -> "Rate":
        return cls(statistics.median(rounds), min(rounds), max(rounds))


def random_play(game: Game, size: int, backend: str, threads: int = 1, seed: int = 0) -> Burst:
    return batch(Setting(game, seed, threads=threads), size, backend=backend)


def interleaved(bursts: Mapping[Key, Burst], seconds: float, rounds: int) -> dict[Key, Rate]:
    return {key: Rate.of(speeds) for key, speeds in by_round(bursts, seconds, rounds).items()}


def by_round(bursts: Mapping[Key, Burst], seconds: float, rounds: int) -> dict[Key, list[float]]:
    """Each gets `seconds` in all, in turns, so that a busy moment slows them alike."""
    samples: dict[Key, list[float]] = {key: [] for key in bursts}
    for _ in range(rounds):
        for key, burst in bursts.items():
            burst()  # compiles, or brings its memory back into the cache
            decisions, started = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - started) < seconds / rounds or not decisions:
                decisions += burst()
            samples[key].append(decisions / elapsed)
    return samples


def machine(*packages: str) -> dict[str, object]:
    """The hardware, and the versions of dinocards, what it runs on, and `packages`."""
    versions = {"python": platform.python_version(), "dinocards": dinocards.__version__}
    for package in ("numpy", "numba", *packages):
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            versions[package] = "not installed"
    cores = usable_cores()
    system = f"{platform.system()} {platform.machine()}"
    return {"processor": _processor(), "cores": cores, "system": system, "versions": versions}


def machine_in_words(facts: Mapping[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in facts["versions"].items())
    return f"{facts['processor']}, {facts['cores']} cores, {facts['system']}; {versions}"


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or "unknown processor"
