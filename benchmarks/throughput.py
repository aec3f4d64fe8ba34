"""The measurement behind `benchmarks.compare`, for an environment that already has the peers."""

import argparse
import json
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import dinocards
from benchmarks import peers
from benchmarks.peers import Contender
from dinocards import envs
from dinocards._cli import paths
from dinocards._cli.bench import Rate, by_round, machine, machine_in_words, random_play

GAMES = {"very_bad_lands": "Very Bad Lands", "super_tooth": "Super Tooth"}
SIZES = (1, 16, 256, 4096, 16384, 65536)
HEADLINE, THREADED = 4096, 16384
ROUNDS = 25


class Row(NamedTuple):
    game: str
    form: str
    batch: int


PGX_LEDUC, PGX_KUHN = (Row(f"Pgx {name}", "best", HEADLINE) for name in ("Leduc", "Kuhn"))
POOL_LEDUC, POOL_KUHN = (Row(f"EnvPool {name}", "Python", HEADLINE) for name in ("Leduc", "Kuhn"))
CART_POLE = Row("CartPole", "Gymnasium", 1)
PETTINGZOO = Row("PettingZoo Leduc", "AEC env()", 1)
UNO = Row("RLCard Uno", "env.step", 1)
SPIEL_LEDUC, EIGHTS = (Row(f"OpenSpiel {name}", "Python", 1) for name in ("Leduc", "Crazy Eights"))


def floor(game: dinocards.Game, size: int) -> Contender:
    """Only writing the arrays of a step: no engine with these outputs can be faster."""
    batch = game.batch(size)
    arrays = list(vars(batch.reset(seed=0)).values())

    def burst() -> int:
        arrays[:] = [np.empty(array.shape, array.dtype) for array in arrays]
        for array in arrays:
            array.fill(1)
        return size

    return Contender(burst, game.observation_size, len(game.actions))


def ours(sizes: tuple[int, ...]) -> Iterator[tuple[Row, Contender]]:
    for name, title in GAMES.items():
        game = dinocards.make(name)
        shape = game.observation_size, len(game.actions)
        for form, backend, threads, used in (
            ("Numba", "numba", 1, sizes),
            ("Numba, 2 threads", "numba", 2, [size for size in sizes if size >= HEADLINE]),
            ("NumPy", "numpy", 1, sizes),
        ):
            for size in used:
                burst = random_play(game, size, backend, threads)
                yield Row(title, form, size), Contender(burst, *shape)
        for size in sizes:
            yield Row(title, "outputs alone", size), floor(game, size)
        yield Row(title, "AEC env()", 1), peers.aec(getattr(envs, f"{name}_v0").env())
        for opponents in ("random", "pretrained"):
            burst = paths.single_env(paths.Setting(game), opponents)
            yield Row(title, f"Gymnasium, {opponents}", 1), Contender(burst, *shape)


def theirs() -> Iterator[tuple[Row, Contender]]:
    for row, env_id in ((PGX_LEDUC, "leduc_holdem"), (PGX_KUHN, "kuhn_poker")):
        yield row._replace(form="stepped"), peers.pgx(env_id, HEADLINE, scan=False)
        yield row._replace(form="lax.scan"), peers.pgx(env_id, HEADLINE, scan=True)
    yield POOL_LEDUC, peers.env_pool("LeducHoldem-v1", HEADLINE)
    yield POOL_KUHN, peers.env_pool("KuhnPoker-v1", HEADLINE)
    yield CART_POLE, peers.cart_pole()
    yield SPIEL_LEDUC, peers.open_spiel("leduc_poker")
    yield EIGHTS, peers.open_spiel("crazy_eights", players=4)
    yield PETTINGZOO, peers.pettingzoo_leduc()
    yield UNO, peers.rlcard_uno()


def ratios(speeds: dict[Row, list[float]]) -> dict[str, list[Rate]]:
    """For each comparison that was measured, a ratio for each of our games, round by round."""
    speeds = dict(speeds)
    for best in (PGX_LEDUC, PGX_KUHN):
        if forms := [rounds for row, rounds in speeds.items() if row.game == best.game]:
            speeds[best] = max(forms, key=statistics.median)
    result = {}
    for form, size, baseline in (
        *(("Numba", HEADLINE, peer) for peer in (PGX_LEDUC, PGX_KUHN, POOL_LEDUC, POOL_KUHN)),
        ("NumPy", HEADLINE, PGX_LEDUC),
        ("Numba, 2 threads", THREADED, None),
        *(("AEC env()", 1, peer) for peer in (PETTINGZOO, UNO, EIGHTS, SPIEL_LEDUC)),
        *((f"Gymnasium, {opponents}", 1, CART_POLE) for opponents in ("random", "pretrained")),
    ):
        pairs = [(Row(t, form, size), baseline or Row(t, "Numba", size)) for t in GAMES.values()]
        if all(row in speeds for pair in pairs for row in pair):
            label = f"{form}, batch {size:,}, over {baseline.game if baseline else 'one thread'}"
            result[label] = [Rate.of(np.divide(speeds[a], speeds[b]).tolist()) for a, b in pairs]
    return result


def table(
    contenders: dict[Row, Contender], rates: dict[Row, Rate], compared: dict[str, list[Rate]]
) -> str:
    lines = [f"| Ratio | {' | Range | '.join(GAMES.values())} | Range |", "|---|--:|--:|--:|--:|"]
    for name, pair in compared.items():
        cells = (f"{median:.2f} | {low:.2f} to {high:.2f}" for median, low, high in pair)
        lines.append(f"| {name} | {' | '.join(cells)} |")
    lines += ["", "| Game | Features | Actions | Form | Batch | Decisions/s | Range |"]
    lines.append("|---|--:|--:|---|--:|--:|--:|")
    for row, rate in rates.items():
        shape = f"{contenders[row].observation_size} | {contenders[row].num_actions}"
        speeds = f"{short(rate.median)} | {short(rate.low)} to {short(rate.high)}"
        lines.append(f"| {row.game} | {shape} | {row.form} | {row.batch:,} | {speeds} |")
    return "\n".join(lines)


def short(number: float) -> str:
    return f"{number / 1e6:.3g}M" if number >= 999_500 else f"{number / 1e3:.3g}k"


def plot(rates: dict[Row, Rate], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4.4), layout="constrained")
    styles = {"outputs alone": ":", "Numba, 2 threads": "^-", "Numba": "o-", "NumPy": "s-"}
    for axes, title in zip(figure.subplots(1, 2, sharey=True), GAMES.values(), strict=True):
        for form, style in (styles | {"AEC env()": "D", "Gymnasium, random": "d"}).items():
            points = {r.batch: rate for r, rate in rates.items() if r[:2] == (title, form)}
            if points:
                median, low, high = zip(*points.values(), strict=True)
                (line,) = axes.plot(list(points), median, style, markersize=4, label=form)
                axes.fill_between(list(points), low, high, color=line.get_color(), alpha=0.2, lw=0)
        others = [row for row in rates if row.game not in GAMES.values()]
        best = {row.game: row for row in sorted(others, key=rates.__getitem__)}
        for (name, row), marker in zip(reversed(best.items()), "Xv*P<>+1x", strict=False):
            rate = rates[row]
            spread = [[rate.median - rate.low], [rate.high - rate.median]]
            axes.errorbar(row.batch, rate.median, spread, fmt=marker, color="0.2", label=name)
        axes.set(title=title, xscale="log", yscale="log", xlabel="games in the batch")
        axes.grid(alpha=0.25)
    figure.axes[0].set_ylabel("decisions per second")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a folder")
    parser.add_argument("--seconds", type=float, default=2.0, help="time to measure each row")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    args = parser.parse_args(argv)

    contenders = dict(ours(tuple(args.sizes))) | ({} if args.alone else dict(theirs()))
    # Rows that are compared share a batch size, and so run within moments of each other.
    in_order = sorted(contenders, key=lambda row: row.batch)
    speeds = by_round({row: contenders[row].burst for row in in_order}, args.seconds, args.rounds)
    rates, compared = {row: Rate.of(speeds[row]) for row in contenders}, ratios(speeds)
    packages = () if args.alone else ("pgx", "jax", "envpool", "open-spiel", "rlcard")
    facts = machine("gymnasium", "pettingzoo", *packages)
    text = f"{machine_in_words(facts)}\n\n{table(contenders, rates, compared)}\n"
    rows = [row._asdict() | rate._asdict() for row, rate in rates.items()]
    by_game = {
        name: {game: ratio._asdict() for game, ratio in zip(GAMES, pair, strict=True)}
        for name, pair in compared.items()
    }
    report = {"machine": facts, "ratios": by_game, "results": rows}
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "throughput.md").write_text(text, encoding="utf-8")
    (args.out / "throughput.json").write_text(json.dumps(report, indent=2), encoding="utf-8")
    plot(rates, args.out / "throughput.png")
    print(f"{text}\nWritten to {args.out}")


if __name__ == "__main__":
    main()
