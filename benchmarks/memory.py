"""The peak memory of common jobs, each in a process of its own, at two sizes. Linux only.

python -m benchmarks.memory
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from itertools import product

from benchmarks.tables import GAMES, print_table

# VmHWM is this process's own peak, where getrusage would start from its parent's.
PROGRAM = """
import sys

import dinocards
from dinocards import _cli, agents, replays

name, games = sys.argv[1], int(sys.argv[2])
file = f"{{name}}-{{games}}.jsonl.gz"
{job}
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
BATCH = """
batch = dinocards.make(name).batch(games, history={history})
batch.reset(seed=0)
agent = agents.load("random", batch.game)
for _ in range(20):
    step = batch.step(agent.act(batch.view()))
    history = {history} and batch.view().history
"""
COMMAND = 'assert _cli.main(f"{}".split()) == 0'
# Those that read a replay file come after the one that writes it.
JOBS = {
    "Stepping a batch": BATCH.format(history=0),
    "Stepping a batch with `history=64`, and reading it": BATCH.format(history=64),
    "`dinocards arena`": COMMAND.format("arena {name} heuristic random --games {games} --one-way"),
    "`dinocards simulate --record`": COMMAND.format(
        "simulate {name} --games {games} --record {file} --force"
    ),
    "`dinocards replay --verify`": COMMAND.format("replay {file} --verify"),
    "`replays.transitions`": "for _ in replays.transitions(file): pass",
}


def peak_megabytes(job: str, name: str, games: int, folder: str) -> float:
    command = [sys.executable, "-c", PROGRAM.format(job=JOBS[job]), name, str(games)]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return int(run.stdout.split()[-1]) * 1024 / 1e6


def rows(sizes: Sequence[int], folder: str) -> Iterator[list[str]]:
    for job in JOBS:
        for name in GAMES:
            peak_megabytes(job, name, 8, folder)  # fills the cache: compiling raises the peak
        peaks = (peak_megabytes(job, name, games, folder) for name, games in product(GAMES, sizes))
        yield [job, *(f"{peak:,.0f}" for peak in peaks)]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--games", type=int, nargs="+", default=[10_000, 100_000])
    args = parser.parse_args(argv)
    columns = [f"{title}, {games:,} games" for title, games in product(GAMES.values(), args.games)]
    with tempfile.TemporaryDirectory() as folder:
        print_table(["Job", *columns], rows(args.games, folder))


if __name__ == "__main__":
    main()
