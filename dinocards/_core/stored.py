"""Pickles: how they are written, and all that those of earlier releases need."""

import sys
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pkgutil import resolve_name
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from dinocards._core.recording import Recording
from dinocards._engine.interface import Engine
from dinocards._kit.logs import Logs
from dinocards._kit.rulebook import Rulebook
from dinocards._kit.states import States

BATCH_FORMAT = 2


class _PublicName:
    """Pickled as a look-up of that name, which a class's own pickle would not use."""

    def __init__(self, kind: type) -> None:
        self._kind = kind

    def __call__(self, *values: Any) -> Any:
        return self._kind(*values)

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve_name, (f"dinocards:{_PUBLIC_PLACES.get(name := self._kind.__name__, name)}",)


_PUBLIC_PLACES = {"Replay": "replays.Replay"}


def by_public_name(instance: Any) -> tuple[Any, ...]:
    """`__reduce__` for a public dataclass, so that the pickle names no private module."""
    return _PublicName(type(instance)), tuple(getattr(instance, f.name) for f in fields(instance))


# A batch is pickled as plain arrays.


def arrays_of(engine: Engine) -> tuple[Any, ...]:
    states = engine.states()
    logs = (states.logs.heads, states.logs.rings) if states.logs else ()
    return tuple(array.copy() for array in (states.games, states.stacks, *logs))


def states_of(book: Rulebook, games: Any, stacks: Any, *logs: Any) -> States:
    """Fields are copied by name. One that the state has gained since starts at 0."""
    own = np.zeros(len(games), book.state_dtype)
    for name in games.dtype.names:
        own[name] = games[name]
    return States(own, stacks.copy(), Logs(*(array.copy() for array in logs)) if logs else None)


def recorded_arrays(recording: Recording | None) -> tuple[Any, ...] | None:
    return None if recording is None else (recording.setups.copy(), recording.actions.copy())


def recording_of(arrays: tuple[Any, ...] | None) -> Recording | None:
    return None if arrays is None else Recording(*(array.copy() for array in arrays))


# Earlier releases


def current(saved: dict[str, Any]) -> dict[str, Any]:
    """A pickled batch in today's format."""
    if "format" not in saved:
        return _from_format_1(saved)
    if saved["format"] > BATCH_FORMAT:
        raise ValueError("this batch was pickled by a later release; upgrade dinocards")
    return saved


def _from_format_1(attributes: dict[str, Any]) -> dict[str, Any]:
    """That was the batch's attributes."""

    def games(states: Any) -> Any:
        return states and (states.records, states.stacks)

    def recording(history: Any) -> Any:
        return history and (history.setups, history.actions)

    final = attributes["_final"]
    return {
        **{
            key: attributes[f"_{key}"]
            for key in ("game", "threads", "autoreset", "illegal", "size")
        },
        "format": BATCH_FORMAT,
        "backend": attributes["_engine_class"],
        "games": games(attributes["_started"]),
        "recording": recording(attributes["_history"]),
        "ended": final and (games(final[0]), recording(final[1])),
    }


def keep_name(module: str, name: str, value: Any) -> None:
    """Let stored pickles find `value` in a module that no longer exists."""
    setattr(sys.modules.setdefault(module, ModuleType(module)), name, value)


def keep_old_names(make: Callable[..., Any], step: type, history: type, replay: type) -> None:
    for path, value in {
        "game._remake": partial(_remade, make),
        "step.Step": step,
        "seat_history.History": history,
        "replay.Replay": replay,
        "records.States": SimpleNamespace,  # in a batch of format 1, as is the next
        "history.History": SimpleNamespace,
    }.items():
        module, _, name = f"dinocards._core.{path}".rpartition(".")
        keep_name(module, name, value)


def _remade(make: Callable[..., Any], game_id: str, options: dict[str, Any]) -> Any:
    return make(game_id, **options)
