"""The choices at each decision of a replay, and what an agent makes of them."""

from typing import Any

import numpy as np

from dinocards._core.agent import Agent, ask
from dinocards._core.view import View
from dinocards.replays._story import Story

_TOLERANCE = 0.01


def decisions(
    story: Story, only: int | None, agent: Agent | None, agent_name: str
) -> list[dict[str, Any] | None]:
    """An entry for each position, None where nobody is to play.

    With `only`, other seats' entries say just who acts: their choices would show their cards.
    """
    entries: list[dict[str, Any] | None] = []
    for step, batch in enumerate(story.positions("numpy" if agent is None else "auto")):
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
                entry["probabilities"] = _probabilities(agent, view, legal, agent_name, step)
            elif agent is not None:
                entry["choice"] = legal.index(ask(agent, view, agent_name)[0])
        entries.append(entry)
    return entries


def _probabilities(agent: Any, view: View, legal: list[int], name: str, step: int) -> list[float]:
    shape = view.action_mask.shape
    given = np.asarray(agent.probabilities(view))
    problem = f"at step {step}, the probabilities of agent {name!r} must be"
    if given.shape != shape or given.dtype.kind not in "fiub":
        raise ValueError(f"{problem} numbers of shape {shape}, not {given.dtype} of {given.shape}")
    chances = given[0, legal].astype(np.float64)
    if not (chances >= 0).all() or abs(chances.sum() - 1) > _TOLERANCE:
        raise ValueError(
            f"{problem} 0 or more and add up to 1 over the legal actions; "
            f"the least is {chances.min():.3g} and the sum {chances.sum():.3g}"
        )
    return chances.round(5).tolist()
