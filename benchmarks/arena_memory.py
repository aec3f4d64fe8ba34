"""The peak memory of arenas of heuristics, as the number of games grows.

Run: python -m benchmarks.arena_memory
"""

import argparse
import time
import tracemalloc
from collections.abc import Sequence
from typing import Any

import dinocards
from dinocards import agents


def peak_bytes(game: dinocards.Game, games: int, **options: Any) -> int:
    """The most that Python and NumPy held at once, beyond what they held before."""
    heuristic = agents.load("heuristic", game)
    tracemalloc.start()
    try:
        agents.arena(game, [heuristic, heuristic], games, one_way=True, **options)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--game", default="very_bad_lands")
    parser.add_argument("--games", type=int, default=1_000_000)
    args = parser.parse_args(argv)
    game = dinocards.make(args.game)
    agents.arena(game, ["heuristic", "random"], 4)  # so that compiling is not measured
    for share, rows in (100, False), (10, False), (1, False), (10, True):
        games, started = max(args.games // share, 1), time.process_time()
        peak = peak_bytes(game, games, rows=rows) / 1e6
        seconds = time.process_time() - started
        print(f"{games:>9,} games, rows={rows!s:<5}  peak {peak:5.1f} MB  {seconds:5.1f} s")


if __name__ == "__main__":
    main()
