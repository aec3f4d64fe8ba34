"""A long run of random play, with memory watched and invariants sampled on the way (POSIX)."""

import argparse
import time
from collections import Counter
from typing import Any

import numpy as np

import dinocards
from benchmarks.scaling import peak_mib
from dinocards import agents
from dinocards._kit.fields import bounds

SIZE = 4096
STEPS_BETWEEN_SAMPLES = 500
TABLES_PER_SAMPLE = 8


def cards_of(table: dict[str, Any]) -> Counter[Any]:
    """Every card on a table of either game."""
    piles = [table.get(key, []) for key in ("cards", "river", "deck")]
    piles += [table.get(key, []) for key in ("landscape", "discard", "banished", "draw")]
    piles += [*table.get("hands", []), ["hot_sun"] * table.get("hot_sun", False)]
    return Counter(card for pile in piles for card in pile if card is not None)


def whole_deck(game: dinocards.Game) -> Counter[Any]:
    ruleset = game.options["ruleset"]
    if "events" not in ruleset:
        return Counter(range(1, 12))
    species = ruleset["plant_eaters"] | ruleset["meat_eaters"]
    return Counter(ruleset["events"] | {name: entry["count"] for name, entry in species.items()})


def broken_invariants(batch: dinocards.Batch, step: dinocards.Step, slots: np.ndarray) -> list[str]:
    game = batch.game
    tables = [batch.table(slot) for slot in slots]
    ended = step.terminated[:, None]
    holds = {
        "observations in bounds": (step.observation <= bounds(game.fields)).all(),
        "states in bounds": (batch.state() <= bounds(game.state_fields)).all(),
        "a legal action in every game": step.action_mask.any(axis=1).all(),
        "rewards follow winners": (step.reward == (2.0 * step.winners - 1) * ended).all(),
        "no two games alike": len(np.unique(batch.seeds)) == len(batch),
        "cards conserved": all(
            cards_of(table) == whole_deck(game) for table in tables if table["phase"] != "draft"
        ),
    }
    return [name for name, held in holds.items() if not held]


def run(name: str, decisions: int) -> str:
    game = dinocards.make(name)
    agent = agents.load("random", game)
    batch = game.batch(SIZE)
    batch.reset(seed=0)
    rng = np.random.default_rng(0)
    steps = -(-decisions // SIZE)
    games = truncated = 0
    peaks = []
    started = time.perf_counter()
    for number in range(1, steps + 1):
        step = batch.step(agent.act(batch.view()))
        games += np.count_nonzero(step.terminated)
        truncated += np.count_nonzero(step.truncated)
        if number % STEPS_BETWEEN_SAMPLES == 0 or number == steps:
            if broken := broken_invariants(batch, step, rng.integers(SIZE, size=TABLES_PER_SAMPLE)):
                raise SystemExit(f"{name}, step {number}: broken: {', '.join(broken)}")
            peaks.append(peak_mib())
    return (
        f"{name}: {steps * SIZE:,} decisions, {games:,} games, {truncated} truncated, "
        f"{time.perf_counter() - started:.0f} s; invariants held in {len(peaks)} samples; "
        f"peak memory {peaks[len(peaks) // 100]:.0f} MiB after 1%, {peaks[-1]:.0f} MiB at the end"
    )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--decisions", type=int, default=10**9)
    args = parser.parse_args(argv)
    print(run(args.game, args.decisions))


if __name__ == "__main__":
    main()
