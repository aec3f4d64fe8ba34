"""Training by self-play. `train` needs the `train` extra; importing this does not load torch."""

from dinocards.agents._inputs import Inputs
from dinocards.agents.selfplay._advantages import advantages
from dinocards.agents.selfplay._manifest import Progress, Result
from dinocards.agents.selfplay._settings import Settings
from dinocards.agents.selfplay._train import train

__all__ = ["Inputs", "Progress", "Result", "Settings", "advantages", "train"]
