"""A wheel and a git URL, each installed into a fresh environment and used from another folder."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PACKAGES = ("dinocards", "envs", "agents")
USE = """
import importlib.util, dinocards
from dinocards import agents
from dinocards.envs import super_tooth_v0

assert "site-packages" in dinocards.__file__ and "site-packages" in agents.__file__
assert importlib.util.find_spec("torch") is None
env = super_tooth_v0.env(backend="numpy", render_mode="rgb_array")
env.reset(seed=0)
assert env.render().ndim == 3 and "<iframe" in env.replay()._repr_html_()
"""


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of what is needed to build, so that no stale build/ is packed."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in PACKAGES:
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=ignored)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Add all"]):
        run(*git, *words, cwd=folder)
    return folder


def test_a_wheel_and_a_git_url_work_from_a_folder_with_its_own_envs_and_agents(checkout, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, checkout, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    tracked = run("git", "ls-files", *PACKAGES, cwd=checkout).split()
    files = [name for name in tracked if (checkout / name).is_file()]
    assert packed == {f"dinocards/{name.removeprefix('dinocards/')}" for name in files}

    for name in ("envs", "agents"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    tools = tmp_path / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    for source in (wheel, f"git+{checkout.as_uri()}"):
        run(tools / "pip", "install", "--quiet", "--no-compile", source, cwd=tmp_path)
        words = ["super-tooth", "--games", 50, "--agents", "pretrained", "--backend", "numpy"]
        report = json.loads(run(tools / "dinocards", "simulate", *words, "--json", cwd=tmp_path))
        assert report["games"] == 50
        run(tools / "python", "-c", USE, cwd=tmp_path)
        run(tools / "pip", "uninstall", "--quiet", "--yes", "dinocards", cwd=tmp_path)
