"""English for messages."""

import re
from collections.abc import Iterable, Sequence


def listed(words: Sequence[object], empty: str = "nobody") -> str:
    """Words as a list: a, b and c."""
    texts = [str(word) for word in words]
    if len(texts) < 2:
        return texts[0] if texts else empty
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def spoken(name: str) -> str:
    """A card's name as on a card: `hot_sun` is "Hot Sun"."""
    return " ".join(word[:1].upper() + word[1:] for word in name.split("_"))


def sentence_a_line(text: str, names: Iterable[str]) -> str:
    """With a line break after each full stop that is not part of a name, as in "exp. 2"."""
    dotted = sorted((name for name in names if "." in name), key=len, reverse=True)
    pattern = "|".join([*map(re.escape, dotted), r"(\. )"])
    return re.sub(pattern, lambda found: ".\n" if found[1] else found[0], text)


def last_part(text: str, longest: int) -> str:
    """The end of a long name, since that is what tells checkpoints apart."""
    return text if len(text) <= longest else f"...{text[3 - longest :]}"


def aligned(rows: Sequence[Sequence[str]], sides: str) -> str:
    """Rows of text in columns. `sides` has an "l" or an "r" for each column."""
    from tabulate import tabulate  # slow to import

    colalign = [{"l": "left", "r": "right"}[side] for side in sides]
    return tabulate(
        rows, tablefmt="plain", colalign=colalign, disable_numparse=True, preserve_whitespace=True
    )
