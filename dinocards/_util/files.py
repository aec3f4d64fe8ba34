"""Output files: checked before any work, held by one run, and written whole or not at all."""

import errno
import hashlib
import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from dinocards._util import checks
from dinocards._util.signals import tidy_sigterm

FilePath = str | os.PathLike[str]
_CODE = (".py", ".pyc", ".pyd", ".so")
_SCRATCH_PREFIX = ".partial-"
# The system names no file in these. Windows reports a closed pipe as EINVAL.
_FAILED_WRITES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EPIPE, errno.EINVAL)


def expanded(path: FilePath) -> Path:
    """A shell leaves the tilde in `--out=~/x`. Unlike Path's own, this lets `~draft` be a name."""
    return Path(os.path.expanduser(os.fsdecode(path)))


def is_standard_output(path: FilePath) -> bool:
    try:
        file = os.stat(expanded(path))
        return os.path.samestat(file, os.fstat(1)) and Path(path) != Path(os.devnull)
    except OSError:
        return False


def is_stream(path: FilePath) -> bool:
    """Whether it is a device, a pipe or standard output, which is added to and never replaced."""
    file = expanded(path)
    return (file.exists() and not file.is_file() and not file.is_dir()) or is_standard_output(path)


def check_outputs(
    *paths: FilePath | None, overwrite: bool, sources: Collection[FilePath] = ()
) -> None:
    """Refuse paths that cannot or may not be written. None is an output that is not wanted."""
    taken = set()
    for path in paths:
        if path is None:
            continue
        if not isinstance(path, str | os.PathLike):
            raise ValueError(f"an output file must be given as a path, not {checks.show(path)}")
        target = expanded(path).resolve()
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
            read = map(expanded, [*sources, *(_loaded_code() if target.suffix in _CODE else ())])
            if any(map(target.samefile, filter(os.path.exists, read))):
                raise FileExistsError(f"{path} is the file being read; choose another name")
            if not overwrite and not is_stream(path):
                raise FileExistsError(
                    f"{path} exists; choose another name, or replace it with --force "
                    "(overwrite=True)"
                )


def _loaded_code() -> list[str]:
    files = (getattr(each, "__dict__", {}).get("__file__") for each in [*sys.modules.values()])
    return [file for file in files if isinstance(file, str)]


@contextmanager
def claimed(
    *paths: FilePath | None, overwrite: bool, sources: Collection[FilePath] = ()
) -> Iterator[None]:
    """`check_outputs`, and keep other runs and threads off these files until the block ends."""
    check_outputs(*paths, overwrite=True, sources=sources)
    with ExitStack() as stack:
        for path in paths:
            if path is not None and not is_stream(path):
                stack.enter_context(tidy_sigterm())
                stack.enter_context(_locked(path))
        check_outputs(*paths, overwrite=overwrite)
        yield


@contextmanager
def _locked(path: FilePath) -> Iterator[None]:
    """The system lets go of the lock if the process is killed."""
    from filelock import FileLock, Timeout  # slow to import, and most programs write nothing

    file = _scratch_folder(path).with_suffix(".lock")
    lock = FileLock(file, timeout=0, is_singleton=True)  # so that its holder may claim it again
    try:
        lock.acquire()
    except Timeout:
        raise FileExistsError(
            f"another run is writing {path}; wait for it to end, or choose another name"
        ) from None
    except OSError:
        pass  # some shared disks have no locks, and any other fault will show in the write
    try:
        yield
    finally:
        if lock.lock_counter <= 1:
            with suppress(OSError):  # Windows refuses, and there filelock removes it
                file.unlink()
        lock.release()


def _scratch_folder(path: FilePath) -> Path:
    """Always the same, so that the next run clears what a killed one left."""
    target = expanded(path).resolve()
    digest = hashlib.sha256(os.fsencode(os.path.normcase(target.name))).hexdigest()
    return target.parent / f"{_SCRATCH_PREFIX}{digest[:16]}"


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    """A write that fails in the block names this file, and not its scratch copy or nothing."""
    try:
        yield
    except OSError as error:
        nameless = error.filename is None and error.errno in _FAILED_WRITES
        if nameless or _SCRATCH_PREFIX in str(error.filename):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


@contextmanager
def replacing(path: FilePath, *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a scratch file of the same name, which takes its place if the block succeeds.

    A stream is yielded itself, so open either for appending.
    """
    with claimed(path, overwrite=overwrite), naming(path):
        if is_stream(path):
            yield expanded(path)
            return
        target, folder = expanded(path).resolve(), _scratch_folder(path)
        shutil.rmtree(folder, ignore_errors=True)
        try:
            folder.mkdir()
            scratch = folder / Path(path).name
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            check_outputs(path, overwrite=overwrite)  # another program may have made it meanwhile
            with suppress(OSError):  # there is no old file, or the disk knows no permissions
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
