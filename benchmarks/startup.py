"""Seconds from starting Python to the first step, with and without compiled code in the cache.

python -m benchmarks.startup
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence

from benchmarks.tables import GAMES, print_table, with_range

FIRST_STEP = """
import time

import dinocards
from dinocards import agents

game = dinocards.make({name!r}, {options})
{use}
print(time.time())
"""
BATCH = """
batch = game.batch(4096, backend="numba", history={history})
batch.reset(seed=0)
batch.step(agents.load("random", game).act(batch.view()))
"""
ENV = """
import gymnasium

env_id = "dinocards.envs:dinocards/" + game.name.title().replace("_", "") + "-v0"
env = gymnasium.make(env_id, opponents={opponents!r})
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
"""
OTHER_RULES = {
    "very_bad_lands": 'num_players=9, ruleset={"game": "very_bad_lands", "lives": 5}',
    "super_tooth": 'num_players=2, ruleset={"game": "super_tooth", "meat_eaters": {}}',
}
COMPILE = """
import subprocess, sys

subprocess.run([sys.executable, "-m", "dinocards", "compile", game.name], stdout=2, check=True)
"""
# Each compiles only what those before it did not, unless its cache is empty.
USES = {
    "`dinocards compile`, with an empty cache": COMPILE,
    "A Gymnasium env, with an empty cache": ENV.format(opponents="random"),
    "A batch, with an empty cache": BATCH.format(history=0),
    "The same batch again": BATCH.format(history=0),
    "A batch with another ruleset and number of players": BATCH.format(history=0),
    **{
        f"The first Gymnasium env against `{each}`": ENV.format(opponents=each)
        for each in ("random", "heuristic", "pretrained")
    },
    "The first batch with histories": BATCH.format(history=64) + "batch.view().history",
}


def first_step(name: str, use: str, cache: str) -> float:
    options = OTHER_RULES[name] if "another ruleset" in use else ""
    program = FIRST_STEP.format(name=name, options=options, use=USES[use])
    started = time.time()
    run = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"NUMBA_CACHE_DIR": cache},
        capture_output=True,
        text=True,
        check=True,
    )
    return float(run.stdout) - started


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args(argv)
    seconds: dict[tuple[str, str], list[float]] = {(n, use): [] for n in GAMES for use in USES}
    for name in [*GAMES] * args.rounds:
        with tempfile.TemporaryDirectory() as cache:
            for number, use in enumerate(USES):
                if "empty cache" in use:
                    folder = os.path.join(cache, str(number))
                seconds[name, use].append(first_step(name, use, folder))
    rows = ([use, *(with_range(seconds[name, use]) for name in GAMES)] for use in USES)
    print_table(["Program", *GAMES.values()], rows)


if __name__ == "__main__":
    main()
