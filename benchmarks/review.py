"""How often a review finds a clear loss where there is none, and how long a review takes.

    python -m benchmarks.review

`nash` gives nothing up, so each clear loss in its games is a false alarm.
"""

import argparse
import time
from collections.abc import Sequence

import numpy as np

import dinocards
from dinocards import agents
from dinocards._games import NAMES
from dinocards.agents._review import BUDGET


def games_of(game: dinocards.Game, agent: str, count: int) -> list[dinocards.replays.Replay]:
    batch = game.batch(count, record=True)
    batch.reset(seed=0)
    batch.play_out(agent)
    return [batch.replay(i) for i in range(count)]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--nash-games", type=int, default=200)
    parser.add_argument("--timed-games", type=int, default=10, help="of `heuristic`, in each game")
    args = parser.parse_args(argv)
    duel = dinocards.make("very_bad_lands", 2, dinosaurs="none", reward="zero_sum")
    judge = agents.load("expert", duel, budget=BUDGET, rollout="nash")
    replays = games_of(duel, "nash", args.nash_games)
    alarms = [each.clear for replay in replays for each in agents.review(replay, judge)]
    print(f"False alarms: {sum(alarms)} in {len(alarms)} decisions ({np.mean(alarms):.1%})")
    for name in NAMES:
        seconds = []
        for replay in games_of(dinocards.make(name), "heuristic", args.timed_games):
            started = time.process_time()
            agents.review(replay)
            seconds.append(time.process_time() - started)
        print(f"{name}: a median of {np.median(seconds):.1f} s a game, at most {max(seconds):.1f}")


if __name__ == "__main__":
    main()
