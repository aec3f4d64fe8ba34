"""This checkout's speed as a multiple of an earlier commit's, in turns within one run.

    python -m benchmarks.release 1bfa4f4

Each version runs in a process of its own, and only one of them works at a time.
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GAMES = ("very_bad_lands", "super_tooth")
MOST_SECONDS, FEWEST_ROUNDS = 7, 11  # for each path and game
Burst = Callable[[], int]  # works for a moment, and returns how much it did


# The paths use public names alone, so that they run on any version.


def _batch(name: str, backend: str) -> Burst:
    import dinocards.agents

    game = dinocards.make(name)
    batch, agent = game.batch(4096, backend=backend), dinocards.agents.load("random", game)
    batch.reset(seed=0)

    def burst() -> int:
        return len(batch.step(agent.act(batch.view())).seat)

    for _ in range(200):  # until the games have fallen out of step with each other
        burst()
    return burst


def _aec(name: str) -> Burst:
    import random

    import dinocards.envs

    env, choose = getattr(dinocards.envs, f"{name}_v0").env(), random.Random(0).choice
    env.reset(seed=0)

    def burst() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            over = terminated or truncated
            env.step(None if over else choose(observation["action_mask"].nonzero()[0].tolist()))
            decisions += not over
        return decisions

    return burst


def _gymnasium(name: str) -> Burst:
    import gymnasium

    env = gymnasium.make(f"dinocards.envs:dinocards/{name.title().replace('_', '')}-v0")
    env.reset(seed=0)

    def burst() -> int:
        (_, info), steps, ended = env.reset(), 0, False
        while not ended:
            *_, terminated, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
            steps, ended = steps + 1, terminated or truncated
        return steps

    return burst


def _search(name: str, size: int) -> Burst:
    import dinocards.agents

    game = dinocards.make(name)
    batch, heuristic = game.batch(size), dinocards.agents.load("heuristic", game)
    batch.reset(seed=0)
    for _ in range(8):
        batch.step(heuristic.act(batch.view()))
    while (batch.view().action_mask.sum(axis=1) == 1).all():
        batch.step(heuristic.act(batch.view()))
    search = dinocards.agents.load("search", game)
    return lambda: len(search.act(batch.view()))


PATHS: dict[str, Callable[[str], Burst]] = {
    "Numba, batch 4,096": partial(_batch, backend="numba"),
    "NumPy, batch 4,096": partial(_batch, backend="numpy"),
    "AEC env()": _aec,
    "Gymnasium, one env": _gymnasium,
    "search, one game": partial(_search, size=1),
    "search, 16 games": partial(_search, size=16),
}


def _serve() -> None:
    """Answer each line of standard input with a rate."""
    burst_of = cache(lambda path, name: PATHS[path](name))
    for line in sys.stdin:
        path, name, seconds = line.split("\t")
        burst = burst_of(path, name)
        burst()
        done, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < float(seconds) or not done:
            done += burst()
        print(done / elapsed, flush=True)


def _worker(checkout: Path) -> subprocess.Popen[str]:
    variables = os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", __file__, "--serve"]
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


def _checked_out(commit: str, folder: str) -> Path:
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
    args = parser.parse_args(argv)
    with ExitStack() as stack:
        earlier = Path(args.earlier).resolve()
        if not earlier.is_dir():
            earlier = _checked_out(args.earlier, stack.enter_context(tempfile.TemporaryDirectory()))
        ours, theirs = (stack.enter_context(_worker(each)) for each in (ROOT, earlier))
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
    _serve() if sys.argv[1:] == ["--serve"] else main()
