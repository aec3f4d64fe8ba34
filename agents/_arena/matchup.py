"""What an arena found for one pair of agents."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dinocards.agents._arena.statistics import Estimate


@dataclass(frozen=True)
class Matchup:
    """One agent alone at a table of another. Par is what the other gets in its place."""

    agent: str
    against: str
    games: int
    truncated: int  # neither won nor lost
    par_truncated: int  # the same, of the games for par
    win_rate: Estimate
    loss_rate: Estimate
    par_win_rate: Estimate
    par_loss_rate: Estimate
    edge: Estimate  # the win rate less par
    groups: Mapping[str, "Matchup"] = field(repr=False)  # the same for each label of `by`
    assumed: str | None  # of a group: what stands in for a rule that we do not have

    @property
    def verdict(self) -> str:
        """Where the edge's interval lies: "above par", "below par" or "not clear"."""
        if self.edge.low > 0:
            return "above par"
        return "below par" if self.edge.high < 0 else "not clear"
