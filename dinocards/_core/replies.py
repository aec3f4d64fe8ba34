"""Finding the move in a language model's reply. What could mean two moves is never guessed."""

import re
import unicodedata
from collections.abc import Sequence

from dinocards._util import checks
from dinocards._util.words import listed

MAX_RETRIES = 100
_LONGEST_MOVE = 200  # characters
_BRACKETED = re.compile(r"\[([^\[\]]*)\]")
_EITHER = re.compile(r"[\s,*`\\]*(or|/)[\s*`\\]*", re.IGNORECASE)
_WRAPPING = " \t\r\n*_`\\\"'\u2018\u2019\u201c\u201d.,!#>"
_LEAD_IN = re.compile(r"(my )?(final )?(move|action|answer|choice)[*_\s]*:", re.IGNORECASE)
_NUMBERED = re.compile(r"([0-9]{1,9})(?:\s*[.):](?!\d)\s*(.*))?", re.DOTALL)
_REMARK = re.compile(r"\([^()]*\)$")


class UnreadableReplyError(ValueError):
    """Its message is for the model."""


def checked_retries(retries: object) -> int:
    return checks.integer(retries, 0, MAX_RETRIES, "retries")


def move_in(reply: str, labels: Sequence[str]) -> int:
    """An index into the names of the legal moves."""
    text = unicodedata.normalize("NFKC", reply).rpartition("</think>")[2].partition("<think>")[0]
    if not (brackets := list(_BRACKETED.finditer(text))):
        return _bare_move(text, labels)
    *earlier, last = brackets
    found = _meant(last[1], labels)
    if found and earlier and _EITHER.fullmatch(text, earlier[-1].end(), last.start()):
        found |= _meant(earlier[-1][1], labels)
    if len(found) == 1:
        return found.pop()
    if found:
        moves = listed([f"[{labels[place]}]" for place in sorted(found)])
        raise UnreadableReplyError(f"Your reply could mean several moves: {moves}.")
    raise UnreadableReplyError(f"{checks.show(last[1])} is not one of your legal moves.")


def _bare_move(text: str, labels: Sequence[str]) -> int:
    """The last line, if it is just a move. A list of moves is no choice."""
    *earlier, last = text.strip(_WRAPPING).splitlines() or [""]
    found = _meant(last, labels)
    if len(found) == 1 and all(_meant(line, labels) <= found for line in earlier):
        return found.pop()
    raise UnreadableReplyError("Your reply has no move in square brackets.")


def _meant(written: str, labels: Sequence[str]) -> set[int]:
    """The moves that these words may stand for: by name, by its first words, or by number."""
    if len(written) > _LONGEST_MOVE:
        return set()
    spellings = [_spelling(label) for label in labels]
    if exact := {place for place, each in enumerate(spellings) if each == _spelling(written)}:
        return exact
    text = written.strip(_WRAPPING)
    if lead_in := _LEAD_IN.match(text):
        return _meant(text[lead_in.end() :], labels)
    if numbered := _NUMBERED.fullmatch(text):
        by_number = {int(numbered[1]) - 1} & {*range(len(labels))}
        by_name = _meant(numbered[2], labels) if numbered[2] else by_number
        return by_number | by_name if by_number and by_name else set()
    if _REMARK.search(text):
        return _meant(_REMARK.sub("", text), labels)
    return {place for place, each in enumerate(spellings) if each.startswith(f"{_spelling(text)}_")}


def _spelling(text: str) -> str:
    plain = re.sub(r"[*`\\]", "", unicodedata.normalize("NFKC", text))
    return checks.normal(plain.strip(_WRAPPING).casefold())
