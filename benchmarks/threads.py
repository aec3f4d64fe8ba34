"""What threads gain on each path, beside what as many separate processes make together.

    python -m benchmarks.threads

Processes share nothing, so they show what the cores can give. The three ways take turns.
"""

import argparse
import multiprocessing
import os
from collections.abc import Sequence
from functools import lru_cache, partial
from multiprocessing.connection import Connection

import numpy as np

import dinocards
from benchmarks import speed
from benchmarks.tables import GAMES, print_table, with_quartiles
from dinocards._cli.bench import by_round
from dinocards._cli.paths import Burst, Setting, Use
from dinocards._util.cores import usable_cores


def rollouts(setting: Setting) -> Burst:
    """The part of `dinocards train` that plays, with the default settings and `--threads`."""
    import torch

    from dinocards.agents.selfplay import Settings
    from dinocards.agents.selfplay._collector import Collector
    from dinocards.agents.selfplay._mlp import Mlp, inference

    settings = Settings()
    network = Mlp.fresh(setting.game, settings.width, settings.depth, setting.seed)
    collector = Collector(setting.game, network, settings, [], setting.seed, None, setting.threads)

    def burst() -> int:
        torch.set_num_threads(setting.threads)
        with inference(network):
            collector.collect(None)
        collector.buffer.compute_returns(settings.discount, settings.gae_lambda)
        return collector.decisions

    return burst


PATHS = {name: use for name, use in speed.PATHS.items() if use.has_threads}
PATHS["training's rollouts"] = Use("decisions", rollouts, has_threads=True)


def _serve(pipe: Connection, games: int) -> None:
    """Answer each request with a rate."""

    @lru_cache(maxsize=2)
    def burst_of(path: str, name: str, threads: int) -> Burst:
        simulate = partial(speed.simulate, name, threads)
        return PATHS[path].start(Setting(dinocards.make(name), 0, games, simulate, threads))

    for *key, seconds in iter(pipe.recv, None):
        pipe.send(by_round({0: burst_of(*key)}, seconds, 1)[0][0])


def _together(pipes: Sequence[Connection], *request: object) -> float:
    for pipe in pipes:
        pipe.send(request)
    return sum(pipe.recv() for pipe in pipes)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--threads", type=int, default=usable_cores(), help="default: all cores")
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--seconds", type=float, default=0.1, help="of each turn")
    parser.add_argument("--only", default="", help="the paths whose names hold this")
    parser.add_argument("--games", type=int, default=speed.paths.RECORDED_GAMES, help="to simulate")
    args = parser.parse_args(argv)

    # Or the threads of each process's matrix products would fight for the cores.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    context, pipes, workers = multiprocessing.get_context("spawn"), [], []
    for _ in range(args.threads):
        ours, theirs = context.Pipe()
        workers.append(context.Process(target=_serve, args=(theirs, args.games), daemon=True))
        workers[-1].start()
        theirs.close()
        pipes.append(ours)

    def cells(path: str, name: str) -> list[str]:
        ways = (pipes[:1], 1), (pipes[:1], args.threads), (pipes, 1)
        rounds = [
            [_together(some, path, name, threads, args.seconds) for some, threads in ways]
            for _ in range(1 + args.rounds)
        ]
        one, threaded, apart = np.transpose(rounds[1:])  # the first has compiled and warmed up
        return [f"{np.median(threaded / one):.2f}", with_quartiles(threaded / apart)]

    rows = [
        [path, *(cell for name in GAMES for cell in cells(path, name))]
        for path in PATHS
        if args.only in path
    ]
    for pipe, worker in zip(pipes, workers, strict=True):
        pipe.send(None)
        worker.join()
    columns = "over one thread", f"over {args.threads} processes"
    print_table(["Path", *(f"{t}, {each}" for t in GAMES.values() for each in columns)], rows)


if __name__ == "__main__":
    main()
