"""What each game's folder supplies."""

import inspect
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from dinocards import _games
from dinocards._kit.columns import Columns
from tests.helpers import python

ROOT = Path(__file__).parents[2]


def test_one_game_and_many_have_the_same_fields(name):
    state = import_module(f"dinocards._games.{name}.state")
    declared = inspect.get_annotations(Columns) | inspect.get_annotations(state.Games)
    assert tuple(declared) == state.STATE.names


def test_a_new_version_has_a_default_ruleset_of_its_own(tmp_path, monkeypatch):
    folder = tmp_path / "next_version"
    folder.mkdir()
    (folder / "__init__.py").write_text(
        "from dinocards._games import VeryBadLands\nclass Next(VeryBadLands):\n    version = 1\n"
    )
    old = (ROOT / "dinocards/_games/very_bad_lands/v0.toml").read_text()
    (folder / "v1.toml").write_text(old.replace("\nlives = 3", "\nlives = 5"))
    monkeypatch.syspath_prepend(tmp_path)
    books = (import_module("next_version").Next, _games.find("very_bad_lands-v0"))
    assert [book(4, {"game": book.name}).ruleset["lives"] for book in books] == [5, 3]


@pytest.mark.slow
def test_mypy_finds_a_misspelt_field_in_a_rule(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "envs", "agents")
    shutil.copytree(ROOT / "dinocards", tmp_path / "dinocards", ignore=ignored)
    slips = {".first_player": ".frist_player", ".hand_sizes": ".hand_size", ".players": ".player"}
    files = sorted(tmp_path.glob("dinocards/_games/*/rules_*.py"))
    for file in files:
        for right, wrong in slips.items():
            file.write_text(file.read_text().replace(right, wrong))
    options = ["--follow-imports", "silent", "--ignore-missing-imports", "--no-site-packages"]
    found = python("-m", "mypy", *options, *files, cwd=tmp_path).stdout.splitlines()
    for file in files:
        own = "\n".join(line for line in found if str(file.relative_to(tmp_path)) in line)
        assert 'has no attribute "player"' in own
        assert 'has no attribute "frist_player"' in own or 'has no attribute "hand_size"' in own
