"""Where a reply marks its answer as models are taught to: in a box, in tags, in JSON or as final.

This knows nothing of moves. The number of marks is bounded, so the time stays linear.
"""

import json
import re
from typing import NamedTuple

MAX_MARKS = 100
_OPENING = re.compile(
    r"(?P<boxed>\\boxed\s{0,9}\{)|(?P<tags><answer>)|(?P<json>\{(?=\s*+\"))"
    r"|\bfinal answer[*_ ]{0,9}(?::|is\b:?)[*_\s]*+"
    r"(?=(?P<final>\[[^\[\]]{0,200}\]|[^\n<\[\]{}]{0,200}))",
    re.IGNORECASE,
)
_BOXED = re.compile(r"((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}")
_LATEX = re.compile(r"\\(?:text\w*|math\w*|operatorname|left|right)\b|\\[,;:! ]|[{}~$]")
_TAG = re.compile(r"<(/?)answer>", re.IGNORECASE)
_KEY = re.compile(r"(?:final[ _]?)?(?:move|action|answer|choice)", re.IGNORECASE)
_PAIRS = json.JSONDecoder(object_pairs_hook=list, parse_int=str, strict=False)
_CUT_OFF = "Your reply breaks off inside its answer, so it has no move."


class Mark(NamedTuple):
    start: int
    end: int
    kind: str  # "boxed", "tags", "json" or "final"
    written: str  # in the place of the answer


def marks_in(text: str) -> list[Mark]:
    """In order, with only the last "Final answer:". A ValueError is worded for the model."""
    marks: list[Mark] = []
    place = 0
    for _ in range(MAX_MARKS + 1):
        if (opening := _OPENING.search(text, place)) is None:
            return marks
        kind, (start, place) = str(opening.lastgroup), opening.span()
        if kind == "final":
            marks = [mark for mark in marks if mark.kind != kind]
            marks.append(Mark(*opening.span(kind), kind, opening[kind]))
        else:
            place, answers = _READERS[kind](text, place)
            marks += [Mark(start, place, kind, written) for written in answers]
    raise ValueError("Your reply has too many answers, so it has no move.")


# Each is given the end of an opening. It returns the end of the mark, and the answers in it.


def _boxed(text: str, place: int) -> tuple[int, list[str]]:
    if (box := _BOXED.match(text, place)) is None:
        raise ValueError(_CUT_OFF)
    words = _LATEX.sub(" ", box[1]).split()
    return box.end(), [" ".join(words)] if words else []  # an empty box is only spoken of


def _tagged(text: str, place: int) -> tuple[int, list[str]]:
    if (tag := _TAG.search(text, place)) is None:
        raise ValueError(_CUT_OFF)
    # If another opens first, this one was only spoken of.
    return (tag.end(), [text[place : tag.start()]]) if tag[1] else (place, [])


def _in_json(text: str, place: int) -> tuple[int, list[str]]:
    try:
        pairs, end = _PAIRS.raw_decode(text, place - 1)
    except (ValueError, RecursionError):
        raise ValueError("Your reply's JSON is cut off or broken, so it has no move.") from None
    answers = [value for key, value in pairs if _KEY.fullmatch(key)]
    if len(answers) > MAX_MARKS or not all(isinstance(value, str) for value in answers):
        raise ValueError("Your reply's JSON has no move as a string or a number.")
    return end, answers


_READERS = {"boxed": _boxed, "tags": _tagged, "json": _in_json}
