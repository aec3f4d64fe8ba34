"""The comparison with an earlier commit, at toy size."""

import pytest

from benchmarks import release


@pytest.mark.slow
def test_every_path_gets_a_ratio_for_each_game(capfd):
    release.main([str(release.ROOT), "--rounds", "2", "--seconds", "0"])
    rows = [line.strip("| ").split(" | ") for line in capfd.readouterr().out.splitlines()[2:]]
    assert [row[0] for row in rows] == list(release.PATHS)
    assert all(float(row[1]) > 0 < float(row[3]) for row in rows)
