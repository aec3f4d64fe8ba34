"""Imports run one way, from agents to envs to dinocards, and a game's folder keeps to itself."""

import ast
from pathlib import Path

import pytest

from dinocards._games import NAMES

ROOT = Path(__file__).parents[2]


def imports(source):
    """Every module, or name in one, that is imported anywhere in the source."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def sources(folder):
    files = [path for path in (ROOT / folder).rglob("*.py") if path == path.resolve()]
    assert files
    return {path.relative_to(ROOT): path.read_text(encoding="utf-8") for path in files}


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("dinocards", ("dinocards.envs", "dinocards.agents", "dinocards._cli")),
        ("envs", ("dinocards.agents", "dinocards._cli")),
    ],
)
def test_only_the_command_line_reaches_upwards(folder, forbidden):
    upward = [
        (str(path), name)
        for path, source in sources(folder).items()
        if "_cli" not in path.parts and path.name != "__main__.py"
        for name in imports(source)
        if name.startswith(forbidden)
    ]
    assert upward == []


@pytest.mark.parametrize("folder", ["dinocards", "envs", "agents"])
def test_only_files_named_for_a_game_import_from_its_folder(folder):
    strays = [
        (str(path), name)
        for path, source in sources(folder).items()
        for name in imports(source)
        for game in NAMES
        if name.startswith(f"dinocards._games.{game}") and game not in str(path)
    ]
    assert strays == []


def test_every_game_has_the_same_files():
    folders = [ROOT / "dinocards" / "_games" / game for game in NAMES]
    assert len({frozenset(f.name for f in each.iterdir() if f.is_file()) for each in folders}) == 1


def test_imports_inside_functions_are_found():
    assert list(imports("def f():\n    from dinocards import envs")) == ["dinocards.envs"]
