"""Very Bad Lands: T-Rex as a PettingZoo AEC environment."""

from typing import Any

from dinocards.envs._aec import CardGameEnv as _CardGameEnv

__all__ = ["env", "raw_env"]


def env(**options: Any) -> _CardGameEnv:
    """Takes the options of `dinocards.make`, `backend`, `illegal`, `render_mode`, `render_seat`."""
    return _CardGameEnv("very_bad_lands-v0", **options)


raw_env = env  # the environment makes the checks of PettingZoo's usual wrappers itself
