"""The cost of `clone` and `resample`, in steps of the same batch."""

import argparse

import numpy as np

import dinocards
from dinocards import agents
from dinocards._cli.bench import interleaved
from dinocards._cli.paths import WARM_UP_STEPS


def costs(name: str, backend: str, size: int, seconds: float) -> tuple[float, float]:
    game = dinocards.make(name)
    agent = agents.load("random", game)
    batch = game.batch(size, backend=backend)
    batch.reset(seed=0)
    everyone = np.arange(size)
    bursts = {
        "step": lambda: len(batch.step(agent.act(batch.view())).seat),
        "clone": lambda: len(batch.clone(everyone)),
        "resample": lambda: len(batch.resample(0, seed=1)),
    }
    for _ in range(WARM_UP_STEPS):
        bursts["step"]()
    step, clone, resample = (rate.median for rate in interleaved(bursts, seconds, 5).values())
    return step / clone, step / resample


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=4096)
    parser.add_argument("--seconds", type=float, default=0.5)
    args = parser.parse_args(argv)
    for name in ("very_bad_lands", "super_tooth"):
        for backend in ("numba", "numpy"):
            clone, resample = costs(name, backend, args.batch, args.seconds)
            print(f"{name}, {backend}: clone {clone:.2f} steps, resample {resample:.2f} steps")


if __name__ == "__main__":
    main()
