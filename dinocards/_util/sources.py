"""A hash of the library's own code."""

import hashlib
import inspect
import sys
from importlib import resources

UNKNOWN_SOURCE = "(unknown source)"


def source_digest(package: str) -> str:
    """Of the modules that lie in a package. Take it on import, as files may be edited later."""
    try:
        files = sorted(resources.files(package).iterdir(), key=lambda file: file.name)
        code = [file.read_bytes() for file in files if file.name.endswith((".py", ".pyc"))]
    except OSError:
        return UNKNOWN_SOURCE
    # A frozen program runs the code in its own archive, whatever lies beside it.
    if not code or getattr(sys, "frozen", False):
        return UNKNOWN_SOURCE
    return hashlib.sha256(b"".join(code)).hexdigest()


def module_digest(function: object) -> str:
    """Likewise, of the one module in which a function stands."""
    try:
        return hashlib.sha256(
            inspect.getsource(sys.modules[function.__module__]).encode()
        ).hexdigest()
    except (OSError, TypeError):
        return UNKNOWN_SOURCE
