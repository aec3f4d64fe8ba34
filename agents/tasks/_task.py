"""A task: a game, a training budget and a way to score agents."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dinocards import Agent, Game, __version__
from dinocards._util import checks
from dinocards._util.cores import checked_threads
from dinocards._util.files import FilePath
from dinocards.agents._arena.statistics import Estimate
from dinocards.agents._fingerprints import fingerprint_of
from dinocards.agents._loading import load
from dinocards.agents.tasks._measure import Measure
from dinocards.agents.tasks._opponents import is_same
from dinocards.agents.tasks._plot import RunLike, curves_of, drawn
from dinocards.agents.tasks._score import Score, pooled
from dinocards.agents.tasks._tables import MIN_DEALS, Tables
from dinocards.toolkit import AgentLike, agent_seed, checked_seed, distinct_names, name_of

MAX_AGENTS = 1000


@dataclass(frozen=True)
class Task:
    """A game, a training budget and a score, which its id fixes for ever. `get` returns one.

    To train on it, give it to `selfplay.train` in place of a game.

    Attributes:
        id: Its name and version, as in "lands-3-plain-v1".
        game: The game to train and to play.
        steps: The training budget, in decisions of all seats.
    """

    id: str
    game: Game
    steps: int
    _measure: Measure = field(repr=False)
    _curve: Measure = field(repr=False)

    @property
    def name(self) -> str:
        """The id without its version."""
        return self.id.rpartition("-v")[0]

    @property
    def measure(self) -> str:
        """Either "exploitability", where lower is better, or "edge", where higher is."""
        return self._measure.name

    @property
    def summary(self) -> str:
        """What the score is, in a few words."""
        return self._measure.summary

    @property
    def curve_measure(self) -> str:
        """As `measure`, for `curve_score`."""
        return self._curve.name

    @property
    def curve_summary(self) -> str:
        """What `curve_score` is, in a few words."""
        return self._curve.summary

    def evaluate(
        self,
        agents: AgentLike | Sequence[AgentLike] | Mapping[str, AgentLike],
        *,
        deals: int | None = None,
        seed: int = 0,
        network: Callable[..., Any] | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Score:
        """Score one agent, or several that one method trained from different seeds.

        Args:
            agents: An agent, a name or a path; a list with one for each training seed; or a
                mapping from names to show to those.
            deals: For a slow agent, play only the first so many deals at each table. The score then
                says that it is not the full one.
            seed: For the random choices of agents that are given by name or path. The deals and
                the opponents' choices are the task's, and do not depend on it.
            network: The class that the checkpoints were trained with, if that was your own.
            threads: By default, one for each core that the process may use.
            progress: Whether to show progress bars, if standard error is a terminal.

        Raises:
            ValueError: If the score is exact and an agent cannot have one. The message says why.
        """
        measure, seed = self._with_deals(deals), checked_seed(seed)
        threads, progress = checked_threads(threads), checks.boolean(progress, "progress")
        players = {
            name: load(agent, self.game, agent_seed(seed, 0), network=network)
            for name, agent in _named(agents).items()
        }
        for name, player in players.items():
            measure.check(self.game, player, name)
        fingerprints = [*map(fingerprint_of, players.values())]
        if len(known := [*filter(None, fingerprints)]) > len(set(known)):
            warnings.warn(
                "some of these agents are the same, so they are not independent seeds", stacklevel=2
            )
        measured = [
            measure.of(self.game, p, name, threads, progress) for name, p in players.items()
        ]
        whole, parts = pooled(measured)
        listed = [
            {"name": name, "fingerprint": fingerprint} | each.whole._asdict()
            for name, fingerprint, each in zip(players, fingerprints, measured, strict=True)
        ]
        alone = "deals" if isinstance(measure, Tables) else None
        return Score(
            task=self.id,
            measure=measure.name,
            **whole._asdict(),
            interval="seeds" if len(players) > 1 else alone,
            each=tuple(each.whole.value for each in measured),
            agents=tuple(players),
            parts=parts,
            full=measure == self._measure,
            _facts={
                "agents": listed,
                "seed": seed,
                "protocol": self._protocol(measure),
                "version": __version__,
            },
        )

    def curve_score(self, agent: AgentLike, *, threads: int | None = None) -> Estimate:
        """One point of a learning curve: the task's score, or a cheaper one where that is slow.

        Args:
            agent: An agent, a name or a path.
            threads: As for `evaluate`.
        """
        player, name = load(agent, self.game, agent_seed(0, 0)), name_of(agent)
        self._curve.check(self.game, player, name)
        return self._curve.of(self.game, player, name, checked_threads(threads), False).whole

    def check_training(self, agent: Agent, opponents: Sequence[Agent] = ()) -> None:
        """Refuse a run that would break the protocol, or whose curve could not be measured.

        Args:
            agent: The agent that is to be trained, as it starts.
            opponents: The agents that it is to train against.

        Raises:
            ValueError: If an opponent sits at the task's tables, or the agent can have no score.
        """
        for frozen in self._measure.opponents if isinstance(self._measure, Tables) else ():
            for opponent in opponents:
                if is_same(frozen, self.game, opponent):
                    raise ValueError(
                        f"{name_of(opponent)} sits at the tables of {self.id}, so its protocol "
                        "forbids training against it; choose another opponent, or none"
                    )
        self._measure.check(self.game, agent, "the network")

    def plot(
        self,
        methods: Mapping[str, RunLike | Sequence[RunLike]],
        path: FilePath | None = None,
        *,
        references: Sequence[AgentLike] | Mapping[str, AgentLike] = ("heuristic", "champion"),
        overwrite: bool = False,
    ) -> Any:
        """Draw the learning curves of several methods, and return the matplotlib Figure.

        A line is the mean of a method's runs, and its band the 95% interval over them. This needs
        the `plot` extra.

        Args:
            methods: From each method's name to its runs, one for each seed. A run is the folder or
                the `Result` of training on this task. For a trainer of your own, it is a mapping
                from decisions so far to the value of `curve_score`.
            path: A .png, .svg or .pdf file to save it in.
            references: The agents whose `curve_score` is drawn as a level line.
            overwrite: Whether to replace that file if it exists.
        """
        curves = curves_of(methods, self.id)
        named = _named(references) if references else {}
        levels = ((name, self.curve_score(agent).value) for name, agent in named.items())
        return drawn(self.id, self._curve, curves, levels, path, overwrite)

    def _with_deals(self, deals: int | None) -> Measure:
        if deals is None:
            return self._measure
        if not isinstance(self._measure, Tables):
            raise ValueError(f"the score of {self.id} is exact, so it has no deals to leave out")
        most = self._measure.deals
        return replace(self._measure, deals=checks.integer(deals, MIN_DEALS, most, "deals"))

    def _protocol(self, measure: Measure) -> dict[str, Any]:
        options = {key: value for key, value in self.game.options.items() if key != "ruleset"}
        found = {"game": self.game.id, "options": options, "steps": self.steps} | measure.protocol()
        if isinstance(self._measure, Tables):
            found["full_deals"] = self._measure.deals
        return found


def _named(agents: Any) -> dict[str, AgentLike]:
    if isinstance(agents, Mapping):
        labels, agents = [*map(str, agents)], list(agents.values())
    else:
        labels = agents = list(agents) if isinstance(agents, list | tuple) else [agents]
    given = checks.items(agents, "agents", MAX_AGENTS, 1)
    return dict(zip(distinct_names(labels), given, strict=True))
