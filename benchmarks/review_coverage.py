"""How often a review's loss lies within its error of the truth.

    python -m benchmarks.review_coverage

Many games of `champion` are stopped after a few decisions. Those in which the acting seat has the
commonest histories are fair draws of the hidden cards, so playing them on gives the true loss of a
move with no model of beliefs.
"""

import argparse
from collections.abc import Iterator, Sequence

import numpy as np

import dinocards
from dinocards import agents

_TRIALS = 100_000


def misses(game: dinocards.Game, depth: int, games: int, positions: int) -> Iterator[float]:
    """For some decisions, the review's loss less the true one, in standard errors."""
    guide = agents.load("champion", game, seed=depth)
    batch = game.batch(games, autoreset=False, record=True, history=1)
    batch.reset(seed=depth)
    for _ in range(depth):
        batch.step(guide.act(batch.view()))
    view = batch.view()
    keys, counts = np.unique(view.history.key[view.action_mask.sum(1) > 1], return_counts=True)
    for key in keys[np.argsort(-counts)[:positions]]:
        rows = np.flatnonzero(view.history.key == key)
        seat, first = int(view.seat[rows[0]]), batch.clone(rows[:1])
        first.step(agents.load("random", game, int(rows[0])).act(first.view()))
        verdict = agents.review(first.replay(0), seat=seat)[-1]
        if verdict.best != verdict.action:
            copies = -(-_TRIALS // len(rows))
            rewards = []
            for action in verdict.best, verdict.action:
                trials = batch.clone(rows.repeat(copies))
                step = trials.step(np.full(len(trials), game.actions.index(action)))
                rewards.append((step.reward + trials.play_out(guide))[:, seat])
            leads = np.subtract(*rewards).reshape(len(rows), copies).mean(axis=1)
            lead = verdict.values[verdict.best] - verdict.values[verdict.action]
            error = np.hypot(verdict.error, leads.std() / len(rows) ** 0.5)
            yield float((lead - leads.mean()) / error)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--games", type=int, default=2_000_000, help="stopped at each depth")
    parser.add_argument("--positions", type=int, default=30, help="at each depth")
    args = parser.parse_args(argv)
    for players, depths in (2, (0, 1)), (3, (1, 2)), (4, (3,)):
        game = dinocards.make("very_bad_lands", players, dinosaurs="none")
        for depth in depths:
            found = np.array([*misses(game, depth, args.games, args.positions)])
            print(
                f"{players} players, after {depth} decisions: {np.sum(np.abs(found) <= 1.96)} of "
                f"{len(found)} within 1.96 errors; root mean square {np.mean(found**2) ** 0.5:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
