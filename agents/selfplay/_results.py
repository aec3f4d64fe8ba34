"""What a run tells its caller. Steps and seconds count the whole run, with its earlier parts."""

from dataclasses import dataclass
from typing import Any

from dinocards._core.agent import Agent


@dataclass(frozen=True)
class Progress:
    """What a `callback` gets after each update."""

    steps: int
    seconds: float
    metrics: dict[str, float]  # of this update, as they are logged
    agent: Agent  # as it is now; it does not change with further training


@dataclass(frozen=True)
class Result:
    """What `train` returns. Steps and seconds count the whole run, with its earlier parts."""

    agent: Agent
    steps: int
    seconds: float
    arena: list[dict[str, Any]]  # steps, opponent, games, win_rate, low, high
