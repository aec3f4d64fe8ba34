"""The keywords that several forms of environment share: their help, and the game they give."""

import difflib
from collections.abc import Mapping
from typing import Any

from dinocards._core.game import DINOSAURS_KEYWORD, GAME_KEYWORDS, Game, as_game
from dinocards._core.internals import rulebook_of
from dinocards._util import checks

_ENV = """
    Env options:
        backend: "numba", "numpy", or "auto" for Numba where it works.
        illegal: What an illegal action does: "raise", or "forfeit" the game with a warning.
        render_mode: None, "human", "ansi" or "rgb_array".
        render_seat: Whose eyes to render with: None for a spectator's, a seat, or "all".
        history: Also show a seat its last so many events. The observation is then a Dict with
            `observation`, `history` and `history_length`.
        memory: False leaves the remembered fields out of a learner's observation.
        shaping: Also pay this for each life or token gained, and take it for each lost.
"""
_AEC = """
    For PettingZoo:
        max_cycles: In place of `max_steps`, the decisions of each player before truncation.
"""
_LEARNER = """
    For a single agent:
        opponents: An agent, a name or a checkpoint's path; or a list of those, from which one is
            drawn for each other seat of each game.
        opponent_weights: How likely each of that list is to be drawn (default: alike).
        seat: The learner's, or None to draw it for each game. `render_seat="learner"` follows it.
        threads: For the Numba backend; they pay from many thousands of games on.
        record: Keep each game's actions, for `replay` and `events`.
"""
AEC_KEYWORDS = (GAME_KEYWORDS, _ENV, _AEC)
LEARNER_KEYWORDS = (GAME_KEYWORDS, DINOSAURS_KEYWORD, _ENV, _LEARNER)
MAX_SHAPING = 1e6
_NEAR = 0.75  # difflib's ratio, at which one letter of five may be wrong


def checked_shaping(value: object) -> float:
    return checks.number(value, -MAX_SHAPING, MAX_SHAPING, "shaping")


def game_from(game: str | Game, **options: Any) -> Game:
    """`as_game`, with None for an option that was left out."""
    return as_game(game, **{name: value for name, value in options.items() if value is not None})


def reset_options(options: object, game: Game, *more_keys: str) -> Mapping[Any, Any]:
    """Other keys pass, as wrappers and checkers send their own, unless they were meant for us."""
    if options is None:
        return {}
    given, keys = checks.mapping(options, "options"), ("setup", *more_keys)
    for key in given.keys() - set(keys):
        written = checks.normal(str(key)[:100])
        meant = [own for own in keys if own in written]
        if meant := meant or difflib.get_close_matches(written, keys, 1, _NEAR):
            raise ValueError(f"unknown reset option {checks.show(key)}; did you mean {meant[0]!r}?")
        if written in rulebook_of(game).setup_keys:
            raise ValueError(
                f"{checks.show(key)} is part of a setup, so it belongs in options['setup']"
            )
    return given
