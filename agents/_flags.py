"""A game and agents as words on a command line: that of `dinocards`, or of maskable_ppo.py."""

import argparse
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from dinocards import Agent, Game, make
from dinocards._util import checks
from dinocards._util.files import FilePath
from dinocards.agents._loading import NAMED_AGENTS, files_of, load
from dinocards.agents._text import Replies, counting_replies
from dinocards.toolkit import agent_seed, games

AGENT_HELP = f"{', '.join(NAMED_AGENTS)}, a checkpoint's path, or package.module:name"
_IMPORT = re.compile(r"\w[\w.]*:\w+")
_opened: set[str] = set()  # by users' code, while it made this command's agents
_listening: list[bool] = []


def _own_options() -> dict[str, str]:
    return {
        key: f"{name.replace('_', '-')}: {text}"
        for name, own in games().items()
        for key, text in own.items()
    }


def add_game(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    """GAME and its options, for `game_from`."""
    names = " or ".join(name.replace("_", "-") for name in games())
    parser.add_argument("game", metavar="GAME", nargs="?" if optional else None, help=names)
    group = parser.add_argument_group("game options")
    group.add_argument("--players", type=int, metavar="N", help="number of players (default: 4)")
    group.add_argument("--ruleset", metavar="FILE", help="a TOML file; see `dinocards rules`")
    group.add_argument("--reward", help="win_loss or zero_sum (default: win_loss)")
    group.add_argument("--max-steps", type=int, metavar="N", help="decisions before truncation")
    for name, text in _own_options().items():
        group.add_argument(f"--{name.replace('_', '-')}", help=f"{text}. Write a list with commas")


def game_flags(args: argparse.Namespace) -> dict[str, Any]:
    """The game options as they were parsed, to hand on to another command."""
    names = ("players", "ruleset", "reward", "max_steps", *_own_options())
    return {name: getattr(args, name) for name in names}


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


def agent_words(flag: str, text: str, seats: int) -> list[str]:
    """One agent for all of some seats, or one for each."""
    words = [word.strip() for word in text.split(",")]
    if len(words) not in (1, seats):
        raise ValueError(
            f"{flag} takes one agent for all its seats or {seats}, one for each, not {len(words)}"
        )
    return words


def add_agent_options(parser: Any) -> None:
    parser.add_argument(
        "--any-ruleset",
        action="store_true",
        help="let trained agents play under a ruleset that differs from theirs only in numbers",
    )
    parser.add_argument(
        "--network",
        metavar="CLASS",
        help="package.module:name of your own torch network, for checkpoints that hold its weights",
    )


def network_from(args: argparse.Namespace) -> Any:
    return imported_from(args, "network")


def imported_from(args: argparse.Namespace, flag: str) -> Any:
    """What that flag names as `package.module:name`, if it was given."""
    if (text := getattr(args, flag)) is None:
        return None
    if not _IMPORT.fullmatch(text):
        raise ValueError(f"--{flag} takes package.module:name, not {checks.show(text)}")
    return _imported(text, flag)


def agent_from(
    text: str, game: Game, seed: int, number: int = 0, *, args: argparse.Namespace
) -> Agent:
    """The agent that a word names. Each `number` draws from a stream of its own.

    `package.module:name` is an agent, or a class or function that makes one from the game.
    """
    if not is_import(text):
        seed, network = agent_seed(seed, number), network_from(args)
        return load(text, game, seed, network=network, any_ruleset=args.any_ruleset)
    found = _imported(text, "agent")
    if callable(found) and (isinstance(found, type) or not isinstance(found, Agent)):
        with _noting_reads():
            found = _made(found, game, text)
    if not isinstance(found, Agent):
        raise ValueError(f"{text} is no agent: {checks.show(found)} has no act(view)")
    return load(found, game, any_ruleset=args.any_ruleset)


def is_import(text: str) -> bool:
    return bool(_IMPORT.fullmatch(text)) and not os.path.exists(text)


def _imported(text: str, what: str) -> Any:
    module, _, name = text.partition(":")
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())  # as `python -m dinocards` has it
    try:
        with _noting_reads():
            return getattr(import_module(module), name)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot load the {what} {text}: {error}") from None


@contextmanager
def _noting_reads() -> Iterator[None]:
    """A user's module may read anything: its own helpers, a checkpoint, a file of settings."""
    _listen_to_open()
    _listening.append(True)
    try:
        yield
    finally:
        _listening.pop()


@cache
def _listen_to_open() -> None:
    def note(event: str, given: tuple[Any, ...]) -> None:
        if _listening and event == "open" and not isinstance(given[0], int):
            _opened.add(os.path.abspath(os.fsdecode(given[0])))

    sys.addaudithook(note)


def files_read(agents: Iterable[str | None], *paths: str | None) -> list[FilePath]:
    """What no output may replace: these paths, and the files that the loaded agents came from."""
    return [*filter(None, paths), *_opened, *(file for word in agents for file in files_of(word))]


def with_fallbacks_told(
    command: Callable[[argparse.Namespace], Any], args: argparse.Namespace
) -> Any:
    """Run a command, and then tell of the language models that are not in its report."""
    _opened.clear()
    with counting_replies() as args.replies:
        try:
            return command(args)
        finally:
            # A report in JSON must stay one document, and so must a file on standard output.
            apart = getattr(args, "json", False) or getattr(args, "record", None) is not None
            for name, replies in args.replies.items():
                print(replies.in_words(checks.printable(name)), file=sys.stderr if apart else None)


def reported_replies(args: argparse.Namespace) -> dict[str, Replies]:
    """Those of all language models so far, for a command's own report."""
    return {name: args.replies.pop(name) for name in [*args.replies]}


def replies_as_data(args: argparse.Namespace) -> dict[str, Any]:
    """For a report in JSON."""
    return {"replies": {name: each._asdict() for name, each in reported_replies(args).items()}}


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
