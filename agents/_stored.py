"""What the checkpoints and runs of earlier releases need. The rest reads only the present form.

The keys in a file never change. Those of a run's state are `network.*`, `pool.N.*` and
`optimiser.N.*`, where the last part is SOAP's `momentum`, `square`, `left_axes`, `right_axes`,
`left_covariance` or `right_covariance`. Any other optimiser's whole state is `optimiser.torch`.
"""

import re

from dinocards._util import checks
from dinocards.agents._tensor_files import Arrays, Facts

# What runs did that were saved without these settings.
UNSAVED_SETTINGS = {
    "keep_share": 1.0,
    "precision": 32,
    "warm_up": 0,
    "rate_fade": 1.0,
    "entropy_fade": 1.0,
    "barrier": 0.0,
    "pool_after": 0,
    "kl_weight": 0.0,
    "gradient_clip": 1.0,
}


def upgraded_manifest(saved: Facts) -> Facts:
    """With the entries that an older run did not save."""
    unsaved: Facts = {
        "network": None,
        "init": None,
        "inherits_value": False,
        "opponent_fingerprints": None,
        "mix": [],
        "earlier": [],
        "task": None,
        "curve": [],
        "opponent_weights": None,
        "algorithm": "default",
        "loss": None,
        "optimizer": None,
    }
    settings = UNSAVED_SETTINGS | saved["settings"]
    counters = {"critic_updates": 0} | saved["counters"]
    return unsaved | saved | {"settings": settings, "counters": counters}


def upgraded_state(saved: Arrays, pool_size: int) -> Arrays:
    """Format 1 numbers the matrices, and has one `mean` and `scale` for the network and pool."""
    if "mean" not in saved:
        return saved
    owners = ["network", *(f"pool.{number}" for number in range(pool_size))]
    upgraded: Arrays = {}
    for name, array in saved.items():
        if name in ("mean", "scale"):
            upgraded |= {f"{owner}.{name}": array for owner in owners}
        else:
            upgraded[re.sub(r"^(network|pool\.\d+)\.", r"\1.matrices.", name)] = array
    return upgraded


def check_class_name(saved: str, given: str, source: object) -> None:
    """In a file without a probe, only its name can tell a network's class."""
    # The module is left out, as it is `__main__` in the script that trained the network.
    theirs, ours = (name.rpartition(":")[2].rpartition(".")[2] for name in (saved, given))
    if theirs != ours:
        raise ValueError(
            f"{source} is not of the class {given}. If that is the same network under a "
            f"new name, pass a subclass of it that is called {checks.show(theirs)}"
        )
