"""Reading replay files, a line at a time."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from dinocards._core.agent import MAX_PLAYER_NAME
from dinocards._core.batch import REPLAY_FORMAT as FORMAT
from dinocards._core.batch import Game, Replay, game_of, rulebook_of
from dinocards._games import find
from dinocards._kit.chance import SEED_LIMIT
from dinocards._kit.states import END_NAMES
from dinocards._util import checks
from dinocards._util.files import FilePath
from dinocards._util.lines import CutOffError, read_lines
from dinocards._util.text import from_json, or_windows

MAX_VALUES = 1_000_000  # in a line; parsed, each may take a hundred bytes
_HEAD = ("format", "game", "options")
_TAIL = ("seed", "players", "actions", "end", "winners", "digest")
MAX_HEAD = 2**19  # characters of options; the largest ruleset, with every letter escaped, fits
HEADS_KEPT = 64
_DIGEST = re.compile(r"\s*[0-9a-fA-F]{16}\s*")


def read(path: FilePath) -> Iterator[Replay]:
    """Yield the games of a replay file one by one, without playing them.

    Raises:
        ValueError: At a broken line, after the games before it have been yielded.
    """
    parser = Parser(path)
    for number, line in read_lines(path):
        yield parser.replay(number, line)


def read_one(path: FilePath, index: int | None) -> tuple[int, Replay]:
    """Game `index`, or the last, with its index. The lines before it are only counted."""
    count, found = 0, None
    for count, found in enumerate(read_lines(path), 1):  # noqa: B007
        if count - 1 == index:
            break
    if found is None:
        raise ValueError(f"{path} holds no games")
    if index is not None and index >= count:
        raise ValueError(f"{path} has no game {index}; its games are numbered 0 to {count - 1}")
    return count - 1, Parser(path).replay(*found)


class EncodedReplay(NamedTuple):
    """A checked replay with its actions as indices."""

    number: int  # of the game in its file
    game: Game
    seed: int
    setup: dict[str, Any] | None
    players: tuple[str, ...]
    actions: bytes  # an int16 for each, since bytes are joined faster than arrays are filled
    steps: int  # the number of actions
    end: str
    offender: int | None
    winners: list[int]  # which may be shared with other replays
    digest: str


def encoded(number: int, game: Game, replay: Replay) -> EncodedReplay:
    indices = map(rulebook_of(game).action_numbers.__getitem__, replay.actions)
    actions = np.fromiter(indices, np.int16).tobytes()
    return EncodedReplay(
        *(number, game, replay.seed, replay.setup, tuple(replay.players), actions),
        *(len(replay.actions), replay.end, replay.offender, replay.winners, replay.digest),
    )


class _Head(NamedTuple):
    """What the replays of one game and one set of options share."""

    game: Game
    id: str
    options: dict[str, Any]
    actions: frozenset[str]


class Parser:
    """Turns the lines of one file into checked replays, in one spelling."""

    def __init__(self, path: FilePath) -> None:
        self._path = path
        self._heads = lru_cache(HEADS_KEPT)(_head)

    def replay(self, number: int, line: str) -> Replay:
        return self.game_and_replay(number, line)[1]

    def game_and_replay(self, number: int, line: str) -> tuple[Game, Replay]:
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

    def _parsed(self, line: str) -> tuple[Game, Replay]:
        if len(line) > MAX_VALUES and sum(map(line.count, ",[{")) > MAX_VALUES:
            raise ValueError(f"it is over the limit of {MAX_VALUES:,} values")
        if line.lstrip().startswith("["):
            raise ValueError("it is a JSON array, but each line is one game; try jq -c '.[]'")
        return self._whole(from_json(line))

    def checked(self, data: object) -> Replay:
        return self._whole(data)[1]

    def _whole(self, data: object) -> tuple[Game, Replay]:
        _check_versions(checks.mapping(data, "a replay"))
        entries = checks.keyed(data, (*_HEAD, *_TAIL, "setup", "offender"), "replay")
        _check_present(entries, (*_HEAD, *_TAIL))
        head = self._head_of(entries)
        return head.game, _replay(head, entries)

    def game_in(self, text: str) -> Game:
        """For JSON with only the format, the game and the options."""
        entries = checks.keyed(from_json(text), _HEAD, "replay")
        _check_present(entries, _HEAD)
        return self._head_of(entries).game

    def _head_of(self, entries: Mapping[str, Any]) -> _Head:
        text = json.dumps([entries[key] for key in _HEAD])
        if len(text) > MAX_HEAD:
            raise ValueError(f"the options are over the limit of {MAX_HEAD:,} characters")
        return self._heads(text)


def _check_present(entries: Mapping[str, Any], keys: Iterable[str]) -> None:
    if missing := [key for key in keys if key not in entries]:
        raise ValueError(f"the replay lacks {', '.join(missing)}")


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
            find(value)


def _head(text: str) -> _Head:
    version, name, options = json.loads(text)
    checks.integer(version, 1, FORMAT, "format")
    if not isinstance(name, str) or not re.search(r"_v[0-9]+$", checks.normal(name)):
        raise ValueError(f"game must be like 'super_tooth-v0', not {checks.show(name)}")
    known = ("num_players", "reward", "max_steps", "ruleset", *find(name).own_options)
    game = game_of(name, checks.keyed(options, known, "options"))
    return _Head(game, game.id, game.options, frozenset(game.actions))


def _replay(head: _Head, entries: Mapping[str, Any]) -> Replay:
    game = head.game
    players = game.num_players
    end = checks.choice(entries["end"], END_NAMES, "end")
    offender, setup = entries.get("offender"), entries.get("setup")
    if end == "forfeit":
        offender = checks.integer(offender, 0, players - 1, "offender")
    elif offender is not None:
        raise ValueError(f"only a forfeit has an offender, and this end is {end!r}")
    winners = checks.items(entries["winners"], "winners", players)
    return Replay(
        game=head.id,
        options=head.options,
        seed=checks.integer(entries["seed"], 0, SEED_LIMIT - 1, "seed"),
        setup=None if setup is None else rulebook_of(game).checked_setup(setup) or None,
        players=_players(entries["players"], players),
        actions=_actions(entries["actions"], game, head.actions),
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


def _actions(value: object, game: Game, known: frozenset[str]) -> list[str]:
    names = checks.items(value, "actions (at most max_steps)", game.max_steps)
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
