"""Run a trainer's recipe in a virtual environment of its own, which is made on first use.

python recipes/run.py torchrl
python recipes/run.py rllib very_bad_lands --steps 20000
"""

import argparse
import os
import subprocess
import sys
import venv
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
# RLlib pins an older Gymnasium, and Tianshou an older filelock and pandas.
RECIPES = {
    "torchrl": ("torchrl_ppo.py", ["torchrl==0.15.*"]),
    "tianshou": ("tianshou_dqn.py", ["tianshou==2.1.*"]),
    "rllib": ("rllib_ppo.py", ["ray[rllib]==2.61.*"]),
}


def prepared(folder: Path, requirements: list[str], torch_index: str | None) -> Path:
    """The Python of an environment that has the requirements and this checkout."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    # Written last, so that an interrupted installation is taken up again.
    receipt, wanted = folder / "installed.txt", "\n".join([*requirements, str(HERE)])
    if not receipt.exists() or receipt.read_text(encoding="utf-8") != wanted:
        print(f"Installing {' '.join(requirements)} in {folder}", file=sys.stderr)
        venv.create(folder, with_pip=True)
        install = [str(python), "-m", "pip", "install", "--quiet", "--no-compile"]
        index = ["--index-url", torch_index] if torch_index else []
        subprocess.run([*install, "torch", *index], check=True)
        subprocess.run([*install, *requirements, "-e", str(HERE.parent)], check=True)
        receipt.write_text(wanted, encoding="utf-8")
    return python


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description="Run a trainer's recipe in a virtual environment of its own.",
        epilog="Further arguments go to the recipe: GAME, --steps, --games, --seed.",
        allow_abbrev=False,
    )
    parser.add_argument("trainer", choices=RECIPES)
    parser.add_argument(
        "--venvs",
        type=Path,
        default=HERE.parent / ".venv-recipes",
        metavar="DIR",
        help="where the environments are kept (default: .venv-recipes)",
    )
    parser.add_argument("--torch-index", metavar="URL", help="an index with a CPU build of torch")
    parser.add_argument("--aec", action="store_true", help="check the AEC environment instead")
    parser.add_argument("--install-only", action="store_true", help="make the environment and stop")
    args, rest = parser.parse_known_args(argv)
    script, requirements = RECIPES[args.trainer]
    try:
        python = prepared(args.venvs / args.trainer, requirements, args.torch_index)
    except (OSError, subprocess.CalledProcessError) as error:
        parser.exit(2, f"cannot make the environment for {args.trainer}: {error}\n")
    if args.install_only:
        return 0
    if args.aec:
        script = f"{args.trainer}_aec.py"
    return subprocess.run([str(python), str(HERE / script), *rest], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
