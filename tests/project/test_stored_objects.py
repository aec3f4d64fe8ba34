"""Every later release opens stored pickles, specs and runs, and plays the same seeded games with
agents that draw nothing.

If one of these fails, do not store it afresh: undo the change, or write a migration.
"""

import hashlib
import json
import pickle
import shutil
from importlib import resources

import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec

import dinocards
from dinocards import agents
from tests import storing_objects as storing
from tests.recordings import command
from tests.storing import load

KEPT = load("objects.json")


def stored(folder, ending):
    names = [key for key in KEPT if key.endswith(ending)]
    assert sorted(names) == sorted(path.name for path in folder.iterdir())
    return names


@pytest.mark.parametrize("file", stored(storing.PICKLES, ".pickle"))
def test_stored_pickles_open_whole_and_pickle_again(file):
    opened = pickle.loads((storing.PICKLES / file).read_bytes())
    again = pickle.loads(pickle.dumps(opened))
    for each in (opened, again):
        assert json.loads(json.dumps(storing.facts_of(each))) == KEPT[file]


@pytest.mark.parametrize("file", stored(storing.SPECS, ".json"))
def test_stored_specs_make_the_same_environment(file):
    spec = EnvSpec.from_json((storing.SPECS / file).read_text(encoding="utf-8"))
    assert storing.trace(gymnasium.make(spec)) == storing.trace(storing.env_of(file))


@pytest.mark.parametrize("file", stored(storing.SPECS, ".json"))
def test_stored_specs_make_vector_environments(file):
    spec = EnvSpec.from_json((storing.SPECS / file).read_text(encoding="utf-8"))
    spec.additional_wrappers = ()
    single, (vector, _) = gymnasium.make(spec), gymnasium.make_vec(spec, 2).reset(seed=[7, 8])
    assert vector[1].tolist() == single.reset(seed=8)[0].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("form", storing.FORMS)
def test_single_agent_environments_give_the_stored_traces(name, form, backend):
    found = storing.learner_trace(name, form, backend)
    assert found == KEPT[f"{name}-v0 {form} heuristic"]


def test_pretrained_keeps_its_weights():
    folder = resources.files("dinocards.agents") / "_weights"
    files = (file for file in folder.iterdir() if not file.name.startswith("champion-"))
    found = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    assert found == load("pretrained.json")


def test_a_stored_run_resumes_with_its_settings_and_results(tmp_path, capsys):
    run = shutil.copytree(storing.RUN, tmp_path / "run")
    before = json.loads((run / "run.json").read_text())
    assert 0 < before["steps"] < before["budget_steps"]
    game = dinocards.make(before["game"], **before["options"])
    assert isinstance(agents.load(run, game), dinocards.Agent)

    done = command(capsys, "train", "very-bad-lands", "--out", run, "--resume")
    assert done.status == 0, done.err
    after = json.loads((run / "run.json").read_text())
    assert after["steps"] == before["budget_steps"]
    assert after["counters"]["updates"] == after["steps"] // (16 * 8)
    as_it_began = {"keep_share": 1, "precision": 32, "warm_up": 0, "barrier": 0, "pool_after": 0}
    as_it_began |= {"rate_fade": 1, "entropy_fade": 1}
    as_it_began |= {"gradient_clip": 1, "kl_weight": 0}
    assert after["settings"] == before["settings"] | as_it_began
    for key in ("options", "seed", "opponent", "fingerprint"):
        assert after[key] == before[key]
    assert after["results"][: len(before["results"])] == before["results"]
    assert {log.name for log in (storing.RUN / "logs").iterdir()} < {
        log.name for log in (run / "logs").iterdir()
    }
