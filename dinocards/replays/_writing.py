"""Writing replay files: all at once, or as games finish."""

import zlib
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._core.batch import REPLAY_FORMAT as FORMAT
from dinocards._core.batch import Batch, Game, Replay, ended_in, rulebook_of
from dinocards._core.recording import digests_of
from dinocards._kit.states import END_NAMES, States, joined
from dinocards._util import checks
from dinocards._util.files import FilePath, claimed, expanded, is_stream, naming, replacing
from dinocards._util.json_columns import (
    NULL,
    Column,
    Vocabulary,
    compact,
    integers,
    lines,
    objects,
    set_bits,
    verbatim,
)
from dinocards.replays._reading import MAX_LINE, Parser

_KEYS_OF_A_FORFEIT = (
    *("format", "game", "options", "seed", "setup", "players", "actions", "end", "offender"),
    *("winners", "digest"),
)
_KEYS = tuple(key for key in _KEYS_OF_A_FORFEIT if key != "offender")
_GAMES_PER_WRITE = 256
# Level 3 takes a quarter longer, and 1 gives larger files in no less time. Lines have so few
# distinct words that half the usual memory serves, and is faster.
_GZIP: dict[str, Any] = {"level": 2, "memLevel": 7, "wbits": 16 + zlib.MAX_WBITS}
# A backlog is written at the first of these limits.
BACKLOG_GAMES = 2048
BACKLOG_STEPS = 64
_ENDS = Vocabulary(END_NAMES)


def write(path: FilePath, replays: Iterable[Replay], *, overwrite: bool = False) -> int:
    """Store the replays and return their number. The file is written whole or not at all.

    An existing file is replaced only with `overwrite`.
    """
    overwrite = checks.boolean(overwrite, "overwrite")
    parser = Parser(path)

    def checked(replay: object) -> Replay:
        """What is written can be read back."""
        if not isinstance(replay, Replay):
            raise ValueError(f"only Replay objects can be written, not {checks.show(replay)}")
        try:
            return parser.checked(vars(replay))
        except TypeError as error:
            raise ValueError(f"a replay's options must be plain data: {error}") from None

    remaining = map(checked, [replays] if isinstance(replays, Replay) else replays)
    with (
        replacing(path, overwrite=overwrite) as scratch,
        Recorder(scratch, overwrite=True) as recorder,
    ):
        while some := list(islice(remaining, _GAMES_PER_WRITE)):
            recorder.add(some)
    return recorder.count


def line_of(replay: Replay) -> str:
    keys = _KEYS if replay.offender is None else _KEYS_OF_A_FORFEIT
    return compact({key: getattr(replay, key) for key in keys}) + "\n"


class Recorder:
    """A file that grows by whole games, so that an interrupted run leaves it readable.

    A run that fails before its first game leaves things as they were.
    """

    def __init__(self, path: FilePath, *, overwrite: bool = False, append: bool = False) -> None:
        with ExitStack() as stack:
            stack.enter_context(claimed(path, overwrite=overwrite))
            self._is_new, self._is_stream = not expanded(path).exists(), is_stream(path)
            self._file = stack.enter_context(expanded(path).open("ab", buffering=0))
            self._held = stack.pop_all()
        self._path = path
        self._zipped = Path(path).suffix.lower() == ".gz"
        self._size = self._file.tell() if append else 0
        self.count = 0

    def add(self, replays: list[Replay]) -> None:
        self.add_lines("".join(map(line_of, replays)), len(replays))

    def add_lines(self, text: str, count: int) -> None:
        if len(text) > MAX_LINE and max(map(len, text.splitlines(keepends=True))) > MAX_LINE:
            raise ValueError(f"a game is over the limit of {MAX_LINE:,} characters in a replay")
        data = text.encode()
        if self._zipped:
            member = zlib.compressobj(**_GZIP)  # which is whole by itself
            data = member.compress(data) + member.flush()
        unwritten = memoryview(data)
        with naming(self._path):
            if not self.count:
                self._keep_only_our_games()
            try:
                while unwritten:
                    unwritten = unwritten[self._file.write(unwritten) :]
            except BaseException:
                self._keep_only_our_games()
                raise
        self._size += len(data)
        self.count += count

    def _keep_only_our_games(self) -> None:
        if not self._is_stream:
            self._file.truncate(self._size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        with naming(self._path), self._held:  # a shared disk may fail only on closing
            if error is None:
                self._keep_only_our_games()
            elif self._is_new and not self.count:
                self._file.close()
                expanded(self._path).resolve().unlink(missing_ok=True)


class Backlog:
    """Ended games on their way to a recorder, since many are encoded faster than few.

    They have the same players, and no setups or forfeits. Leaving the block writes the rest.
    """

    def __init__(self, recorder: Recorder, game: Game, players: Sequence[str]) -> None:
        self._recorder, self._book = recorder, rulebook_of(game)
        head = {"format": FORMAT, "game": game.id, "options": game.options}
        self._head: dict[str, Column] = {key: [compact(value)] for key, value in head.items()}
        self._players, self._action_names = compact(players), Vocabulary(game.actions)
        self._waiting: list[tuple[States, NDArray[np.int16]]] = []  # with actions, game by game
        self._games = self._steps = 0

    def after_step(self, batch: Batch) -> None:
        """Take on the games that the step ended."""
        if (ended := ended_in(batch)) is not None:
            states, recording = ended.engine().states(), ended.recording
            assert recording is not None
            self._waiting.append((states, recording.played(states.games["steps"])))
            self._games += len(states.games)
        self._steps += bool(self._waiting)
        if self._games >= BACKLOG_GAMES or self._steps >= BACKLOG_STEPS:
            self.write()

    def write(self) -> None:
        # Emptied first, so that no game is written twice after Ctrl-C.
        waiting, count = self._waiting, self._games
        self._waiting, self._games, self._steps = [], 0, 0
        if waiting:
            states, actions = zip(*waiting, strict=True)
            replays = self._replays(joined(states), np.concatenate(actions))
            self._recorder.add_lines(lines(replays, count), count)

    def _replays(self, states: States, actions: NDArray[np.int16]) -> Column:
        """What `line_of` gives for their replays."""
        games = states.games
        return objects(
            {
                **self._head,
                "seed": integers(games["seed"]),
                "setup": NULL,
                "players": [self._players],
                "actions": self._action_names.runs(actions, games["steps"]),
                "end": _ENDS.each(games["end"]),
                "winners": set_bits(games["winners"], self._book.num_players),
                "digest": ['"', *verbatim(digests_of(self._book, states)), '"'],
            }
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.write()
