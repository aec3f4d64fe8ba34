"""How strong the MaskablePPO script gets, and in how long: four players, random opponents.

    python -m benchmarks.maskable_ppo

Each game is a fresh run of the script with its defaults, timed from start to exit. Further
arguments, such as `--steps 1e5`, go to the script.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Sequence

# Most players win a game of Very Bad Lands, so there the losses say more.
RATES = {"super_tooth": "win_rate", "very_bad_lands": "loss_rate"}


def row(game: str, arguments: Sequence[str]) -> str:
    command = [sys.executable, "-m", "dinocards.agents.maskable_ppo", game, "--json", *arguments]
    start = time.monotonic()
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    seconds = time.monotonic() - start
    kind = RATES[game]
    rate = report["matchups"][0][kind]
    return (
        f"| {game} | {report['steps']:,} | {seconds:.0f} | {kind.replace('_', ' ')} "
        f"{rate['value']:.1%} ({100 * rate['low']:.1f} to {100 * rate['high']:.1f}) |"
    )


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0], allow_abbrev=False)
    parser.add_argument("--game", choices=RATES, help="default: both")
    args, rest = parser.parse_known_args(argv)
    print("| Game | Steps | Seconds | Against random (95% interval) |")
    print("|---|---|---|---|", flush=True)
    for game in [args.game] if args.game else RATES:
        print(row(game, rest), flush=True)


if __name__ == "__main__":
    main()
