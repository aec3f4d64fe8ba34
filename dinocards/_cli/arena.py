"""`dinocards arena`: agents against each other on the same deals."""

import argparse
import json

from dinocards._cli.options import add_backend, add_batch, add_record, add_seed, add_threads
from dinocards._core.agent import distinct_names
from dinocards._util import checks
from dinocards._util.commands import add_json, whole_number, writing
from dinocards._util.files import check_outputs
from dinocards.agents import _flags as flags
from dinocards.agents._arena import MAX_AGENTS, MAX_GAMES, arena
from dinocards.agents._arena.plot import check_plottable
from dinocards.agents._arena.recorder import files_beside
from dinocards.agents._text import TextAgent


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_game(parser)
    flags.add_agent_options(parser)
    parser.add_argument(
        "agents",
        nargs="+",
        metavar="AGENT",
        help=f"{flags.AGENT_HELP}. Each sits alone at a table of each other one",
    )
    parser.add_argument(
        "--games",
        type=whole_number(1, MAX_GAMES),
        default=10_000,
        metavar="N",
        help="for each matchup, rounded up to whole rotations of the seats (default: 10,000)",
    )
    parser.add_argument("--one-way", action="store_true", help="seat only the first agent alone")
    parser.add_argument(
        "--reduce-variance",
        action="store_true",
        help="narrow each edge without bias, by playing on from the lone agent's decisions",
    )
    parser.add_argument(
        "--by", metavar="WHAT", help="split results by seat or, in Very Bad Lands, by dinosaur"
    )
    parser.add_argument("--csv", metavar="FILE", help="write a row for each game")
    parser.add_argument("--plot", metavar="FILE", help="draw the result (.png, .svg or .pdf)")
    add_record(parser)
    parser.add_argument(
        "--resume", action="store_true", help="go on from the games that --record's file holds"
    )
    parser.add_argument(
        "--trust-agents",
        action="store_true",
        help="resume even where it cannot be told that the agents are those of the stopped run",
    )
    parser.add_argument(
        "--prompts",
        action="store_true",
        help="keep a language model's prompts and replies beside --record's file",
    )
    add_seed(parser)
    add_batch(parser)
    add_threads(parser)
    add_backend(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    game = flags.game_from(args)
    words = checks.items(args.agents, "agents", MAX_AGENTS, 1)
    if args.plot is not None:
        check_plottable(args.plot)
    agents = [flags.agent_from(word, game, args.seed, n, args=args) for n, word in enumerate(words)]
    sources = flags.files_read(words, args.ruleset)
    check_outputs(args.csv, args.plot, overwrite=args.force)
    check_outputs(*files_beside(args.record), overwrite=True, sources=sources)
    with writing(
        args.csv, args.record, args.plot, force=args.force or args.resume, sources=sources
    ):
        result = arena(
            game,
            dict(zip(distinct_names(words), agents, strict=True)),
            args.games,
            args.seed,
            by=args.by,
            one_way=args.one_way,
            reduce_variance=args.reduce_variance,
            csv=args.csv,
            record=args.record,
            resume=args.resume,
            trust_agents=args.trust_agents,
            prompts=args.prompts,
            overwrite=args.force,
            batch_size=args.batch,
            backend=args.backend,
            threads=args.threads,
        )
        for agent in agents:
            if isinstance(agent, TextAgent):
                args.replies.pop(agent.name, None)  # the result has its counts
        print(json.dumps(result.to_dict(), indent=2) if args.json else result)
        if args.plot is not None:
            result.plot(args.plot, overwrite=args.force)
