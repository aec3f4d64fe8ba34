"""`dinocards play`: a person against agents."""

import argparse
import shlex
from functools import cache

import numpy as np

from dinocards import _games
from dinocards._cli import options, terminal
from dinocards._cli.play_person import Person
from dinocards._cli.replay import game_number, verified
from dinocards._cli.review import with_progress
from dinocards._cli.review_report import say_costliest
from dinocards._core import arguments
from dinocards._core.agent import MAX_PLAYER_NAME, ask, history_for, name_of, player_name
from dinocards._core.batch import Batch, advance, deal
from dinocards._util import checks
from dinocards._util.commands import whole_number, writing
from dinocards._util.files import expanded, is_stream
from dinocards.agents import _flags as flags
from dinocards.agents._loading import built_in_name
from dinocards.agents._review import judge_for
from dinocards.replays._writing import write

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
    parser.add_argument(
        "--hints", metavar="AGENT", help=f"who answers `hint` (default: {DEFAULT_HINTS})"
    )
    options.add_record(parser)
    options.add_seed(parser, None)
    options.add_backend(parser)
    group = parser.add_argument_group("taking over a recorded game")
    group.add_argument("--from", dest="source", metavar="FILE", help="a replay file")
    group.add_argument(
        "--game", dest="number", type=game_number, metavar="K", help="from 0 (default), or `last`"
    )
    group.add_argument(
        "--at",
        type=whole_number(0, 10**15),
        metavar="STEP",
        help="after this many actions (default: where an open game stopped, else 0)",
    )


def run(args: argparse.Namespace) -> None:
    if not 0 < len(args.name) <= MAX_PLAYER_NAME:
        raise ValueError(f"--name must have 1 to {MAX_PLAYER_NAME} characters")
    seed = arguments.seed(args.seed)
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
    adviser = cache(
        lambda: flags.agent_from(args.hints or DEFAULT_HINTS, game, seed, seat, args=args)
    )
    # A wrong name for --hints is better refused now than in mid-game.
    if window := history_for([*agents.values(), None if args.hints is None else adviser()]):
        batch = batch.replay(0).batch(backend=args.backend, history=window)
    person = Person(batch, seat, players, adviser, name_of(args.hints or DEFAULT_HINTS))

    sources = flags.files_read([args.hints, *words.values()], args.source, args.ruleset)
    with writing(args.record, force=args.force, sources=sources):
        saved = _SavedGame(args.record, batch, players)
        try:
            person.welcome()
            while saved.replay.end == "open":
                acting = int(batch.view().seat[0])
                if acting != seat:
                    saved.play(ask(agents[acting], batch.view(), players[acting])[0])
                    continue
                saved.save()
                if (action := person.decide()) is None:
                    break
                saved.play(action)
                saved.save()
            saved.keeps_old_file = False
            person.farewell()
        finally:
            saved.close(seat)
    if saved.replay.end != "open" and person.wants_a_review():
        judge = judge_for(game, None, seed, any_ruleset=args.any_ruleset)
        say_costliest(saved.replay, with_progress(saved.replay, judge, seat), name_of(judge))


class _SavedGame:
    """The game so far. Its file is replaced whole each time, so that even a kill leaves one."""

    def __init__(self, path: str | None, batch: Batch, players: list[str]) -> None:
        self._path, self._batch, self._players = path, batch, players
        self._note()
        # --force takes effect at the first move, or on quitting.
        self.keeps_old_file = path is not None and expanded(path).is_file() and not is_stream(path)
        self.save()

    def _note(self) -> None:
        (self.replay,) = self._batch.replays(np.arange(1), self._players)

    def play(self, action: object) -> None:
        """Ctrl-C may leave the batch in the middle of a step, but never `replay`."""
        advance(self._batch, [action])
        self._note()
        self.keeps_old_file = False

    def save(self) -> None:
        if self._path is not None and not self.keeps_old_file and not is_stream(self._path):
            write(self._path, [self.replay], overwrite=True)

    def close(self, seat: int) -> None:
        if self._path is None or self.keeps_old_file:
            return
        write(self._path, [self.replay], overwrite=True)
        shown = checks.printable(self._path)
        terminal.say(f"The game is recorded in {shown}.")
        if is_stream(self._path):
            return
        if self.replay.end == "open":
            print(f"To go on: dinocards play --from {shlex.quote(shown)} --seat {seat}")
        else:
            print(f"To see all cards: dinocards replay {shlex.quote(shown)} --game 0")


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
    number, game, replay = verified(args.source, args.number or 0, args.backend)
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
