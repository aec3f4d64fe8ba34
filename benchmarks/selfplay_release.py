"""This checkout's self-play beside an earlier commit's, which gets twice the time.

    python -m benchmarks.selfplay_release 1bfa4f4

Each run is `dinocards train` with that version's defaults, and they take turns. An agent then plays
alone at a table of `pretrained`, on deals that nothing was tuned on.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import dinocards
from benchmarks.release import GAMES, ROOT, checked_out
from dinocards import agents

ARENA_SEED = 4_000_000
HEAD = "| Game | Trainer | Seconds | Decisions | Edge, by seed | Mean |\n|---|---|--:|--:|---|--:|"


def edge(name: str, agent: dinocards.Agent | str, games: int) -> float:
    """In points, at a table of `pretrained`."""
    players = [agent, "pretrained"]
    result = agents.arena(name, players, games, ARENA_SEED, one_way=True, progress=False)
    return 100 * result.matchups[0].edge.value


def row(name: str, trainer: str, seconds: float, runs: Sequence[tuple[int, float]]) -> str:
    """Of runs that each give their decisions and their edge."""
    steps, edges = zip(*runs, strict=True)
    cells = [name, trainer, f"{seconds:g}", f"{statistics.mean(steps) / 1e6:.1f}M"]
    cells += [", ".join(f"{each:+.2f}" for each in edges), f"{statistics.mean(edges):+.2f}"]
    return f"| {' | '.join(cells)} |"


def _run(checkout: Path, name: str, seconds: float, seed: int, games: int) -> tuple[int, float]:
    variables = os.environ | {"PYTHONPATH": str(checkout), "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-P", "-m", "dinocards", "train", name, f"--out={out}", "--json"]
        command += [f"--minutes={seconds / 60}", f"--seed={seed}"]
        report = json.loads(subprocess.check_output(command, env=variables))
        return report["steps"], edge(name, out, games)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("earlier", help="a commit, or a folder that holds its `dinocards`")
    parser.add_argument("--game", choices=GAMES)
    parser.add_argument("--seconds", type=float, default=30, help="for this checkout")
    parser.add_argument("--seeds", type=int, nargs="+", default=[10, 11, 12])
    parser.add_argument("--games", type=int, default=400_000, help="for each agent")
    args = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as folder:
        earlier = Path(args.earlier).resolve()
        if not earlier.is_dir():
            earlier = checked_out(args.earlier, folder)
        turns = {"this checkout": (ROOT, args.seconds), args.earlier: (earlier, 2 * args.seconds)}
        print(HEAD)
        for name in [args.game] if args.game else GAMES:
            runs: dict[str, list[tuple[int, float]]] = {trainer: [] for trainer in turns}
            for seed in args.seeds:
                for trainer, (checkout, seconds) in turns.items():
                    runs[trainer].append(_run(checkout, name, seconds, seed, args.games))
            for trainer, (_, seconds) in turns.items():
                print(row(name, trainer, seconds, runs[trainer]), flush=True)


if __name__ == "__main__":
    main()
