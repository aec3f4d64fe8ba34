"""Every notebook is stored with its outputs, and runs at a small size to show what it says."""

import re
from pathlib import Path

import nbclient
import nbformat
import pytest

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parents[2] / "notebooks"
TITLES = sorted(path.stem for path in FOLDER.glob("*.ipynb"))
# The kinds of picture that each shows, and some words that it prints.
EXPECTED = {
    "1_tour": ({"image/svg+xml"}, "share of games won"),
    "2_stable_baselines3": ({"image/png"}, "MaskablePPO  heuristic"),
    "3_self_play": ({"image/png"}, "nash       0.0000"),
    "4_lost_game": ({"image/png", "image/svg+xml", "text/html"}, "(played)"),
    "5_throughput": ({"image/png"}, "decisions a second"),
    "6_strongest_dinosaur": ({"image/png"}, "spinosaurus*"),
    "what_memory_is_worth": ({"image/png"}, "history less no memory"),
}
EXPERIMENT = "what_memory_is_worth"

# So short a run shows no strength. Cells before and after the training check that it took place,
# and that the results are the trained agent's.
SB3_BEFORE = """
import copy
untrained = copy.deepcopy(model.policy)
"""
SB3_AFTER = """
shown = repr(Out[max(Out)])
assert list(curve) == [0, 1024, 2048], curve
for (key, old), new in zip(untrained.named_parameters(), model.policy.parameters(), strict=True):
    assert not torch.equal(old, new), f"{key} has not changed"

def measured(policy):
    twin = copy.copy(model)
    twin.policy = policy
    player = agents.from_sb3(twin, name="MaskablePPO")
    table = agents.arena(game, [player, "random", "heuristic"], games, seed=1, one_way=True)
    return against_random(player).win_rate, repr(table)

(first, old_table), (last, new_table) = measured(untrained), measured(model.policy)
assert curve[0] == first != last == curve[2048], "the curve is not the model's"
assert shown == new_table != old_table, "the table is not the trained model's"
"""
SELF_PLAY_BEFORE = """
from functools import partial

updates = []
selfplay.train = partial(selfplay.train, callback=updates.append)
"""
SELF_PLAY_AFTER = """
import numpy as np

assert run.steps >= 4096, run.steps
marks = [each["steps"] for each in run.arena if each["opponent"] == "random"]
assert len(marks) > 1 and marks[-1] == run.steps, marks

batch = game.batch(64)
batch.reset(seed=0)
old, new, used = (
    each.probabilities(batch.view()) for each in (updates[0].agent, run.agent, players["self-play"])
)
assert np.abs(new - old).max() > 0.01, "the policy has not changed"
assert np.allclose(used, new, atol=1e-3), "the results are not the trained agent's"
"""
MEMORY_BEFORE = """
starts, learn = [], MaskablePPO.learn

def noted(model, steps):
    starts.append([weights.clone() for weights in model.policy.parameters()])
    return learn(model, steps)

MaskablePPO.learn = noted
"""
MEMORY_AFTER = """
for old, model in zip(starts, (model for way in WAYS for model in models[way]), strict=True):
    assert not any(map(torch.equal, old, model.policy.parameters())), "a layer has not changed"

full, blind, reading = (models[way][0] for way in WAYS)
in_sight = min(field.slice.start for field in game.fields.values() if field.remembered)
assert full.observation_space.shape == (game.observation_size,)
assert blind.observation_space.shape == reading.observation_space["observation"].shape
assert blind.observation_space.shape == (in_sight,)
for way in WAYS:
    assert rates[way][3] == won(agents.from_sb3(models[way][3]), 3), "these are others' results"

# The first layer gets the latest event first, from a history that does not fill its window.
env, given = make_vec_env(game, 8, **WAYS["history"]), []
seen, layer = env.reset(), reading.policy.features_extractor
layer.events.register_forward_pre_hook(lambda _, inputs: given.append(inputs[0] - layer.starts))
reading.predict(seen)
assert seen["history_length"].min() < WINDOW
assert given[0][:, :8].tolist() == seen["history"][range(8), seen["history_length"] - 1].tolist()
"""
# The call that trains, the cell to put before it, and the cell to put last.
TRAINING = {
    "2_stable_baselines3": ("model.learn(", SB3_BEFORE, SB3_AFTER),
    "3_self_play": ("selfplay.train(", SELF_PLAY_BEFORE, SELF_PLAY_AFTER),
    EXPERIMENT: ("models = ", MEMORY_BEFORE, MEMORY_AFTER),
}


def read(title):
    return nbformat.read(FOLDER / f"{title}.ipynb", as_version=4)


def checked_words(title, notebook):
    """All that the notebook prints, which with its pictures must be as expected."""
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.get("data", {}) for output in outputs]
    words = "".join(output.get("text", "") for output in outputs)
    words += "".join(data.get("text/plain", "") for data in shown)
    pictures, phrase = EXPECTED[title]
    assert pictures <= {kind for data in shown for kind in data}
    assert phrase in words
    assert "Warning" not in words
    return words


def test_the_experiment_is_stored_with_the_results_that_it_quotes():
    printed = checked_words(EXPERIMENT, notebook := read(EXPERIMENT))
    quoted = re.findall(r"[\d.]+ ± [\d.]*\d", notebook.cells[-1].source)
    assert len(quoted) >= 3
    assert [figure for figure in quoted if figure not in printed] == []


@pytest.mark.parametrize("title", TITLES)
def test_it_is_stored_with_the_outputs_of_one_clean_run(title):
    nbformat.validate(notebook := read(title))
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert not [each for each in outputs if each.get("name") == "stderr" or "traceback" in each]
    assert not re.search(r"(?<!\w)/\w+/|\r", checked_words(title, notebook)), "a path or a bar"
    assert (FOLDER / f"{title}.ipynb").stat().st_size < 400_000


@pytest.mark.parametrize("title", TITLES)
def test_it_runs(title, tmp_path, monkeypatch):
    monkeypatch.setenv("DINOCARDS_SMALL", "1")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    (folder := tmp_path / "work").mkdir()
    notebook = read(title)
    if title in TRAINING:
        call, before, after = TRAINING[title]
        (place,) = (place for place, cell in enumerate(notebook.cells) if call in cell.source)
        notebook.cells.insert(place, nbformat.v4.new_code_cell(before))
        notebook.cells.append(nbformat.v4.new_code_cell(after))
    nbclient.NotebookClient(notebook, timeout=600).execute(cwd=folder)

    checked_words(title, notebook)
    assert not list(folder.iterdir())
