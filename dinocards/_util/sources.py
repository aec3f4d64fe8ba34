"""A hash of the library's own code."""

import hashlib
from importlib import resources


def source_digest(package: str) -> str:
    """Of the modules that lie in a package. Take it on import, as files may be edited later."""
    files = sorted(resources.files(package).iterdir(), key=lambda file: file.name)
    code = [file.read_bytes() for file in files if file.name.endswith((".py", ".pyc"))]
    return hashlib.sha256(b"".join(code)).hexdigest()
