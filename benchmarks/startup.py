"""Seconds from starting Python to the first step, with and without Numba's cache."""

import argparse
import os
import subprocess
import sys
import tempfile
import time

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
# Each compiles only what those before it did not.
LATER_USES = {
    **{
        f"an env against {each}": ENV.format(opponents=each)
        for each in ("random", "heuristic", "pretrained")
    },
    "histories": BATCH.format(history=64) + "batch.view().history",
}
OTHER_RULES = {
    "very_bad_lands": 'num_players=9, ruleset={"game": "very_bad_lands", "lives": 5}',
    "super_tooth": 'num_players=2, ruleset={"game": "super_tooth", "meat_eaters": {}}',
}


def first_step(name: str, cache: str, options: str = "", use: str = "") -> str:
    program = FIRST_STEP.format(name=name, options=options, use=use or BATCH.format(history=0))
    started = time.time()
    run = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"NUMBA_CACHE_DIR": cache},
        capture_output=True,
        text=True,
        check=True,
    )
    return f"{float(run.stdout) - started:.2f} s{' (compiles)' * ('compiling' in run.stderr)}"


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    for name, other in OTHER_RULES.items():
        with tempfile.TemporaryDirectory() as cache:
            print(
                f"{name}: cold {first_step(name, cache)}, cached {first_step(name, cache)}, "
                f"another ruleset and player count {first_step(name, cache, other)}"
            )
            for title, use in LATER_USES.items():
                print(f"  then {title}: {first_step(name, cache, use=use)}", flush=True)


if __name__ == "__main__":
    main()
