"""Arguments that several commands share."""

import argparse
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from dinocards import _games
from dinocards._backends import BACKENDS
from dinocards._backends.threads import MAX_THREADS
from dinocards._core import checks
from dinocards._core.agent import NAMED_AGENTS, Agent, load
from dinocards._core.batch import MAX_SIZE
from dinocards._core.chance import AGENT_STREAM, SEED_LIMIT, derived_seed
from dinocards._core.game import REWARDS, Game, make
from dinocards.replays._writing import Recorder

AGENT_HELP = f"{', '.join(NAMED_AGENTS)}, a checkpoint's path, or package.module:name"


def whole_number(low: int, high: int) -> Callable[[str], int]:
    """An argument type that takes 1000000, 1_000_000, 1,000,000 and 1e6."""

    def parse(text: str) -> int:
        plain = re.sub(r"[,_](?=[0-9]{3}(?![0-9]))", "", text.strip().lower())
        written = re.fullmatch(r"([0-9]{1,20})(?:e([0-9]{1,2}))?", plain)
        if written and low <= (number := int(written[1]) * 10 ** int(written[2] or 0)) <= high:
            return number
        raise argparse.ArgumentTypeError(
            f"must be a whole number from {low:,} to {high:,}, not {checks.show(text)}"
        )

    return parse


def _own_options() -> dict[str, str]:
    books = [_games.find(name) for name in _games.NAMES]
    return {
        key: f"{book.title}: {text}" for book in books for key, text in book.own_options.items()
    }


def add_game(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    """GAME and its options, for `game_from`."""
    names = " or ".join(name.replace("_", "-") for name in _games.NAMES)
    parser.add_argument("game", metavar="GAME", nargs="?" if optional else None, help=names)
    group = parser.add_argument_group("game options")
    group.add_argument("--players", type=int, metavar="N", help="number of players (default: 4)")
    group.add_argument("--ruleset", metavar="FILE", help="a TOML file; see `dinocards rules`")
    group.add_argument("--reward", help=f"{' or '.join(REWARDS)} (default: {REWARDS[0]})")
    group.add_argument("--max-steps", type=int, metavar="N", help="decisions before truncation")
    for name, text in _own_options().items():
        group.add_argument(f"--{name.replace('_', '-')}", help=text)


def game_options(args: argparse.Namespace) -> dict[str, object]:
    """The keywords for `make` that were given."""
    options = {"num_players": args.players, "ruleset": args.ruleset}
    options |= {"reward": args.reward, "max_steps": args.max_steps}
    for name in _own_options():
        value = getattr(args, name)
        options[name] = value.split(",") if value and "," in value else value
    return {name: value for name, value in options.items() if value is not None}


def game_from(args: argparse.Namespace) -> Game:
    return make(args.game, **game_options(args))  # type: ignore[arg-type]


def add_seed(parser: argparse.ArgumentParser, default: int | None = 0) -> None:
    shown = "random" if default is None else default
    parser.add_argument(
        "--seed", type=whole_number(0, SEED_LIMIT - 1), default=default, help=f"default: {shown}"
    )


def add_torch(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N (default: cpu)")
    parser.add_argument(
        "--threads", type=whole_number(1, MAX_THREADS), default=1, metavar="N", help="default: 1"
    )


def add_batch(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--batch",
        type=whole_number(1, MAX_SIZE),
        default=4096,
        metavar="N",
        help="games played at once (default: 4,096)",
    )


def add_backend(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", default="auto", help=f"{', '.join(BACKENDS)} (default: auto)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="report as JSON")


def add_record(parser: argparse.ArgumentParser) -> None:
    """--record and --force, for `recorder_from`."""
    parser.add_argument("--record", metavar="FILE", help="keep the games (.jsonl or .jsonl.gz)")
    parser.add_argument("--force", action="store_true", help="replace output files that exist")


@contextmanager
def recorder_from(args: argparse.Namespace) -> Iterator[Recorder | None]:
    """Enter this after all other checks, since it creates the file."""
    if args.record is None:
        yield None
    else:
        with Recorder(args.record, overwrite=args.force) as recorder:
            yield recorder


def agent_from(text: str, game: Game, seed: int, number: int = 0) -> Agent:
    """The agent that a word names. Each `number` draws from a stream of its own.

    `package.module:name` is an agent, or a class or function that makes one from the game.
    """
    if os.path.exists(text) or not re.fullmatch(r"\w[\w.]*:\w+", text):
        return load(text, game, derived_seed(seed, AGENT_STREAM, number))
    module, _, name = text.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # as `python -m dinocards` has it
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot load the agent {text}: {error}") from None
    if callable(found) and (isinstance(found, type) or not isinstance(found, Agent)):
        found = _made(found, game, text)
    if not isinstance(found, Agent):
        raise ValueError(f"{text} is no agent: {checks.show(found)} has no act(view)")
    return found


def _made(factory: Callable[..., object], game: Game, text: str) -> object:
    for given in ((), (game,)):
        try:
            inspect.signature(factory).bind(*given)
        except TypeError:
            continue
        return factory(*given)
    raise ValueError(
        f"{text} must be an agent, or take no argument or the game and return one; "
        "wrap a function of observation and mask in agents.from_function"
    )
