"""Safetensors files of arrays, with a description, a format number and a checksum."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from dinocards._util import checks
from dinocards._util.files import replacing

FORMAT = 2
Arrays = dict[str, NDArray[Any]]
Facts = dict[str, Any]

_KEY = "dinocards"  # a single entry, since safetensors writes several in any order
_ZIP = b"PK\x03\x04"


def encode(kind: str, arrays: Mapping[str, NDArray[Any]], facts: Facts) -> bytes:
    plain = {
        name: np.asarray(array, _stored_type(array), order="C") for name, array in arrays.items()
    }
    facts = json.loads(json.dumps({"format": FORMAT, "kind": kind} | facts))
    facts["checksum"] = _checksum(plain, facts)
    return safetensors.numpy.save(plain, {_KEY: json.dumps(facts)})


def _stored_type(array: NDArray[Any]) -> str:
    if array.dtype.kind != "f":
        return "<i8"
    return "<f8" if array.dtype == np.float64 else "<f4"


def write(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def read(kind: str, path: Path, most_bytes: int) -> tuple[Arrays, Facts]:
    _check_file(path, most_bytes)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            facts = _facts(file.metadata(), path)
            arrays = {name: _array(file, name, path) for name in file.keys()}  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise damaged(path, f"safetensors says: {checks.printable(str(error)[:200])}") from None
    if facts.pop("checksum", None) != _checksum(arrays, facts):
        raise damaged(path, "its checksum does not match")
    if facts.get("kind") != kind:
        raise ValueError(f"{path} is of the kind {checks.show(facts.get('kind'))}, not {kind!r}")
    return arrays, facts


def _check_file(path: Path, most_bytes: int) -> None:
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


def damaged(source: object, why: object) -> ValueError:
    return ValueError(f"{source} is damaged, or not a dinocards checkpoint: {why}")


def _facts(metadata: Any, source: object) -> Facts:
    try:
        facts = dict(checks.mapping(json.loads(metadata[_KEY]), "the description"))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(source, f"its header has no readable {_KEY!r} entry") from None
    version = facts.get("format")
    if type(version) is not int or version < 1:
        raise damaged(source, f"its format number is {checks.show(version)}")
    if version > FORMAT:
        raise ValueError(
            f"{source} has format {checks.show(version)}, and this version of dinocards reads "
            f"up to {FORMAT}; upgrade dinocards"
        )
    return facts


def _array(file: Any, name: str, source: object) -> NDArray[Any]:
    """Infinity passes, as in a network's attention mask."""
    if file.get_slice(name).get_dtype() not in ("F32", "F64", "I64"):
        raise damaged(source, "its arrays must be float32 or int64, or else float64")
    array = file.get_tensor(name)
    if np.isnan(array).any():
        raise damaged(source, "it holds numbers that are not finite")
    return array


def _checksum(arrays: Arrays, facts: Facts) -> str:
    shapes = {name: array.shape for name, array in arrays.items()}
    digest = hashlib.sha256(json.dumps([facts, shapes], sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()
