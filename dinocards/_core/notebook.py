"""A table that a notebook shows as a picture."""

from typing import Any

from dinocards._kit.rulebook import Rulebook, Table


class DrawnTable(dict[str, Any]):
    """A dict that also knows its rules, and nothing else of the game. Copies are plain dicts."""

    __slots__ = ("_book",)

    def __init__(self, table: Table, book: Rulebook | None = None) -> None:
        super().__init__(table)
        self._book = book  # None where generic code rebuilds a mapping as `type(table)(items)`

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def _repr_svg_(self) -> str | None:
        from dinocards._drawing import svg  # which loads Pillow

        try:
            book = self._book
            return None if book is None else svg.document(book.picture(self, book.seat_names))
        except (AttributeError, LookupError, TypeError):
            return None  # edited into something that is no table, so it is shown as a dict
