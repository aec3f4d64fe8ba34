"""A table that a notebook shows as a picture."""

from typing import Any

from dinocards._core.rulebook import Rulebook, Table


class DrawnTable(dict[str, Any]):
    """A dict that also knows its rules, and nothing else of the game. Copies are plain dicts."""

    __slots__ = ("_book",)
    _book: Rulebook

    @classmethod
    def of(cls, table: Table, book: Rulebook) -> "DrawnTable":
        drawn = cls(table)
        drawn._book = book
        return drawn

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def _repr_svg_(self) -> str | None:
        from dinocards._drawing import picture_of, svg

        try:
            return svg.document(picture_of(self._book, self))
        except (AttributeError, LookupError, TypeError):
            return None  # edited into something that is no table, so it is shown as a dict
