"""A file that takes lines as they come, and has them in the arena's order once that is over."""

from contextlib import ExitStack
from itertools import islice
from tempfile import TemporaryFile
from typing import Any, Self

import numpy as np

from dinocards._util.arrays import Indices
from dinocards._util.files import FilePath, replacing
from dinocards._util.text import or_windows
from dinocards.replays._reading import lines
from dinocards.replays._writing import Recorder

_LINES_AT_ONCE = 256


class LineFile:
    """Lines are numbered from 0, without blank ones. While they come in order, none is kept."""

    def __init__(self, path: FilePath, earlier: int | None) -> None:
        """`earlier` is the number of whole lines in a file that is resumed."""
        self._path, self.count = path, earlier or 0
        self._open = ExitStack()
        self._recorder: Recorder | None = None
        self._in_place = 0
        self._misplaced: list[Indices] = []
        if earlier is None:
            self._recorder = self._open.enter_context(Recorder(path, overwrite=True))

    def keep_only(self, numbers: Indices) -> None:
        """Before anything is added. The file may have been torn, or saved in another encoding."""
        self._rewrite(numbers)
        self._recorder = self._open.enter_context(Recorder(self._path, overwrite=True, append=True))

    def add(self, text: str, count: int) -> Indices:
        """Returns the numbers of these lines."""
        if self._recorder is None:
            self.keep_only(np.arange(self.count))
        assert self._recorder is not None
        self._recorder.add_lines(text, count)
        self.count += count
        return np.arange(self.count - count, self.count)

    def place(self, numbers: Indices) -> None:
        """These lines come next in the finished file."""
        if self._misplaced or (numbers != self._in_place + np.arange(len(numbers))).any():
            self._misplaced.append(numbers)
        else:
            self._in_place += len(numbers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._open.__exit__(*error)
        if error[0] is None and self._misplaced:
            self._rewrite(np.concatenate([np.arange(self._in_place), *self._misplaced]))

    def _rewrite(self, numbers: Indices) -> None:
        """Through an unzipped copy, in which any line can be found."""
        with (
            replacing(self._path) as scratch,
            TemporaryFile(dir=scratch.parent) as copy,
            Recorder(scratch, overwrite=True) as recorder,
        ):
            texts = (or_windows(text).strip("\ufeff \t\n") for _, text in lines(self._path))
            sizes = (copy.write(f"{text}\n".encode()) for text in islice(texts, self.count))
            starts = np.append(0, np.fromiter(sizes, np.int64, self.count).cumsum())
            for first in range(0, len(numbers), _LINES_AT_ONCE):
                some = []
                for start in starts[numbers[first : first + _LINES_AT_ONCE]].tolist():
                    copy.seek(start)
                    some.append(copy.readline())
                recorder.add_lines(b"".join(some).decode(), len(some))
        self.count = len(numbers)
