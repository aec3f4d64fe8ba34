"""`expert` alone at a table of `champion`, and the time that it takes over one decision.

python -m benchmarks.expert very_bad_lands
"""

import argparse
import time
from collections.abc import Sequence

import numpy as np

import dinocards
from benchmarks.champion import ARENA_SEED, points
from dinocards import agents


def milliseconds(game: dinocards.Game, decisions: int) -> list[float]:
    """Of processor time, for decisions that have a choice and are asked one at a time."""
    expert, batch, times = agents.load("expert", game), game.batch(1), []
    batch.reset(seed=ARENA_SEED)
    while len(times) <= decisions:
        view, started = batch.view(), time.process_time()
        action = expert.act(view)
        if view.action_mask.sum() > 1:
            times.append(1000 * (time.process_time() - started))
        batch.step(action)
    return times[1:]  # the first loads compiled code


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--games", type=int, default=8000)
    parser.add_argument("--decisions", type=int, default=500, help="to time")
    args = parser.parse_args(argv)
    game = dinocards.make(args.game, args.players)
    times = milliseconds(game, args.decisions)
    result = agents.arena(game, ["expert", "champion"], args.games, ARENA_SEED, one_way=True)
    print(
        "| Game | Players | Games | Edge | Mean ms | 99th percentile |\n|---|--:|--:|---|--:|--:|"
    )
    print(
        f"| {game.name} | {game.num_players} | {args.games:,} | {points(result.matchups[0].edge)} "
        f"| {np.mean(times):.0f} | {np.percentile(times, 99):.0f} |"
    )


if __name__ == "__main__":
    main()
