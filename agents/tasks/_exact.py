"""Exact exploitability as a score: of a whole game, or the mean over some line-ups of Dinosaurs."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any

from dinocards import Agent, Game
from dinocards.agents._arena.statistics import Estimate
from dinocards.agents.exploit import exploitability
from dinocards.agents.exploit._asking import unfit_for_table
from dinocards.agents.exploit._sizes import NotExactError
from dinocards.agents.tasks._measure import Measured


@dataclass(frozen=True)
class Exact:
    line_ups: tuple[tuple[str, ...], ...] = ()  # without any, the game as it is
    name = "exploitability"

    @property
    def summary(self) -> str:
        if self.line_ups:
            return f"mean exact exploitability in {len(self.line_ups)} line-ups"
        return "exact exploitability"

    def protocol(self) -> dict[str, Any]:
        return {"line_ups": [list(each) for each in self.line_ups]}

    def check(self, game: Game, agent: Agent, name: str) -> None:
        if reason := unfit_for_table(game, agent, name):
            raise _no_score(name, reason)

    def of(
        self, game: Game, agent: Agent, name: str, threads: int | None, progress: bool
    ) -> Measured:
        def gain(played: Game) -> float:
            try:
                return exploitability(
                    played, agent, method="exact", threads=threads, progress=progress
                ).gain
            except NotExactError as error:
                # The first error has the reason alone, without advice that does not suit a task.
                raise _no_score(name, str(error.__context__ or error)) from None

        gains = {",".join(each): gain(game.replace(dinosaurs=list(each))) for each in self.line_ups}
        mean = fmean(gains.values()) if gains else gain(game)
        parts = {line_up: Estimate(each, each, each) for line_up, each in gains.items()}
        return Measured(Estimate(mean, mean, mean), parts)


def _no_score(name: str, reason: str) -> ValueError:
    return ValueError(
        f"{name} cannot have an exact score, because {reason}. It must go by the present round "
        "alone, and be deterministic or draw from its probabilities(view). Tasks that are scored "
        "by edge, such as lands-4, take any agent, and `dinocards exploit` gives any a lower bound"
    )
