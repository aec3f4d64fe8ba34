"""`dinocards compile`: fill the cache of compiled code, in several processes."""

import argparse
import io
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import redirect_stderr
from functools import partial
from multiprocessing import get_context
from tempfile import TemporaryFile

from dinocards import _games, agents
from dinocards._cli.options import DEFAULT_BATCH
from dinocards._core.agent import ask_probabilities
from dinocards._core.batch import Game, make, rulebook_of
from dinocards._engine import engine_class
from dinocards._engine.policies import policy_of
from dinocards._util import checks
from dinocards._util.commands import whole_number
from dinocards._util.cores import MAX_THREADS, usable_cores
from dinocards._util.progress import progress_bar
from dinocards.agents._shipped import champion
from dinocards.agents.exploit import exploitability, solve


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("game", nargs="?", metavar="GAME", help="only this one (default: all)")
    parser.add_argument(
        "--processes",
        type=whole_number(1, MAX_THREADS),
        metavar="N",
        help="default: one for each core",
    )


def run(args: argparse.Namespace) -> None:
    engine_class("numba")  # which says so if Numba cannot be used
    from dinocards._engine.numba.cache import cache_folder

    games = [make(name) for name in ([args.game] if args.game else _games.NAMES)]
    folder, started = cache_folder(), time.perf_counter()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OSError(
            f"cannot write to the cache, {folder} ({error.strerror}); "
            "set NUMBA_CACHE_DIR to a folder that can be written"
        ) from None
    jobs = [*_jobs(games)]
    pool = ProcessPoolExecutor(
        min(args.processes or usable_cores(), len(jobs)), get_context("spawn")
    )
    try:
        with progress_bar(len(jobs), "parts") as bar:
            for done in as_completed([pool.submit(_quietly, job) for job in jobs]):
                done.result()
                bar.update()
    finally:
        pool.shutdown(cancel_futures=True)
    titles = " and ".join(rulebook_of(game).title for game in games)
    seconds = time.perf_counter() - started
    print(f"{titles}: compiled into {checks.printable(str(folder))} in {seconds:.0f} s")


def _jobs(games: list[Game]) -> Iterator[Callable[[], object]]:
    """The longest come first, and those that need others' kernels last."""
    from dinocards._engine.numba.kernels import NAMES
    from dinocards._engine.numba.threads import team_kernels

    for name in NAMES:
        yield from (partial(_kernel, game, name) for game in games)
    yield team_kernels
    yield from (partial(_policies, game) for game in games)
    yield from (partial(_exact_values, game) for game in games if game.longest_round)


def _quietly(job: Callable[[], object]) -> None:
    with redirect_stderr(io.StringIO()):  # where each would announce that it compiles
        job()


def _kernel(game: Game, name: str) -> None:
    from dinocards._engine.numba.kernels import Kernels

    Kernels(rulebook_of(game), alone=True).prepare(name)


def _policies(game: Game) -> None:
    batch, network = game.batch(DEFAULT_BATCH), champion(game, 0)
    batch.reset(seed=0)
    ask_probabilities(network, batch.view())
    network.values(batch.view())
    for agent in network, agents.load("heuristic", game):
        policy_of(agent, game)


def _exact_values(game: Game) -> None:
    """The smallest game needs the same loops as any other."""
    small = game.replace(num_players=2, dinosaurs="none", reward="zero_sum")
    solve(small, iterations=2, threads=1)
    exploitability(small, "heuristic", method="exact", threads=1)
