"""What a run is, and how far it has come. It is saved with the weights, and as run.json."""

import platform
from dataclasses import asdict, dataclass, field
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import dinocards
from dinocards._core import arguments
from dinocards._core.batch import Game, make
from dinocards._util import checks
from dinocards._util.checks import number
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._checkpoints import own_network
from dinocards.agents._fit import check_game, identity
from dinocards.agents._tensor_files import Facts
from dinocards.agents.selfplay._settings import UNSAVED, Settings

MAX_STEPS = 10**15
MAX_MINUTES = 10**6
MAX_MIX = 64


@dataclass
class Manifest:
    game: Game
    settings: Settings
    seed: int
    opponent: str | list[str] | None = None
    network: Facts | None = None  # the name and options of a user's own
    init: str | None = None
    inherits_value: bool = False  # from an `init` whose value was not of this run's reward
    opponent_fingerprints: list[str | None] | None = None
    mix: list[Facts] = field(default_factory=list)  # game options, for a share of the tables each
    budget_steps: int | None = None
    budget_minutes: float | None = None
    steps: int = 0
    seconds: float = 0.0
    counters: dict[str, int] = field(default_factory=dict)
    results: list[Facts] = field(default_factory=list)
    earlier: list[Facts] = field(default_factory=list)  # the recipe at each resumption

    def set_budget(self, steps: object, minutes: object) -> None:
        if (steps is None) == (minutes is None):
            raise ValueError("give one budget: --minutes or --steps")
        self.budget_steps = self.budget_minutes = None
        if steps is not None:
            self.budget_steps = checks.integer(steps, 1, MAX_STEPS, "steps")
        else:
            self.budget_minutes = number(minutes, 1e-6, MAX_MINUTES, "minutes")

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
        return made | {"options": options, "settings": asdict(self.settings)}

    def facts(self, **machine: object) -> Facts:
        own = vars(self) | {"options": self.game.options, "settings": asdict(self.settings)}
        return own | identity(self.game) | machine | {"versions": _versions()}


def manifest_of(facts: Facts, source: object) -> Manifest:
    """From the description of a saved state."""
    try:
        manifest = Manifest(
            make(facts["game"], **facts["options"]),
            Settings(**UNSAVED | facts["settings"]),
            arguments.seed(facts["seed"]),
            _names(facts["opponent"]),
            own_network(facts, source),
            facts.get("init") and str(facts["init"]),
            inherits_value=facts.get("inherits_value") is True,
            opponent_fingerprints=_fingerprints(facts.get("opponent_fingerprints")),
            steps=checks.integer(facts["steps"], 0, 2 * MAX_STEPS, "steps"),
            seconds=number(facts["seconds"], 0, 1e12, "seconds"),
            counters={
                name: checks.integer(
                    ({"critic_updates": 0} | facts["counters"])[name], low, high, name
                )
                for name, low, high in (
                    ("updates", 0, MAX_STEPS),
                    ("descents", 0, 2**62),
                    ("pool", 1, 64),
                    ("critic_updates", 0, MAX_STEPS),
                )
            },
            results=[_result(result) for result in facts["results"]],
            earlier=[dict(checks.mapping(part, "a part")) for part in facts.get("earlier", [])],
        )
        manifest.set_budget(facts["budget_steps"], facts["budget_minutes"])
        manifest.set_mix(facts.get("mix", []))
    except (KeyError, TypeError, ValueError) as error:
        raise tensor_files.damaged(source, f"{type(error).__name__}: {error}") from None
    check_game(facts, manifest.game, source)
    return manifest


def _names(saved: object) -> str | list[str] | None:
    return list(map(str, saved)) if isinstance(saved, list) else str(saved) if saved else None


def _fingerprints(saved: object) -> list[str | None] | None:
    return [each and str(each) for each in saved] if isinstance(saved, list) else None


def _result(saved: Any) -> Facts:
    counts = {key: checks.integer(saved[key], 0, 2 * MAX_STEPS, key) for key in ("steps", "games")}
    rates = {key: number(saved[key], -1, 2, key) for key in ("win_rate", "low", "high")}
    return {"opponent": checks.printable(str(saved["opponent"]))} | counts | rates


def _versions() -> dict[str, str | None]:
    found: dict[str, str | None] = {
        "dinocards": dinocards.__version__,
        "python": platform.python_version(),
    }
    for package in ("numpy", "numba", "torch"):
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            found[package] = None
    return found
