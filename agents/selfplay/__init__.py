"""Training by self-play. `train` needs the `train` extra; importing this does not load torch."""

from dinocards.agents._inputs import Inputs
from dinocards.agents.selfplay._advantages import advantages
from dinocards.agents.selfplay._losses import Outputs, Samples, default_loss, mmd_loss, ppo_loss
from dinocards.agents.selfplay._manifest import Progress, Result
from dinocards.agents.selfplay._settings import Settings
from dinocards.agents.selfplay._train import train

__all__ = [
    "Inputs",
    "Outputs",
    "Progress",
    "Result",
    "Samples",
    "Settings",
    "advantages",
    "default_loss",
    "mmd_loss",
    "ppo_loss",
    "train",
]
