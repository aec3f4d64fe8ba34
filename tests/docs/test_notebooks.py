"""Every notebook runs, at a small size, and shows what it says."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

FOLDER = Path(__file__).parents[2] / "notebooks"
# The kinds of picture that each shows, and some words that it prints.
EXPECTED = {
    "1_tour": ({"image/svg+xml", "text/html"}, "share of games won"),
    "2_stable_baselines3": ({"image/png"}, "MaskablePPO  heuristic"),
    "3_self_play": ({"image/png"}, "nash       0.0000"),
    "4_lost_game": ({"image/png", "image/svg+xml", "text/html"}, "(played)"),
    "5_throughput": ({"image/png"}, "decisions a second"),
    "6_strongest_dinosaur": ({"image/png"}, "spinosaurus*"),
}


def read(title):
    return nbformat.read(FOLDER / f"{title}.ipynb", as_version=4)


def test_every_notebook_is_tested_and_listed():
    assert {path.stem for path in FOLDER.glob("*.ipynb")} == set(EXPECTED)
    listing = (FOLDER / "README.md").read_text(encoding="utf-8")
    assert all(f"({title}.ipynb)" in listing for title in EXPECTED)


@pytest.mark.parametrize("title", EXPECTED)
def test_it_is_stored_without_outputs(title):
    notebook = read(title)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)


@pytest.mark.parametrize("title", EXPECTED)
def test_it_runs(title, tmp_path, monkeypatch):
    monkeypatch.setenv("DINOCARDS_SMALL", "1")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    (folder := tmp_path / "work").mkdir()
    notebook = read(title)
    nbclient.NotebookClient(notebook, timeout=600).execute(cwd=folder)

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    words = "".join(output.get("text", "") for output in outputs)
    words += "".join(data.get("text/plain", "") for data in shown)
    pictures, phrase = EXPECTED[title]
    assert pictures <= {kind for data in shown for kind in data}
    assert phrase in words
    assert "Warning" not in words
    assert not list(folder.iterdir())
