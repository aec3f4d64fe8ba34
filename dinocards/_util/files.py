"""Output files: checked before any work is done, and written whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from dinocards._util import checks

FilePath = str | os.PathLike[str]
SCRATCH_PREFIX = ".partial-"


def already_there(path: FilePath) -> FileExistsError:
    return FileExistsError(
        f"{path} exists; choose another name, or replace it with --force (overwrite=True)"
    )


def is_stream(path: FilePath) -> bool:
    """Whether it is a device or a pipe, which is written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def check_outputs(*paths: FilePath | None, overwrite: bool, source: FilePath | None = None) -> None:
    """Refuse paths that cannot or may not be written. None is an output that is not wanted."""
    taken = set()
    for path in paths:
        if path is None:
            continue
        if not isinstance(path, str | os.PathLike):
            raise ValueError(f"an output file must be given as a path, not {checks.show(path)}")
        target = Path(path).resolve()
        if target in taken:
            raise ValueError(f"{path} is named for two outputs; give each a file of its own")
        taken.add(target)
        if not target.parent.is_dir():
            raise FileNotFoundError(
                f"cannot write {path}: the folder {Path(path).parent} is missing"
            )
        if target.is_dir():
            raise IsADirectoryError(f"cannot write {path}: it is a folder")
        if target.is_file():
            if source is not None and os.path.exists(source) and target.samefile(source):
                raise FileExistsError(f"{path} is the file being read; choose another name")
            if not overwrite:
                raise already_there(path)


@contextmanager
def replacing(path: FilePath, *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a scratch file of the same name, which takes its place if the block succeeds."""
    check_outputs(path, overwrite=overwrite)
    if is_stream(path):
        yield Path(path)
        return
    target = Path(path).resolve()
    try:
        with TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=target.parent) as folder:
            scratch = Path(folder, Path(path).name)
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            check_outputs(path, overwrite=overwrite)  # it may have appeared meanwhile
            with suppress(OSError):  # there is no old file, or the disk knows no permissions
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as error:
        if SCRATCH_PREFIX in str(error.filename):
            error.filename = os.fspath(path)
        raise
