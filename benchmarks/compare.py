"""dinocards beside Pgx, EnvPool, OpenSpiel, PettingZoo, RLCard and CartPole, in one run.

    python -m benchmarks.compare

Needs only Python: it installs dinocards and the peers in an environment of their own, and writes
throughput.md, throughput.json and throughput.png.
"""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PEERS = ("pgx", "envpool", "open-spiel", "rlcard", "pygame-ce")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--env", type=Path, default=ROOT / ".venv-peers", help="the environment")
    parser.add_argument("--out", type=Path, default=ROOT / "runs" / "compare", help="a folder")
    parser.add_argument("--seconds", default="2", help="time to measure each row (default: 2)")
    args = parser.parse_args()

    python = args.env.resolve() / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(args.env, with_pip=True)
    install = [python, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}[plot]", *PEERS]
    measure = [python, "-m", "benchmarks.throughput", "--seconds", args.seconds]
    for command in (install, [*measure, "--out", args.out.resolve()]):
        status = subprocess.call(command, cwd=ROOT, env=os.environ | {"JAX_PLATFORMS": "cpu"})
        if status:
            return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
