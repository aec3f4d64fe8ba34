"""What histories cost a batch of 4,096: its speed, in turns within one run, and its memory.

python -m benchmarks.history
"""

import argparse
import tracemalloc
from collections.abc import Sequence

import numpy as np

import dinocards
from dinocards._cli.bench import Rate, by_round
from dinocards._cli.paths import Setting, batch

WINDOW = 64
# Games that go on and on: nobody runs out of lives, or reaches the target.
LONG = {
    "very_bad_lands": {"lives": 250, "max_lives": 250},
    "super_tooth": {"target": {4: 250}},
}


def speeds(name: str, size: int, rounds: int) -> list[Rate]:
    """With a history, and with it read at every step, as shares of the speed without."""
    setting = Setting(dinocards.make(name))
    options = {}, {"history": WINDOW}, {"history": WINDOW, "read": True}
    bursts = dict(enumerate(batch(setting, size, **each) for each in options))
    plain, *others = by_round(bursts, 0.015 * rounds, rounds).values()
    return [Rate.of(np.divide(each, plain).tolist()) for each in others]


def memory(name: str, size: int, steps: Sequence[int]) -> list[str]:
    """What is held after so many steps, and the mean number of events by then."""
    game = dinocards.make(name, ruleset={"game": name, **LONG[name]}, max_steps=100_000)
    agent, found = dinocards.agents.load("random", game), []
    tracemalloc.start()
    games = game.batch(size, history=WINDOW)
    games.reset(seed=0)
    for step in range(1, max(steps) + 1):
        games.step(agent.act(games.view()))
        if step in steps:
            events = games.history(0).total.mean()
            found.append(
                f"{tracemalloc.get_traced_memory()[0] / 1e6:.2f} MB at {events:,.0f} events"
            )
    tracemalloc.stop()
    return found


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--batch", type=int, default=4096)
    parser.add_argument("--rounds", type=int, default=201)
    parser.add_argument("--steps", type=int, nargs="+", default=(100, 2000), help="for memory")
    args = parser.parse_args(argv)
    for name in LONG:
        kept, read = speeds(name, args.batch, args.rounds)
        print(f"{name}: history={WINDOW} keeps {kept.median:.2f}, and read {read.median:.2f}")
        print(f"{name}: {', '.join(memory(name, args.batch, args.steps))}", flush=True)


if __name__ == "__main__":
    main()
