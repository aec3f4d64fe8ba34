"""Whatever the readers accept is played by kernels with their bounds checks on."""

import json
from pathlib import Path

import pytest

from tests.helpers import python

pytestmark = pytest.mark.slow


def test_damaged_input_is_refused_or_playable(monkeypatch):
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    done = python("-m", "tests.fuzzing", 0, 40, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["bounds_checked"]
    assert len(report["counts"]) == 12  # each reader of each game both accepted and refused
    assert min(report["counts"].values()) >= 5
