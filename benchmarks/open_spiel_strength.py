"""How OpenSpiel's IS-MCTS fares against `random` in the arena, with four players.

python -m benchmarks.open_spiel_strength
"""

import argparse
import random
import time
from collections.abc import Sequence

import numpy as np
from open_spiel.python.algorithms import ismcts, mcts

import dinocards
from dinocards import agents
from dinocards.envs import open_spiel

GAMES = ("super_tooth", "very_bad_lands")
EXPLORATION = 1.5  # UCT's constant, for returns from -1 to 1


def searcher(game: dinocards.Game, simulations: int, seed: int) -> dinocards.Agent:
    # Rollouts only call `choice`, for which Python's generator is far quicker than NumPy's.
    rollouts = mcts.RandomRolloutEvaluator(random_state=random.Random(seed))
    generator = np.random.RandomState(seed)
    bot = ismcts.ISMCTSBot(
        open_spiel.game(game), rollouts, EXPLORATION, simulations, random_state=generator
    )
    return agents.from_open_spiel(bot, seed=seed, name="ismcts")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--games", type=int, default=200, help="of each game")
    parser.add_argument("--simulations", type=int, default=50, help="for each decision")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args(argv)
    for name in GAMES:
        game, started = dinocards.make(name), time.process_time()
        pair = [searcher(game, args.simulations, args.seed), "random"]
        print(agents.arena(game, pair, args.games, args.seed, one_way=True))
        print(f"{name}: {time.process_time() - started:.0f} CPU seconds\n", flush=True)


if __name__ == "__main__":
    main()
