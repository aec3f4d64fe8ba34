"""Players, training and evaluation."""

from dinocards._core.agent import load

__all__ = ["load"]
