"""Training by self-play. `train` needs the `train` extra; importing this does not load torch."""

from dinocards.agents.selfplay._settings import Settings
from dinocards.agents.selfplay._train import Result, train

__all__ = ["Result", "Settings", "train"]
