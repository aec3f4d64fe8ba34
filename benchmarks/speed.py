"""The speed of each way to use dinocards, and of other libraries, in turns within one run.

    python -m benchmarks.speed --plot docs/images/throughput.png

docs/benchmarking.md says what to install.
"""

import argparse
import io
import json
import statistics
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np

import dinocards
from benchmarks import peers
from benchmarks.tables import GAMES, print_table, with_quartiles
from dinocards import _cli, agents
from dinocards._cli import paths
from dinocards._cli.bench import by_round, machine, machine_in_words
from dinocards._cli.paths import Burst, Setting, Use
from dinocards._util.cores import usable_cores

Key = tuple[str, str]  # a game and one of our paths, or a peer and the form in which it runs
Speeds = Mapping[Key, Sequence[float]]  # a rate for each round

USUAL = peers.BATCH
SIZES = (1, 16, 256, USUAL, 16_384, 65_536)
FORMS = {"random": {}, "all cores": {}, "NumPy": {"backend": "numpy"}}
POSITIONS = 24  # on which a search is timed


def batch_of(size: int, form: str = "random") -> str:
    return f"Batch of {size:,}, {form}"


def command(*words: object) -> int:
    """Run `dinocards WORDS` in this process, and return the decisions that it reports."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        if _cli.main([*map(str, words), "--json"]):
            raise RuntimeError(errors.getvalue())
    return json.loads(out.getvalue())["decisions"]


def simulate(name: str, threads: int, games: int, path: Path | None) -> int:
    record = ("--record", path, "--force") if path else ()
    return command("simulate", name, "--games", games, *record, "--threads", threads)


def verify(setting: Setting) -> Burst:
    folder = tempfile.TemporaryDirectory()  # it lasts as long as the burst
    simulate(setting.game.name, 1, setting.games, Path(folder.name, "games.jsonl.gz"))
    return lambda: command("replay", Path(folder.name, "games.jsonl.gz"), "--verify")


def copies(setting: Setting, *, resample: bool) -> Burst:
    batch, player = setting.game.batch(USUAL), agents.load("random", setting.game)
    batch.reset(seed=setting.seed)
    for _ in range(paths.WARM_UP_STEPS):
        batch.step(player.act(batch.view()))
    return lambda: len(batch.resample(0, seed=1) if resample else batch.clone())


def searching(setting: Setting, agent: str) -> Burst:
    """Positions from `heuristic`'s games in which there is a choice, asked one at a time."""
    batch = setting.game.batch(16 * POSITIONS, threads=setting.threads)
    player = agents.load("heuristic", setting.game)
    batch.reset(seed=setting.seed)
    for _ in range(paths.WARM_UP_STEPS):
        batch.step(player.act(batch.view()))
    with_a_choice = np.flatnonzero(batch.view().action_mask.sum(axis=1) > 1)
    positions = [batch.clone([row]) for row in with_a_choice[:POSITIONS]]
    searcher = agents.load(agent, setting.game, setting.seed)
    return lambda: sum(np.size(searcher.act(position.view())) for position in positions)


# The paths of `dinocards bench`, and a few more. Its `search` has too few positions for a mean.
PATHS = paths.PATHS | {
    "search": Use("decisions", partial(searching, agent="search"), has_threads=True),
    "expert": Use("decisions", partial(searching, agent="expert"), has_threads=True),
    "replay --verify": Use("decisions", verify),
    "clone of 4,096": Use("games", partial(copies, resample=False)),
    "resample of 4,096": Use("games", partial(copies, resample=True)),
}
# Each call of these takes up to a second, so they take turns among themselves, for fewer rounds.
JOBS = (
    *("search", "expert", "arena of pretrained and heuristic"),
    *("simulate", "simulate --record to .gz", "replay --verify", "transitions"),
)
PATHS = {path: PATHS[path] for path in (*(each for each in PATHS if each not in JOBS), *JOBS)}
# One of our paths, and the path or the peer by whose speed it is divided.
RATIOS = (
    (batch_of(USUAL, "history=64"), batch_of(USUAL)),
    (batch_of(USUAL, "history=64 and read"), batch_of(USUAL)),
    *((batch_of(USUAL, "all cores"), peer) for peer in ("Pgx Leduc", "Pgx Kuhn", "EnvPool Leduc")),
    (batch_of(USUAL), "Pgx Leduc"),
    (batch_of(USUAL, "NumPy"), "Pgx Leduc"),
    *(("AEC env", peer) for peer in ("PettingZoo Leduc", "RLCard Uno")),
    *(("AEC env", peer) for peer in ("OpenSpiel Crazy Eights", "OpenSpiel Leduc")),
    *((f"Gymnasium env, against {each}", "CartPole") for each in ("random", "pretrained")),
)


def ours(games: int, sizes: Sequence[int]) -> Iterator[tuple[Key, Burst]]:
    starts: dict[str, Callable[[Setting], Burst]] = {
        batch_of(size, form): partial(paths.batch, size=size, **options)
        for size in sizes
        for form, options in FORMS.items()
        if size >= USUAL or form != "all cores"
    }
    starts |= {path: use.start for path, use in PATHS.items()}
    for path, start in starts.items():
        threads = usable_cores() if path.endswith("all cores") else 1
        for name in GAMES:
            setting = Setting(dinocards.make(name), 0, games, partial(simulate, name, 1), threads)
            yield (name, path), start(setting)


def measure(bursts: Mapping[Key, Burst], seconds: float, rounds: int) -> Speeds:
    loops = {key: burst for key, burst in bursts.items() if key[1] not in JOBS}
    jobs = {key: burst for key, burst in bursts.items() if key[1] in JOBS}
    return by_round(loops, seconds, rounds) | by_round(jobs, seconds, -(-rounds // 4))


def fastest_forms(speeds: Speeds) -> dict[str, Key]:
    """For each peer, the form that it is judged by."""
    best: dict[str, Key] = {}
    for key in (key for key in speeds if key[0] not in GAMES):
        forms = [key, best.get(key[0], key)]
        best[key[0]] = max(forms, key=lambda form: statistics.median(speeds[form]))
    return best


def ratios(speeds: Speeds) -> Iterator[list[str]]:
    """Each ratio is taken within a round, so that a drift in the machine's speed cancels."""
    best = fastest_forms(speeds)
    for path, baseline in RATIOS:
        pairs = [((name, path), best.get(baseline, (name, baseline))) for name in GAMES]
        if all(key in speeds for pair in pairs for key in pair):
            each_round = (np.divide(speeds[above], speeds[below]) for above, below in pairs)
            yield [path, baseline, *map(with_quartiles, each_round)]


def report(speeds: Speeds, others: Mapping[Key, peers.Contender]) -> None:
    units = {batch_of(USUAL, "all cores"): "decisions"} | {k: use.unit for k, use in PATHS.items()}
    rows = (
        [path, unit, *(with_quartiles(speeds[name, path]) for name in GAMES)]
        for path, unit in units.items()
        if all((name, path) in speeds for name in GAMES)
    )
    print_table(["Path", "Counts", *GAMES.values()], rows, labels=2)
    print_table(["Path", "Divided by", *GAMES.values()], ratios(speeds), labels=2)
    if others:
        rows = (
            [
                *key,
                others[key].observation_size,
                others[key].num_actions,
                with_quartiles(speeds[key]),
            ]
            for key in fastest_forms(speeds).values()
        )
        print_table(["Peer", "Form", "Features", "Actions", "Decisions a second"], rows, labels=2)


def plot(speeds: Speeds, others: Mapping[Key, peers.Contender], path: Path) -> None:
    from matplotlib.figure import Figure

    lines = {"random": "Numba", "all cores": "Numba, all cores", "NumPy": "NumPy"}
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(1, 2, sharey=True), GAMES.items(), strict=True):
        for (form, label), marker in zip(lines.items(), "o^s", strict=True):
            sizes = [size for size in SIZES if (name, batch_of(size, form)) in speeds]
            medians = [statistics.median(speeds[name, batch_of(size, form)]) for size in sizes]
            axes.plot(sizes, medians, marker=marker, markersize=4, label=f"dinocards, {label}")
        single = statistics.median(speeds[name, "AEC env"])
        axes.plot(1, single, "D", markersize=5, label="dinocards, AEC env")
        for (peer, key), marker in zip(fastest_forms(speeds).items(), "Xv*P<>+x", strict=False):
            speed = statistics.median(speeds[key])
            axes.plot(others[key].batch, speed, marker, color="0.25", label=peer)
        axes.set(title=title, xscale="log", yscale="log", xlabel="Games in the batch")
        axes.grid(alpha=0.25)
    figure.axes[0].set_ylabel("Decisions a second")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--no-peers", action="store_true", help="leave the other libraries out")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw speed against batch size")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each row, in all")
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--sizes", type=int, nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--games", type=int, default=paths.RECORDED_GAMES, help="in a replay file")
    args = parser.parse_args(argv)

    others = {} if args.no_peers else peers.contenders()
    bursts = dict(ours(args.games, args.sizes)) | {key: each.burst for key, each in others.items()}
    speeds = measure(bursts, args.seconds, args.rounds)
    packages = ("gymnasium", "pettingzoo", *(() if args.no_peers else peers.PACKAGES))
    print(machine_in_words(machine(*packages)), end="\n\n")
    report(speeds, others)
    if args.plot:
        plot(speeds, others, args.plot)


if __name__ == "__main__":
    main()
