"""The settings of the algorithm."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import accumulate, pairwise
from typing import Any

from dinocards._util import checks

MAX_ROLLOUT = 2**24  # decisions
MAX_ROLLOUT_BYTES = 2**34


class _LeftOutInt(int):
    """A default. Its type tells it from the same number given, even after `replace`."""


class _LeftOutFloat(float):
    """Likewise."""


def _setting(default: float, low: float, high: float, meaning: str) -> Any:
    marked = _LeftOutInt(default) if isinstance(default, int) else _LeftOutFloat(default)
    return field(default=marked, metadata={"low": low, "high": high, "meaning": meaning})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The hyperparameters of `train`. Each is also a flag of `dinocards train`.

    One that you leave out takes the value of the algorithm, or of the run that is resumed. Until
    then it reads as the default algorithm's.
    """

    width: int = _setting(128, 1, 1024, "units in each hidden layer")
    depth: int = _setting(2, 1, 8, "number of hidden layers")
    tables: int = _setting(1024, 1, 2**20, "games played at once by each process")
    rollout: int = _setting(32, 1, 4096, "decisions played in each game between updates")
    epochs: int = _setting(1, 1, 100, "passes over each rollout")
    minibatches: int = _setting(8, 1, 4096, "gradient steps in each pass")
    learning_rate: float = _setting(
        6e-3, 0, 1, "learning rate before warm-up and decay; it decays to 0 over the run"
    )
    warm_up: int = _setting(
        100,
        0,
        10**9,
        "gradient steps over which the learning rate first rises, for at most a fifth of the run",
    )
    rate_fade: float = _setting(
        0.5, 0, 10, "the learning rate is scaled by the share of the run left, to this power"
    )
    entropy: float = _setting(
        0.08, 0, 10, "twice the mean weight of the entropy bonus over the run"
    )
    entropy_fade: float = _setting(
        3.0, 0, 10, "the entropy bonus decays as the share of the run left, to this power"
    )
    barrier: float = _setting(
        0.5, 0, 10, "weight of the legal actions' mean log probability within the entropy bonus"
    )
    kl_weight: float = _setting(
        0.0, 0, 100, "weight of mmd's penalty for moving away from the policy that played"
    )
    clip: float = _setting(0.2, 0, 10, "PPO's limit on the change of a probability ratio")
    value_weight: float = _setting(1.0, 0, 100, "weight of the value loss")
    gradient_clip: float = _setting(1.0, 1e-6, 10**9, "the largest norm of a step's gradient")
    discount: float = _setting(1.0, 0, 1, "discount from one choice of a seat to its next")
    gae_lambda: float = _setting(
        0.3, 0, 1, "GAE's lambda: 0 relies on the value estimates, and 1 on the result alone"
    )
    keep_share: float = _setting(
        0.35, 0.01, 1, "share of a rollout's choices that are sampled to learn from"
    )
    precision: int = _setting(
        16, 16, 32, "32 for float32, or 16 for bfloat16 where the processor has it"
    )
    pool_share: float = _setting(
        0.0, 0, 1, "share of self-play games that face a past version of the policy"
    )
    pool_size: int = _setting(8, 1, 64, "number of past versions in the pool")
    pool_every: int = _setting(25, 1, 10**9, "updates between additions to the pool")
    pool_after: int = _setting(400, 0, 10**9, "updates before any game faces a past version")
    opponent_share: float = _setting(
        1.0, 0, 1, "share of games that face the given opponent, if there is one"
    )
    arena_games: int = _setting(
        2000, 0, 10**7, "games against each baseline to measure progress; 0 turns that off"
    )
    arena_every: int = _setting(
        4_000_000, 1, 10**15, "decisions between those measurements, after two early ones"
    )
    save_seconds: float = _setting(30.0, 0, 10**6, "seconds between checkpoints")

    def __post_init__(self) -> None:
        given = given_in(self)
        for each in fields(self):
            check: Any = checks.integer if each.type is int else checks.number
            low, high = each.metadata["low"], each.metadata["high"]
            if each.name in given:
                vars(self)[each.name] = check(given[each.name], low, high, each.name)
        if self.precision not in (16, 32):
            raise ValueError(f"precision must be 16 or 32, not {self.precision}")
        checks.integer(self.tables * self.rollout, 1, MAX_ROLLOUT, "tables times rollout")


def given_in(settings: Settings) -> dict[str, Any]:
    """Those that were not left out."""
    return {
        each.name: value
        for each in fields(settings)
        if type(value := getattr(settings, each.name)) is not type(each.default)
        or value != each.default
    }


def overridden(base: Settings, given: dict[str, Any]) -> Settings:
    """With nothing left out."""
    return Settings(**{name: +value for name, value in vars(base).items()} | given)


def opponent_tables(settings: Settings, weights: Sequence[float]) -> list[int]:
    """How many tables face each opponent."""
    tables = round(settings.tables * settings.opponent_share)
    ends = [int(tables * part / sum(weights) + 0.5) for part in accumulate(weights)]
    return [end - start for start, end in pairwise([0, *ends])]
