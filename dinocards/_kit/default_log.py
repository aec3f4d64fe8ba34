"""The log of a game that has no `log.py`: public actions, and cards that are dealt or shown.

A log has a function for each kind of `note`, written as if for one game. The same functions run
compiled, on NumPy arrays and in plain Python, so they must not branch on a game's state.
"""

from typing import Any

from dinocards._kit import logs
from dinocards._kit.fields import Fields, Part
from dinocards._kit.states import FORFEITED, TRUNCATED

KINDS = logs.COMMON_KINDS | {"dealt": "`seat` is dealt `card`", "show": "`seat` shows `card`"}
DEALT, SHOW = range(logs.FIRST_OWN_KIND, len(KINDS))


def fields(players: int, actions: int) -> Fields:
    unused = [Part(f"unused_{number}", (), 0, "Always 0") for number in range(3)]
    return logs.event_fields(KINDS, players, actions, Part("card", (), 255, "From 1"), *unused)


def event(kind: int, seat: int = logs.NOBODY, action: int = -1, card: int = 0) -> logs.Unpacked:
    return kind, seat + 1, 0, action + 1, card, 0, 0, 0


def start(game: Any) -> None:
    logs.log_event(game, event(logs.START))


def action(game: Any, seat: int, number: int) -> None:
    logs.log_event(game, event(logs.PLAYS, seat, action=number))


def dealt(game: Any, seat: int, card: int) -> None:
    logs.log_event(game, event(DEALT + logs.SECRET, seat, card=card))


def show(game: Any, seat: int, card: int) -> None:
    logs.log_event(game, event(SHOW, seat, card=card))


def over(game: Any) -> None:
    logs.log_event(game, event(logs.OVER))
    for seat in range(game.rules.players):
        logs.log_event(game, event(logs.WINS, seat), game.winners >> seat & 1)


def ended(game: Any) -> None:
    """The engine's note, as the rules know nothing of these ends."""
    logs.log_event(game, event(logs.TRUNCATES), game.end == TRUNCATED)
    logs.log_event(game, event(logs.FORFEITS, game.to_play), game.end == FORFEITED)


def fit_secrets(events: logs.Events, games: Any, rules: Any) -> None:
    """After a resample the others' cards stay blank, and what they observe makes their keys."""
