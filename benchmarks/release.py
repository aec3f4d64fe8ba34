"""This checkout's speed as a multiple of an earlier commit's, in turns within one run.

    python -m benchmarks.release COMMIT

Each version runs in a process of its own, and only one of them works at a time. Both run this
checkout's paths, which therefore use public names alone.
"""

import argparse
import io
import json
import os
import random
import runpy
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

import dinocards
from dinocards import agents, replays

ROOT = Path(__file__).resolve().parent.parent
GAMES = ("very_bad_lands", "super_tooth")
MOST_SECONDS, FEWEST_ROUNDS = 2.5, 11  # for each path and game

# The paths of `dinocards bench`. An import would give the earlier version its own.
_BENCH = runpy.run_path(str(ROOT / "dinocards" / "_cli" / "paths.py"))
Setting, play_out = _BENCH["Setting"], _BENCH["play_out"]
Burst = Callable[[], int]  # works for a moment, and returns how much it did


def _command(*words: object) -> str:
    """What `dinocards WORDS` prints, without the time to start a process."""
    sys.argv = ["dinocards", *map(str, words)]
    with redirect_stdout(io.StringIO()) as out:
        try:
            runpy.run_module("dinocards", run_name="__main__")
        except SystemExit as end:
            if end.code:
                raise
    return out.getvalue()


def _simulate(name: str, games: int, path: Path | None) -> int:
    record = ("--record", path, "--force") if path else ()
    report = _command("simulate", name, "--games", games, *record, "--threads", 1, "--json")
    return json.loads(report)["decisions"]


def _python_agent() -> dinocards.Agent:
    """Random play that no kernel can do in its place."""
    rng = np.random.default_rng(0)
    return agents.from_function(lambda _, mask: (mask * (1 + rng.random(mask.shape))).argmax(1))


def resample(setting: Setting, **options: Any) -> Burst:
    batch, player = setting.game.batch(64, **options), agents.load("random", setting.game)
    batch.reset(seed=setting.seed)
    for _ in range(30):
        batch.step(player.act(batch.view()))
    return lambda: len(batch.view().resample(16, seed=0))


def text_env(setting: Setting) -> Burst:
    from dinocards.envs import text

    env, game = text.env(setting.game), setting.game

    def burst() -> int:
        choose, replies, done = random.Random(0).choice, 0, False
        env.reset(seed=setting.seed)
        while not done and replies < 20:
            env.get_observation()
            action = choose(env.view().action_mask[0].nonzero()[0].tolist())
            done, info = env.step(f"[{game.actions[action]}]")
            assert "action" in info, info
            replies += 1
        return replies

    return burst


def open_spiel_states(setting: Setting, *, search: bool) -> Burst:
    """One random game. With `search`, also what IS-MCTS asks of each of its states."""
    from dinocards.envs import open_spiel

    game = open_spiel.game(setting.game)

    def burst() -> int:
        state, rng = game.new_initial_state(), random.Random(setting.seed)
        while not state.is_terminal():
            if search and not state.is_chance_node():
                seat = state.current_player()
                state.information_state_string(seat)
                state.information_state_tensor(seat)
                state.resample_from_infostate(seat, rng.random).clone()
            state.apply_action(rng.choice(state.legal_actions()))
        return 1

    return burst


def with_file(setting: Setting, use: Callable[[Path], object]) -> Burst:
    folder = tempfile.TemporaryDirectory()  # it lasts as long as the burst
    setting.simulate(setting.games, Path(folder.name, "games.jsonl.gz"))

    def burst() -> int:
        use(Path(folder.name, "games.jsonl.gz"))
        return setting.games

    return burst


def recorded_arena(setting: Setting) -> Burst:
    def play(path: Path) -> None:
        players, games = ["heuristic", "random"], setting.games // 4
        agents.arena(setting.game, players, games, record=path, overwrite=True, progress=False)

    return with_file(setting, play)


PATHS: dict[str, Callable[[Setting], Burst]] = {
    **{name: use.start for name, use in _BENCH["PATHS"].items()},
    "Batch of 1, random": partial(_BENCH["batch"], size=1),
    "Batch of 1, NumPy": partial(_BENCH["batch"], size=1, backend="numpy"),
    "Batch of 256, NumPy, history=64 and read": partial(
        _BENCH["batch"], size=256, backend="numpy", history=64, read=True
    ),
    "Batch of 256, record=True": partial(_BENCH["batch"], size=256, record=True),
    "Gymnasium env, against a Python agent": lambda s: _BENCH["single_env"](s, _python_agent()),
    "Vector env of 256, against a Python agent": lambda s: _BENCH["vector_env"](
        s, 256, _python_agent()
    ),
    "Text env": text_env,
    "OpenSpiel states, played": partial(open_spiel_states, search=False),
    "OpenSpiel states, read and resampled": partial(open_spiel_states, search=True),
    "play_out of 1,024, heuristic": partial(play_out, size=1024, agent="heuristic"),
    "play_out of 256, a Python agent": lambda s: play_out(s, 256, _python_agent()),
    "play_out of 64, NumPy": partial(play_out, size=64, agent="random", backend="numpy"),
    "resample": resample,
    "resample, history=64": partial(resample, history=64),
    "arena, recorded": recorded_arena,
    "replay --verify": partial(with_file, use=lambda path: _command("replay", path, "--verify")),
    "replays.read": partial(with_file, use=lambda path: [*islice(replays.read(path), 1000)]),
}


def _serve(games: int) -> None:
    """Answer each line of standard input with a rate."""

    @lru_cache(maxsize=1)
    def burst_of(path: str, name: str) -> Burst:
        return PATHS[path](Setting(dinocards.make(name), 0, games, partial(_simulate, name)))

    for line in sys.stdin:
        path, name, seconds = line.split("\t")
        burst = burst_of(path, name)
        burst()  # untimed: it compiles, or refills the caches that the other process has used
        done, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < float(seconds) or not done:
            done += burst()
        print(done / elapsed, flush=True)


def _worker(checkout: Path, games: int) -> subprocess.Popen[str]:
    variables = os.environ | {
        "PYTHONPATH": str(checkout),
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    command = [sys.executable, "-P", __file__, "--serve", str(games)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=variables)


def _rate(worker: subprocess.Popen[str], path: str, name: str, seconds: float) -> float:
    assert worker.stdin and worker.stdout  # noqa: PT018
    print(path, name, seconds, sep="\t", file=worker.stdin, flush=True)
    if not (answer := worker.stdout.readline()):
        raise SystemExit(f"{path!r} failed for {name}")
    return float(answer)


def _ratios(ours: Callable[[], float], theirs: Callable[[], float], rounds: int) -> list[float]:
    """Many short turns, because a shared machine's speed drifts within a second."""
    ratios = [ours() / theirs()]  # it takes long, with the compiling
    end = time.monotonic() + MOST_SECONDS
    while len(ratios) < rounds and (len(ratios) < FEWEST_ROUNDS or time.monotonic() < end):
        ratios.append(ours() / theirs())
    return ratios


def checked_out(commit: str, folder: str) -> Path:
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return Path(folder)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("earlier", help="a commit, or a folder that holds its `dinocards`")
    parser.add_argument("--rounds", type=int, default=301, help="fewer for slow paths")
    parser.add_argument("--seconds", type=float, default=0.01, help="of each turn")
    parser.add_argument("--only", default="", help="the paths whose names hold this")
    parser.add_argument("--games", type=int, default=4096, help="in a file")
    args = parser.parse_args(argv)
    with ExitStack() as stack:
        earlier = Path(args.earlier).resolve()
        if not earlier.is_dir():
            earlier = checked_out(args.earlier, stack.enter_context(tempfile.TemporaryDirectory()))
        if not (earlier / "dinocards").is_dir():  # or the installed version would stand in for it
            parser.error(f"{args.earlier} holds no `dinocards`")
        ours, theirs = (stack.enter_context(_worker(each, args.games)) for each in (ROOT, earlier))
        print(
            "| Path | Very Bad Lands | Quartiles | Super Tooth | Quartiles |\n|---|--:|--:|--:|--:|"
        )
        for path in (path for path in PATHS if args.only in path):
            cells = []
            for name in GAMES:
                rate = partial(_rate, path=path, name=name, seconds=args.seconds)
                ratios = _ratios(partial(rate, ours), partial(rate, theirs), args.rounds)
                low, median, high = statistics.quantiles(ratios, n=4, method="inclusive")
                cells += [f"{median:.2f}", f"{low:.2f} to {high:.2f}"]
            print(f"| {' | '.join([path, *cells])} |", flush=True)


if __name__ == "__main__":
    _serve(int(sys.argv[2])) if sys.argv[1:2] == ["--serve"] else main()
