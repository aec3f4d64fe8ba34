"""Reading text however it was saved, and writing files whole or not at all."""

import io
import json
import os
import secrets
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dinocards._core import checks

FilePath = str | os.PathLike[str]


def as_text(stream: Any) -> io.TextIOWrapper:
    """Decode a buffered binary stream as UTF-8, 16 or 32. Pass what is read to `repaired`."""
    encoding = json.detect_encoding(stream.peek(4)[:4])
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return io.TextIOWrapper(stream, encoding=encoding, errors=errors)


def repaired(text: str) -> str:
    """Text that was not UTF-8 is Windows-1252."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return text.encode(errors="surrogateescape").decode("cp1252", errors="replace")
    return text


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) < len(pairs):
        twin = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {checks.show(twin)} is there twice")
    return entries


def _number(text: str) -> int | float:
    number = float(text)
    return int(number) if number.is_integer() else number


# Unlike `json.loads`, this refuses a key that is there twice, and reads 3.0 as the 3 it was
# before a data frame had it.
from_json = json.JSONDecoder(object_pairs_hook=_without_twins, parse_float=_number).decode


def already_there(path: FilePath) -> FileExistsError:
    return FileExistsError(f"{path} exists; choose another name, or pass --force to replace it")


def is_stream(path: FilePath) -> bool:
    """Whether it is a device or a pipe, which is written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def check_output(path: FilePath, *, overwrite: bool, source: FilePath | None = None) -> None:
    """Refuse a path that cannot or may not be written, before any work is done for it."""
    if not Path(path).resolve().parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {Path(path).parent} is missing")
    if Path(path).is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if os.path.isfile(path):
        if source is not None and os.path.exists(source) and os.path.samefile(path, source):
            raise FileExistsError(f"{path} is the file being read; choose another name")
        if not overwrite:
            raise already_there(path)


@contextmanager
def replacing(path: FilePath, *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` only if the block succeeds."""
    check_output(path, overwrite=overwrite)
    if is_stream(path):
        yield Path(path)
        return
    target = Path(path).resolve()
    # The name keeps its ending, by which writers choose a format.
    scratch = target.with_name(f".partial-{secrets.token_hex(4)}-{Path(path).name[-50:]}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        check_output(path, overwrite=overwrite)  # it may have appeared meanwhile
        with suppress(OSError):
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        if str(error.filename) == str(scratch):
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()
