"""What the recipes print. RLlib's are left to `.ci/versions`: nothing here imports Ray."""

import re
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch

import dinocards
from dinocards import agents
from recipes import common, run
from tests.helpers import python

TRAINERS = ("torchrl", "tianshou")
ROW = re.compile(r"^(\w+) +random +([\d,]+) +([\d.]+)% +([\d.]+) to ([\d.]+) +([\d.]+)%", re.M)


def figures(output):
    """The one row of a report: name, games, won, its interval, and par."""
    ((name, *numbers),) = ROW.findall(output)
    return name, *(float(number.replace(",", "")) for number in numbers)


@pytest.fixture
def arguments(monkeypatch):
    """Parses a command line, and puts back the process's settings that this changes."""

    def parse(*words):
        monkeypatch.setattr(sys, "argv", ["recipe.py", *words])
        return common.arguments(None, steps=7)

    threads, state = torch.get_num_threads(), np.random.get_state()
    with torch.random.fork_rng(devices=[]):
        yield parse
    torch.set_num_threads(threads)
    np.random.set_state(state)


def test_the_seed_fixes_the_network(arguments):
    def weights(seed):
        arguments("--seed", seed)
        return common.mlp(3, 2)[0].weight

    assert torch.equal(weights("1"), weights("1"))
    assert not torch.equal(weights("1"), weights("2"))


def test_the_wrapper_shows_the_mask_of_each_position(name, arguments):
    env_id = arguments(name).env_id
    plain = gymnasium.make(env_id)
    wrapped = common.MaskInObservation(gymnasium.make(env_id), "obs", "mask")
    (observation, info), (seen, _) = plain.reset(seed=0), wrapped.reset(seed=0)
    assert observation.shape == (dinocards.make(name).observation_size,)
    for _ in range(4):
        assert seen in wrapped.observation_space
        assert np.array_equal(seen["obs"], observation)
        assert np.array_equal(seen["mask"], info["action_mask"])
        action = seen["mask"].argmax()
        (observation, *_, info), (seen, *_) = plain.step(action), wrapped.step(action)


def test_the_report_is_of_the_best_scored_legal_actions(name, arguments, capsys):
    args = arguments(name, "--games", "200", "--seed", "3")
    rising = torch.arange(len(args.game.actions), dtype=torch.float32)
    common.report(args, "last", lambda observation: rising.expand(len(observation), -1))

    last = agents.from_function(lambda _, mask: mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1))
    (result,) = agents.arena(name, [last, "random"], 200, seed=3, one_way=True).matchups
    rates = [round(100 * rate, 1) for rate in (*result.win_rate, result.par_win_rate.value)]
    assert figures(capsys.readouterr().out) == ("last", 200, *rates)


@pytest.mark.parametrize(("flags", "script"), [([], "torchrl_ppo"), (["--aec"], "torchrl_aec")])
def test_the_runner_passes_on_output_and_failure(flags, script, tmp_path, monkeypatch, capfd):
    (tmp_path / f"{script}.py").write_text("import sys; print(*sys.argv[1:]); sys.exit(3)")
    monkeypatch.setattr(run, "HERE", tmp_path)
    monkeypatch.setattr(run, "prepared", lambda *given: Path(sys.executable))
    assert run.main(["torchrl", *flags, "--steps", "5"]) == 3
    assert capfd.readouterr().out.split() == ["--steps", "5"]


@pytest.mark.slow
@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_recipe_learns_to_beat_random_play(trainer):
    steps = {"torchrl": 40_000, "tianshou": 15_000}[trainer]
    done = python(run.HERE / run.RECIPES[trainer][0], "--steps", steps, "--games", 1000)
    assert done.returncode == 0, done.stderr
    name, games, won, low, high, par = figures(done.stdout)
    assert (name, games, par) == (trainer, 1000, 25)
    # The fixed habits of an untrained network win up to 35%, by its seed.
    assert 45 < low < won < high, done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("trainer", TRAINERS)
def test_an_aec_check_plays_whole_games_and_has_a_loss(trainer, name):
    done = python(run.HERE / f"{trainer}_aec.py", name, "--steps", 600)
    assert done.returncode == 0, done.stderr
    line = re.search(
        r"^600 legal decisions, (\d+) whole games, DQN .* ([\d.]+)$", done.stdout, re.M
    )
    assert line, done.stdout
    assert 0 < int(line[1]) < 60
    assert float(line[2]) > 0
