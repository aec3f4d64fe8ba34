"""What a way of scoring one agent must offer."""

from typing import Any, NamedTuple, Protocol

from dinocards import Agent, Game
from dinocards.agents._arena.statistics import Estimate


class Measured(NamedTuple):
    """One agent's score, which is the mean of its parts."""

    whole: Estimate
    parts: dict[str, Estimate]  # by table or by line-up


class Measure(Protocol):
    @property
    def name(self) -> str:
        """Either "exploitability" or "edge"."""

    @property
    def summary(self) -> str:
        """A phrase that tells it from the other measures of its game."""

    def protocol(self) -> dict[str, Any]:
        """All that it fixes, ready for JSON."""

    def check(self, game: Game, agent: Agent, name: str) -> None:
        """Refuse an agent that is known to have no such score, before any slow work."""

    def of(
        self, game: Game, agent: Agent, name: str, threads: int | None, progress: bool
    ) -> Measured: ...
