"""The choices at each decision of a replay, and what an agent makes of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinocards._core.agent import Agent, ask, ask_probabilities, history_for
from dinocards._core.view import View
from dinocards._viewer.story import Story


def decisions(
    story: Story, only: int | None, agent: Agent | None, agent_name: str
) -> list[dict[str, Any] | None]:
    """An entry for each position, None where nobody is to play.

    With `only`, other seats' entries say just who acts: their choices would show their cards.
    """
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
            entry["legal"] = [story.game.actions[action] for action in legal]
            entry["made"] = None if made is None else legal.index(made)
            if agent is not None and hasattr(agent, "probabilities"):
                entry["probabilities"] = _probabilities(agent, view, agent_name, step)[
                    legal
                ].tolist()
            elif agent is not None:
                entry["choice"] = legal.index(ask(agent, view, agent_name)[0])
        entries.append(entry)
    return entries


def _probabilities(agent: Agent, view: View, name: str, step: int) -> NDArray[np.float64]:
    try:
        return ask_probabilities(agent, view, name)[0].round(5)
    except ValueError as error:
        raise ValueError(f"at step {step}, {error}") from error
