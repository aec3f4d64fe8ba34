"""A batch as it is pickled: plain data and arrays, so that no private class becomes a promise."""

from functools import partial
from typing import Any

import numpy as np

from dinocards._core.dealer import BatchOptions, Dealer, Ended
from dinocards._core.internals import spec_of
from dinocards._core.recording import Recording
from dinocards._engine import engine_class
from dinocards._engine.interface import Engine
from dinocards._kit.logs import Logs
from dinocards._kit.states import States

FORMAT = 2
Saved = dict[str, Any]


def saved(dealer: Dealer) -> Saved:
    options, ended = dealer.options, dealer.ended
    return {
        "format": FORMAT,
        "game": options.game,
        "backend": options.backend.name,
        "threads": options.threads,
        "autoreset": options.autoreset,
        "illegal": options.illegal,
        "history": (options.history, options.logged),
        "size": dealer.size,
        "games": _games(dealer.engine) if dealer.is_dealt else None,
        "recording": _recording(dealer.recording),
        "ended": ended and (_games(ended.engine()), _recording(ended.recording)),
    }


def _games(engine: Engine) -> tuple[Any, ...]:
    states = engine.states()
    logs = (states.logs.heads, states.logs.rings) if states.logs else ()
    return tuple(array.copy() for array in (states.games, states.stacks, *logs))


def _recording(recording: Recording | None) -> tuple[Any, ...] | None:
    return None if recording is None else (recording.setups.copy(), recording.actions.copy())


def restored(data: Saved) -> Dealer:
    if "format" not in data:
        data = _from_format_1(data)
    if data["format"] > FORMAT:
        raise ValueError("this batch was pickled by a later release; upgrade dinocards")
    # The backends agree, so a batch may arrive where Numba is missing.
    backend = engine_class("numpy" if data["backend"] == "numpy" else "auto")
    shared = data["threads"], data["autoreset"], data["illegal"], *data.get("history", ())
    options = BatchOptions(data["game"], backend, *shared)
    engine = data["games"] and _engine(options, *data["games"])
    dealer = Dealer(options, data["size"], engine, _own_recording(data["recording"]))
    if data["ended"]:
        games, recording = data["ended"]
        dealer.ended = Ended(partial(_engine, options, *games), _own_recording(recording))
    return dealer


def _own_recording(arrays: tuple[Any, ...] | None) -> Recording | None:
    return None if arrays is None else Recording(*(array.copy() for array in arrays))


def _engine(options: BatchOptions, games: Any, stacks: Any, *logs: Any) -> Engine:
    """Fields are copied by name. One that the state has gained since starts at 0."""
    spec = spec_of(options.game)
    own = np.zeros(len(games), spec.book.state_dtype)
    for name in games.dtype.names:
        own[name] = games[name]
    kept = Logs(*(array.copy() for array in logs)) if logs else None
    return options.backend(spec, options.threads, States(own, stacks.copy(), kept))


def _from_format_1(attributes: dict[str, Any]) -> Saved:
    """That was the batch's attributes, with the classes in records.py and history.py."""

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
        "format": FORMAT,
        "backend": attributes["_engine_class"],
        "games": games(attributes["_started"]),
        "recording": recording(attributes["_history"]),
        "ended": final and (games(final[0]), recording(final[1])),
    }
