"""The games. A new game, or a new version of one, is a folder and an entry in `RULEBOOKS`."""

import re

from dinocards._games.super_tooth import SuperTooth
from dinocards._games.very_bad_lands import VeryBadLands
from dinocards._kit.rulebook import Rulebook
from dinocards._util import checks

RULEBOOKS: dict[str, type[Rulebook]] = {
    f"{book.name}-v{book.version}": book for book in (VeryBadLands, SuperTooth)
}
NAMES = tuple(dict.fromkeys(book.name for book in RULEBOOKS.values()))
_TITLES = {checks.normal(book.title.replace(":", "")): book.name for book in RULEBOOKS.values()}


def find(game: object) -> type[Rulebook]:
    """The rulebook for a name or a title: of the given version, or else the newest."""
    version = None
    if isinstance(game, str):
        game = checks.normal(game)
        if pinned := re.fullmatch(r"(.+)_v([0-9]{1,9})", game):
            game, version = pinned[1], int(pinned[2])
        game = _TITLES.get(game.replace(":", ""), game)
    name = checks.choice(game, NAMES, "game")
    versions = {book.version: book for book in RULEBOOKS.values() if book.name == name}
    if version is not None and version not in versions:
        raise ValueError(
            f"{name}-v{version} is newer than {name}-v{max(versions)}, the last version that "
            "this release knows; upgrade dinocards"
        )
    return versions[max(versions) if version is None else version]
