"""How strong and how quick `heuristic` and `search` are, with four players and seats rotated.

python -m benchmarks.agents_strength heuristic
python -m benchmarks.agents_strength search
"""

import argparse
import time
from collections.abc import Sequence

import numpy as np

import dinocards
from dinocards import agents

GAMES = ("super_tooth", "very_bad_lands")
OPPONENT = {"heuristic": "random", "search": "heuristic"}
DEFAULT_GAMES = {"heuristic": 100_000, "search": 1000}


def heuristic_cost(game: dinocards.Game, steps: int, size: int = 4096) -> str:
    agent, batch = agents.load("heuristic", game), game.batch(size)
    batch.reset(seed=0)
    choosing, stepping = [], []
    for _ in range(steps):
        view = batch.view()
        _ = view.observation, view.action_mask  # a step makes these, so they count there
        started = time.perf_counter()
        actions = agent.act(view)
        choosing.append(time.perf_counter() - started)
        del view
        started = time.perf_counter()
        batch.step(actions)
        stepping.append(time.perf_counter() - started)
    choice, step = np.median([choosing, stepping], axis=1) / size * 1e9
    return f"{choice:.0f} ns a decision at {size:,} rows, {choice / step:.1f} times a batch step"


def search_cost(game: dinocards.Game, steps: int) -> str:
    """One game at a time, which is the dearest way. Forced moves are left out."""
    agent, batch = agents.load("search", game), game.batch(1)
    batch.reset(seed=0)
    agent.act(batch.view())
    times: list[float] = []
    while len(times) < steps:
        view = batch.view()
        started = time.process_time()
        actions = agent.act(view)
        if view.action_mask.sum() > 1:
            times.append(1000 * (time.process_time() - started))
        batch.step(actions)
    return f"{np.mean(times):.0f} ms a decision on average, {max(times):.0f} ms at most, of {steps}"


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("agent", choices=OPPONENT)
    parser.add_argument("--games", type=int, help=f"default: {DEFAULT_GAMES}; 0 for times only")
    parser.add_argument("--timed", type=int, default=200, help="steps to time")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args(argv)
    games = DEFAULT_GAMES[args.agent] if args.games is None else args.games
    cost = heuristic_cost if args.agent == "heuristic" else search_cost
    for name in GAMES:
        game = dinocards.make(name)
        if games:
            pair = [args.agent, OPPONENT[args.agent]]
            print(agents.arena(game, pair, games, args.seed, one_way=True))
        print(f"{name}, {args.agent}: {cost(game, args.timed)}\n", flush=True)


if __name__ == "__main__":
    main()
