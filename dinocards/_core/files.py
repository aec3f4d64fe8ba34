"""Reading text however it was saved, and writing files whole or not at all."""

import io
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` only if the block succeeds."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {Path(path).parent} is missing")
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if target.exists() and not target.is_file():
        yield target  # a device or a pipe, which must not be replaced
        return
    # The name keeps its ending, by which writers choose a format.
    scratch = target.with_name(f".partial-{secrets.token_hex(4)}-{Path(path).name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
