"""The benchmark of the reduced edge, at toy size."""

import pytest

from benchmarks import variance
from tests.benchmarks.reading import median, tables

pytestmark = pytest.mark.slow


def test_a_strong_agent_s_edge_is_found_with_less_variance(capsys, monkeypatch):
    monkeypatch.setattr(variance, "GAMES", {"very_bad_lands": "Very Bad Lands"})
    monkeypatch.setattr(variance, "PLAYERS", [2])
    monkeypatch.setattr(variance, "AGENTS", ["pretrained"])
    variance.main(["--games", "20", "--trials", "100", "--scale", "0.025"])
    [[[*_, truth, reduced, ratio, coverage, _, _]]] = tables(capsys)
    assert median(reduced) == pytest.approx(float(truth), abs=5)
    assert float(ratio) > 4
    assert float(coverage) > 90
