"""Safetensors files of float32 arrays, with a description, a format number and a checksum."""

import hashlib
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from dinocards._core import checks
from dinocards._core.files import replacing

FORMAT = 1
MAX_HEADER_BYTES = 2**24
Arrays = dict[str, NDArray[np.float32]]
Facts = dict[str, Any]

_KEY = "dinocards"  # a single entry, since safetensors writes several in any order
_LENGTH_BYTES = 8
_ZIP = b"PK\x03\x04"


def encode(kind: str, arrays: Mapping[str, NDArray[Any]], facts: Facts) -> bytes:
    plain = {name: np.ascontiguousarray(array, "<f4") for name, array in arrays.items()}
    facts = json.loads(json.dumps({"format": FORMAT, "kind": kind} | facts))
    facts["checksum"] = _checksum(plain, facts)
    return safetensors.numpy.save(plain, {_KEY: json.dumps(facts)})


def write(path: Path, content: bytes) -> None:
    try:
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the scratch name


def read(path: Path, most_bytes: int) -> bytes:
    if not path.exists():
        raise FileNotFoundError(f"there is no checkpoint {path}")
    if not path.is_file():
        raise ValueError(f"{path} is not a regular file, so it is no checkpoint")
    with path.open("rb") as stream:
        if stream.read(len(_ZIP)) == _ZIP:
            raise ValueError(
                f"{path} is a zip, as Stable-Baselines3 and torch.save write. These hold pickles, "
                "which can run code, so they are not opened here. If you trust it, load it "
                "yourself and use agents.from_sb3(model) or agents.from_function"
            )
        if (size := path.stat().st_size) > most_bytes:
            raise ValueError(f"{path} has {size:,} bytes; the limit is {most_bytes:,}")
        stream.seek(0)
        return stream.read()


def decode(kind: str, content: bytes, source: object) -> tuple[Arrays, Facts]:
    facts = _facts(content, source)
    version = facts.get("format")
    if type(version) is not int or version < 1:
        raise damaged(source, f"its format number is {checks.show(version)}")
    if version > FORMAT:
        raise ValueError(
            f"{source} has format {checks.show(version)}, and this version of dinocards reads "
            f"up to {FORMAT}; upgrade dinocards"
        )
    try:
        arrays = {name: _array(entry) for name, entry in safetensors.deserialize(content)}
    except (safetensors.SafetensorError, ValueError) as error:
        raise damaged(source, checks.printable(str(error)[:200])) from None
    if facts.pop("checksum", None) != _checksum(arrays, facts):
        raise damaged(source, "its checksum does not match")
    if facts.get("kind") != kind:
        raise ValueError(f"{source} is of the kind {checks.show(facts.get('kind'))}, not {kind!r}")
    return arrays, facts


def damaged(source: object, why: object) -> ValueError:
    return ValueError(f"{source} is damaged, or not a dinocards checkpoint: {why}")


def _facts(content: bytes, source: object) -> Facts:
    length = int.from_bytes(content[:_LENGTH_BYTES], "little")
    if length > min(MAX_HEADER_BYTES, len(content) - _LENGTH_BYTES):
        raise damaged(source, "it does not start with a whole safetensors header")
    try:
        header = json.loads(content[_LENGTH_BYTES : _LENGTH_BYTES + length])
        return dict(checks.mapping(json.loads(header["__metadata__"][_KEY]), "the description"))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(source, f"its header has no readable {_KEY!r} entry") from None


def _array(entry: Mapping[str, Any]) -> NDArray[np.float32]:
    if entry["dtype"] != "F32" or not math.prod(entry["shape"]):
        raise ValueError("its arrays must be float32, and not empty")
    array = np.frombuffer(entry["data"], "<f4").reshape(entry["shape"])
    if not np.isfinite(array).all():
        raise ValueError("it holds numbers that are not finite")
    return array


def _checksum(arrays: Arrays, facts: Facts) -> str:
    shapes = {name: array.shape for name, array in arrays.items()}
    digest = hashlib.sha256(json.dumps([facts, shapes], sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
