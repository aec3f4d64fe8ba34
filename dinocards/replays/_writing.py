"""Writing replay files: all at once, or as games finish."""

import gzip
import json
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from typing import Self

from dinocards._core.replay import Replay
from dinocards._util import checks
from dinocards._util.files import FilePath, claimed, expanded, is_stream, naming, replacing
from dinocards.replays._reading import MAX_LINE, Parser

_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)
_KEYS_OF_A_FORFEIT = (
    *("format", "game", "options", "seed", "setup", "players", "actions", "end", "offender"),
    *("winners", "digest"),
)
_KEYS = tuple(key for key in _KEYS_OF_A_FORFEIT if key != "offender")
_GAMES_PER_WRITE = 256
_GZIP_LEVEL = 3  # higher levels take longer than playing and encoding the games


def write(path: FilePath, replays: Iterable[Replay]) -> int:
    """Store the replays and return their number. The file is replaced whole or not at all."""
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
    with replacing(path) as scratch, Recorder(scratch, overwrite=True) as recorder:
        while some := list(islice(remaining, _GAMES_PER_WRITE)):
            recorder.add(some)
    return recorder.count


def _line(replay: Replay) -> str:
    keys = _KEYS if replay.offender is None else _KEYS_OF_A_FORFEIT
    line = _ENCODER.encode({key: getattr(replay, key) for key in keys}) + "\n"
    if len(line) > MAX_LINE:
        raise ValueError(f"a game is over the limit of {MAX_LINE:,} characters in a replay")
    return line


class Recorder:
    """A file that grows by whole games, so that an interrupted run leaves it readable.

    A run that fails before its first game leaves things as they were.
    """

    def __init__(self, path: FilePath, *, overwrite: bool = False) -> None:
        with ExitStack() as stack:
            stack.enter_context(claimed(path, overwrite=overwrite))
            self._is_new, self._is_stream = not expanded(path).exists(), is_stream(path)
            self._file = stack.enter_context(expanded(path).open("ab", buffering=0))
            self._held = stack.pop_all()
        self._path = path
        self._zipped = Path(path).suffix.lower() == ".gz"
        self._size = 0
        self.count = 0

    def add(self, replays: list[Replay]) -> None:
        data = "".join(map(_line, replays)).encode()
        if self._zipped:
            data = gzip.compress(data, _GZIP_LEVEL, mtime=0)  # a member that is whole by itself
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
        self.count += len(replays)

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
