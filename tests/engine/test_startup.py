"""Compiling once, the cache on disk, and working without Numba or torch."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dinocards
from benchmarks import startup
from tests.helpers import python

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
LOOK = """
import dinocards, numpy as np
from dinocards._core.internals import dealer_of, terms_of
from dinocards._engine.numba.engine import NumbaEngine

game = dinocards.make("very_bad_lands", {options})
batch = game.batch(8, backend="numpy")
step = batch.reset(seed=0)
engine = NumbaEngine(terms_of(game), 1, dealer_of(batch).engine.states())
print(np.array_equal(engine.sight().observation, step.observation))
"""
KEYS = """
import dinocards
from dinocards._core.internals import rulebook_of
from dinocards._engine.numba.cache import key_of

print(key_of(rulebook_of(dinocards.make("super_tooth"))))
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

    helpers = tmp_path / "dinocards" / "_kit" / "helpers_numba.py"
    helpers.write_text(helpers.read_text().replace("ahead = places", "ahead = 1 + places"))
    assert outcome(install()) == (False, 1)


def test_the_key_of_the_cache_covers_all_that_is_compiled(install, tmp_path):
    edited = ["_engine/interface", "_engine/numba/step", "_kit/chance", "_games/super_tooth/cards"]
    keys = {python("-c", KEYS, cwd=tmp_path).stdout}
    for module in edited:
        with (tmp_path / "dinocards" / f"{module}.py").open("a") as file:
            file.write("#")
        keys.add(python("-c", KEYS, cwd=tmp_path).stdout)
    assert len(keys) == 1 + len(edited)


def test_an_install_in_which_nothing_can_be_written_works(install, tmp_path):
    # Files where the folders would go stop even root, whom permissions do not.
    (tmp_path / "dinocards" / "_engine" / "numba" / "__pycache__").touch()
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
