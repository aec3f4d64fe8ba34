"""Reading replay files, a line at a time."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from dinocards import _games
from dinocards._core.agent import MAX_PLAYER_NAME
from dinocards._core.batch import REPLAY_FORMAT as FORMAT
from dinocards._core.batch import Replay, game_of, rulebook_of, spec_of
from dinocards._kit.chance import SEED_LIMIT
from dinocards._kit.states import END_NAMES
from dinocards._util import checks
from dinocards._util.files import FilePath, expanded
from dinocards._util.text import as_text, from_json, or_windows

if TYPE_CHECKING:
    from dinocards._core.batch import Game

MAX_LINE = 2**24  # characters
MAX_VALUES = 1_000_000  # in a line; parsed, each may take a hundred bytes
MAX_BLANK = 100_000  # characters of blank lines in a row
MAX_EXPANSION = 400  # of a gzipped file, once it has given EXPANSION_GRACE characters
EXPANSION_GRACE = 2**26
_HEAD = ("format", "game", "options")
_TAIL = ("seed", "players", "actions", "end", "winners", "digest")
MAX_HEAD = 2**19  # characters of options; the largest ruleset, with every letter escaped, fits
_HEADS_KEPT = 64
_DIGEST = re.compile(r"\s*[0-9a-fA-F]{16}\s*")
_GZIP_MAGIC = b"\x1f\x8b"


class CutOffError(ValueError):
    """A file that ends in the middle of a game."""


def read(path: FilePath) -> Iterator[Replay]:
    """Stream the games of a file. A broken line is a ValueError, after the games before it."""
    parser = Parser(path)
    for number, line in lines(path):
        yield parser.replay(number, line)


def read_one(path: FilePath, index: int | None) -> tuple[int, Replay]:
    """Game `index`, or the last, with its index. The lines before it are only counted."""
    count, found = 0, None
    for count, found in enumerate(lines(path), 1):  # noqa: B007
        if count - 1 == index:
            break
    if found is None:
        raise ValueError(f"{path} holds no games")
    if index is not None and index >= count:
        raise ValueError(f"{path} has no game {index}; its games are numbered 0 to {count - 1}")
    return count - 1, Parser(path).replay(*found)


def lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each with its number, counted from 1."""
    number = blank = characters = 0
    allowed = EXPANSION_GRACE
    with open(expanded(path), "rb") as raw:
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
                if zipped and characters > allowed and raw.seekable():
                    allowed = MAX_EXPANSION * raw.tell()  # seldom, as it is a call to the system
                    if characters > allowed:
                        raise ValueError(
                            f"the file expands over the limit of {MAX_EXPANSION} times"
                        )
                number += 1
                if not blank:
                    yield number, line
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise (CutOffError if isinstance(error, EOFError) else ValueError)(
                f"{path}, line {number + 1}: the gzipped file is cut off or damaged ({error})"
            ) from None
        except ValueError as error:
            raise ValueError(f"{path}, line {number + 1}: {error}") from None


class _Rules(NamedTuple):
    """What the replays of one game and one set of options share."""

    game: "Game"
    id: str
    options: dict[str, Any]
    actions: frozenset[str]


class Parser:
    """Turns the lines of one file into checked replays, in one spelling."""

    def __init__(self, path: FilePath) -> None:
        self._path = path
        self._rules = lru_cache(_HEADS_KEPT)(_rules)

    def replay(self, number: int, line: str) -> Replay:
        return self.game_and_replay(number, line)[1]

    def game_and_replay(self, number: int, line: str) -> tuple["Game", Replay]:
        try:
            # Files joined end to end may carry a byte-order mark in the middle.
            return self._parsed(or_windows(line).lstrip("\ufeff"))
        except json.JSONDecodeError as error:
            cause = "it is cut off" if not line.endswith("\n") else "it is not valid JSON"
            problem = f"{cause} ({error.msg}: character {error.pos + 1}); each line is one game"
            if not line.endswith("\n") and line.startswith("{"):
                raise CutOffError(f"{self._path}, line {number}: {problem}") from None
        except RecursionError:
            problem = "it is nested too deeply; 6 levels are used"
        except ValueError as error:
            problem = str(error)
        raise ValueError(f"{self._path}, line {number}: {problem}")

    def _parsed(self, line: str) -> tuple["Game", Replay]:
        if len(line) > MAX_VALUES and sum(map(line.count, ",[{")) > MAX_VALUES:
            raise ValueError(f"it is over the limit of {MAX_VALUES:,} values")
        if line.lstrip().startswith("["):
            raise ValueError("it is a JSON array, but each line is one game; try jq -c '.[]'")
        return self._whole(from_json(line))

    def checked(self, data: object) -> Replay:
        return self._whole(data)[1]

    def _whole(self, data: object) -> tuple["Game", Replay]:
        _check_versions(checks.mapping(data, "a replay"))
        entries = checks.keyed(data, (*_HEAD, *_TAIL, "setup", "offender"), "replay")
        if missing := [key for key in (*_HEAD, *_TAIL) if key not in entries]:
            raise ValueError(f"the replay lacks {', '.join(missing)}")
        head = json.dumps([entries[key] for key in _HEAD])
        if len(head) > MAX_HEAD:
            raise ValueError(f"the options are over the limit of {MAX_HEAD:,} characters")
        rules = self._rules(head)
        return rules.game, _replay(rules, entries)


def _check_versions(entries: Mapping[Any, Any]) -> None:
    """Before all else, since a later release may write keys that this one does not know."""
    for key, value in entries.items():
        name = key if key in _TAIL else checks.normal(str(key)[:20])
        if name == "format" and isinstance(value, int) and value > FORMAT:
            raise ValueError(
                f"replay format {checks.show(value)} is newer than format {FORMAT}, the last "
                "that this release reads; upgrade dinocards"
            )
        if name == "game":
            _games.find(value)


def _rules(head: str) -> _Rules:
    version, name, options = json.loads(head)
    checks.integer(version, 1, FORMAT, "format")
    if not isinstance(name, str) or not re.search(r"_v[0-9]+$", checks.normal(name)):
        raise ValueError(f"game must be like 'super_tooth-v0', not {checks.show(name)}")
    known = ("num_players", "reward", "max_steps", "ruleset", *_games.find(name).own_options)
    game = game_of(name, checks.keyed(options, known, "options"))
    return _Rules(game, game.id, game.options, frozenset(game.actions))


def _replay(rules: _Rules, entries: Mapping[str, Any]) -> Replay:
    game = rules.game
    players = game.num_players
    end = checks.choice(entries["end"], END_NAMES, "end")
    offender, setup = entries.get("offender"), entries.get("setup")
    if end == "forfeit":
        offender = checks.integer(offender, 0, players - 1, "offender")
    elif offender is not None:
        raise ValueError(f"only a forfeit has an offender, and this end is {end!r}")
    winners = checks.items(entries["winners"], "winners", players)
    return Replay(
        game=rules.id,
        options=rules.options,
        seed=checks.integer(entries["seed"], 0, SEED_LIMIT - 1, "seed"),
        setup=None if setup is None else rulebook_of(game).checked_setup(setup) or None,
        players=_players(entries["players"], players),
        actions=_actions(entries["actions"], game, rules.actions),
        end=end,
        winners=sorted({checks.integer(seat, 0, players - 1, "a winner") for seat in winners}),
        digest=_digest(entries["digest"]),
        offender=offender,
    )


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
    names = checks.items(value, "actions (at most max_steps)", spec_of(game).max_steps)
    try:
        if known.issuperset(names):
            return names
    except TypeError:
        pass  # an entry that is no name at all, which the slow way below reports
    spelt = lru_cache(len(known))(lambda name: game.actions[rulebook_of(game).action_number(name)])
    return [
        spelt(name) if isinstance(name, str) else checks.choice(name, game.actions, "action")
        for name in names
    ]


def _digest(value: object) -> str:
    if not isinstance(value, str) or not _DIGEST.fullmatch(value):
        raise ValueError(f"digest must be 16 hexadecimal digits, not {checks.show(value)}")
    return value.strip().lower()
