"""A game's options as OpenSpiel's parameters, which must survive `load_game(str(game))`."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

from dinocards._core.batch import Game, make
from dinocards._kit.rulebook import Rulebook
from dinocards._util import checks
from dinocards._util.text import from_json

DEFAULT_WINDOW = 64
Parameters = dict[str, int | str]


def defaults(book: type[Rulebook]) -> Parameters:
    """Every parameter. An empty text leaves its option out."""
    return {
        "players": 4,  # OpenSpiel's name for it in all games
        "reward": "win_loss",
        "max_steps": book.default_max_steps,
        "history": DEFAULT_WINDOW,
        **dict.fromkeys(("history_scope", "ruleset", *book.own_options), ""),
    }


def parameters_of(game: Game, window: int, scope: str) -> Parameters:
    options = game.options
    players = options.pop("num_players")
    if options["ruleset"] == make(game.id, players).options["ruleset"]:
        del options["ruleset"]
    if scope != "game":
        options["history_scope"] = scope
    written = {name: _written(value) for name, value in options.items()}
    return {"players": players, "history": window, **written}


def game_of(game_id: str, parameters: Mapping[str, Any]) -> tuple[Game, int, str]:
    """The opposite of `parameters_of`."""
    options = {name: _read(name, value) for name, value in parameters.items() if value != ""}
    if isinstance(path := options.get("ruleset"), str):  # a game's string must not name a file
        raise ValueError(
            f"the parameter ruleset is as str(game) writes it, not {checks.show(path)}; "
            "for a file, use open_spiel.game(name, ruleset=path)"
        )
    players, window = options.pop("players"), options.pop("history")
    scope = options.pop("history_scope", "game")
    return make(game_id, players, **options), window, scope


def _written(value: Any) -> int | str:
    """Lists and mappings are JSON, without the characters that OpenSpiel splits on: , = ( )"""
    if isinstance(value, int | str):
        return value
    return quote(json.dumps(value, separators=(",", ":")), safe='{}[]:",').replace(",", ";")


def _read(name: str, value: int | str) -> Any:
    if isinstance(value, int) or not value.startswith(("{", "[")):
        return value
    try:
        return from_json(unquote(value.replace(";", ",")))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the parameter {name} is not JSON with ; for commas: {error}") from None
