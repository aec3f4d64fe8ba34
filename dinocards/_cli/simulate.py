"""`dinocards simulate`: many games, with results per seat and speed."""

import argparse
import json
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from dinocards._cli import options
from dinocards._cli.simulate_deals import sittings
from dinocards._core.agent import Agent, ask, history_for, name_of, player_name
from dinocards._core.autoplay import Lineup
from dinocards._core.batch import Batch, apply, deal
from dinocards._engine.interface import StepRewards
from dinocards._engine.threads import MAX_THREADS
from dinocards._util.arrays import Indices
from dinocards._util.commands import add_json, whole_number, writing
from dinocards._util.progress import progress_bar
from dinocards.agents import _flags as flags
from dinocards.agents._loading import load
from dinocards.replays._writing import Backlog, Recorder

Steps = Iterator[tuple[Batch, StepRewards, int]]  # each with its number of decisions


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    flags.add_agent_options(parser)
    number = whole_number
    parser.add_argument(
        "--games", type=number(1, 10**15), default=10_000, metavar="N", help="default: 10,000"
    )
    parser.add_argument(
        "--agents",
        default="random",
        metavar="A,B,..",
        help=f"one for all seats, or one each: {flags.AGENT_HELP} (default: random)",
    )
    options.add_record(parser)
    options.add_seed(parser)
    options.add_batch(parser)
    parser.add_argument(
        "--threads", type=number(1, MAX_THREADS), default=1, metavar="N", help="default: 1"
    )
    options.add_backend(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    game = flags.game_from(args)
    words = flags.agent_words("--agents", args.agents, game.num_players)
    agents = [
        flags.agent_from(word, game, args.seed, seat, args=args) for seat, word in enumerate(words)
    ]
    names = [player_name(word) for word in words] * (game.num_players // len(words))
    new_batch = partial(
        game.batch,
        backend=args.backend,
        threads=args.threads,
        record=args.record is not None,
        history=history_for(agents),
    )
    warm_up = new_batch(1)  # so that compiling is over before the clock starts
    warm_up.reset(seed=0)
    ask(load("random", game), warm_up.view())
    steps: Steps = (
        each
        for seeds, games in sittings(new_batch, args.seed, args.games, args.batch)
        for each in _steps(new_batch(len(seeds)), seeds, games, agents, names)
    )
    with writing(args.record, force=args.force, sources=flags.files_read(words, args.ruleset)):
        report = {"game": game.id, "seed": args.seed, "backend": warm_up.backend}
        with ExitStack() as stack:
            if args.record is not None:
                recorder = stack.enter_context(Recorder(args.record, overwrite=True))
                backlog = stack.enter_context(Backlog(recorder, game, names))
                steps = _recorded(steps, backlog)
            report |= _tally(steps, names, args.games)
        if args.json:
            print(json.dumps(report | flags.replies_as_data(args), indent=2))
            return
        print(_in_words(report, args.record))
        for name, replies in flags.reported_replies(args).items():
            print(replies.in_words(name_of(name)))


def _steps(
    batch: Batch, seeds: Indices, games: Indices, agents: list[Agent], names: list[str]
) -> Steps:
    """Agents look through their views, so a step makes no observations of its own."""
    seats = np.arange(batch.game.num_players) % len(agents)
    lineup, remaining = Lineup(agents, names, np.tile(seats, (len(batch), 1))), games.copy()
    deal(batch, seeds)
    while playing := int(np.count_nonzero(remaining)):
        outcome = apply(batch, lineup.actions(batch, remaining > 0), True)
        remaining -= outcome.terminated | outcome.truncated
        yield batch, outcome, playing


def _recorded(steps: Steps, backlog: Backlog) -> Steps:
    for step in steps:
        backlog.after_step(step[0])
        yield step
    backlog.write()  # while the clock runs


def _tally(steps: Steps, names: Sequence[str], games: int) -> dict[str, Any]:
    wins, rewards = np.zeros(len(names), np.int64), np.zeros(len(names))
    decisions = truncated = 0
    started = time.perf_counter()
    with progress_bar(games, "games") as bar:
        for _, step, played in steps:
            decisions += played
            ended = (step.terminated | step.truncated).nonzero()[0]
            wins += step.winners[ended].sum(axis=0)
            rewards += step.reward[ended].sum(axis=0, dtype=np.float64)
            truncated += int(np.count_nonzero(step.truncated))
            bar.update(len(ended))
    seconds = time.perf_counter() - started
    return {
        "games": games,
        "truncated": truncated,
        "decisions": decisions,
        "seconds": seconds,
        "decisions_per_second": decisions / seconds,
        "seats": [
            {
                "seat": seat,
                "agent": name,
                "wins": int(wins[seat]),
                "losses": games - truncated - int(wins[seat]),
                "win_rate": wins[seat] / games,
                "mean_reward": rewards[seat] / games,
            }
            for seat, name in enumerate(names)
        ],
    }


def _in_words(report: dict[str, Any], record: str | None) -> str:
    games = report["games"]
    width = max(len("agent"), *(len(seat["agent"]) for seat in report["seats"]))
    lines = [
        f"{report['game']}: {games:,} games, {report['truncated']:,} truncated, "
        f"{report['decisions'] / games:.1f} decisions a game, seed {report['seed']}",
        f"seat  {'agent':<{width}}     won    lost  mean reward",
        *(
            f"{seat['seat']:>4}  {seat['agent']:<{width}}  {seat['win_rate']:>6.1%}  "
            f"{seat['losses'] / games:>6.1%}  {seat['mean_reward']:>+11.3f}"
            for seat in report["seats"]
        ),
        f"{report['decisions']:,} decisions in {report['seconds']:.2f} s: "
        f"{report['decisions_per_second']:,.0f} a second on {report['backend']}"
        + (f", including recording to {name_of(record)}" if record else ""),
    ]
    return "\n".join(lines)
