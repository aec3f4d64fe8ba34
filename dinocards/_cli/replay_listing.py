"""`dinocards replay FILE`: the games of a file, a line each, in constant memory."""

import argparse
import json
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import starmap
from typing import Any

from dinocards._cli.terminal import short
from dinocards._core.batch import Replay
from dinocards._kit.states import END_NAMES
from dinocards._util import checks
from dinocards._util.commands import whole_number
from dinocards.replays._reading import read

FILTERS = ("won", "lost", "player", "alone", "end", "limit")
_NAMES_REMEMBERED = 1000  # for the error about a name that no game has
_normal = lru_cache(_NAMES_REMEMBERED)(checks.normal)


def add_filters(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("choosing games (WHO is a player's name or a seat's number)")
    group.add_argument("--lost", metavar="WHO", help="only games that this player lost")
    group.add_argument("--won", metavar="WHO", help="only games that this player won")
    group.add_argument("--player", metavar="WHO", help="only games with this player")
    group.add_argument(
        "--alone",
        action="store_true",
        default=None,
        help="only where WHO has one seat, and others have the rest",
    )
    group.add_argument("--end", help=f"only games with this end: {', '.join(END_NAMES)}")
    group.add_argument(
        "--limit", type=whole_number(1, 10**15), metavar="N", help="stop after N games"
    )


def losers(replay: Replay) -> list[int]:
    """Nobody has lost a truncated or open game, and only the offender a forfeit."""
    if replay.end == "finished":
        return [seat for seat in range(len(replay.players)) if seat not in replay.winners]
    return [] if replay.offender is None else [replay.offender]


def summary(number: int, replay: Replay) -> dict[str, Any]:
    return {
        "index": number,
        "game": replay.game,
        "seed": replay.seed,
        "players": replay.players,
        "decisions": len(replay.actions),
        "end": replay.end,
        "winners": replay.winners,
        "losers": losers(replay),
    }


class _Filter:
    """Keeps the games in which a player holds one of the seats that `among` gives."""

    def __init__(self, who: str, among: Callable[[Replay], Collection[int]], alone: bool) -> None:
        self.who, self.among, self.alone = who, among, alone
        self.met = False
        self._name = checks.normal(who)
        self._seat = self._name.removeprefix("player_")

    def keeps(self, replay: Replay) -> bool:
        players = replay.players
        seats = [seat for seat, name in enumerate(players) if name == self.who]
        seats = seats or [seat for seat, name in enumerate(players) if _normal(name) == self._name]
        seats = seats or [seat for seat in range(len(players)) if str(seat) == self._seat]
        self.met |= bool(seats)
        if self.alone:
            seats = [seat for seat in seats if players.count(players[seat]) == 1]
        return not set(seats).isdisjoint(self.among(replay))


class Chosen:
    """The games that the filters keep, each with its number."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._path, self._limit = args.file, args.limit
        self._end = None if args.end is None else checks.choice(args.end, END_NAMES, "end")
        wishes: list[tuple[str | None, Callable[[Replay], Collection[int]]]] = [
            (args.lost, losers),
            (args.won, lambda replay: replay.winners),
            (args.player, lambda replay: range(len(replay.players))),
        ]
        self._filters = [
            _Filter(who, among, args.alone) for who, among in wishes if who is not None
        ]
        if args.alone and not self._filters:
            raise ValueError("--alone needs --lost, --won or --player")
        self.read = self.kept = 0

    def __iter__(self) -> Iterator[tuple[int, Replay]]:
        names: set[str] = set()
        for number, replay in enumerate(read(self._path)):
            self.read += 1
            if len(names) < _NAMES_REMEMBERED:
                names.update(replay.players)
            verdicts = [each.keeps(replay) for each in self._filters]
            if all(verdicts) and self._end in (None, replay.end):
                self.kept += 1
                yield number, replay
                if self.kept == self._limit:
                    return
        for each in self._filters:
            if self.read and not each.met:  # a slip must not read as "never lost"
                checks.choice(each.who, sorted(map(checks.printable, names)), "player or seat")


def show(args: argparse.Namespace) -> None:
    games = Chosen(args)
    if args.json:
        _print_json(starmap(summary, games))
        return
    for game in starmap(summary, games):
        if games.kept == 1:
            print(_row("game", "rules", "steps", "end", "players, by seat (+ won, - lost)"))
        marks = dict.fromkeys(game["winners"], "+") | dict.fromkeys(game["losers"], "-")
        players = [marks.get(seat, " ") + short(name) for seat, name in enumerate(game["players"])]
        print(_row(game["index"], game["game"], game["decisions"], game["end"], " ".join(players)))
    read_so_far = "the first " * (games.kept == args.limit)
    print(f"{games.kept:,} of {read_so_far}{games.read:,} games. See one with --game K.")


def _row(number: object, game: str, steps: object, end: str, players: str) -> str:
    return f"{number:>6}  {game:<17}  {steps:>5}  {end:<9}  {players}"


def _print_json(games: Iterable[dict[str, Any]]) -> None:
    """An array, which is closed even if a broken line ends it early."""
    print(end="[")
    try:
        for count, game in enumerate(games):
            print("," * bool(count), json.dumps(game), sep="\n", end="")
    finally:
        print("\n]")
