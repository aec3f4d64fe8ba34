"""How often the 95% intervals of the arena, and the errors of a review, hold the truth.

python -m benchmarks.intervals arena
python -m benchmarks.intervals reviews
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import dinocards
from benchmarks.tables import GAMES, print_table
from dinocards import agents

KINDS = ("Win rate", "Edge", "Rating", "A group's win rate", "A group's edge")
GROUPS = {"very_bad_lands": "dinosaur", "super_tooth": "seat"}
# A deterministic third player makes a deal's games more alike, and gives ratings to check.
FIRST = agents.from_function(lambda observation, mask: mask.argmax(axis=1))

STOPS = ((2, 0), (2, 1), (3, 1), (3, 2), (4, 3))  # players, and decisions made so far
REVIEW_SEED = 100


def estimates(game: dinocards.Game, games: int, seed: int) -> dict[tuple[str, ...], Any]:
    """Every estimate of one arena, by its kind and by whom it is about."""
    players = {"heuristic": "heuristic", "random": "random", "first": FIRST}
    by = GROUPS[game.name]
    result = agents.arena(game, players, games, seed, by=by, one_way=True, progress=False)
    found: dict[tuple[str, ...], Any] = {("Rating", n): each for n, each in result.ratings.items()}
    for matchup in result.matchups:
        found["Win rate", matchup.against] = matchup.win_rate
        found["Edge", matchup.against] = matchup.edge
        for label, group in matchup.groups.items():
            found["A group's win rate", matchup.against, label] = group.win_rate
            found["A group's edge", matchup.against, label] = group.edge
    return found


def arena_rows(sizes: Sequence[int], trials: int, truth_games: int) -> Iterator[list[str]]:
    """The truth is one large arena on other deals."""
    for name, title in GAMES.items():
        game = dinocards.make(name)
        truth = estimates(game, truth_games, 0)
        for games in sizes:
            held = defaultdict(list)
            for seed in range(1, trials + 1):
                for key, each in estimates(game, games, seed).items():
                    held[key[0]].append(each.low <= truth[key].value <= each.high)
            yield [title, f"{games:,}", *(f"{100 * np.mean(held[kind]):.1f}" for kind in KINDS)]


def misses(game: dinocards.Game, depth: int, args: argparse.Namespace) -> Iterator[float]:
    """For some decisions, the review's loss less the true one, in standard errors.

    Many games of `champion` are stopped after `depth` decisions. Those in which the acting seat has
    the same history are fair draws of the hidden cards, so playing them on gives the true loss of
    a move with no model of beliefs.
    """
    guide = agents.load("champion", game, seed=REVIEW_SEED + depth)
    batch = game.batch(args.games, autoreset=False, record=True, history=1)
    batch.reset(seed=REVIEW_SEED + depth)
    for _ in range(depth):
        batch.step(guide.act(batch.view()))
    view = batch.view()
    keys, counts = np.unique(view.history.key[view.action_mask.sum(1) > 1], return_counts=True)
    for key in keys[np.argsort(-counts)[: args.positions]]:
        rows = np.flatnonzero(view.history.key == key)
        seat, first = int(view.seat[rows[0]]), batch.clone(rows[:1])
        first.step(agents.load("random", game, int(rows[0])).act(first.view()))
        verdict = agents.review(first.replay(0), seat=seat)[-1]
        if verdict.best != verdict.action:
            copies = -(-args.trials // len(rows))
            rewards = []
            for action in verdict.best, verdict.action:
                trials = batch.clone(rows.repeat(copies))
                step = trials.step(np.full(len(trials), game.actions.index(action)))
                rewards.append((step.reward + trials.play_out(guide))[:, seat])
            leads = np.subtract(*rewards).reshape(len(rows), copies).mean(axis=1)
            lead = verdict.values[verdict.best] - verdict.values[verdict.action]
            error = np.hypot(verdict.error, leads.std() / len(rows) ** 0.5)
            yield float((lead - leads.mean()) / error)


def review_rows(args: argparse.Namespace) -> Iterator[list[object]]:
    for players, depth in STOPS:
        game = dinocards.make("very_bad_lands", players, dinosaurs="none")
        found = np.array([*misses(game, depth, args)])
        within = f"{np.sum(np.abs(found) <= 1.96)} of {len(found)}"
        yield [players, depth, within, f"{np.mean(found**2) ** 0.5:.2f}"]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    tables = parser.add_subparsers(dest="table", required=True)
    arena = tables.add_parser("arena")
    arena.add_argument("--games", type=int, nargs="+", default=[100, 1000], help="in each arena")
    arena.add_argument("--trials", type=int, default=400, help="arenas of each size")
    arena.add_argument("--truth", type=int, default=200_000, help="games that give the truth")
    reviews = tables.add_parser("reviews")
    reviews.add_argument("--games", type=int, default=1_000_000, help="stopped for each row")
    reviews.add_argument("--positions", type=int, default=30, help="for each row")
    reviews.add_argument("--trials", type=int, default=50_000, help="games played on from a move")
    args = parser.parse_args(argv)
    if args.table == "arena":
        print_table(["Game", "Games", *KINDS], arena_rows(args.games, args.trials, args.truth))
    else:
        head = ["Players", "Decisions so far", "Within 1.96 errors", "Root mean square miss"]
        print_table(head, review_rows(args), labels=0)


if __name__ == "__main__":
    main()
