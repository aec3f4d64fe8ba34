"""What a trained response gains from an agent, where no exact value is to be had.

python -m benchmarks.responses pretrained
"""

import argparse
from collections.abc import Sequence
from itertools import product

import dinocards
from dinocards._games import NAMES
from dinocards.agents.exploit import exploitability


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("agent")
    parser.add_argument("--game", choices=NAMES)
    parser.add_argument("--players", type=int, nargs="+", default=[2, 4])
    parser.add_argument("--steps", type=int, default=30_000_000, help="decisions of training")
    parser.add_argument("--games", type=int, default=400_000, help="to measure the response")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(argv)
    print("| Game | Players | Gain a game | 95% interval |\n|---|--:|--:|---|")
    for name, players in product([args.game] if args.game else NAMES, args.players):
        game = dinocards.make(name, players, reward="zero_sum")  # so the agent itself earns 0
        found = exploitability(game, args.agent, steps=args.steps, games=args.games, seed=args.seed)
        low, high = found.interval
        print(
            f"| {name} | {players} | {found.value:+.3f} | {low:+.3f} to {high:+.3f} |", flush=True
        )


if __name__ == "__main__":
    main()
