"""`dinocards review`: the costliest decisions of a game, or of the players of many."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from dinocards._cli import options, replay_listing
from dinocards._cli.replay import game_number, refuse, verified, write_page
from dinocards._cli.review_report import Summary, say_costliest
from dinocards._core.agent import Agent, AgentLike, name_of
from dinocards._core.batch import Game, Replay, game_of
from dinocards._util import checks
from dinocards._util.commands import add_json, writing
from dinocards._util.progress import ticking_bar
from dinocards.agents import _flags as flags
from dinocards.agents._review import Verdict, adviser_for, judge_for, verdicts
from dinocards.replays._rerun import DivergenceError, Entry, Rerun

_JUDGES_KEPT = 8  # one for each set of options in the file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a replay file; alone, its players are summed up"
    )
    parser.add_argument("--seat", type=int, help="only this seat's decisions")
    parser.add_argument(
        "--agent",
        help="one with action_values, or any other to guide the search (default: expert, or search "
        "where there is none)",
    )
    flags.add_agent_options(parser)
    options.add_seed(parser)
    add_json(parser)
    replay_listing.add_filters(parser)
    group = parser.add_argument_group("one game")
    group.add_argument("--game", type=game_number, metavar="K", help="from 0, or `last`")
    group.add_argument("--html", metavar="OUT", help="export the viewer, with the review in it")
    group.add_argument("--force", action="store_true", help="replace it if it exists")


def run(args: argparse.Namespace) -> None:
    if args.game is None:
        refuse(args, ("html",), "needs --game K; games count from 0")
        _many_games(args)
    else:
        refuse(args, replay_listing.FILTERS, "chooses among games, and does not go with --game")
        _one_game(args)


def with_progress(replay: Replay, judge: Agent, seat: int | None) -> list[Verdict]:
    found = []
    with ticking_bar(len(replay.actions), "steps") as bar:
        for verdict in verdicts(replay, judge, seat):
            found.append(verdict)
            bar.update(verdict.step + 1 - bar.n)
    return found


def _asked_for(args: argparse.Namespace, game: Game) -> tuple[AgentLike | None, dict[str, Any]]:
    """The agent, and how to load it."""
    agent = args.agent
    if agent is not None and flags.is_import(agent):
        agent = flags.agent_from(agent, game, args.seed, args=args)
    return agent, {"network": flags.network_from(args), "any_ruleset": args.any_ruleset}


def _one_game(args: argparse.Namespace) -> None:
    number, game, replay = verified(args.file, args.game, "auto")
    if args.seat is not None:
        checks.integer(args.seat, 0, game.num_players - 1, "--seat")
    agent, loading = _asked_for(args, game)
    judge = judge_for(game, agent, args.seed, **loading)
    with writing(args.html, force=args.force, sources=flags.files_read([args.agent], args.file)):
        if args.html is not None:
            from dinocards._viewer.page import check_length  # which loads Pillow

            check_length(replay)
        found = with_progress(replay, judge, args.seat)
        judged_by = name_of(args.agent or judge)
        if args.json:
            decisions = [asdict(each) | {"clear": each.clear} for each in found]
            report = {"index": number, "players": replay.players, "agent": judged_by}
            print(json.dumps(report | {"decisions": decisions}, indent=2))
        else:
            say_costliest(replay, found, judged_by)
        if args.html is not None:
            adviser = adviser_for(game, agent, args.seed, **loading)
            write_page(args, replay, agent=adviser, review=found)
            print(f"Wrote {checks.printable(args.html)}", file=sys.stderr if args.json else None)


def _many_games(args: argparse.Namespace) -> None:
    @lru_cache(_JUDGES_KEPT)
    def judge_of(game: Game) -> Agent:
        agent, loading = _asked_for(args, game)
        return judge_for(game, agent, args.seed, **loading)

    summary = Summary()
    try:
        with ticking_bar(args.limit, "games") as bar:
            for _, game, replay in _chosen(args):
                summary.add(replay, args.seat, [*verdicts(replay, judge_of(game), args.seat)])
                bar.update()
    except BaseException:  # what is done may have taken long
        if summary.games:
            summary.show(as_json=args.json)
        raise
    summary.show(as_json=args.json)


def _chosen(args: argparse.Namespace) -> Iterator[Entry]:
    for number, replay in replay_listing.Chosen(args):
        entry = Entry(number, game_of(replay.game, replay.options), replay)
        if args.seat is not None:
            checks.integer(args.seat, 0, entry.game.num_players - 1, f"--seat, in game {number},")
        if faults := Rerun([entry], "auto").faults:
            raise DivergenceError(args.file, number, faults[number])
        yield entry
