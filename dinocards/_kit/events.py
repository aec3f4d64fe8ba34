"""All that happened in a game, found by playing it again with a listener on its rules."""

import json
import pickle
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from dinocards._kit.rulebook import Event, Observer, Rulebook

MAX_CACHED = 2048  # each holds about 100 kB


class EventReplayer:
    """Follows one game for one observer, as far as it has been asked about."""

    def __init__(
        self,
        book: Rulebook,
        seed: int,
        setup: Mapping[str, Any] | None,
        observer: Observer,
        names: Sequence[str] | None = None,
    ) -> None:
        self._book, self._names = book, names or book.seat_names
        self._actions: list[int] = []
        self._events: list[Event] = []
        events, shown = self._events, self._names

        def listener(game: Any, kind: str, *details: int) -> None:
            if (event := book.event(game, observer, shown, kind, *details)) is not None:
                events.append({"step": game.steps, "kind": kind, **event})

        self._game = book.begun(book.start(setup or {}), seed, listener)

    @property
    def steps(self) -> int:
        return len(self._actions)

    def leads_to(self, actions: list[int]) -> bool:
        return actions[: len(self._actions)] == self._actions

    def events(self, actions: list[int], end: str) -> list[Event]:
        """`actions` must be legal. An event's `step` is the number of actions played up to it."""
        book, game = self._book, self._game
        for action in actions[len(self._actions) :]:
            game.steps += 1
            book.rules_numba.play(game, book.plain_rules, game.stack, action)
            self._actions.append(action)
        events = self._events.copy()
        if end == "truncated":
            text = f"The game is stopped after {game.steps} decisions."
            events.append({"step": game.steps, "kind": end, "text": text})
        elif end == "forfeit":
            text = f"{self._names[game.to_play]} forfeits with an illegal action."
            events.append({"step": game.steps, "kind": end, "seat": game.to_play, "text": text})
        return events


class EventCache:
    """The replayers of the running games last asked about, so that asking again is cheap."""

    def __init__(self) -> None:
        self._kept: dict[
            EventReplayer, object
        ] = {}  # with their keys, the least recently used first
        self._capacity = 1

    def make_room(self, replayers: int) -> None:
        self._capacity = min(max(self._capacity, replayers), MAX_CACHED)

    def events(
        self,
        book: Rulebook,
        seed: int,
        setup: Mapping[str, Any] | None,
        actions: list[int],
        end: str,
        observer: Observer,
        names: Sequence[str] | None,
    ) -> list[Event]:
        key = seed, setup and json.dumps(setup), observer, names and tuple(names)
        replayer = self._take(key, actions) or EventReplayer(book, seed, setup, observer, names)
        events = replayer.events(actions, end)
        if end == "open":
            events = pickle.loads(pickle.dumps(events))  # ten times as fast as `deepcopy`
            self._kept[replayer] = key
        if len(self._kept) > self._capacity:
            with suppress(KeyError, RuntimeError):  # another thread is doing the same
                del self._kept[next(iter(self._kept))]
        return events

    def _take(self, key: object, actions: list[int]) -> EventReplayer | None:
        """Of games with one seed, the furthest along. It leaves, so that no other thread has it."""
        alike = [replayer for replayer, own in self._kept.copy().items() if own == key]
        for replayer in sorted(alike, key=lambda replayer: -replayer.steps):
            if replayer.leads_to(actions) and self._kept.pop(replayer, None):
                return replayer if replayer.leads_to(actions) else None  # a thread may have used it
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return EventCache, ()
