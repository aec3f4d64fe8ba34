"""Text that is easily taken for another encoding."""

import io

import pytest

from dinocards._util.text import as_text, or_windows


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        pytest.param('"é" = 9\n# Zoë\n', "utf-8", id="UTF-8 that would pass for Windows-1252"),
        pytest.param('"½" = 9\n# ½\n', "utf-8", id="UTF-8 without a letter"),
        pytest.param("JOSÉ\u2019S and Zoë\n", "cp1252", id="Windows-1252 that is partly UTF-8"),
        pytest.param("# VOILÀ\n", "cp1252", id="Windows-1252 that ends like Java's null"),
        pytest.param("# 恐竜\n", "utf-16-le", id="UTF-16 without a mark"),
    ],
)
def test_text_is_read_as_it_was_written(text, encoding):
    stream = io.BufferedReader(io.BytesIO(text.encode(encoding)))
    assert or_windows(as_text(stream).read()) == text
