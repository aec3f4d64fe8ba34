"""The games. A new game, or a new version of one, is a folder and a line in `RULEBOOKS`."""

import re
from importlib import import_module

from dinocards._core import checks
from dinocards._core.rulebook import Rulebook

RULEBOOKS = {
    "very_bad_lands-v0": "dinocards._games.very_bad_lands:VeryBadLands",
    "super_tooth-v0": "dinocards._games.super_tooth:SuperTooth",
}
NAMES = tuple(dict.fromkeys(game_id.rpartition("-v")[0] for game_id in RULEBOOKS))


def find(game: object) -> type[Rulebook]:
    """The rulebook for a name or a title: of the given version, or else the newest."""
    version = None
    if isinstance(game, str):
        game = checks.normal(game)
        if pinned := re.fullmatch(r"(.+)_v([0-9]{1,9})", game):
            game, version = pinned[1], int(pinned[2])
        if game not in NAMES:
            books = [_load(game_id) for game_id in RULEBOOKS]
            titles = {checks.normal(book.title.replace(":", "")): book.name for book in books}
            game = titles.get(game.replace(":", ""), game)
    name = checks.choice(game, NAMES, "game")
    versions = [int(key.rpartition("-v")[2]) for key in RULEBOOKS if key.startswith(f"{name}-v")]
    if version is not None and version not in versions:
        raise ValueError(
            f"{name}-v{version} is newer than {name}-v{max(versions)}, the last version that "
            "this release knows; upgrade dinocards"
        )
    return _load(f"{name}-v{max(versions) if version is None else version}")


def _load(game_id: str) -> type[Rulebook]:
    module, _, name = RULEBOOKS[game_id].partition(":")
    return getattr(import_module(module), name)
