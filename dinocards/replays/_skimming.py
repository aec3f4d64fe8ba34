"""Reading a file in order to play it again: many lines at a time, with actions as numbers.

Lines as we write them differ in little but their seed, actions, winners and digest, so the parser
checks all the rest once. Any other line, and any with a fault, is left to the parser whole.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dinocards._core.batch import Replay, rulebook_of, spec_of
from dinocards._kit.chance import SEED_LIMIT
from dinocards._util.files import FilePath
from dinocards._util.json_columns import compact
from dinocards._util.word_lists import UNKNOWN, WordList
from dinocards.replays._reading import Parser, lines

if TYPE_CHECKING:
    from dinocards._core.batch import Game

BLOCK = 2**18  # characters that are skimmed together, which is also the longest such line
_KEPT = 64  # models, and lists of actions
# What follows the options, for a game without a setup.
_TAIL = re.compile(
    r',"seed":(0|[1-9][0-9]{0,15}),"setup":null,"players":(\[[^]]*\]),"actions":\[(.*)\],'
    r'("end":"[a-z]{1,9}"(?:,"offender":[0-9])?),"winners":\[([0-9,]{0,19})\],'
    r'"digest":"([0-9a-f]{16})"\}\n',
    re.DOTALL,  # with which `.*` takes no time
)

Line = tuple[int, str]  # with its number


class Script(NamedTuple):
    """A checked replay, ready to be played. Its lists may be shared with others."""

    number: int  # of the game in its file
    game: "Game"
    seed: int
    setup: dict[str, Any] | None
    players: list[str]
    actions: NDArray[np.int16]
    end: str
    offender: int | None
    winners: list[int]
    digest: str


def script_of(number: int, game: "Game", replay: Replay) -> Script:
    numbers = map(rulebook_of(game).action_numbers.__getitem__, replay.actions)
    return Script(
        *(number, game, replay.seed, replay.setup, replay.players, np.fromiter(numbers, np.int16)),
        *(replay.end, replay.offender, replay.winners, replay.digest),
    )


def scripts(path: FilePath) -> Iterator[Script]:
    """The games that `read` gives, and then the same error."""
    skimmer, first = _Skimmer(path), 0
    for block in _blocks(path):
        yield from skimmer.scripts(first, block)
        first += len(block)


def _blocks(path: FilePath) -> Iterator[list[Line]]:
    block: list[Line] = []
    characters = 0
    try:
        for line in lines(path):
            block.append(line)
            characters += len(line[1])
            if characters >= BLOCK:
                yield block
                block, characters = [], 0
    except ValueError:
        yield block  # the whole lines come before the news of a broken one
        raise
    yield block


class _Model(NamedTuple):
    """What the parser makes of a line without its seed, actions, winners and digest."""

    game: "Game"
    replay: Replay
    action_names: WordList
    max_steps: int


class _Outline(NamedTuple):
    """A line that is sound, unless its actions are not."""

    model: _Model
    seed: int
    actions: str
    winners: list[int]
    digest: str


class _Skimmer:
    def __init__(self, path: FilePath) -> None:
        self._parser = Parser(path)
        self._model = lru_cache(_KEPT)(self._checked_model)
        self._action_names = lru_cache(_KEPT)(lambda names: WordList(list(map(compact, names))))

    def scripts(self, first: int, block: list[Line]) -> Iterator[Script]:
        outlines = [self._outline(text) for _, text in block]
        found = _actions(outlines)
        for row, outline in enumerate(outlines):
            actions = found.get(row)
            if outline and actions is not None and len(actions) <= outline.model.max_steps:
                (game, like, _, _), seed, _, winners, digest = outline
                yield Script(
                    *(first + row, game, seed, None, like.players, actions),
                    *(like.end, like.offender, winners, digest),
                )
            else:
                yield script_of(first + row, *self._parser.game_and_replay(*block[row]))

    def _outline(self, line: str) -> _Outline | None:
        if len(line) > BLOCK or not line.isascii():
            return None
        head = line[: line.find(',"seed":')]
        if not (parts := _TAIL.fullmatch(line, len(head))):
            return None
        digits, players, actions, end, seats, digest = parts.groups()
        if (model := self._model(head, players, end)) is None:
            return None
        seed, winners = int(digits), _winners(seats, len(model.replay.players))
        if seed >= SEED_LIMIT or winners is None:
            return None
        return _Outline(model, seed, actions, winners, digest)

    def _checked_model(self, head: str, players: str, end: str) -> _Model | None:
        line = (
            f'{head},"seed":0,"setup":null,"players":{players},"actions":[],{end},"winners":[],'
            f'"digest":"{0:016}"}}\n'
        )
        try:
            game, replay = self._parser.game_and_replay(0, line)
        except ValueError:
            return None
        return _Model(game, replay, self._action_names(game.actions), spec_of(game).max_steps)


@lru_cache(2048)
def _winners(text: str, players: int) -> list[int] | None:
    """None unless the text lists seats in ascending order."""
    seats = [seat for seat in range(players) if str(seat) in text]
    return seats if compact(seats) == f"[{text}]" else None


def _actions(outlines: list[_Outline | None]) -> dict[int, NDArray[np.int16]]:
    """By row, for the lines in which every action is spelt as we would."""
    groups: dict[WordList, dict[int, str]] = {}
    for row, outline in enumerate(outlines):
        if outline:
            groups.setdefault(outline.model.action_names, {})[row] = outline.actions
    found = {}
    for names, texts in groups.items():
        numbers, stops = names.find(list(texts.values()))
        all_known = UNKNOWN not in numbers
        for row, (start, stop) in zip(texts, pairwise([0, *stops.tolist()]), strict=True):
            if all_known or UNKNOWN not in numbers[start:stop]:
                found[row] = numbers[start:stop]
    return found
