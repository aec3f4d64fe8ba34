"""The two engines that run a rulebook over many games, and the choice between them."""

import warnings
from functools import cache

from dinocards._backends.engine import Engine
from dinocards._backends.numpy_engine import NumpyEngine
from dinocards._core import checks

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
    except Exception as error:  # a broken install fails in many ways
        raise ImportError(
            f"Numba cannot be used ({error}); run `pip install -U numba`, or use the numpy backend"
        ) from error
    from dinocards._backends.numba_engine import NumbaEngine

    return NumbaEngine


@cache
def _best() -> type[Engine]:
    try:
        return _compiled()
    except ImportError as error:
        if not isinstance(error.__cause__, ModuleNotFoundError):
            warnings.warn(f"{error}. Using the slower numpy backend.", stacklevel=2)
        return NumpyEngine
