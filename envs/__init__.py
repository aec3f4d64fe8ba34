"""PettingZoo and Gymnasium environments. Importing this package registers them."""

from dinocards.envs import super_tooth_v0, text, very_bad_lands_v0
from dinocards.envs._registration import register as _register

__all__ = ["super_tooth_v0", "text", "very_bad_lands_v0"]

_register()
