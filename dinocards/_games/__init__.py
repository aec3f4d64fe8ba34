"""The games. A new game, or a new version of one, is a Rulebook that is given to `register`."""

import re

from dinocards._games.super_tooth import SuperTooth
from dinocards._games.very_bad_lands import VeryBadLands
from dinocards._kit.logs import MAX_SEATS
from dinocards._kit.rulebook import Rulebook
from dinocards._util import checks

# `register` changes these three in place.
RULEBOOKS: dict[str, type[Rulebook]] = {}  # by id, such as "super_tooth-v0"
NAMES: list[str] = []
OWN_OPTIONS: dict[str, str] = {}  # the help of each, after the title of each game that has it

_COMMON_OPTIONS = ("game", "num_players", "ruleset", "reward", "max_steps")
_REQUIRED = ("name", "title", "player_counts", "state_dtype", "score_field")


def register(rulebook: type[Rulebook]) -> None:
    """Let `make`, and all that is built on it, find this game or this new version of one."""
    missing = [each for each in _REQUIRED if not hasattr(rulebook, each)]
    missing += [f for f in ("begin", "play", "allow") if not hasattr(rulebook.rules_numba, f)]
    missing += [f for f in ("observe", "resample") if not hasattr(rulebook.observe_numba, f)]
    if missing:
        raise TypeError(f"{rulebook.__name__} lacks {', '.join(missing)}")
    if rulebook.player_counts[-1] > MAX_SEATS:
        raise ValueError(f"a game may have at most {MAX_SEATS} players")
    if taken := [name for name in rulebook.own_options if name in _COMMON_OPTIONS]:
        raise ValueError(f"every game has {', '.join(taken)}; it cannot be an option of one game")
    game_id = f"{rulebook.name}-v{rulebook.version}"
    if RULEBOOKS.setdefault(game_id, rulebook) is not rulebook:
        raise ValueError(f"{game_id} is registered already; give the new rules another version")
    if rulebook.name not in NAMES:
        NAMES.append(rulebook.name)
    for name, text in rulebook.own_options.items():
        known, own = OWN_OPTIONS.get(name, ""), f"{rulebook.title}: {text}"
        if own not in known:
            OWN_OPTIONS[name] = f"{known}; {own}" if known else own


def find(game: object) -> type[Rulebook]:
    """The rulebook for a name or a title: of the given version, or else the newest."""
    version = None
    if isinstance(game, str):
        game = checks.normal(game)
        if pinned := re.fullmatch(r"(.+)_v([0-9]{1,9})", game):
            game, version = pinned[1], int(pinned[2])
        titles = {checks.normal(b.title.replace(":", "")): b.name for b in RULEBOOKS.values()}
        game = titles.get(game.replace(":", ""), game)
    name = checks.choice(game, NAMES, "game")
    versions = {book.version: book for book in RULEBOOKS.values() if book.name == name}
    if version is not None and version not in versions:
        raise ValueError(
            f"{name}-v{version} is newer than {name}-v{max(versions)}, the last version that "
            "this release knows; upgrade dinocards"
        )
    return versions[max(versions) if version is None else version]


register(VeryBadLands)
register(SuperTooth)
