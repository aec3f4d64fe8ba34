"""The comparison with an earlier commit, at toy size."""

import shutil

import pytest

from benchmarks import release
from tests.helpers import printed_cells

SLOWER = """
import time as _time

_step = Batch.step
Batch.step = lambda *given: _time.sleep(0.005) or _step(*given)
"""


@pytest.mark.slow
def test_every_path_gets_a_ratio_for_each_game(capfd):
    release.main([str(release.ROOT), "--rounds", "2", "--seconds", "0", "--games", "40"])
    rows = printed_cells(capfd)[2:]
    assert [row[0] for row in rows] == list(release.PATHS)
    assert all(float(row[1]) > 0 < float(row[3]) for row in rows)


@pytest.mark.slow
def test_a_ratio_is_this_checkout_s_speed_over_the_earlier_one_s(capfd, tmp_path):
    copy = shutil.copytree(release.ROOT / "dinocards", tmp_path / "dinocards")
    with (copy / "__init__.py").open("a", encoding="utf-8") as file:
        file.write(SLOWER)
    release.main([str(tmp_path), "--only", "Batch of 1, random", "--rounds", "7"])
    ((path, very_bad_lands, _, super_tooth, _),) = printed_cells(capfd)[2:]
    assert path == "Batch of 1, random"
    assert float(very_bad_lands) > 10 < float(super_tooth)


def test_a_folder_without_the_library_is_refused(capsys, tmp_path):
    with pytest.raises(SystemExit):
        release.main([str(tmp_path)])
    assert "holds no `dinocards`" in capsys.readouterr().err
