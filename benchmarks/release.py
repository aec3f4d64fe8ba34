"""This checkout's speed as a multiple of an earlier commit's, in turns within one run.

    python -m benchmarks.release 1bfa4f4

Each version runs in a process of its own, and only one of them works at a time.
"""

import argparse
import io
import json
import os
import runpy
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout
from functools import cache, partial
from pathlib import Path

import dinocards
from dinocards._cli import main as dinocards_main

ROOT = Path(__file__).resolve().parent.parent
GAMES = ("very_bad_lands", "super_tooth")
MOST_SECONDS, FEWEST_ROUNDS = 5, 11  # for each path and game


# This checkout's paths, run on whichever version of the library this process imports.
_PATHS = runpy.run_path(str(ROOT / "dinocards" / "_cli" / "paths.py"))
PATHS = {name: use for name, use in _PATHS["PATHS"].items() if "history" not in name}


def _record(name: str, games: int, path: Path) -> int:
    with redirect_stdout(io.StringIO()) as out:
        dinocards_main(
            ["simulate", name, f"--games={games}", f"--record={path}", "--force", "--json"]
        )
    return json.loads(out.getvalue())["decisions"]


def _serve(games: int) -> None:
    """Answer each line of standard input with a rate."""
    burst_of = cache(
        lambda path, name: PATHS[path].start(
            _PATHS["Setting"](dinocards.make(name), 0, games, partial(_record, name))
        )
    )
    for line in sys.stdin:
        path, name, seconds = line.split("\t")
        burst = burst_of(path, name)
        burst()
        done, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < float(seconds) or not done:
            done += burst()
        print(done / elapsed, flush=True)


def _worker(checkout: Path, games: int) -> subprocess.Popen[str]:
    variables = os.environ | {
        "PYTHONPATH": str(checkout),
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    command = [sys.executable, "-P", __file__, "--serve", str(games)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=variables)


def _rate(worker: subprocess.Popen[str], path: str, name: str, seconds: float) -> float:
    assert worker.stdin and worker.stdout  # noqa: PT018
    print(path, name, seconds, sep="\t", file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def _ratios(ours: Callable[[], float], theirs: Callable[[], float], rounds: int) -> list[float]:
    """Many short turns, because a shared machine's speed drifts within a second."""
    ratios = [ours() / theirs()]  # it takes long, with the compiling
    end = time.monotonic() + MOST_SECONDS
    while len(ratios) < rounds and (len(ratios) < FEWEST_ROUNDS or time.monotonic() < end):
        ratios.append(ours() / theirs())
    return ratios


def checked_out(commit: str, folder: str) -> Path:
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return Path(folder)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("earlier", help="a commit, or a folder that holds its `dinocards`")
    parser.add_argument("--rounds", type=int, default=301, help="fewer for slow paths")
    parser.add_argument("--seconds", type=float, default=0.01, help="of each turn")
    parser.add_argument("--only", default="", help="the paths whose names hold this")
    parser.add_argument("--games", type=int, default=_PATHS["RECORDED_GAMES"], help="in a file")
    args = parser.parse_args(argv)
    with ExitStack() as stack:
        earlier = Path(args.earlier).resolve()
        if not earlier.is_dir():
            earlier = checked_out(args.earlier, stack.enter_context(tempfile.TemporaryDirectory()))
        ours, theirs = (stack.enter_context(_worker(each, args.games)) for each in (ROOT, earlier))
        print(
            "| Path | Very Bad Lands | Quartiles | Super Tooth | Quartiles |\n|---|--:|--:|--:|--:|"
        )
        for path in (path for path in PATHS if args.only in path):
            cells = []
            for name in GAMES:
                rate = partial(_rate, path=path, name=name, seconds=args.seconds)
                ratios = _ratios(partial(rate, ours), partial(rate, theirs), args.rounds)
                low, median, high = statistics.quantiles(ratios, n=4)
                cells += [f"{median:.2f}", f"{low:.2f} to {high:.2f}"]
            print(f"| {' | '.join([path, *cells])} |", flush=True)


if __name__ == "__main__":
    _serve(int(sys.argv[2])) if sys.argv[1:2] == ["--serve"] else main()
