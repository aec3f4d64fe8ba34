"""The options of the environments, stated once. Those of a game are in _core/options.py."""

import difflib
from collections.abc import Mapping
from typing import Any

from dinocards._core.batch import Game, as_game, rulebook_of
from dinocards._core.options import GAME_OPTIONS, OWN_OPTIONS
from dinocards._util import checks
from dinocards._util.keywords import Option

MAX_SHAPING = 1e6
_NEAR = 0.75  # difflib's ratio, at which one letter of five may be wrong

ENV_OPTIONS = {
    "backend": Option("str", "auto", '"numba", "numpy", or "auto" for Numba where it works.'),
    "illegal": Option(
        "str", "forfeit", 'What an illegal action does: "raise", or "forfeit" with a warning.'
    ),
    "render_mode": Option("str | None", None, 'None, "human", "ansi" or "rgb_array".'),
    "render_seat": Option(
        "int | str | None",
        None,
        'Whose eyes to render with: None for a spectator\'s, a seat, or "all".',
    ),
    "history": Option(
        "int",
        0,
        "Also show a seat its last so many events. The observation is then a Dict with "
        "`observation`, `history` and `history_length`.",
    ),
    "history_scope": Option(
        "str",
        "game",
        '"round" shows the history of a game set up at this round\'s deal, so that the policy can '
        "be evaluated exactly. Only Very Bad Lands has it.",
    ),
    "memory": Option("bool", True, "False leaves the remembered fields out of an observation."),
    "shaping": Option(
        "float", 0.0, "Also pay this for each life or token gained, and take it for each lost."
    ),
}
AEC_OPTIONS = ENV_OPTIONS | {
    "max_cycles": Option(
        "int | None", None, "In place of `max_steps`, each player's decisions before truncation."
    ),
}
SINGLE_AGENT_OPTIONS = ENV_OPTIONS | {
    "opponents": Option(
        "AgentLike | Sequence[AgentLike]",
        "random",
        "An agent, a name or a checkpoint's path; or a list of those, from which one is drawn for "
        "each other seat of each game.",
    ),
    "opponent_weights": Option(
        "ArrayLike | None", None, "How likely each of that list is to be drawn (default: alike)."
    ),
    "seat": Option(
        "int | None",
        None,
        'The learner\'s, or None to draw it for each game. `render_seat="learner"` follows it.',
    ),
    "threads": Option("int", 1, "For the Numba backend; they pay from many thousands of games on."),
    "record": Option("bool", False, "Keep each game's actions, for `replay` and `events`."),
}
ANY_GAME = GAME_OPTIONS, OWN_OPTIONS


def game_from(game: str | Game, options: Mapping[str, Any], **more: Any) -> Game:
    """The game that an environment's options describe."""
    own = {name: options[name] for group in ANY_GAME for name in group if name in options}
    return as_game(game, **own, **more)


def checked_shaping(value: object) -> float:
    return checks.number(value, -MAX_SHAPING, MAX_SHAPING, "shaping")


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
