"""Compiling once, the cache on disk, and working without Numba or torch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dinocards
from benchmarks import startup
from dinocards._backends.numba_kernels import Kernels

ROOT = Path(__file__).parents[2]
LOOK = """
import dinocards, numpy as np
from dinocards._backends.numba_engine import NumbaEngine

game = dinocards.make("very_bad_lands", {options})
batch = game.batch(8, backend="numpy")
step = batch.reset(seed=0)
engine = NumbaEngine(game._book, 1, 1, batch._engine.states())
print(np.array_equal(engine.sight().observation, step.observation))
"""


@pytest.fixture
def install(tmp_path):
    """A copy of the package without a cache, and a way to start programs on it."""
    ignored = shutil.ignore_patterns("__pycache__", "envs", "agents")
    shutil.copytree(ROOT / "dinocards", tmp_path / "dinocards", ignore=ignored)
    (tmp_path / "home").mkdir()
    variables = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    variables |= dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "home"))

    def start(options=""):
        command = [sys.executable, "-c", LOOK.format(options=options)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=tmp_path, env=variables, **pipes)

    return start


def outcome(process):
    """Whether the backends agreed, and how many lines spoke of compiling."""
    output, errors = process.communicate(timeout=600)
    assert process.returncode == 0, errors
    return output.strip() == "True", errors.count("dinocards: compiling")


def test_the_cache_serves_every_ruleset_until_any_source_of_the_rules_changes(install, tmp_path):
    together = [outcome(process) for process in [install(), install()]]
    assert (True, 1) in together
    assert all(agreed for agreed, _ in together)
    assert outcome(install(startup.OTHER_RULES["very_bad_lands"])) == (True, 0)

    helpers = tmp_path / "dinocards" / "_core" / "scalar.py"
    helpers.write_text(helpers.read_text().replace("ahead = places", "ahead = 1 + places"))
    assert outcome(install()) == (False, 1)


def test_the_key_of_the_cache_covers_the_compiled_helpers(name, monkeypatch):
    book, true = dinocards.make(name)._book, Path.read_bytes
    keys = {Kernels(book).key}
    edited = ("numba_lanes", "numba_step", "numba_support", "lanes", "chance", "layout")
    for stem in edited:
        monkeypatch.setattr(
            Path, "read_bytes", lambda path, stem=stem: true(path) + b"#" * (path.stem == stem)
        )
        keys.add(Kernels(book).key)
    assert len(keys) == 1 + len(edited)


def test_an_install_in_which_nothing_can_be_written_works(install, tmp_path):
    # Files where the folders would go stop even root, whom permissions do not.
    (tmp_path / "dinocards" / "_backends" / "__pycache__").touch()
    (tmp_path / "home").rmdir()
    (tmp_path / "home").touch()
    assert outcome(install()) == (True, 1)


@pytest.mark.parametrize(
    ("fault", "warned"), [("ModuleNotFoundError('numba')", False), ("OSError('no LLVM')", True)]
)
def test_the_core_works_with_neither_torch_nor_a_working_numba(tmp_path, fault, warned):
    (tmp_path / "numba.py").write_text(f"raise {fault}")
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError('torch')")

    def run(line):
        command = [sys.executable, "-m", "dinocards", *line.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    played = run("simulate super-tooth --games 20 --agents pretrained --record games.jsonl")
    assert "on numpy" in played.stdout
    assert ("Numba cannot be used" in played.stderr) == warned
    assert len(list(dinocards.replays.read(tmp_path / "games.jsonl"))) == 20
    assert run("replay games.jsonl --verify").returncode == 0
    assert run("arena very-bad-lands heuristic random --games 40").returncode == 0
    assert "pip install -U numba" in run("simulate super-tooth --backend numba").stderr
    assert 'pip install ".[train]"' in run("train super-tooth --out run --steps 1").stderr
