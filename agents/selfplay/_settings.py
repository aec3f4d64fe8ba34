"""The settings of the algorithm."""

from dataclasses import dataclass, field, fields
from typing import Any

from dinocards._util import checks

MAX_ROLLOUT = 2**24  # decisions
MAX_ROLLOUT_BYTES = 2**34


def _setting(default: float, low: float, high: float, meaning: str) -> Any:
    return field(default=default, metadata={"low": low, "high": high, "meaning": meaning})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How `train` learns. Each is also a flag of `dinocards train`."""

    width: int = _setting(128, 1, 1024, "units in a hidden layer")
    depth: int = _setting(2, 1, 8, "hidden layers")
    tables: int = _setting(1024, 1, 2**20, "games played at once by each process")
    rollout: int = _setting(32, 1, 4096, "decisions at each table between updates")
    epochs: int = _setting(1, 1, 100, "passes over a rollout")
    minibatches: int = _setting(8, 1, 4096, "gradient steps in a pass")
    learning_rate: float = _setting(6e-3, 0, 1, "at the start; it falls to 0 over the budget")
    warm_up: int = _setting(100, 0, 10**9, "gradient steps in which the learning rate first rises")
    rate_fade: float = _setting(0.5, 0, 10, "the rate goes as the budget left, to this power")
    entropy: float = _setting(0.08, 0, 10, "twice the mean weight of the entropy bonus")
    entropy_fade: float = _setting(3.0, 0, 10, "the bonus goes as the budget left, to this power")
    barrier: float = _setting(0.5, 0, 10, "the bonus adds the mean log probability, times this")
    clip: float = _setting(0.2, 0, 10, "PPO's limit on the change of a probability ratio")
    value_weight: float = _setting(1.0, 0, 100, "weight of the value loss")
    discount: float = _setting(1.0, 0, 1, "from one choice of a seat to its next")
    gae_lambda: float = _setting(0.3, 0, 1, "0 trusts the value estimates, 1 only the result")
    keep_share: float = _setting(0.35, 0.01, 1, "share of choices sampled to learn from")
    precision: int = _setting(16, 16, 32, "32, or 16 for bfloat16 where the processor has it")
    pool_share: float = _setting(0.125, 0, 1, "share of self-play tables that face a past version")
    pool_size: int = _setting(8, 1, 64, "past versions kept")
    pool_every: int = _setting(25, 1, 10**9, "updates between additions to the pool")
    pool_after: int = _setting(400, 0, 10**9, "updates before any table faces a past version")
    opponent_share: float = _setting(1.0, 0, 1, "share of tables that face an opponent, if any")
    arena_games: int = _setting(2000, 0, 10**7, "games against each baseline; 0 for no arena")
    arena_every: int = _setting(
        4_000_000, 1, 10**15, "decisions between arena results, after two early ones"
    )
    save_seconds: float = _setting(30.0, 0, 10**6, "seconds between checkpoints")

    def __post_init__(self) -> None:
        for each in fields(self):
            check: Any = checks.integer if each.type is int else checks.number
            low, high = each.metadata["low"], each.metadata["high"]
            vars(self)[each.name] = check(getattr(self, each.name), low, high, each.name)
        if self.precision not in (16, 32):
            raise ValueError(f"precision must be 16 or 32, not {self.precision}")
        checks.integer(self.tables * self.rollout, 1, MAX_ROLLOUT, "tables times rollout")
