"""Pictures of tables. A game's picture.py describes a scene, and svg.py or raster.py draws it."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from dinocards._core.rulebook import Event, Rulebook, Table

if TYPE_CHECKING:  # so that `import dinocards` does not load Pillow
    from dinocards._drawing.scene import Picture


class Artist(Protocol):
    """A game's picture.py. It gets only what one viewer sees, so it cannot leak.

    All pictures for one ruleset and number of players must have panels of the same sizes.
    """

    def draw(self, table: Table, names: Sequence[str], ruleset: Mapping[str, Any]) -> "Picture": ...

    def interlude(
        self, event: Event, before: Table, names: Sequence[str], ruleset: Mapping[str, Any]
    ) -> "Picture | None":
        """A picture for an event that no table shows, given the table before that step."""


def artist_of(book: Rulebook) -> Artist:
    return import_module(f"{type(book).__module__}.picture")


def picture_of(book: Rulebook, table: Table, names: Sequence[str] | None = None) -> "Picture":
    return artist_of(book).draw(table, names or book.seat_names, book.ruleset)
