"""`dinocards replay`: list, check, step through or export recorded games."""

import argparse
import json
import sys
import time
from typing import Any

from dinocards._cli import options, replay_listing
from dinocards._cli.replay_stepping import Walkthrough
from dinocards._core.agent import Agent, name_of
from dinocards._core.batch import Replay, game_of
from dinocards._util import checks
from dinocards._util.commands import add_json, say, whole_number, writing
from dinocards._util.files import replacing
from dinocards._util.progress import progress_bar
from dinocards.agents import _flags as flags
from dinocards.replays._reading import read_one
from dinocards.replays._rerun import DivergenceError, Entry, Rerun, reruns

DIVERGED = 1
_FOR_ONE_GAME = ("at", "seat", "agent", "html", "gif")
_COUNT = whole_number(0, 10**15)


def game_number(text: str) -> int | str:
    return "last" if text.strip().lower() in ("last", "-1") else _COUNT(text)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a replay file; alone, its games are listed")
    parser.add_argument(
        "--verify",
        action="store_true",
        help="play every game again; exit with 1 at the first that goes another way",
    )
    options.add_backend(parser)
    add_json(parser)

    replay_listing.add_filters(parser)
    group = parser.add_argument_group("one game")
    group.add_argument(
        "--game", type=game_number, metavar="K", help="step through game K, from 0, or `last`"
    )
    group.add_argument("--at", type=_COUNT, metavar="STEP", help="start after this many actions")
    group.add_argument("--seat", type=int, help="show only what this seat saw (default: all cards)")
    group.add_argument("--agent", help=f"show its probabilities: {flags.AGENT_HELP}")
    flags.add_agent_options(group)
    group.add_argument("--html", metavar="OUT", help="export a page that works offline")
    group.add_argument("--gif", metavar="OUT", help="export an animation")
    group.add_argument("--force", action="store_true", help="replace output files that exist")
    options.add_seed(group)


def run(args: argparse.Namespace) -> int:
    if args.game is None:
        refuse(args, _FOR_ONE_GAME, "needs --game K; games count from 0")
    if args.verify:
        refuse(args, replay_listing.FILTERS + _FOR_ONE_GAME, "does not go with --verify")
        return _verify(args)
    if args.game is None:
        replay_listing.show(args)
    else:
        refuse(args, replay_listing.FILTERS, "filters the list, and does not go with --game")
        _one_game(args)
    return 0


def refuse(args: argparse.Namespace, flags: tuple[str, ...], reason: str) -> None:
    for flag in flags:
        if getattr(args, flag) is not None:
            raise ValueError(f"--{flag} {reason}")


def verified(path: str, wanted: int | str, backend: str) -> Entry:
    """One game of a file, which goes as it was recorded."""
    number, replay = read_one(path, None if isinstance(wanted, str) else wanted)
    entry = Entry(number, game_of(replay.game, replay.options), replay)
    if faults := Rerun([entry], backend).faults:
        raise DivergenceError(path, number, faults[number])
    return entry


def _verify(args: argparse.Namespace) -> int:
    games = decisions = 0
    failure = None
    started = time.perf_counter()
    try:
        if args.game is not None:
            games, decisions = 1, len(verified(args.file, args.game, args.backend).replay.actions)
        else:
            with progress_bar(None, "games") as bar:
                for rerun in reruns(args.file, args.backend):
                    games += len(rerun.replays)
                    decisions += len(rerun.actions)
                    bar.update(len(rerun.replays))
    except DivergenceError as error:
        failure = error
        say("error", error)
    seconds = time.perf_counter() - started
    if args.json:
        diverged = failure and {"index": failure.index, "fault": failure.fault}
        report = {"games": games, "decisions": decisions, "seconds": seconds, "diverged": diverged}
        print(json.dumps(report, indent=2))
    elif failure is None:
        count = f"{games:,} games go" if games != 1 else "1 game goes"
        print(f"{count} as recorded: {decisions:,} decisions in {seconds:.2f} s")
    return 0 if failure is None else DIVERGED


def _one_game(args: argparse.Namespace) -> None:
    outputs = [path for path in (args.html, args.gif) if path is not None]
    if outputs:
        refuse(args, ("at",), "does not go with an export, which holds every step")
    if args.json and outputs:
        raise ValueError("--json does not go with an export")
    if args.json or (outputs and args.html is None):
        refuse(args, ("agent",), "is shown in the terminal and with --html only")
    # One game is not worth loading a compiler for, unless an agent is to search.
    backend = "numpy" if args.backend == "auto" and args.agent is None else args.backend
    entry = verified(args.file, args.game, backend)
    if args.seat is not None:
        checks.integer(args.seat, 0, entry.game.num_players - 1, "--seat")
    if args.at is not None:
        checks.integer(args.at, 0, len(entry.replay.actions), "--at")
    agent = (
        None
        if args.agent is None
        else flags.agent_from(args.agent, entry.game, args.seed, args=args)
    )
    agent_name = name_of(args.agent or "")
    if outputs:
        with writing(*outputs, force=args.force, sources=flags.files_read([args.agent], args.file)):
            _export(args, entry.replay, agent, agent_name)
        return
    walkthrough = Walkthrough(entry, args.seat, agent, agent_name, backend)
    if args.json:
        print(json.dumps(walkthrough.as_data(args.at), indent=2))
    elif sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        walkthrough.converse(args.at or 0)
    else:
        walkthrough.recite(args.at)


def write_page(args: argparse.Namespace, replay: Replay, **opinions: Any) -> None:
    from dinocards._viewer.page import page  # it loads Pillow, which nothing else needs

    text = page(replay, seat=args.seat, **opinions)
    with replacing(args.html, overwrite=args.force) as scratch, scratch.open("ab") as file:
        file.write(text.encode(errors="backslashreplace"))


def _export(args: argparse.Namespace, replay: Replay, agent: Agent | None, agent_name: str) -> None:
    from dinocards._viewer.gif import write_gif

    if args.html is not None:
        write_page(args, replay, agent=agent, agent_name=agent_name)
        print(f"Wrote {checks.printable(args.html)}")
    if args.gif is not None:
        with replacing(args.gif, overwrite=args.force) as scratch:
            write_gif(replay, scratch, observer=args.seat)
        print(f"Wrote {checks.printable(args.gif)}")
