"""Every later release goes on with stored runs and arenas, and opens stored OpenSpiel states.

If one of these fails, do not store it afresh: undo the change, or write a migration.
"""

import json
import pickle
import shutil

import pyspiel
import pytest

from dinocards import replays
from dinocards.agents import selfplay
from dinocards.envs import open_spiel
from tests import storing_work as storing
from tests.storing_work import FOLDER

KEPT = json.loads((FOLDER / "facts.json").read_text(encoding="utf-8"))


def stored(ending):
    return sorted(path.name for path in FOLDER.glob(f"*{ending}"))


def as_json(facts):
    return json.loads(json.dumps(facts))


@pytest.mark.parametrize("file", stored(".pickle"))
def test_stored_pickles_open_whole_and_pickle_again(file):
    opened = pickle.loads((FOLDER / file).read_bytes())
    for each in (pickle.loads(pickle.dumps(opened)), opened):
        assert as_json(storing.facts_of(each)) == KEPT[file]


@pytest.mark.parametrize("file", stored(".state"))
def test_stored_open_spiel_states_play_on(file):
    path, game = FOLDER / file, open_spiel.game(file.partition("-")[0], 3, history=8)
    states = (
        game.deserialize_state(path.read_text()),
        pyspiel.deserialize_game_and_state(path.with_suffix(".game-and-state").read_text())[1],
        pickle.loads(path.with_suffix(".state-pickle").read_bytes()),
    )
    for state in (*states, game.deserialize_state(states[0].serialize())):
        assert storing.spiel_facts(state) == KEPT[file]


@pytest.mark.parametrize("kind", storing.NETWORKS)
def test_a_stored_run_plays_as_it_did_and_resumes(kind, tmp_path):
    run, network = shutil.copytree(FOLDER / f"run-{kind}", tmp_path / "run"), storing.NETWORKS[kind]
    assert storing.chances_of(run, network) == pytest.approx(KEPT[f"run-{kind}"], abs=1e-5)

    before = json.loads((run / "run.json").read_text())
    assert 0 < before["steps"] < before["budget_steps"]
    result = selfplay.train(storing.RUN_GAME, run, network=network, resume=True)
    after = json.loads((run / "run.json").read_text())
    assert result.steps == after["steps"] == before["budget_steps"]
    assert after["counters"]["updates"] == after["steps"] // (16 * 8)
    assert after["settings"].items() >= before["settings"].items()


@pytest.mark.parametrize("file", ["model.jsonl", "zipped.jsonl.gz", "compiled.jsonl.gz"])
def test_a_stored_arena_resumes_and_keeps_its_games_and_replies(file, tmp_path, monkeypatch):
    # Random draws are no promise, so the games still to be played get the release's fallbacks.
    drawn = json.loads((FOLDER / "fallbacks.json").read_text(encoding="utf-8"))

    def fallback(view, row):
        return view.game.actions.index(drawn[f"{view.history.key[row]:016x}"])

    monkeypatch.setattr("dinocards.agents._text._at_random", fallback)
    stem = file.partition(".")[0]
    for path in FOLDER.glob(f"{stem}.*"):
        shutil.copy(path, tmp_path)
    play = storing.compiled_arena if stem == "compiled" else storing.arena
    result = play(tmp_path / file, storing.ARENA_GAMES, resume=True, trust_agents=True)
    assert as_json(storing.outcome_of(result)) == KEPT[file]
    games = list(replays.read(tmp_path / file))
    assert all(replay in games for replay in replays.read(FOLDER / file))
    for replies in FOLDER.glob(f"{stem}.replies.jsonl"):
        kept = (tmp_path / replies.name).read_text().splitlines()
        assert {*replies.read_text().splitlines()} < {*kept}
