"""The comparison with an earlier commit, at toy size."""

from contextlib import nullcontext

import pytest

from benchmarks import release
from tests.helpers import printed_cells


@pytest.mark.slow
def test_every_path_gets_a_ratio_for_each_game(capfd):
    release.main([str(release.ROOT), "--rounds", "2", "--seconds", "0", "--games", "40"])
    rows = printed_cells(capfd)[2:]
    assert [row[0] for row in rows] == list(release.PATHS)
    assert all(float(row[1]) > 0 < float(row[3]) for row in rows)


def test_a_ratio_is_this_checkout_s_speed_over_the_earlier_one_s(capsys, monkeypatch, tmp_path):
    speeds = {release.ROOT: 6, tmp_path.resolve(): 2}
    monkeypatch.setattr(release, "_worker", lambda checkout, games: nullcontext(checkout))
    monkeypatch.setattr(release, "_rate", lambda checkout, **what: speeds[checkout])
    release.main([str(tmp_path), "--only", "AEC"])
    rows = capsys.readouterr().out.splitlines()[2:]
    assert rows == ["| AEC env | 3.00 | 3.00 to 3.00 | 3.00 | 3.00 to 3.00 |"]
