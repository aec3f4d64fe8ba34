"""`dinocards compile`."""

import numba
import pytest

from dinocards._cli import main
from tests.helpers import python

EVERY_PATH = """
import gymnasium, dinocards
from dinocards import agents
from dinocards.agents import exploit
from dinocards.envs import very_bad_lands_v0

game = dinocards.make("very_bad_lands", 3)
for history in 0, 8:
    very_bad_lands_v0.env(history=history).reset(seed=0)
    batch = game.batch(5000, threads=2, history=history, history_scope="round")
    batch.reset(seed=0)
    for name in "random", "heuristic", "champion":
        batch.step(batch.ask(name))
        batch.resample(0).play_out(name)
        env = gymnasium.make("dinocards.envs:dinocards/VeryBadLands-v0", opponents=name)
        env.step(env.reset(seed=0)[1]["action_mask"].argmax())
batch.history(0), agents.load("expert", game).act(batch.clone([0]).view())
agents.load("champion", game).probabilities(batch.view())
duel = game.replace(num_players=2, dinosaurs=["oviraptor", "iguanodon"])
exploit.exploitability(duel, "champion", method="exact"), exploit.solve(duel, iterations=2)
"""


@pytest.mark.slow
def test_after_it_no_path_compiles(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("DINOCARDS_SOLUTIONS", str(tmp_path / "solutions"))
    done = python("-m", "dinocards", "compile", "very-bad-lands", "--processes", "2")
    assert (done.returncode, done.stderr) == (0, "")
    assert str(tmp_path / "cache") in done.stdout
    files = sorted((tmp_path / "cache").rglob("*"))
    used = python("-c", EVERY_PATH)
    assert (used.returncode, used.stderr) == (0, "")
    assert sorted((tmp_path / "cache").rglob("*")) == files


def test_a_cache_that_cannot_be_written_is_refused_at_once(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "file"))
    assert main(["compile"]) != 0
    assert "set NUMBA_CACHE_DIR" in capsys.readouterr().err
