"""Output files: one writer at a time, nothing left behind, and errors that name them."""

import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import filelock
import pytest

from dinocards._util.files import claimed, expanded, replacing

WRITER = """
import sys
from dinocards._util.files import replacing

with replacing(sys.argv[1]) as scratch:
    scratch.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


def write(path, text):
    with replacing(path) as scratch:
        scratch.write_text(text)


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
def test_a_writer_keeps_others_out_only_while_it_lives(tmp_path, how):
    path, number = tmp_path / "out", getattr(signal, how)
    path.write_text("old")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, path], **pipes) as writer:
        assert writer.stdout.readline()
        with pytest.raises(FileExistsError, match=r"another run is writing .*out"):
            write(path, "rival")
        writer.send_signal(number)
        assert writer.wait(60) == -number
    assert path.read_text() == "old"
    assert (os.listdir(tmp_path) == ["out"]) == (how == "SIGTERM")
    write(path, "new")
    assert contents(tmp_path) == {"out": "new"}


def test_a_claim_outlasts_its_holder_s_writes_and_covers_one_file(tmp_path):
    with claimed(tmp_path / "a", overwrite=True), ThreadPoolExecutor(1) as other:
        write(tmp_path / "a", "ours")
        other.submit(write, tmp_path / "b", "theirs").result()
        with pytest.raises(FileExistsError, match="another run"):
            other.submit(write, tmp_path / "a", "theirs").result()
    assert contents(tmp_path) == {"a": "ours", "b": "theirs"}


def test_a_disk_without_locks_can_be_written_to(tmp_path, monkeypatch):
    def refuse(lock):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    write(tmp_path / "out", "new")
    assert contents(tmp_path) == {"out": "new"}


def test_the_longest_name_has_room_for_its_lock_and_scratch(tmp_path):
    write(tmp_path / ("x" * 255), "new")
    assert contents(tmp_path) == {"x" * 255: "new"}


def test_a_tilde_that_names_nobody_is_part_of_the_name():
    assert str(expanded("~no such user.csv")) == "~no such user.csv"
