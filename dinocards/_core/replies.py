"""Finding the move that a language model's reply states. A move is never guessed.

Every step takes time in proportion to the reply's length, whatever it holds.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from dinocards._core.reply_marks import Mark, marks_in
from dinocards._util import checks
from dinocards._util.words import listed

MAX_RETRIES = 100
_LONGEST_MOVE = 200  # characters, and also how far back the words before a move are read
_FULL_WIDTH = str.maketrans("\uff3b\uff3d\u3010\u3011\uff1a\u3002\uff01", "[][]:.!")
_WRAPPING = " \t\r\n*_`\\\"'\u2018\u2019\u201c\u201d.,!#>"
# Such as <think>, </reasoning>, [THINK], <seed:think> and <|end_of_thought|>.
_THOUGHT_TAG = re.compile(
    r"[<\[\u25c1]\|?(?:(?P<closes>/|end_(?:of_)?)|(?:begin|start)_(?:of_)?)?(?:\w{1,20}:)?"
    r"(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|analysis|scratch_?pad|plan(?:ning)?)"
    r"\|?[>\]\u25b7]"
    r"|<\|channel\|?>(?:analysis|thought)"
    r"|(?P<answers><\|channel\|>final(?:<\|message\|>)?|<channel\|>)",
    re.IGNORECASE,
)
_END_TOKEN = re.compile(r"</(?:s|answer|output|response)>|<\|\w{1,30}\|>", re.IGNORECASE)
_BRACKETED = re.compile(r"\[([^\[\]]*)\]")
_GOES_ON = re.compile(r"[^\W_]|[\[(?:,;\u2026]|\.\.")  # more than a full stop or Markdown
_EITHER = re.compile(r"[\s,*`\\]*+(or|/|and|vs\.?)[\s*`\\]*+", re.IGNORECASE)
_REJECTING = re.compile(
    r"(?:\b(?:not|never|cannot|avoid\w*|reject\w*|against|than|over|instead of|rules? out)"
    r"|n['\u2019]t)\b(?: +\w+){0,3}[ *_`$\\\"]*$",
    re.IGNORECASE,
)
_LABEL = r"(?:my |the )?(?:final )?(?:move|action|answer|choice)[*_\s]*"
_LEAD_IN = re.compile(rf"{_LABEL}(?::|\bis\b:?)", re.IGNORECASE)
_LAST_WORDS = re.compile(rf"\b{_LABEL}:(?P<move>[^:]*)$", re.IGNORECASE)
_CHOOSING = re.compile(
    rf"(?:\b{_LABEL}(?::|is)|\bI(?: will|['\u2019]ll)? (?:choose|play|go with))[*_`:\s\\]*$",
    re.IGNORECASE,
)
_DOUBTS = frozenset(
    ("but", "however", "though", "although", "wait", "actually", "instead", "rather", "no", "or")
) | {"if", "unless", "second", "final", "answer", "mistake", "wrong"}
_NUMBERED = re.compile(r"([0-9]{1,9})(?:\s*[.):](?!\d)\s*(.*))?", re.DOTALL)
_REMARK = re.compile(r"\([^()]*\)$")
_HOLDS_A_MARK = re.compile(r"[\[{]")
_NO_MOVE = "Your reply has no move in square brackets at its end."


class UnreadableReplyError(ValueError):
    """Its message is for the model."""


def checked_retries(retries: object) -> int:
    return checks.integer(retries, 0, MAX_RETRIES, "retries")


def reply_text(reply: object, what: str) -> str:
    """A server gives None when the model is silent."""
    if not isinstance(reply, str | None):
        raise ValueError(f"{what} must be text, not {checks.show(reply)}")
    return str(reply or "")


def move_in(reply: str, labels: Sequence[str]) -> int:
    """The move that the reply ends with or plainly states, as an index into `labels`."""
    text = _without_thoughts(_numbered(reply, labels).translate(_FULL_WIDTH))
    try:
        marks = marks_in(text)
    except ValueError as problem:
        raise UnreadableReplyError(str(problem)) from None
    # Each marked move is put in brackets, so that one set of rules judges the words after it.
    stated, bracketed, unmarked, end = set[int](), [], [], 0
    for mark in marks:
        if found := _marked(mark, text, labels):
            stated |= found
            bracketed += [text[end : mark.start], f" Answer: [{min(found) + 1}]"]
            unmarked.append(text[end : mark.start])
            end = mark.end
    if stated:
        stated |= _plainly_chosen("\n".join([*unmarked, text[end:]]), labels)
    last = _last_move(_END_TOKEN.sub("", "".join([*bracketed, text[end:]])), labels)
    return _only(stated | {last}, "", labels)


def _marked(mark: Mark, text: str, labels: Sequence[str]) -> set[int]:
    """Prose may follow "Final answer:", but all other marks must hold a move."""
    if mark.kind == "final":
        return _meant(mark.written.strip("[]"), labels, by_start=mark.written.startswith("["))
    if mark.kind == "boxed":
        _check_not_rejected(_before(text, mark.start))
    if _HOLDS_A_MARK.search(mark.written):
        return {move_in(mark.written, labels)}
    return {_only(_meant(mark.written.strip(), labels), mark.written, labels)}


def _plainly_chosen(text: str, labels: Sequence[str]) -> set[int]:
    """The last bracketed move, if it is more than mentioned, and no final answer replaces it."""
    *_, last = None, *_BRACKETED.finditer(text)
    if last is None:
        return set()
    before, after = _before(text, last.start()), text[last.end() :]
    beside = before.rpartition("\n")[2] + after.partition("\n")[0]
    lead_in = _CHOOSING.search(before)
    is_chosen = "final" not in lead_in[0].lower() if lead_in else not beside.strip(_WRAPPING)
    return _meant(last[1], labels) if is_chosen else set()


def _last_move(text: str, labels: Sequence[str]) -> int:
    *_, earlier, last = None, None, *_BRACKETED.finditer(text)
    if last is None:
        return _bare_move(text, labels, is_whole_reply=True)
    before, after = _before(text, last.start()), text[last.end() :]
    if _GOES_ON.search(after) and not _is_explained(before, last[1], after, labels):
        return _bare_move(after, labels, is_whole_reply=False)
    found = _meant(last[1], labels)
    if found and earlier and _EITHER.fullmatch(text, earlier.end(), last.start()):
        found |= _meant(earlier[1], labels)
    move = _only(found, last[1], labels)
    _check_not_rejected(before)
    return move


def _before(text: str, place: int) -> str:
    return text[max(place - _LONGEST_MOVE, 0) : place]


def _only(found: set[int], written: str, labels: Sequence[str]) -> int:
    if len(found) > 1:
        moves = listed([f"[{labels[place]}]" for place in sorted(found)])
        raise UnreadableReplyError(f"Your reply could mean several moves: {moves}.")
    if not found:
        raise UnreadableReplyError(f"{checks.show(written)} is not one of your legal moves.")
    return min(found)


def _check_not_rejected(before: str) -> None:
    if _REJECTING.search(before):
        raise UnreadableReplyError("Your reply does not say which move you choose.")


def _is_explained(before: str, move: str, after: str, labels: Sequence[str]) -> bool:
    """Whether a move is plainly chosen, and whole sentences follow that take nothing back."""
    is_heading = not before.strip(_WRAPPING) and after.lstrip(" *_`.").startswith("\n")
    meant = _meant(move, labels)
    verbs = tuple(label.split()[0] for place, label in enumerate(labels) if place not in meant)
    words = re.findall(r"\w+", after.lower())
    return (
        (is_heading or _CHOOSING.search(before) is not None)
        and after.rstrip(" \t\r\n*_`)").endswith((".", "!"))
        and not any(sign in after for sign in ("[", "?", ".."))
        and not any(word in _DOUBTS or word.startswith(verbs) for word in words)
    )


def _numbered(reply: str, labels: Sequence[str]) -> str:
    """A card's name may hold any sign, so where one does, moves are found as they were listed."""
    if "".join(labels).replace(" ", "").isalnum():
        return reply
    for label in sorted(labels, key=len, reverse=True):
        listing = re.compile(re.escape(f"[{label}]"), re.IGNORECASE)
        reply = listing.sub(f"[{labels.index(label) + 1}]", reply)
    return reply


def _without_thoughts(text: str) -> str:
    """A chat template may have opened the first thought. One that is never closed was cut off."""
    spoken: list[str] = []
    start, depth = 0, 0
    for tag in _THOUGHT_TAG.finditer(text):
        if not (tag["closes"] or tag["answers"]):
            spoken += [] if depth else [text[start : tag.start()]]
            depth += 1
        elif depth and not tag["answers"]:
            depth -= 1
        else:
            spoken, depth = [], 0
        start = tag.end()
    if depth:
        raise UnreadableReplyError("Your reply ends in mid-thought, so it has no move.")
    return "\n".join([*spoken, text[start:]])


def _bare_move(text: str, labels: Sequence[str], *, is_whole_reply: bool) -> int:
    """A move after a last "Answer:", or alone on the last line. A list of moves is no choice."""
    *earlier, last = text.rstrip(_WRAPPING).splitlines() or [""]
    if "[" not in last:
        stated = _LAST_WORDS.search(text.rstrip()[-_LONGEST_MOVE:])
        found = _meant(stated["move"] if stated else last, labels, by_start=False)
        if len(found) == 1 and stated:
            return found.pop()
        others = (_meant(line, labels) - found for line in earlier)
        if len(found) == 1 and is_whole_reply and not any(others):
            return found.pop()
    raise UnreadableReplyError(_NO_MOVE)


def _meant(written: str, labels: Sequence[str], by_start: bool = True) -> set[int]:
    """The moves that these words may stand for: by name, by number, or by a name's first words.

    Only a closing bracket shows that first words are not a reply that was cut off.
    """
    if len(written) > _LONGEST_MOVE:
        return set()
    spellings, spelling = _spellings(tuple(labels)), _spelling(written)
    if exact := {place for place, each in enumerate(spellings) if each == spelling}:
        return exact
    text = unicodedata.normalize("NFKC", written).strip(_WRAPPING)
    if lead_in := _LEAD_IN.match(text):
        return _meant(text[lead_in.end() :], labels, by_start)
    if numbered := _NUMBERED.fullmatch(text):
        by_number = {int(numbered[1]) - 1} & {*range(len(labels))}
        by_name = _meant(numbered[2], labels, by_start) if numbered[2] else by_number
        return by_number | by_name if by_number and by_name else set()
    if _REMARK.search(text):
        return _meant(_REMARK.sub("", text), labels, by_start)
    started = (place for place, each in enumerate(spellings) if each.startswith(f"{spelling}_"))
    return set(started if by_start else ())


@lru_cache(16)
def _spellings(labels: tuple[str, ...]) -> list[str]:
    return [_spelling(label) for label in labels]


def _spelling(text: str) -> str:
    plain = re.sub(r"[*`\\]", "", unicodedata.normalize("NFKC", text))
    return checks.normal(plain.strip(_WRAPPING).casefold())
