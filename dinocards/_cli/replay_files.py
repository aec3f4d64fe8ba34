"""What `replay`, `review` and `play` share: choosing games from a file, and exporting one."""

import argparse
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from typing import Any

from dinocards._core.batch import Replay
from dinocards._kit.states import END_NAMES
from dinocards._util import checks
from dinocards._util.commands import whole_number
from dinocards._util.files import replacing
from dinocards.replays._reading import read, read_one
from dinocards.replays._verifying import verify_one

FILTERS = ("won", "lost", "player", "alone", "end", "limit")
COUNT = whole_number(0, 10**15)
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


class ChosenGames:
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


def game_number(text: str) -> int | str:
    return "last" if text.strip().lower() in ("last", "-1") else COUNT(text)


def refuse(args: argparse.Namespace, flags: tuple[str, ...], reason: str) -> None:
    for flag in flags:
        if getattr(args, flag) is not None:
            raise ValueError(f"--{flag} {reason}")


def verified(path: str, wanted: int | str, backend: str) -> tuple[int, Replay]:
    """One game of a file, which goes as it was recorded, with its number."""
    number, replay = read_one(path, None if isinstance(wanted, str) else wanted)
    verify_one(path, number, replay, backend)
    return number, replay


def write_page(args: argparse.Namespace, replay: Replay, **opinions: Any) -> None:
    from dinocards._viewer.page import page  # it loads Pillow, which nothing else needs

    text = page(replay, seat=args.seat, **opinions)
    with replacing(args.html, overwrite=args.force) as scratch, scratch.open("ab") as file:
        file.write(text.encode(errors="backslashreplace"))
