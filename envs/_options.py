"""The options of the environments, stated once. Those of a game are in _core/options.py."""

import difflib
from collections.abc import Mapping
from typing import Any

from dinocards._core.batch import Game, as_game, rulebook_of
from dinocards._core.options import GAME_OPTIONS, OWN_OPTIONS
from dinocards._core.prompts import WINDOW
from dinocards._util import checks
from dinocards._util.keywords import Option

MAX_SHAPING = 1e6
_NEAR = 0.75  # difflib's ratio, at which one letter of five may be wrong

ENV_OPTIONS = {
    "backend": Option("str", "auto", '"numba", "numpy", or "auto" for Numba where it works.'),
    "illegal": Option(
        "str",
        "forfeit",
        'What an illegal action does. "raise" raises `IllegalActionError`, and "forfeit" ends the '
        "game with a warning, as a loss for the seat that played it.",
    ),
    "render_mode": Option(
        "str | None",
        None,
        '"ansi" returns text, "rgb_array" returns an image, and "human" prints the text at every '
        "step.",
    ),
    "render_seat": Option(
        "int | str | None",
        None,
        "Whose hidden cards a rendering shows: one seat's, \"all\", or nobody's for None.",
    ),
    "history": Option(
        "int",
        0,
        "How many of its latest events a seat is shown. Above 0, the observation is a Dict with "
        "`observation`, `history` and `history_length`.",
    ),
    "history_scope": Option(
        "str",
        "game",
        '"round" shows the history of a game set up at this round\'s deal, so that the policy can '
        "be evaluated exactly. Only Very Bad Lands has it.",
    ),
    "memory": Option(
        "bool", True, "Whether an observation includes the fields that remember hidden cards."
    ),
    "shaping": Option(
        "float", 0.0, "An extra reward for each life or token gained. Each one lost costs the same."
    ),
}
AEC_OPTIONS = ENV_OPTIONS | {
    "max_cycles": Option(
        "int | None",
        None,
        "An alternative to `max_steps`, which sets that to this number times the number of "
        "players.",
    ),
}
SINGLE_AGENT_OPTIONS = ENV_OPTIONS | {
    "opponents": Option(
        "AgentLike | Sequence[AgentLike]",
        "random",
        "Who plays the other seats: an agent, a name or a checkpoint's path. From a list of "
        "those, one is drawn for each other seat of each game.",
    ),
    "opponent_weights": Option(
        "ArrayLike | None",
        None,
        "The relative chance of each entry of that list. By default they are equal.",
    ),
    "seat": Option(
        "int | None",
        None,
        'The learner\'s seat, or None to draw one for each game. `render_seat="learner"` follows '
        "it.",
    ),
    "threads": Option(
        "int",
        1,
        "The most threads that the Numba backend may use. The games are the same with any number.",
    ),
    "record": Option(
        "bool", False, "Whether to keep each game's actions, which `replay` and `events` need."
    ),
}
SINGLE_TEXT_OPTIONS = SINGLE_AGENT_OPTIONS | {
    "illegal": Option(
        "str",
        "forfeit",
        'What a reply without a legal move does once `retries` are used up. "forfeit" ends the '
        'game as a loss, and "raise" raises `IllegalActionError`.',
    ),
    "history": Option("int", WINDOW, "The most events that a prompt tells, up to 128."),
    "memory": Option("bool", True, "It must be True: a prompt tells what the seat remembers."),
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
