"""The way from a public object to what is behind it, for the rest of the library.

Users' objects show only what is promised to them. This is the only code that reads another
object's private members.
"""

# ruff: noqa: SLF001

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dinocards._core.batch import Batch
    from dinocards._core.dealer import Dealer
    from dinocards._core.game import Game
    from dinocards._core.selection import Selection
    from dinocards._core.view import View
    from dinocards._engine.interface import GameSpec
    from dinocards._kit.rulebook import Rulebook


def spec_of(game: "Game") -> "GameSpec":
    return game._spec


def rulebook_of(game: "Game") -> "Rulebook":
    return spec_of(game).book


def dealer_of(batch: "Batch") -> "Dealer":
    return batch._dealer


def selection_of(view: "View") -> "Selection":
    return view._selection


def window_kept(view: "View") -> int:
    """The events that its history can have."""
    return min(view._window, view._selection.dealer.options.logged)


def with_window(view: "View", window: int) -> "View":
    """The same games, with that window of history."""
    if window == view._window:
        return view
    return type(view)(view._selection, view._batch_class, window)
