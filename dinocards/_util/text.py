"""Reading text and JSON as editors and spreadsheets save them."""

import io
import json
from collections import Counter
from typing import Any

from dinocards._util import checks


def as_text(stream: Any) -> io.TextIOWrapper:
    """Decode a buffered binary stream as UTF-8, 16 or 32. Pass what is read to `or_windows`.

    A statistical detector will not do: it takes some short UTF-8 files for Windows-1252.
    """
    encoding = json.detect_encoding(stream.peek(4)[:4])
    return io.TextIOWrapper(stream, encoding, "surrogateescape" if "8" in encoding else "replace")


def or_windows(text: str) -> str:
    """Text from `as_text` that was not UTF-8 is Windows-1252.

    ftfy's `guess_bytes` will not do: it turns an À at the end of a file into a null character.
    """
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode(errors="surrogateescape").decode("cp1252", errors="replace")
    return text


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) < len(pairs):
        twin = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {checks.show(twin)} is there twice")
    return entries


def _number(text: str) -> int | float:
    number = float(text)
    return int(number) if number.is_integer() else number


# Unlike `json.loads`, this refuses a key that is there twice, and reads 3.0 as the 3 it was
# before a data frame had it.
from_json = json.JSONDecoder(object_pairs_hook=_without_twins, parse_float=_number).decode
