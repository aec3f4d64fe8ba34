"""What a run is, and how far it has come. It is reported to the caller, and saved."""

import platform
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from importlib.metadata import PackageNotFoundError, version
from typing import Annotated, Any, Literal, Protocol, TypedDict, runtime_checkable

import msgspec
from msgspec import Meta

import dinocards.agents._tensor_files as tensor_files
from dinocards import Agent, Game, __version__, make
from dinocards._util import checks
from dinocards.agents._checkpoints import own_network
from dinocards.agents._fit import check_game, identity
from dinocards.agents._stored import upgraded_manifest
from dinocards.agents._tensor_files import Facts
from dinocards.agents.selfplay._algorithms import ALGORITHMS
from dinocards.agents.selfplay._settings import Settings

MAX_STEPS = 10**15
MAX_MINUTES = 10**6
MAX_MIX = 64
MIN_WEIGHT, MAX_WEIGHT = 1e-9, 1e9  # of an opponent

Baseline = Literal["random", "heuristic"]
_Count = Annotated[int, Meta(ge=0, le=2 * MAX_STEPS)]  # the last update overshoots the budget
_Rate = Annotated[float, Meta(ge=-1, le=2)]


@runtime_checkable
class TaskLike(Protocol):
    """What a run needs of a `tasks.Task`, which lies above the trainer."""

    @property
    def id(self) -> str: ...
    @property
    def game(self) -> Game: ...
    @property
    def steps(self) -> int: ...
    @property
    def curve_measure(self) -> str: ...
    @property
    def curve_summary(self) -> str: ...
    def curve_score(self, agent: Agent, *, threads: int | None) -> tuple[float, float, float]: ...
    def check_training(self, agent: Agent, opponents: Sequence[Agent]) -> None: ...


@dataclass(frozen=True)
class Progress:
    """What the `callback` of `train` is given after each update.

    Attributes:
        steps: The number of decisions so far.
        seconds: The time spent training so far.
        metrics: The figures of this update, as they are logged.
        agent: A copy of the policy as it stands, which further training does not change.
    """

    steps: int
    seconds: float
    metrics: dict[str, float]
    agent: Agent


@dataclass(frozen=True)
class Result:
    """What `train` returns. For a resumed run, it covers the earlier parts too.

    Attributes:
        agent: The trained agent.
        steps: The number of decisions that were played.
        seconds: The time spent training.
        arena: The learning curve, with a dict for each measurement. The keys are `steps`,
            `opponent`, `games`, `win_rate`, and `low` and `high` for the ends of its 95% interval.
            It is empty after training on a task.
        task: The id of the task that was trained on, or None.
        curve: The learning curve on that task, with a dict for each measurement. The keys are
            `steps`, and the `value`, `low` and `high` of the task's `curve_score`.
    """

    agent: Agent
    steps: int
    seconds: float
    arena: list[dict[str, Any]]
    task: str | None = None
    curve: list[dict[str, Any]] = field(default_factory=list)


class ArenaEntry(TypedDict):
    steps: _Count
    opponent: Baseline
    games: _Count
    win_rate: _Rate
    low: _Rate
    high: _Rate


class CurveEntry(TypedDict):
    steps: _Count
    value: float
    low: float
    high: float


class OwnOptimizer(TypedDict):
    name: str  # of what made it
    options: Facts


class Counters(TypedDict):
    updates: Annotated[int, Meta(ge=0, le=MAX_STEPS)]
    descents: Annotated[int, Meta(ge=0, le=2**62)]  # gradient steps
    pool: Annotated[int, Meta(ge=1, le=64)]  # past versions
    critic_updates: Annotated[int, Meta(ge=0, le=MAX_STEPS)]


@dataclass
class Manifest:
    """Saved with the weights, and as run.json. On reading, msgspec checks it by these types."""

    game: Game
    settings: Settings
    seed: Annotated[int, Meta(ge=0, lt=2**53)]
    opponent: str | list[str] | None = None
    opponent_weights: list[Annotated[float, Meta(ge=MIN_WEIGHT, le=MAX_WEIGHT)]] | None = None
    algorithm: str = "default"
    loss: str | None = None  # the name of a user's own
    optimizer: OwnOptimizer | None = None
    network: Facts | None = None  # the name and options of a user's own
    init: str | None = None
    inherits_value: bool = False  # from an `init` whose value was not of this run's reward
    opponent_fingerprints: list[str | None] | None = None
    mix: list[Facts] = field(default_factory=list)  # game options, for a share of the tables each
    budget_steps: int | None = None
    budget_minutes: float | None = None
    steps: _Count = 0
    seconds: Annotated[float, Meta(ge=0, le=1e12)] = 0.0
    counters: Counters = field(
        default_factory=lambda: Counters(updates=0, descents=0, pool=1, critic_updates=0)
    )
    results: list[ArenaEntry] = field(default_factory=list)
    earlier: list[Facts] = field(default_factory=list)  # the recipe at each resumption
    task: str | None = None  # its id
    curve: list[CurveEntry] = field(default_factory=list)  # in place of `results`, on a task

    def set_budget(self, steps: object, minutes: object) -> None:
        if (steps is None) == (minutes is None):
            raise ValueError("give one budget: --minutes or --steps")
        self.budget_steps = self.budget_minutes = None
        if steps is not None:
            self.budget_steps = checks.integer(steps, 1, MAX_STEPS, "steps")
        else:
            self.budget_minutes = checks.number(minutes, 1e-6, MAX_MINUTES, "minutes")

    def set_mix(self, mix: object) -> None:
        entries = [
            checks.mapping(each, "each of mix") for each in checks.items(mix, "mix", MAX_MIX)
        ]
        self.mix = []
        for entry in entries:
            changes = dict(checks.keyed(entry, self.game.options, "game option in mix"))
            game = self.game.replace(**changes)
            if game.fingerprint != self.game.fingerprint:
                raise ValueError(
                    "mix cannot change num_players or the ruleset: one network plays all"
                )
            self.mix.append({option: game.options[option] for option in changes})

    @property
    def spent(self) -> float:
        """The share of the budget."""
        if self.budget_minutes is not None:
            return self.seconds / (60 * self.budget_minutes)
        return self.steps / (self.budget_steps or 1)

    def recipe(self) -> Facts:
        """How the agent was made. It holds no time, so that equal runs give equal files."""
        options = {key: value for key, value in self.game.options.items() if key != "ruleset"}
        made: Facts = {"seed": self.seed, "steps": self.steps, "opponent": self.opponent}
        made |= {"budget_steps": self.budget_steps, "init": self.init, "mix": self.mix}
        made |= {"inherits_value": True} if self.inherits_value else {}
        made |= {"algorithm": self.algorithm}
        for name in ("task", "loss", "optimizer", "opponent_weights"):
            made |= {name: value} if (value := getattr(self, name)) else {}
        return made | {"options": options, "settings": asdict(self.settings)}

    def facts(self, **machine: object) -> Facts:
        own = vars(self) | {"options": self.game.options, "settings": asdict(self.settings)}
        return own | identity(self.game) | machine | {"versions": _versions()}


def manifest_of(facts: Facts, source: object) -> Manifest:
    """From the description of a saved state."""
    network = own_network(facts, source)
    try:
        saved = upgraded_manifest(facts)
        game, settings = make(saved["game"], **saved["options"]), Settings(**saved["settings"])
        saved |= {"game": game, "settings": settings, "network": network}
        # The defaults are for a new run. A saved one must have every entry.
        manifest = msgspec.convert({f.name: saved[f.name] for f in fields(Manifest)}, Manifest)
        manifest.set_budget(manifest.budget_steps, manifest.budget_minutes)
        manifest.set_mix(manifest.mix)
        manifest.algorithm = checks.choice(manifest.algorithm, ALGORITHMS, "algorithm")
    except KeyError as error:
        raise tensor_files.damaged(source, f"it has no entry {error}") from None
    except (TypeError, ValueError, msgspec.ValidationError) as error:
        raise tensor_files.damaged(source, checks.printable(str(error)[-200:])) from None
    check_game(facts, game, source)
    return manifest


def _versions() -> dict[str, str | None]:
    found: dict[str, str | None] = {
        "dinocards": __version__,
        "python": platform.python_version(),
    }
    for package in ("numpy", "numba", "torch"):
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            found[package] = None
    return found
