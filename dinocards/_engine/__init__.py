"""Runs any game's rules over many games: two backends behind one interface, and their choice."""

import warnings
from functools import cache

from dinocards._engine.interface import Engine
from dinocards._engine.numpy import NumpyEngine
from dinocards._util import checks

BACKENDS = ("auto", "numba", "numpy")


def engine_class(backend: object) -> type[Engine]:
    name = checks.choice(backend, BACKENDS, "backend")
    if name == "numpy":
        return NumpyEngine
    return _compiled() if name == "numba" else _best()


def _compiled() -> type[Engine]:
    try:
        import numba

        if numba.config.DISABLE_JIT:
            raise ImportError("NUMBA_DISABLE_JIT is set")
    except (ImportError, OSError) as error:  # OSError: LLVM's library does not load
        raise ImportError(
            f"Numba cannot be used ({error}); install dinocards again with "
            "`pip install --force-reinstall`, or use the numpy backend"
        ) from error
    from dinocards._engine.numba.engine import NumbaEngine

    return NumbaEngine


@cache
def _best() -> type[Engine]:
    try:
        return _compiled()
    except ImportError as error:
        if not isinstance(error.__cause__, ModuleNotFoundError):
            warnings.warn(f"{error}. Using the slower numpy backend.", stacklevel=2)
        return NumpyEngine
