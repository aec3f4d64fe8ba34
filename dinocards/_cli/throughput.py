"""Measuring how fast loops run, and naming the machine that did it."""

import os
import platform
import statistics
import time
from collections.abc import Hashable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import dinocards
from dinocards._cli.paths import Burst, Setting, batch
from dinocards._core.batch import Game

Key = TypeVar("Key", bound=Hashable)


class Rate(NamedTuple):
    """Decisions per second over several rounds."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, rounds: Sequence[float]) -> "Rate":
        return cls(statistics.median(rounds), min(rounds), max(rounds))


def random_play(game: Game, size: int, backend: str, threads: int = 1, seed: int = 0) -> Burst:
    return batch(Setting(game, seed), size, backend=backend, threads=threads)


def interleaved(bursts: Mapping[Key, Burst], seconds: float, rounds: int) -> dict[Key, Rate]:
    return {key: Rate.of(speeds) for key, speeds in by_round(bursts, seconds, rounds).items()}


def by_round(bursts: Mapping[Key, Burst], seconds: float, rounds: int) -> dict[Key, list[float]]:
    """Each gets `seconds` in all, in turns, so that a busy moment slows them alike."""
    samples: dict[Key, list[float]] = {key: [] for key in bursts}
    for _ in range(rounds):
        for key, burst in bursts.items():
            burst()  # compiles, or brings its memory back into the cache
            decisions, started = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - started) < seconds / rounds or not decisions:
                decisions += burst()
            samples[key].append(decisions / elapsed)
    return samples


def machine(*packages: str) -> dict[str, object]:
    """The hardware, and the versions of dinocards, what it runs on, and `packages`."""
    versions = {"python": platform.python_version(), "dinocards": dinocards.__version__}
    for package in ("numpy", "numba", *packages):
        try:
            versions[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            versions[package] = "not installed"
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    system = f"{platform.system()} {platform.machine()}"
    return {"processor": _processor(), "cores": cores, "system": system, "versions": versions}


def machine_in_words(facts: Mapping[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in facts["versions"].items())
    return f"{facts['processor']}, {facts['cores']} cores, {facts['system']}; {versions}"


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or "unknown processor"
