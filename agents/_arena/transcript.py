"""The replies of language models in an arena: their numbers, and a file with a line for each."""

import json
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from dinocards._core.agent import Agent
from dinocards._core.internals import dealer_of
from dinocards._kit.arrays import Indices
from dinocards._util.files import FilePath, expanded, replacing
from dinocards._util.text import from_json, or_windows
from dinocards.agents._arena.play import Sitting
from dinocards.agents._text import Exchange, TextAgent
from dinocards.replays._reading import lines

MAX_REPLY = 100_000  # characters that are kept, from its end
Line = dict[str, Any]


class Replies(NamedTuple):
    """What a language model answered in an arena."""

    replies: int
    unreadable: int  # of the replies
    decisions: int  # that it was asked about
    fallbacks: int  # of the decisions: those made at random


def transcript_beside(record: FilePath) -> Path:
    file = expanded(record)
    stem = re.sub(r"(\.jsonl)?(\.gz)?$", "", file.name, flags=re.IGNORECASE)
    return file.with_name(f"{stem}.replies.jsonl")


class Transcript:
    """A game's replies count once the game is over, as only such a game is recorded."""

    def __init__(self, players: Mapping[str, Agent], with_prompts: bool) -> None:
        self.models = {name: a for name, a in players.items() if isinstance(a, TextAgent)}
        self._with_prompts = with_prompts
        self._counts: dict[str, Counter[str]] = {name: Counter() for name in self.models}
        self._pending: dict[int, list[Line]] = defaultdict(list)  # by slot

    @contextmanager
    def listening(self, sitting: Sitting) -> Iterator[None]:
        def note(exchange: Exchange) -> None:
            slot, seat, prompt, reply, action, fallback = exchange
            engine, players = dealer_of(sitting.batch).engine, sitting.players(slot)
            line = {"seed": int(engine.seed[slot]), "players": players, "against": sitting.pair[1]}
            line |= {"step": int(engine.steps[slot]), "seat": seat, "agent": players[seat]}
            line |= {"action": action, "fallback": fallback}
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

    def closed(self, slots: Indices) -> list[str]:
        """Count the replies in these games, and give their lines."""
        ended = [line for slot in slots.tolist() for line in self._pending.pop(slot, ())]
        return [self._counted(line) for line in ended]

    def _counted(self, line: Line) -> str:
        unreadable, fallback = line["action"] is None, bool(line["fallback"])
        self._counts[line["agent"]].update(
            replies=1,
            unreadable=unreadable,
            decisions=fallback or not unreadable,
            fallbacks=fallback,
        )
        return json.dumps(line) + "\n"

    def resume(self, path: Path, recorded: Container[Any]) -> None:
        """Count what the file has of the recorded games, and take the rest out of it."""
        if not path.exists():
            warnings.warn(f"{path} is missing, so earlier replies are not counted", stacklevel=4)
            return
        with replacing(path) as scratch, scratch.open("a", encoding="ascii") as kept:
            for number, text in lines(path):
                try:
                    line = from_json(or_windows(text))
                    if (line["against"], tuple(line["players"]), line["seed"]) in recorded:
                        kept.write(self._counted(line))
                except (ValueError, TypeError, KeyError, RecursionError):
                    if text.endswith("\n"):  # else a kill has torn the last write
                        raise ValueError(f"{path}, line {number}: it is no reply here") from None

    def replies(self) -> dict[str, Replies]:
        return {
            name: Replies(*(int(counts[field]) for field in Replies._fields))
            for name, counts in self._counts.items()
        }
