"""Time and peak memory at ten times the games, the batch and the file, and at batch 1,000,000.

Each figure comes from a process of its own (POSIX).
"""

import argparse
import contextlib
import io
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import dinocards
from dinocards import _cli
from dinocards._cli.bench import interleaved, random_play

USUAL_BATCH = 4096


def peak_mib() -> float:
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, ru_maxrss starts from the parent's peak
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def stepping(name: str, size: int, seconds: float) -> str:
    game = dinocards.make(name)
    bursts = {each: random_play(game, each, "auto") for each in (USUAL_BATCH, size)}
    rates = interleaved(bursts, seconds, rounds=5)
    ratio = rates[size].median / rates[USUAL_BATCH].median
    return f"{ratio:.2f} of the speed at {USUAL_BATCH:,}, {peak_mib():.0f} MiB"


def command(name: str, *words: object) -> str:
    random_play(dinocards.make(name), 1, "auto")()  # loading the kernels is not the work
    started = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        if _cli.main([str(word) for word in words]):
            raise RuntimeError(f"dinocards {words} failed")
    return f"{time.perf_counter() - started:.2f} s, {peak_mib():.0f} MiB"


def apart(function: Callable[..., str], *arguments: Any) -> str:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", nargs="+", default=["very_bad_lands", "super_tooth"])
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies every size")
    args = parser.parse_args(argv)

    def scaled(*sizes: int) -> list[int]:
        return [max(round(size * args.scale), 1) for size in sizes]

    for name in args.games:
        for size in scaled(USUAL_BATCH, 10 * USUAL_BATCH, 1_000_000):
            print(f"{name}, batch {size:,}: {apart(stepping, name, size, 2 * args.scale)}")
        for games in scaled(100_000, 1_000_000):
            result = apart(command, name, "simulate", name, "--games", games)
            print(f"{name}, simulate {games:,} games: {result}")
        with tempfile.TemporaryDirectory() as folder:
            for games in scaled(10_000, 100_000):
                file = Path(folder, f"{games}.jsonl.gz")
                result = apart(command, name, "simulate", name, "--games", games, "--record", file)
                print(f"{name}, record {games:,} games: {result}")
                result = apart(command, name, "replay", file, "--verify")
                print(f"{name}, verify {games:,} games: {result}", flush=True)


if __name__ == "__main__":
    main()
