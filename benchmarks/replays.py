"""How fast replay files are checked and turned into transitions, and in how much memory.

python -m benchmarks.replays speed
python -m benchmarks.replays memory
"""

import argparse
import contextlib
import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from dinocards import replays
from dinocards._cli import main as dinocards

CASES = [("very_bad_lands", 2), ("very_bad_lands", 4), ("very_bad_lands", 10)]
CASES += [("super_tooth", 2), ("super_tooth", 4)]
COMMANDS = {
    "replay --game last": ["--game", "last"],
    "replay": [],
    "replay --verify": ["--verify"],
    "transitions": None,
}
# The kernel's count for this process alone; getrusage would start from the parent's.
_MEASURED = """
import sys, time
from dinocards import _cli, replays
if sys.argv[1] == "transitions":
    for _ in replays.transitions(sys.argv[2]):
        pass
else:
    assert _cli.main(sys.argv[1:]) == 0
kilobytes = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
print(kilobytes, time.process_time(), file=sys.stderr)
"""


def report(*words: object) -> dict:
    """What a command prints with --json."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        status = dinocards([*map(str, words), "--json"])
    if status:
        raise SystemExit(status)
    return json.loads(printed.getvalue())


def record(path: Path, game: str, players: int, games: int) -> int:
    options = ("--players", players, "--games", games, "--record", path, "--force")
    return report("simulate", game, *options)["decisions"]


def rate(count_decisions: Callable[[Path], int], path: Path, repeats: int) -> float:
    best = 0.0
    for _ in range(repeats):
        started = time.process_time()  # the work is on one thread, and never waits
        decisions = count_decisions(path)
        best = max(best, decisions / (time.process_time() - started))
    return best


def speed(path: Path, games: int, repeats: int) -> None:
    """From the file on disk to the last result, after the kernels are loaded."""
    jobs: list[Callable[[Path], int]] = [
        lambda path: report("replay", path, "--verify")["decisions"],
        lambda path: sum(map(len, replays.transitions(path))),
    ]
    print(f"Decisions a second of CPU time, {games:,} random games each, best of {repeats}")
    print("| Game | Players | Decisions a game | verify | transitions |")
    print("|---|--:|--:|--:|--:|")
    for game, players in CASES:
        length = record(path, game, players, games) / games
        rates = [rate(job, path, repeats) for job in jobs]
        cells = [game, players, f"{length:.0f}", *(f"{each:,.0f}" for each in rates)]
        print("|", " | ".join(map(str, cells)), "|")


def peak(path: Path, flags: list[str] | None) -> tuple[float, float]:
    """Megabytes and CPU seconds of a fresh process."""
    words = ["transitions", str(path)] if flags is None else ["replay", str(path), *flags]
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED, *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        check=True,
    )
    kilobytes, seconds = map(float, done.stderr.split()[-2:])
    return kilobytes * 1024 / 1e6, seconds


def memory(path: Path, games: int) -> None:
    """Linux only."""
    peaks = []
    for count in (max(games // 10, 1), games):
        record(path, "very_bad_lands", 4, count)
        peaks.append([peak(path, flags) for flags in COMMANDS.values()])
    print(f"Peak memory and CPU time, with start-up; the larger file has {path.stat().st_size:,} B")
    print(f"| Command | {max(games // 10, 1):,} games | {games:,} games | Memory ratio |")
    print("|---|--:|--:|--:|")
    for name, small, large in zip(COMMANDS, *peaks, strict=True):
        cells = " | ".join(f"{size:.0f} MB, {seconds:.1f} s" for size, seconds in (small, large))
        print(f"| `{name}` | {cells} | {large[0] / small[0]:.2f} |")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=("speed", "memory"))
    parser.add_argument("--games", type=int, help="default: 5,000 for speed, 100,000 for memory")
    parser.add_argument("--repeats", type=int, default=2, help="of each timing (default: 2)")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "games.jsonl")
        if args.what == "speed":
            speed(path, args.games or 5000, args.repeats)
        else:
            memory(path, args.games or 100_000)


if __name__ == "__main__":
    main()
