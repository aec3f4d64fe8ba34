"""All that happened in a game, found by playing it again with a listener on its rules."""

from collections.abc import Mapping, Sequence
from typing import Any

from dinocards._kit.rulebook import Event, Observer, Rulebook
from dinocards._util.words import listed


def events_of(
    book: Rulebook,
    seed: int,
    setup: Mapping[str, Any] | None,
    actions: Sequence[int],
    end: str,
    observer: Observer,
    names: Sequence[str] | None = None,
) -> list[Event]:
    """`actions` must be legal. An event's `step` is the number of actions played up to it."""
    shown = names or book.seat_names
    events: list[Event] = []

    def listener(game: Any, kind: str, *details: int) -> None:
        event = book.event(game, observer, shown, kind, *details)
        if event is not None:
            events.append({"step": game.steps, "kind": kind, **event})

    game = book.begun(book.start(setup or {}), seed, listener)
    for action in actions:
        game.steps += 1
        book.rules_numba.play(game, book.plain_rules, game.stack, action)
    if end == "truncated":
        text = f"The game is stopped after {game.steps} decisions."
        events.append({"step": game.steps, "kind": end, "text": text})
    elif end == "forfeit":
        text = f"{shown[game.to_play]} forfeits with an illegal action."
        events.append({"step": game.steps, "kind": end, "seat": game.to_play, "text": text})
    return events


def outcome(winners: Sequence[int], names: Sequence[str]) -> str:
    verb = "win" if len(winners) > 1 else "wins"
    return f"The game is over: {listed([names[seat] for seat in winners])} {verb}."
