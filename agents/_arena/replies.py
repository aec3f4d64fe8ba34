"""The replies of language models in an arena: their numbers, and a file with a line for each."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from dinocards import Agent
from dinocards._util import checks
from dinocards._util.arrays import Indices
from dinocards._util.files import FilePath, expanded
from dinocards._util.lines import LineWriter, OrderedLineWriter, read_lines
from dinocards._util.text import from_json, or_windows
from dinocards.agents._arena.resuming import EarlierGames
from dinocards.agents._arena.schedule import GameKey, Match
from dinocards.agents._text import Exchange, Replies, TextAgent

MAX_REPLY = 100_000  # characters that are kept, from its end
Line = dict[str, Any]
_ENDINGS = ("", ".jsonl", ".gz", ".jsonl.gz")


def _stem(record: FilePath) -> str:
    return re.sub(r"(\.jsonl)?(\.gz)?$", "", expanded(record).name, flags=re.IGNORECASE)


def replies_beside(record: FilePath) -> Path:
    return expanded(record).with_name(f"{_stem(record)}.replies.jsonl")


def check_not_shared(record: FilePath) -> None:
    """Before replies are removed: a.jsonl and a.jsonl.gz have the same file for theirs."""
    for ending in _ENDINGS:
        other = expanded(record).with_name(_stem(record) + ending or "_")
        if other.is_file() and not (expanded(record).exists() and other.samefile(expanded(record))):
            raise FileExistsError(
                f"{replies_beside(record)} may hold the replies of {other}; choose another "
                "name, or move that recording"
            )


class ReplyLog:
    """A game's replies count once the game is over, as only such a game is recorded."""

    def __init__(self, players: Mapping[str, Agent], with_prompts: bool) -> None:
        self.models = {name: a for name, a in players.items() if isinstance(a, TextAgent)}
        self.replies = dict.fromkeys(self.models, Replies())
        self.is_untidy = False
        self._with_prompts = with_prompts
        self._pending: dict[int, list[Line]] = defaultdict(list)  # by slot
        self._file: OrderedLineWriter | None = None
        self._earlier: int | None = None  # whole lines in a file that is resumed
        self._numbers: dict[GameKey, list[int]] = defaultdict(list)  # of each game's lines
        self._unrecorded: list[str] = []

    @contextmanager
    def listening(self, match: Match) -> Iterator[None]:
        def note(exchange: Exchange) -> None:
            slot, seat, attempt, prompt, reply, action, fallback = exchange
            batch, players = match.batch, match.players(slot)
            line = {"seed": int(batch.seeds[slot]), "players": players, "against": match.pair[1]}
            line |= {"step": int(batch.steps[slot]), "seat": seat, "agent": players[seat]}
            line |= {"attempt": attempt, "action": action, "fallback": fallback}
            if self._with_prompts:
                line |= {"prompt": prompt, "reply": reply[-MAX_REPLY:]}
            self._pending[slot].append(line)

        for model in self.models.values():
            model.listener = note
        try:
            yield
        finally:
            for model in self.models.values():
                model.listener = None

    def opened(self, path: Path) -> OrderedLineWriter:
        self._path, self._file = path, OrderedLineWriter(path, self._earlier)
        return self._file

    def close(self, slots: Indices) -> None:
        """Count and write the replies in these games, which have ended."""
        if not self._pending:
            return
        ended = [line for slot in slots.tolist() for line in self._pending.pop(slot, ())]
        for line in ended:
            self._count(line)
        if ended and self._file is not None:
            numbers = self._file.write(
                "".join(f"{json.dumps(line)}\n" for line in ended), len(ended)
            )
            for line, number in zip(ended, numbers.tolist(), strict=True):
                self._numbers[_key(line)].append(number)

    def place(self, match: Match) -> None:
        if self._file is not None:
            numbers = [n for key in match.keys() for n in self._numbers.pop(key, ())]  # noqa: SIM118
            self._file.place(np.array(numbers, np.int64))

    def _count(self, line: Line) -> None:
        name = line["agent"]
        self.replies[name] = self.replies[name].plus(line["action"], bool(line["fallback"]))

    def resume(self, record: FilePath, earlier: EarlierGames) -> None:
        """Count the file's replies, if they are just those of the recorded games."""
        path, found, strays = replies_beside(record), defaultdict(list), set()
        asked = earlier.choices_of(self.models)
        self._kept: list[int] = []
        for number, (text, line) in enumerate(self._whole_lines(path)):
            if (key := _key(line)) in asked:
                found[key].append(line)
                self._numbers[key].append(len(self._kept))
                self._kept.append(number)
                self._count(line)
            else:
                strays.add(key)
                self._unrecorded.append(f"{or_windows(text).strip()}\n")
        if not earlier.are_of_this_arena(strays):
            raise ValueError(f"{path} has replies in games that this arena does not have")
        for key, moves in asked.items():
            if not _are_whole(found[key], moves):
                raise ValueError(
                    f"{path} lacks replies of the game with the seed {key[2]} in {record}, or has "
                    "others, so its counts would be wrong; restore that file, or record afresh"
                )
        if strays:
            check_not_shared(record)
        self.is_untidy |= bool(strays)
        self._earlier = len(self._kept) + len(self._unrecorded) if path.exists() else None

    def _whole_lines(self, path: Path) -> Iterator[tuple[str, Line]]:
        """Without their prompts and replies, which may be long."""
        for number, text in read_lines(path) if path.exists() else ():
            try:
                line = from_json(or_windows(text))
                checks.integer(line["seed"], 0, 2**53, "seed")
                checks.integer(line["step"], 0, 2**53, "step")
                hash(_key(line))
                if line["agent"] not in self.models:
                    raise ValueError(f"{checks.show(line['agent'])} is no language model here")
                line = line | {"action": line["action"], "fallback": bool(line["fallback"])}
            except (ValueError, TypeError, KeyError, RecursionError) as error:
                if isinstance(error, json.JSONDecodeError) and not text.endswith("\n"):
                    self.is_untidy = True  # a kill has torn the last write
                    return
                problem = checks.printable(str(error)[:200])
                raise ValueError(
                    f"{path}, line {number}: it is no reply here ({problem})"
                ) from None
            yield text, line | {"prompt": None, "reply": None}

    def tidy(self) -> None:
        """Replies to a game that was not recorded were paid for, so they move to a file apart."""
        if self._file is None or self._earlier is None:
            return
        if self._unrecorded:
            aside = self._path.with_suffix(".unrecorded.jsonl")
            with LineWriter(aside, overwrite=True, append=True) as writer:
                writer.write("".join(self._unrecorded), len(self._unrecorded))
        self._file.keep_only(np.array(self._kept, np.int64))


def _key(line: Line) -> GameKey:
    return line["against"], tuple(line["players"]), line["seed"]


def _are_whole(replies: list[Line], moves: dict[int, str]) -> bool:
    """Whether they are every attempt at these moves, once. Older files do not number attempts."""
    waiting, attempt = list(moves.items())[::-1], 1
    for line in replies:
        if not waiting or (line["step"], line.get("attempt", attempt)) != (waiting[-1][0], attempt):
            return False
        attempt += 1
        if line["action"] is not None or line["fallback"]:
            if line["action"] not in (None, waiting.pop()[1]):
                return False
            attempt = 1
    return not waiting
