"""Compiling once, the cache on disk, and working without Numba or torch."""

import compileall
import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from filelock import FileLock
from numba.core import event

import dinocards
from benchmarks import startup
from dinocards import agents
from dinocards._core.batch import rulebook_of
from dinocards._engine.numba import beside, cache
from dinocards._engine.numba.cache import MAX_FOLDERS, compiled
from dinocards._engine.numba.kernels import Kernels
from tests.helpers import python

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
LOOK = """
import dinocards, numpy as np
from dinocards._core.batch import engine_of, spec_of
from dinocards._engine.numba.engine import NumbaEngine

game = dinocards.make("very_bad_lands", {options})
batch = game.batch(8, backend="numpy")
step = batch.reset(seed=0)
engine = NumbaEngine(spec_of(game), 1, engine_of(batch).states())
print(np.array_equal(engine.sight().observation, step.observation))
"""
KEYS = """
import dinocards
from dinocards._core.batch import rulebook_of
from dinocards._engine.numba.cache import key_of

print(key_of(rulebook_of(dinocards.make("super_tooth"))))
"""
SMALL_KERNEL = """
import dinocards
from dinocards._core.batch import rulebook_of
from dinocards._engine.numba.kernels import kernels_for

kernel = kernels_for(rulebook_of(dinocards.make("super_tooth"))).refuse
print(dinocards.__file__, len(kernel.signatures), kernel.stats.cache_path is not None)
"""
# As PyInstaller has it: the code comes from an archive, and only data files lie on disk.
FREEZE = """
import importlib.machinery as machinery, importlib.util, sys, zipimport

class Archived(machinery.SourceFileLoader):
    def get_code(self, name):
        folder = "/".join(["bundle.zip", *name.split(".")[:-1]])
        return zipimport.zipimporter(folder).get_code(name)

class Finder:
    def find_spec(self, name, path, target=None):
        if name.split(".")[0] == "dinocards":
            stem = "/".join([os.getcwd(), "lib", *name.split(".")])
            file = f"{stem}/__init__.py" if os.path.isdir(stem) else f"{stem}.py"
            return importlib.util.spec_from_file_location(name, file, loader=Archived(name, file))

sys.meta_path.insert(0, Finder())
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
    edited = ["_engine/interface", "_engine/numba/step", "_engine/numba/llvm/lanes"]
    edited += ["_kit/chance", "_games/super_tooth/cards"]

    def key():
        done = python("-c", KEYS, cwd=tmp_path)
        assert done.stdout.startswith("super_tooth_"), done.stderr
        return done.stdout

    keys = {key()}
    for module in edited:
        with (tmp_path / "dinocards" / f"{module}.py").open("a") as file:
            file.write("#")
        keys.add(key())
    assert len(keys) == 1 + len(edited)


def test_unlike_processors_on_a_shared_disk_never_write_the_same_file(monkeypatch):
    keys = []
    for processor in "generic", None:
        monkeypatch.delenv("NUMBA_CPU_NAME", raising=False)
        if processor:
            monkeypatch.setenv("NUMBA_CPU_NAME", processor)
        keys.append(python("-c", KEYS).stdout)
    assert all(key.startswith("super_tooth_") for key in keys)
    assert keys[0] != keys[1]


@pytest.mark.parametrize("module", ["_engine/interface", "_kit/chance", "_games/super_tooth/cards"])
def test_the_key_is_that_of_the_code_as_it_was_imported(install, tmp_path, module):
    before = python("-c", KEYS, cwd=tmp_path).stdout
    edit = "import dinocards; dinocards.make('super_tooth')\n"
    edit += f"with open('dinocards/{module}.py', 'a') as file: file.write('#')\n"
    assert before.startswith("super_tooth_")
    assert python("-c", edit + KEYS, cwd=tmp_path).stdout == before


@pytest.fixture
def doubling(tmp_path, monkeypatch):
    """Compiles or loads a small kernel, with a cache of the test's own."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def load():
        book = rulebook_of(dinocards.make("super_tooth"))

        def double(number):
            return 2 * number

        return compiled(double, (numba.int64,), book)

    return load


SLOW_KERNEL = """
import pathlib, sys, time, numba
from dinocards._engine.numba.cache import Subject, compiled

def double(number):
    return 2 * number

def until_all_have_started():
    while len([*pathlib.Path().glob("started*")]) < 3:
        time.sleep(0.01)
    time.sleep(0.5)

pathlib.Path(f"started {sys.argv[1]}").touch()
kernel = compiled(double, (numba.int64,), Subject("test", "a test"), until_all_have_started)
print(kernel(21), len(kernel.stats.cache_misses))
"""


def test_of_workers_that_start_together_only_one_compiles(tmp_path):
    (tmp_path / "worker.py").write_text(SLOW_KERNEL)
    options = {"cwd": tmp_path, "stdout": subprocess.PIPE, "text": True}
    options["env"] = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    workers = [subprocess.Popen([sys.executable, "worker.py", str(n)], **options) for n in range(3)]
    said = sorted(worker.communicate(timeout=600)[0] for worker in workers)
    assert said == ["42 0\n", "42 0\n", "42 1\n"]


def test_a_worker_that_is_stuck_is_not_waited_for_without_end(doubling, tmp_path, monkeypatch):
    name = doubling().__qualname__
    (folder,) = (tmp_path / "dinocards").iterdir()
    shutil.rmtree(folder)
    monkeypatch.setattr(cache, "_LONGEST_WAIT", 0.3)
    with FileLock(folder / f"{name}.lock"):
        assert doubling()(21) == 42


@pytest.mark.parametrize("cores", [1, 2])
def test_with_a_second_core_the_next_kernels_are_compiled_beside(tmp_path, monkeypatch, cores):
    started = []
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(beside, "usable_cores", lambda: cores)
    monkeypatch.setattr(beside.atexit, "register", lambda _, process, __: started.append(process))
    book = rulebook_of(dinocards.make("very_bad_lands", 2, dinosaurs=["oviraptor", "iguanodon"]))
    beside.compile_beside(book, ["refuse"])
    assert [process.wait(600) for process in started] == [0] * (cores - 1)
    assert len(Kernels(book).refuse.stats.cache_hits) == cores - 1


@pytest.mark.parametrize("ending", ["nbc", "nbi"])
@pytest.mark.parametrize("kept", [0, 0.5], ids=["emptied", "half zeroed"])
def test_a_damaged_file_is_never_loaded_and_is_repaired(doubling, tmp_path, ending, kept):
    assert doubling().stats.cache_misses
    (file,) = tmp_path.rglob(f"*.{ending}")
    data = file.read_bytes()
    file.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0") if kept else b"")
    repaired, loaded = doubling(), doubling()
    assert (repaired(21), len(repaired.stats.cache_hits)) == (42, 0)
    assert (loaded(21), len(loaded.stats.cache_hits)) == (42, 1)


@pytest.mark.parametrize("moment", ["numba:compile", "numba:llvm_lock"])
def test_ctrl_c_in_a_callback_from_c_still_ends_a_compile(doubling, moment):
    class Once(event.Listener):
        pressed = False

        def on_start(self, _):
            if not self.pressed:
                self.pressed = True
                ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))()

        def on_end(self, _):
            pass

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with event.install_listener(moment, Once()), pytest.raises(KeyboardInterrupt):
            doubling()
    finally:
        signal.signal(signal.SIGINT, before)
    again = doubling()
    assert (again(21), len(again.stats.cache_hits)) == (42, 0)  # the first got no further


def test_a_signal_handler_s_error_is_not_taken_for_a_fault_of_the_cache(doubling):
    class Terminate(event.RecordingListener):
        def on_start(self, _):
            if not self.buffer:
                self.buffer.append(signal.raise_signal(signal.SIGTERM))

    def preempted(*_):
        raise RuntimeError("preempted")

    before = signal.signal(signal.SIGTERM, preempted)
    try:
        with (
            event.install_listener("numba:compile", Terminate()),
            pytest.raises(RuntimeError, match="preempted"),
        ):
            doubling()
    finally:
        signal.signal(signal.SIGTERM, before)


@pytest.mark.parametrize(("form", "cached"), [("zip", True), ("pyc", True), ("frozen", False)])
def test_kernels_compile_without_source_files_and_are_cached_only_if_safe(tmp_path, form, cached):
    library = tmp_path / "lib"
    ignored = shutil.ignore_patterns("__pycache__", "envs", "agents")
    shutil.copytree(ROOT / "dinocards", library / "dinocards", ignore=ignored)
    bundle = shutil.make_archive(tmp_path / "bundle", "zip", library)
    if form == "pyc":
        compileall.compile_dir(library, quiet=1, legacy=True)
    for source in list(library.rglob("*.py")):
        source.unlink()
    place = bundle if form == "zip" else str(library)
    start = f"import os, sys\nos.environ['XDG_CACHE_HOME'] = {str(tmp_path)!r}\n"
    start += FREEZE if form == "frozen" else f"sys.path.insert(0, {place!r})"
    done = python("-c", start + SMALL_KERNEL, cwd=tmp_path)
    assert done.stdout.startswith(place), done.stderr
    assert done.stdout.split()[-2:] == ["1", str(cached)]


def compiled_files(folder):
    return sorted(folder.rglob("*.nb[ic]*"))


def test_the_cache_is_in_the_users_folder_and_never_in_the_package(install, tmp_path):
    assert outcome(install()) == (True, 1)
    assert compiled_files(tmp_path) == compiled_files(tmp_path / "home" / "dinocards") != []


def test_the_cache_keeps_the_folders_that_were_used_last(doubling, tmp_path):
    old = [tmp_path / "dinocards" / f"game_{number:012x}" for number in range(MAX_FOLDERS + 5)]
    for number, folder in enumerate(
        others := [tmp_path / "dinocards" / "notes", tmp_path / "x_0123456789ab", *old]
    ):
        folder.mkdir(parents=True)
        os.utime(folder, (number, number))
    doubling()
    assert [folder for folder in others if not folder.exists()] == old[:6]
    assert doubling().stats.cache_hits


def test_an_install_in_which_nothing_can_be_written_works(install, tmp_path):
    # Files where the folders would go stop even root, whom permissions do not.
    (tmp_path / "home").rmdir()
    (tmp_path / "home").touch()
    assert outcome(install()) == (True, 1)
    assert compiled_files(tmp_path) == []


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
    arena = run("arena very-bad-lands heuristic random --games 40 --one-way --json")
    (matchup,) = json.loads(arena.stdout)["matchups"]
    expected = agents.arena("very_bad_lands", ["heuristic", "random"], 40, one_way=True)
    assert (arena.returncode, [matchup]) == (0, expected.to_dict()["matchups"])
    assert "pip install" in run("simulate super-tooth --backend numba").stderr
    assert 'pip install ".[train]"' in run("train super-tooth --out run --steps 1").stderr
