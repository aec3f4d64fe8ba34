"""Files of lines, gzipped or not: read within limits, and written so that a stop does no harm."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dinocards._util.files import FilePath, claimed, expanded, is_stream, naming, replacing
from dinocards._util.text import as_text, or_windows

MAX_LINE = 2**24  # characters
MAX_BLANK = 100_000  # characters of blank lines in a row
MAX_EXPANSION = 400  # of a gzipped file, once it has given EXPANSION_GRACE characters
EXPANSION_GRACE = 2**26
_GZIP_MAGIC = b"\x1f\x8b"
# Level 3 takes a quarter longer, and 1 gives larger files in no less time. Lines have so few
# distinct words that half the usual memory serves, and is faster.
_GZIP: dict[str, Any] = {"level": 2, "memLevel": 7, "wbits": 16 + zlib.MAX_WBITS}
_LINES_AT_ONCE = 256

LineNumbers = NDArray[np.int64]


class CutOffError(ValueError):
    """A file that ends in the middle of a line."""


def read_lines(path: FilePath) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each with its number, counted from 1."""
    number = blank = characters = 0
    allowed = EXPANSION_GRACE
    with open(expanded(path), "rb") as raw:
        # Not xopen: it trusts a file's name, and drops whole lines before a cut.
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


class LineWriter:
    """A file that grows by whole lines, so that an interrupted run leaves it readable.

    A run that fails before its first line leaves things as they were.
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

    def write(self, text: str, count: int) -> None:
        """`text` is `count` lines, each with its line end."""
        self.write_encoded(self.encoded(text), count)

    def encoded(self, text: str) -> bytes:
        """What the file is to hold of these lines. Any thread may ask."""
        if len(text) > MAX_LINE and max(map(len, text.splitlines(keepends=True))) > MAX_LINE:
            raise ValueError(f"a line would be over the limit of {MAX_LINE:,} characters")
        data = text.encode()
        if self._zipped:
            member = zlib.compressobj(**_GZIP)  # which is whole by itself
            data = member.compress(data) + member.flush()
        return data

    def write_encoded(self, data: bytes, count: int) -> None:
        unwritten = memoryview(data)
        with naming(self._path):
            if not self.count:
                self._drop_the_rest()
            try:
                while unwritten:
                    unwritten = unwritten[self._file.write(unwritten) :]
            except BaseException:
                self._drop_the_rest()
                raise
        self._size += len(data)
        self.count += count

    def _drop_the_rest(self) -> None:
        """Of the file: what it held before it was replaced, or half of a write that failed."""
        if not self._is_stream:
            self._file.truncate(self._size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        with naming(self._path), self._held:  # a shared disk may fail only on closing
            if error is None:
                self._drop_the_rest()
            elif self._is_new and not self.count:
                self._file.close()
                expanded(self._path).resolve().unlink(missing_ok=True)


class OrderedLineWriter:
    """Writes lines as they come, and on leaving the block puts them in the order given to `place`.

    Lines are numbered from 0, without blank ones. While they come in order, no number is kept.
    """

    def __init__(self, path: FilePath, earlier: int | None) -> None:
        """`earlier` is the number of whole lines in a file that is resumed."""
        self._path, self.count = path, earlier or 0
        self._open = ExitStack()
        self._writer: LineWriter | None = None
        self._in_place = 0
        self._misplaced: list[LineNumbers] = []
        if earlier is None:
            self._writer = self._open.enter_context(LineWriter(path, overwrite=True))

    def keep_only(self, numbers: LineNumbers) -> None:
        """Before anything is written. The file may have been torn, or saved in another encoding."""
        self._rewrite(numbers)
        self._writer = self._open.enter_context(LineWriter(self._path, overwrite=True, append=True))

    def write(self, text: str, count: int) -> LineNumbers:
        """Returns the numbers of these lines."""
        if self._writer is None:
            self.keep_only(np.arange(self.count))
        assert self._writer is not None
        self._writer.write(text, count)
        self.count += count
        return np.arange(self.count - count, self.count)

    def place(self, numbers: LineNumbers) -> None:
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

    def _rewrite(self, numbers: LineNumbers) -> None:
        """Through an unzipped copy, in which any line can be found."""
        with (
            replacing(self._path) as scratch,
            TemporaryFile(dir=scratch.parent) as copy,
            LineWriter(scratch, overwrite=True) as writer,
        ):
            texts = (or_windows(text).strip("\ufeff \t\n") for _, text in read_lines(self._path))
            sizes = (copy.write(f"{text}\n".encode()) for text in islice(texts, self.count))
            starts = np.append(0, np.fromiter(sizes, np.int64, self.count).cumsum())
            for first in range(0, len(numbers), _LINES_AT_ONCE):
                some = []
                for start in starts[numbers[first : first + _LINES_AT_ONCE]].tolist():
                    copy.seek(start)
                    some.append(copy.readline())
                writer.write(b"".join(some).decode(), len(some))
        self.count = len(numbers)
