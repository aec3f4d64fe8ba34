"""All that happened in a game, found by playing it again with a listener on the scalar rules."""

from collections.abc import Mapping, Sequence
from typing import Any

from dinocards._core.records import Record
from dinocards._core.rulebook import Event, Rulebook, Viewer


def events_of(
    book: Rulebook,
    seed: int,
    setup: Mapping[str, Any] | None,
    actions: Sequence[int],
    end: str,
    viewer: Viewer,
    names: Sequence[str] | None = None,
) -> list[Event]:
    """`actions` must be legal. An event's `step` is the number of actions played up to it."""
    shown = names or book.seat_names
    events: list[Event] = []

    def listener(game: Record, kind: str, *details: int) -> None:
        event = book.event(game, viewer, shown, kind, *details)
        if event is not None:
            events.append({"step": game.steps, "kind": kind, **event})

    game = book.begun(book.start(setup or {}), seed, listener)
    for action in actions:
        game.steps += 1
        book.scalar.play(game, book.plain_rules, game.stack, action)
    if end == "truncated":
        text = f"The game is stopped after {game.steps} decisions."
        events.append({"step": game.steps, "kind": end, "text": text})
    elif end == "forfeit":
        text = f"{shown[game.to_play]} forfeits with an illegal action."
        events.append({"step": game.steps, "kind": end, "seat": game.to_play, "text": text})
    return events


def listed(words: Sequence[object], empty: str = "nobody") -> str:
    """Words as an English list: a, b and c."""
    texts = [str(word) for word in words]
    if len(texts) < 2:
        return texts[0] if texts else empty
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def outcome(winners: Sequence[int], names: Sequence[str]) -> str:
    verb = "win" if len(winners) > 1 else "wins"
    return f"The game is over: {listed([names[seat] for seat in winners])} {verb}."
