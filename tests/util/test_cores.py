"""How many cores a process may use."""

import os

import pytest

from dinocards._util import cores


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["max 100000\n"], 8),
        (["250000 100000\n"], 2),
        (["50000 100000\n"], 1),
        (["3200000 100000\n"], 8),
        (["-1\n", "100000\n"], 8),
        (["300000\n", "100000\n"], 3),
    ],
)
def test_a_container_s_quota_limits_the_cores(tmp_path, monkeypatch, texts, expected):
    files = [tmp_path / str(number) for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(cores, "_QUOTAS", ([tmp_path / "missing"], files))
    assert cores.usable_cores() == cores.checked_threads(None) == expected
