"""Text in columns."""

from dinocards._util.words import aligned


def test_cells_are_aligned_as_they_are_written():
    rows = [["007", "+1.50", ""], ["1e3", " 2", "x"]]
    assert aligned(rows, "lrl").split("\n") == ["007  +1.50", "1e3      2  x"]
