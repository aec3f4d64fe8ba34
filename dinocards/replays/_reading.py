"""Reading replay files, a line at a time."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from dinocards._core import checks
from dinocards._core.chance import SEED_LIMIT
from dinocards._core.files import FilePath, as_text, repaired
from dinocards._core.records import END_NAMES
from dinocards._core.replay import FORMAT, Replay, game_of

if TYPE_CHECKING:
    from dinocards._core.game import Game

MAX_LINE = 2**24  # characters
MAX_BLANK = 100_000  # characters of blank lines in a row
MAX_EXPANSION = 400  # of a gzipped file, once it has given EXPANSION_GRACE characters
EXPANSION_GRACE = 2**26
MAX_PLAYER_NAME = 200
_REQUIRED = ("format", "game", "options", "seed", "players", "actions", "end", "winners", "digest")
_KEYS = (*_REQUIRED, "setup", "offender")
_GZIP_MAGIC = b"\x1f\x8b"


def read(path: FilePath) -> Iterator[Replay]:
    """Stream the games of a file. A broken line is a ValueError, after the games before it."""
    parser = Parser(path)
    for number, line in lines(path):
        yield parser.replay(number, line)


def lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each with its number, counted from 1."""
    number = blank = characters = 0
    with open(path, "rb") as raw:
        zipped = raw.peek(2)[:2] == _GZIP_MAGIC
        try:
            text = as_text(gzip.GzipFile(fileobj=raw) if zipped else raw)
            while line := text.readline(MAX_LINE + 1):
                characters += len(line)
                blank = blank + len(line) if line.isspace() else 0
                if len(line) > MAX_LINE:
                    raise ValueError(f"it is over the limit of {MAX_LINE:,} characters")
                if blank > MAX_BLANK:
                    raise ValueError(f"blank lines run over the limit of {MAX_BLANK:,} characters")
                large = zipped and characters > EXPANSION_GRACE and raw.seekable()
                if large and characters > MAX_EXPANSION * raw.tell():
                    raise ValueError(f"the file expands over the limit of {MAX_EXPANSION} times")
                number += 1
                if not blank:
                    yield number, line
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ValueError(
                f"{path}, line {number + 1}: the gzipped file is cut off or damaged ({error})"
            ) from None
        except ValueError as error:
            raise ValueError(f"{path}, line {number + 1}: {error}") from None


class Parser:
    """Turns the lines of one file into checked replays, in one spelling."""

    def __init__(self, path: FilePath) -> None:
        self._path = path
        self._latest: tuple[Any, Game, dict[str, Any], frozenset[str]] | None = None

    def replay(self, number: int, line: str) -> Replay:
        try:
            # Files joined end to end may carry a byte-order mark in the middle.
            return self.checked(json.loads(repaired(line).lstrip("\ufeff")))
        except json.JSONDecodeError as error:
            cause = "it is cut off" if not line.endswith("\n") else "it is not valid JSON"
            problem = f"{cause} ({error.msg}, at character {error.pos}); each line is one game"
        except RecursionError:
            problem = "it is nested too deeply; 6 levels are used"
        except ValueError as error:
            problem = str(error)
        raise ValueError(f"{self._path}, line {number}: {problem}")

    def checked(self, data: object) -> Replay:
        entries = checks.mapping(data, "a replay")
        written = entries.get("format")
        if isinstance(written, int) and written > FORMAT:
            raise ValueError(
                f"replay format {checks.show(written)} is newer than format {FORMAT}, the last "
                "that this release reads; upgrade dinocards"
            )
        entries = checks.keyed(entries, _KEYS, "replay")
        if missing := [key for key in _REQUIRED if key not in entries]:
            raise ValueError(f"the replay lacks {', '.join(missing)}")
        checks.integer(entries["format"], 1, FORMAT, "format")
        game, options, known_actions = self._game(entries["game"], entries["options"])
        last_seat = game.num_players - 1
        end = checks.choice(entries["end"], END_NAMES, "end")
        offender, setup = entries.get("offender"), entries.get("setup")
        if end == "forfeit":
            offender = checks.integer(offender, 0, last_seat, "offender")
        elif offender is not None:
            raise ValueError(f"only a forfeit has an offender, and this end is {end!r}")
        winners = checks.items(entries["winners"], "winners", game.num_players)
        return Replay(
            game=game.id,
            options=options,
            seed=checks.integer(entries["seed"], 0, SEED_LIMIT - 1, "seed"),
            setup=None if setup is None else game._book.checked_setup(setup) or None,
            players=_players(entries["players"], game.num_players),
            actions=_actions(entries["actions"], game, known_actions),
            end=end,
            winners=sorted({checks.integer(seat, 0, last_seat, "a winner") for seat in winners}),
            digest=_digest(entries["digest"]),
            offender=offender,
        )

    def _game(self, name: object, options: Any) -> tuple["Game", dict[str, Any], frozenset[str]]:
        if self._latest is None or self._latest[0] != (name, options):
            if not isinstance(name, str) or not re.search(r"_v[0-9]+$", checks.normal(name)):
                raise ValueError(f"game must be like 'super_tooth-v0', not {checks.show(name)}")
            spelt = {checks.normal(k): v for k, v in checks.mapping(options, "options").items()}
            game = game_of(name, spelt)
            self._latest = (name, options), game, game.options, frozenset(game.actions)
        return self._latest[1:]


def _players(value: object, count: int) -> list[str]:
    names = checks.items(value, "players (one per seat)", count, count)
    for name in names:
        if not isinstance(name, str) or len(name) > MAX_PLAYER_NAME:
            raise ValueError(
                f"a player's name must be text of at most {MAX_PLAYER_NAME} characters, "
                f"not {checks.show(name)}"
            )
    return names


def _actions(value: object, game: "Game", known: frozenset[str]) -> list[str]:
    names = checks.items(value, "actions (at most max_steps)", game._max_steps)
    try:
        if known.issuperset(names):
            return names
    except TypeError:
        pass  # an entry that is no name at all, which the slow way below reports
    return [checks.choice(name, game.actions, "action") for name in names]


def _digest(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch("[0-9a-f]{16}", value.strip().lower()):
        raise ValueError(f"digest must be 16 hexadecimal digits, not {checks.show(value)}")
    return value.strip().lower()
