"""The MaskablePPO training script."""

import json
import os
import signal
from pathlib import Path

import pytest
from sb3_contrib import MaskablePPO

import dinocards
from dinocards.agents import maskable_ppo
from tests.helpers import python

TOY = ["--steps", "64", "--envs", "4", "--games", "8"]


@pytest.fixture(autouse=True)
def short_evaluations(monkeypatch):
    monkeypatch.setattr(maskable_ppo, "EVALUATION_GAMES", 8)


@pytest.mark.slow
def test_it_learns_to_beat_random_play(capsys):
    settings = ["--steps", "25000", "--envs", "128", "--games", "2000", "--json"]
    assert maskable_ppo.main(["super-tooth", *settings]) == 0
    printed = capsys.readouterr()
    (matchup,) = json.loads(printed.out)["matchups"]
    assert matchup["verdict"] == "above par"
    # Par is 25%, but the fixed habits of an untrained network win up to 35%, by its seed.
    assert matchup["win_rate"]["low"] > 0.6
    assert printed.err.count("mean reward") == maskable_ppo.EVALUATIONS


def test_it_saves_the_model_and_meets_each_opponent(tmp_path, capsys):
    out = tmp_path / "model.zip"
    arguments = ["very_bad_lands", "--players", "3", "--opponents", "random,heuristic", *TOY]
    assert maskable_ppo.main([*arguments, "--out", str(out)]) == 0
    lines = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert ["maskable_ppo", "random"] in lines
    assert ["maskable_ppo", "heuristic"] in lines
    features = dinocards.make("very_bad_lands", 3).observation_size
    assert MaskablePPO.load(out).observation_space.shape == (features,)
    assert list(tmp_path.iterdir()) == [out]


def test_the_last_update_still_learns(monkeypatch):
    rates, train = [], MaskablePPO.train

    def watched(model):
        train(model)
        rates.append(model.policy.optimizer.param_groups[0]["lr"] / maskable_ppo.LEARNING_RATE)

    monkeypatch.setattr(MaskablePPO, "train", watched)
    maskable_ppo.train(dinocards.make("super_tooth"), "random", steps=128, envs=4, seed=0)
    assert rates == [1, 0.5]


def test_ctrl_c_keeps_what_was_learnt(tmp_path, monkeypatch, capsys):
    def interrupt(model):
        raise KeyboardInterrupt

    monkeypatch.setattr(MaskablePPO, "train", interrupt)
    maskable_ppo.main(["super_tooth", *TOY, "--steps", "1e6", "--out", str(tmp_path / "a.zip")])
    assert "Interrupted after 64 steps" in capsys.readouterr().err
    assert MaskablePPO.load(tmp_path / "a.zip").num_timesteps == 64


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_sigterm_keeps_what_was_learnt_and_is_no_success(tmp_path):
    program = f"""
import signal, sb3_contrib
from dinocards.agents import maskable_ppo

sb3_contrib.MaskablePPO.train = lambda model: signal.raise_signal(signal.SIGTERM)
maskable_ppo.main(["super_tooth", *{TOY}, "--steps", "1e6", "--out", "a.zip"])
"""
    done = python("-c", program, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (-signal.SIGTERM, ""), done.stderr
    assert os.listdir(tmp_path) == ["a.zip"]
    assert MaskablePPO.load(tmp_path / "a.zip").num_timesteps == 64


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chess"], "unknown game"),
        (["super_tooth", "--opponents", "nobody"], "unknown agent"),
        (["super_tooth", "--out", "kept.zip"], "--force"),
        (["super_tooth", "--out", "missing/model.zip"], "folder"),
    ],
)
def test_bad_arguments_are_refused_before_training(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(maskable_ppo, "train", lambda *given: pytest.fail("it trained"))
    Path("kept.zip").write_text("mine")
    assert maskable_ppo.main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert Path("kept.zip").read_text() == "mine"
