"""No import runs in a circle: not in a function, under TYPE_CHECKING or through an `__init__`.

import-linter keeps the layers, but passes over a module that imports from its own package.
"""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest

from tests.helpers import python


def circle_in(package):
    graph = grimp.build_graph(package, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return set(error.args[1])
    return None


def test_no_import_runs_in_a_circle():
    assert circle_in("dinocards") is None


@pytest.mark.parametrize(
    "line",
    [
        "from circular import thing",
        "def late():\n    from circular import thing",
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from circular import thing",
    ],
)
def test_each_kind_of_circle_would_be_seen(line, tmp_path, monkeypatch):
    (folder := tmp_path / "circular").mkdir()
    (folder / "__init__.py").write_text("from circular.part import other\nthing = 1\n")
    (folder / "part.py").write_text(f"{line}\nother = 2\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert circle_in("circular") == {"circular", "circular.part"}


def test_importing_the_library_loads_nothing_heavy():
    code = "import sys, dinocards.agents.selfplay, dinocards.toolkit; print(*sys.modules)"
    loaded = set(python("-c", code).stdout.split())
    assert "dinocards.agents" in loaded
    assert not loaded & {"torch", "numba", "PIL", "gymnasium"}
