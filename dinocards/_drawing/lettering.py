"""Measuring, shortening and wrapping text, in the font that comes with Pillow."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

from PIL import ImageFont

_MEASURED_AT = 200
_BOLD_STRETCH = 1.07
_BEGUN_WORD = re.compile(r"[^\W_]{1,6}$")


@cache
def font(size: float) -> Any:
    face = ImageFont.load_default(size)
    if not isinstance(face, ImageFont.FreeTypeFont):
        raise ImportError("pictures need Pillow with FreeType, as in `pip install pillow`")
    return face


@lru_cache(maxsize=1024)
def _advance(char: str) -> float:
    if char.isascii():
        return font(_MEASURED_AT).getlength(char) / _MEASURED_AT
    if unicodedata.combining(char):
        return 0
    return 1.05 if unicodedata.east_asian_width(char) in "WF" else 0.65


@lru_cache(maxsize=4096)
def width_of(text: str, size: float, bold: bool = False) -> float:
    return sum(map(_advance, text)) * size * (_BOLD_STRETCH if bold else 1)


@lru_cache(maxsize=4096)
def shortened(text: str, size: float, room: float, bold: bool = False) -> str:
    """Cut from the middle, as names that are alike mostly differ at an end."""
    if width_of(text, size, bold) <= room:
        return text
    for kept in range(min(len(text) - 1, int(5 * room / size)), 0, -1):
        short = text[: kept - kept // 3] + "..." + text[len(text) - kept // 3 :]
        if width_of(short, size, bold) <= room:
            return short
    return "..."


@lru_cache(maxsize=64)
def told_apart(names: tuple[str, ...], size: float, room: float) -> tuple[str, ...]:
    """Players' names, each `shortened` in bold so that it differs from the others."""
    shorts = [shortened(name, size, room, True) for name in names]
    for seat in [seat for seat, short in enumerate(shorts) if shorts.count(short) > 1]:
        name, others = names[seat], names[:seat] + names[seat + 1 :]
        shared = name[: max(_shared_start(name, other) for other in others)]
        start = len(_BEGUN_WORD.sub("", shared))
        shorts[seat] = shortened("..." * (start > 0) + name[start:], size, room, True)
    return tuple(
        short if shorts.count(short) == 1 else shortened(f"#{seat} {short}", size, room, True)
        for seat, short in enumerate(shorts)
    )


def _shared_start(one: str, other: str) -> int:
    return [*(a == b for a, b in zip(one, other, strict=False)), False].index(False)


@lru_cache(maxsize=1024)
def wrapped(text: str, size: float, room: float, most: int) -> tuple[str, ...]:
    """At most `most` lines, broken between words where that can be done."""
    lines: list[str] = []
    while len(lines) < most - 1 and width_of(text, size) > room:
        end, used = 1, _advance(text[0]) * size
        while end < len(text) and (used := used + _advance(text[end]) * size) <= room:
            end += 1
        space = text.rfind(" ", 1, end + 1)
        end = space if space > 0 else end
        lines.append(text[:end])
        text = text[end:].lstrip()
    return (*lines, text) if text else tuple(lines)
