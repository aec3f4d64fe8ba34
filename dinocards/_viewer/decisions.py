"""The choices at each decision of a replay, and what an agent makes of them."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from dinocards._core.agent import Agent, ask, ask_probabilities, history_for
from dinocards._core.batch import View, rulebook_of
from dinocards._viewer.story import Story

LEAST_MISTAKE = 0.02  # of reward, which is a point of the chance to win


class Judged(Protocol):
    """A record of `agents.review`."""

    @property
    def step(self) -> int: ...
    @property
    def best(self) -> str: ...
    @property
    def loss(self) -> float: ...
    @property
    def error(self) -> float: ...
    @property
    def clear(self) -> bool: ...
    @property
    def values(self) -> Mapping[str, float]: ...


def decisions(
    story: Story, only: int | None, agent: Agent | None, agent_name: str, review: Sequence[Judged]
) -> list[dict[str, Any] | None]:
    """An entry for each position, None where nobody is to play.

    With `only`, other seats' entries say just who acts: their choices would show their cards.
    """
    book, judged = rulebook_of(story.game), {each.step: each for each in review}
    entries: list[dict[str, Any] | None] = []
    positions = story.positions("numpy" if agent is None else "auto", history_for([agent]))
    for step, batch in enumerate(positions):
        made = story.actions[step] if step < len(story.actions) else None
        if made is None and story.replay.end != "open":
            entries.append(None)
            continue
        view = batch.view()
        entry: dict[str, Any] = {"seat": int(view.seat[0])}
        if only in (None, entry["seat"]):
            legal = view.action_mask[0].nonzero()[0].tolist()
            names, table = [book.actions[a] for a in legal], batch.table(0, entry["seat"])
            entry["legal"] = [book.label(name) for name in names]
            entry["meanings"] = [book.explained(name, table, story.names) for name in names]
            entry["made"] = None if made is None else legal.index(made)
            if agent is not None and hasattr(agent, "probabilities"):
                chances = _probabilities(agent, view, agent_name, step)
                entry["probabilities"] = chances[legal].tolist()
            elif agent is not None:
                entry["choice"] = legal.index(ask(agent, view, agent_name)[0])
            if step in judged:
                entry["review"] = _verdict(judged[step], names)
        entries.append(entry)
    return entries


def _verdict(judged: Judged, legal: list[str]) -> dict[str, Any]:
    return {
        "values": [round(judged.values[name], 3) for name in legal],
        "best": legal.index(judged.best),
        "loss": round(judged.loss, 3),
        "error": round(judged.error, 3),
        "clear": judged.clear,
        "mistake": judged.clear and judged.loss >= LEAST_MISTAKE,
    }


def _probabilities(agent: Agent, view: View, name: str, step: int) -> NDArray[np.float64]:
    try:
        return ask_probabilities(agent, view, name)[0].round(5)
    except ValueError as error:
        raise ValueError(f"at step {step}, {error}") from error
