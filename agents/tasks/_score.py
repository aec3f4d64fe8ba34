"""A task's score for one agent, or for the seeds of one method."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from tabulate import tabulate

from dinocards.agents._arena.statistics import Estimate, mean_of
from dinocards.agents.selfplay._curves import shown_score
from dinocards.agents.tasks._measure import Measured

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Score:
    """What `Task.evaluate` returns. An edge is a share of games, so 0.01 is one point.

    Attributes:
        task: The task's id, with its version.
        measure: "exploitability", where lower is better, or "edge", where higher is.
        value: The score. For several agents it is the mean of theirs.
        low: The lower end of the 95% interval. It is `value` if there is no interval.
        high: The upper end.
        interval: What the interval is over: "seeds" for several agents, "deals" for one agent's
            edge, and None for one agent's exact score.
        each: The score of each agent, in the order given.
        agents: Their names.
        parts: The score at each table or in each line-up, with the same kind of interval.
        full: Whether this is the task's own score. It is False after fewer `deals`.
    """

    task: str
    measure: str
    value: float
    low: float
    high: float
    interval: str | None
    each: tuple[float, ...]
    agents: tuple[str, ...]
    parts: Mapping[str, Estimate] = field(repr=False)
    full: bool
    _facts: Mapping[str, Any] = field(repr=False, compare=False)

    @property
    def worst(self) -> str | None:
        """The key in `parts` of the worst table or line-up. None if the score has no parts."""
        sign = 1 if self.measure == "edge" else -1
        return min(self.parts, key=lambda name: sign * self.parts[name].value, default=None)

    def to_dict(self) -> dict[str, Any]:
        """The score and all that is needed to repeat it, ready for JSON."""
        plain = ("task", "measure", "value", "low", "high", "interval", "full", "worst")
        parts = {name: part._asdict() for name, part in self.parts.items()}
        found = {name: getattr(self, name) for name in plain} | {"each": list(self.each)}
        return {"format": FORMAT} | found | {"parts": parts} | deepcopy(dict(self._facts))

    def __str__(self) -> str:
        protocol, count = self._facts["protocol"], len(self.each)
        who = self.agents[0] if count == 1 else f"the mean of {count} seeds"
        kind = {"seeds": "over seeds, by Student's t", "deals": "over deals"}
        doubt = "exact"
        if self.interval:
            ends = f"{self._shown(self.low)} to {self._shown(self.high)}"
            doubt = f"95% interval {ends}, {kind[self.interval]}"
        unit = " points" * (self.measure == "edge")
        lines = [f"{self.task}, {who}: {self.measure} {self._shown(self.value)}{unit} ({doubt})"]
        if not self.full:
            lines.append(
                f"This is not the task's full score: it has {protocol['deals']:,} of the "
                f"{protocol['full_deals']:,} deals at each table."
            )
        if count > 1:
            rows = [
                (name, Estimate(each["value"], each["low"], each["high"]))
                for name, each in zip(self.agents, self._facts["agents"], strict=True)
            ]
            lines += ["", self._table("seed", rows, "deals" if self.measure == "edge" else None)]
        if self.parts:
            rows = [(name + " (worst)" * (name == self.worst), e) for name, e in self.parts.items()]
            heading = "table" if self.measure == "edge" else "line-up"
            lines += ["", self._table(heading, rows, self.interval)]
        return "\n".join(lines)

    def _shown(self, value: float) -> str:
        return shown_score(self.measure, value)

    def _table(self, heading: str, rows: Sequence[tuple[str, Estimate]], over: str | None) -> str:
        cells = []
        for name, estimate in rows:
            value, low, high = (self._shown(each) for each in estimate)
            cells.append([name, value, f"{low} to {high}"] if over else [name, value])
        head = [heading, self.measure, *([f"over {over}"] if over else [])]
        aligned = ["left", "right", "right"][: len(head)]
        return tabulate(cells, head, "plain", disable_numparse=True, colalign=aligned)


def pooled(measured: Sequence[Measured]) -> Measured:
    """Several agents' scores as one, with intervals over them."""
    if len(measured) == 1:
        return measured[0]
    parts = {
        name: mean_of([each.parts[name].value for each in measured]) for name in measured[0].parts
    }
    return Measured(mean_of([each.whole.value for each in measured]), parts)
