"""`dinocards play`: a person against agents, in the terminal or in a browser."""

import argparse
from collections.abc import Iterator
from functools import cache, partial

from dinocards import _games
from dinocards._cli.options import add_backend, add_record, add_seed
from dinocards._cli.play.in_terminal import play_in_terminal
from dinocards._cli.play.session import Adviser, Session
from dinocards._cli.replay_files import COUNT, game_number, verified
from dinocards._core import arguments
from dinocards._core.agent import MAX_PLAYER_NAME, history_for, name_of, player_name
from dinocards._core.batch import Batch, deal
from dinocards._kit.chance import seed_after
from dinocards._util import checks
from dinocards._util.commands import writing
from dinocards._util.extras import require
from dinocards.agents import _flags as flags
from dinocards.agents._loading import built_in_name
from dinocards.agents._review import judge_for

DEFAULT_HINTS = "heuristic"


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser, optional=True)
    flags.add_agent_options(parser)
    parser.add_argument(
        "--agents",
        metavar="A,B,..",
        help=f"one for all other seats, or one each: {flags.AGENT_HELP} (default: random)",
    )
    parser.add_argument(
        "--seat", type=int, help="yours, from 0 (default: 0, or with --from whoever is to play)"
    )
    parser.add_argument("--name", default="human", help="yours (default: human)")
    hints = parser.add_mutually_exclusive_group()
    hints.add_argument(
        "--hints", metavar="AGENT", help=f"who gives hints (default: {DEFAULT_HINTS})"
    )
    hints.add_argument("--no-hints", action="store_true", help="offer no hints")
    parser.add_argument("--web", action="store_true", help="play in a browser on this machine")
    parser.add_argument(
        "--no-browser", action="store_true", help="with --web, only print the address"
    )
    add_record(parser)
    add_seed(parser, None)
    add_backend(parser)
    group = parser.add_argument_group("taking over a recorded game")
    group.add_argument("--from", dest="source", metavar="FILE", help="a replay file")
    group.add_argument(
        "--game", dest="number", type=game_number, metavar="K", help="from 0 (default), or `last`"
    )
    group.add_argument(
        "--at",
        type=COUNT,
        metavar="STEP",
        help="after this many actions (default: where an open game stopped, else 0)",
    )


def run(args: argparse.Namespace) -> None:
    if not 0 < len(args.name) <= MAX_PLAYER_NAME:
        raise ValueError(f"--name must have 1 to {MAX_PLAYER_NAME} characters")
    if args.no_browser and not args.web:
        raise ValueError("--no-browser needs --web")
    if args.web:
        require("flask", "web")
    session, words = _session(args)
    sources = flags.files_read([args.hints, *words], args.source, args.ruleset)
    with writing(args.record, force=args.force, sources=sources):
        if args.web:
            from dinocards._cli.play.in_browser import play_in_browser  # which loads Flask

            play_in_browser(session, open_browser=not args.no_browser)
        else:
            play_in_terminal(session)


def _session(args: argparse.Namespace) -> tuple[Session, list[str]]:
    """With the words that name its agents."""
    seeds = _seeds(args.seed)
    seed = next(seeds)
    batch, usual_seat, usual_agents = _dealt(args, seed) if args.source is None else _resumed(args)
    game = batch.game
    seat = usual_seat if args.seat is None else args.seat
    checks.integer(seat, 0, game.num_players - 1, "--seat")
    words = _opponents(args.agents, usual_agents, seat)
    agents = {
        other: flags.agent_from(word, game, seed, other, args=args) for other, word in words.items()
    }
    players = [player_name(word) for word in words.values()]
    players.insert(seat, args.name)
    hints = args.hints or DEFAULT_HINTS
    load_adviser = cache(lambda: flags.agent_from(hints, game, seed, seat, args=args))
    # A wrong name for --hints is better refused now than in mid-game.
    if window := history_for([*agents.values(), None if args.hints is None else load_adviser()]):
        batch = batch.replay(0).batch(backend=args.backend, history=window)
    session = Session(
        batch,
        seat=seat,
        players=players,
        agents=agents,
        adviser=None if args.no_hints else Adviser(name_of(hints), load_adviser),
        load_judge=partial(judge_for, game, None, seed, any_ruleset=args.any_ruleset),
        seeds=seeds,
        path=args.record,
    )
    return session, [*words.values()]


def _seeds(given: int | None) -> Iterator[int]:
    """One for each game. Unless they are to be repeated, none can be worked out from another."""
    while True:
        yield arguments.seed(given)
        given = None if given is None else seed_after(given)


def _dealt(args: argparse.Namespace, seed: int) -> tuple[Batch, int, list[str]]:
    """A new game, with the seat and the agents that it has unless others are asked for."""
    if args.number is not None or args.at is not None:
        raise ValueError("--game and --at need --from FILE")
    if args.game is None:
        raise ValueError(f"name a game ({', '.join(_games.NAMES)}), or use --from FILE")
    game = flags.game_from(args)
    batch = game.batch(1, backend=args.backend, autoreset=False, record=True)
    deal(batch, [seed])
    return batch, 0, ["random"] * game.num_players


def _resumed(args: argparse.Namespace) -> tuple[Batch, int, list[str]]:
    if flags.game_options(args):
        raise ValueError("with --from, the game's options come from the file; leave them out")
    number, replay = verified(args.source, args.number or 0, args.backend)
    game = replay.make()
    if args.game is not None and _games.find(args.game).name != game.name:
        raise ValueError(f"game {number} of {args.source} is {game.name}, not {args.game}")
    count = len(replay.actions)
    at = (count if replay.end == "open" else 0) if args.at is None else args.at
    playable = count - (replay.end in ("finished", "truncated"))
    checks.integer(at, 0, playable, "--at (a step at which the game is not over)")
    batch = replay.batch(at, backend=args.backend)
    # A file may name our own agents, but never a path or a module to load.
    agents = [name if built_in_name(name) == name else "random" for name in replay.players]
    return batch, int(batch.view().seat[0]), agents


def _opponents(given: str | None, usual: list[str], seat: int) -> dict[int, str]:
    others = [other for other in range(len(usual)) if other != seat]
    if given is None:
        return {other: usual[other] for other in others}
    words = flags.agent_words("--agents", given, len(others))
    return dict(zip(others, words * (len(others) // len(words)), strict=True))
