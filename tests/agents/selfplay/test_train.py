"""Training from Python and from the command line: what a run writes, resuming, and refusals."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import dinocards
from dinocards import agents
from dinocards._cli import main
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._inputs import InputArrays
from dinocards.agents.selfplay import Settings, default_loss, train
from dinocards.agents.selfplay._folder import saved_state
from dinocards.agents.selfplay._manifest import manifest_of

torch = pytest.importorskip("torch")

from dinocards.agents.selfplay import _optimiser, _run  # noqa: E402
from dinocards.agents.selfplay._collector import evaluate  # noqa: E402
from dinocards.agents.selfplay._distributed import ProcessGroup  # noqa: E402
from dinocards.agents.selfplay._learner import Learner  # noqa: E402
from dinocards.agents.selfplay._minibatch import METRICS  # noqa: E402
from dinocards.agents.selfplay._mlp import Mlp  # noqa: E402

STORED = Path(__file__).parents[2] / "stored"
GAME = dinocards.make("very_bad_lands", 3)
TINY = Settings(
    width=8,
    tables=16,
    rollout=8,
    minibatches=2,
    pool_every=2,
    pool_after=0,
    pool_share=0.125,
    arena_games=0,
)
UPDATE = TINY.tables * TINY.rollout
FLAGS = ["--width", "8", "--tables", "16", "--rollout", "8", "--minibatches", "2"]
FLAGS += ["--pool-after", "0", "--pool-share", "0.125"]


def command(out, *more, game="very-bad-lands"):
    return ["train", game, "--out", str(out), *map(str, more)]


def saved(out):
    arrays, facts = saved_state(out)
    return manifest_of(facts, out), arrays


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def probabilities(agent):
    batch = GAME.batch(32)
    batch.reset(seed=0)
    return agent.probabilities(batch.view())


def new_learner(seed):
    network = Mlp.fresh(GAME, TINY.width, TINY.depth, seed)
    soap = _optimiser.Soap([*network.parameters()])
    return Learner(network, default_loss, soap, TINY, ProcessGroup(torch.device("cpu")))


@pytest.fixture
def run(tmp_path):
    train(GAME, tmp_path, steps=3 * UPDATE, settings=TINY, seed=5)
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize(("name", "least"), [("super_tooth", 0.6), ("very_bad_lands", 0.8)])
def test_self_play_learns(name, least):
    settings = Settings(width=32, tables=256, rollout=16, minibatches=4, arena_games=1000)
    result = train(dinocards.make(name), steps=200_000, settings=settings)
    assert result.arena[0]["opponent"] == "random"
    assert result.arena[0]["low"] > least


@pytest.mark.slow
def test_a_fixed_opponent_is_exploited():
    game = dinocards.make("very_bad_lands", 2, dinosaurs="none")

    class Keeper:
        def act(self, view):
            return ["keep"] * len(view)

    settings = replace(TINY, tables=128, width=32)
    agent = train(game, steps=100_000, opponent=Keeper(), settings=settings).agent
    assert agents.arena(game, [agent, Keeper()], games=1000).matchups[0].edge.low > 0.15


@pytest.mark.slow
def test_a_run_writes_all_that_it_promises(tmp_path, capsys):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    out = tmp_path / "new" / "run"
    arena = ["--arena-games", 24, "--arena-every", 2 * UPDATE]
    assert main(command(out, "--players", 3, "--steps", 3 * UPDATE, *FLAGS, *arena, "--json")) == 0
    report, record = json.loads(capsys.readouterr().out), json.loads((out / "run.json").read_text())
    assert report["steps"] == record["steps"] == 3 * UPDATE
    assert report["arena"] == record["results"][4:]
    assert [(each["steps"], each["opponent"]) for each in record["results"]] == [
        (n * UPDATE, name) for n in (1, 2, 3) for name in ("random", "heuristic")
    ]
    assert all(each["low"] <= each["win_rate"] <= each["high"] for each in record["results"])
    assert Settings(**record["settings"]).width == 8
    assert dinocards.make(record["game"], **record["options"]) == GAME
    assert record["versions"]["torch"] == torch.__version__
    assert len(Image.open(out / "curve.png").getcolors(2**20)) > 10
    logs = EventAccumulator(str(out / "logs")).Reload()
    for name in (*METRICS, "explained_variance", "learning_rate", "decisions_per_second"):
        assert [each.step // UPDATE for each in logs.Scalars(f"train/{name}")] == [1, 2, 3]
    assert len(logs.Scalars("win_rate/heuristic")) == 3
    assert probabilities(agents.load(out, GAME)).sum() == pytest.approx(32)


@pytest.mark.slow
def test_a_seed_reproduces_a_run_and_no_global_state_is_touched(tmp_path):
    before = torch.get_rng_state(), torch.get_num_threads(), signal.getsignal(signal.SIGINT)
    files, settings = [], replace(TINY, opponent_share=0.5)
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        options = {"seed": seed, "settings": settings, "opponent": "random"}
        result = train(GAME, tmp_path / name, steps=20 * UPDATE, **options)
        files.append(probabilities(agents.load(tmp_path / name, GAME)))
        assert (files[-1] == probabilities(result.agent)).all()
    assert not (files[0] == files[2]).all()
    assert len({(tmp_path / name / "agent.safetensors").read_bytes() for name in "ab"}) == 1
    assert (torch.get_rng_state() == before[0]).all()
    assert (torch.get_num_threads(), signal.getsignal(signal.SIGINT)) == before[1:]


def test_the_numpy_agent_is_the_torch_network():
    learner = new_learner(0)
    learner.reset([GAME], seed=0)
    for _ in range(5):
        learner.update(0.0)
    observation = np.random.default_rng(0).integers(3, size=(9, GAME.observation_size), dtype="u1")
    signal_ = observation
    for depth, (weight, bias) in enumerate(learner.network.exported()[0]):
        signal_ = (np.maximum(signal_, 0) if depth else signal_) @ weight + bias
    anything = np.ones((9, len(GAME.actions)), bool)
    inputs = InputArrays(observation=observation, action_mask=anything, seat=np.zeros(9))
    np.testing.assert_allclose(signal_, evaluate(learner.network, inputs)[0], atol=1e-5)


@pytest.mark.slow
def test_the_optimiser_is_adam_along_the_eigenvectors_of_the_gradients():
    count = _optimiser.PRECONDITION_EVERY
    gradients = torch.randn(count + 1, 5, 3, generator=torch.Generator().manual_seed(0))
    ours, theirs = torch.zeros(5, 3), torch.zeros(5, 3)
    soap = _optimiser.Soap([ours])
    adam = torch.optim.Adam([theirs], 0.1, (_optimiser.BETA1, _optimiser.BETA2))
    for gradient in gradients[:count]:
        soap.step([gradient], 0.1)
        theirs.grad = gradient
        adam.step()
    torch.testing.assert_close(ours, theirs)  # the axes have only just turned

    (state,) = soap.states
    left, right = state["left_axes"], state["right_axes"]
    weights = _optimiser.BETA2 ** torch.arange(count).flip(0)
    turned = left.T @ gradients[:count] @ right
    for pattern in ("t,tik,tjk->ij", "t,tki,tkj->ij"):
        covariance = torch.einsum(pattern, weights, turned, turned)
        torch.testing.assert_close(covariance, covariance.diag().diag(), atol=1e-3, rtol=0)
    soap.step([gradients[count]], 0.1)
    theirs.grad = gradients[count]
    adam.step()
    torch.testing.assert_close(left @ state["momentum"] @ right.T, adam.state[theirs]["exp_avg"])


def test_minutes_are_a_budget():
    train(GAME, steps=1, settings=TINY)  # so that compiling is not timed
    assert 0.12 <= train(GAME, minutes=0.002, settings=TINY).seconds < 5


@pytest.mark.slow
def test_the_smallest_settings_train():
    least = Settings(**{each.name: each.metadata["low"] for each in fields(Settings)})
    assert train(dinocards.make("super_tooth", max_steps=1), steps=70, settings=least).steps == 70


def test_resuming_restores_weights_optimiser_and_pool(run):
    record, arrays = saved(run)
    learner = new_learner(99)
    _run.restore(learner, arrays, record.counters)
    assert _run.counters_of(learner) == {
        "updates": 3,
        "descents": 6,
        "pool": 2,
        "critic_updates": 0,
    }
    np.testing.assert_equal(
        {name: each.numpy() for name, each in _run.state_of(learner).items()}, arrays
    )

    before = probabilities(agents.load(run, GAME))
    assert main(command(run, "--resume", "--steps", 5 * UPDATE, "--learning-rate", 0)) == 0
    record, _ = saved(run)
    assert (record.steps, record.seed, record.counters["updates"]) == (5 * UPDATE, 5, 5)
    assert record.settings == replace(TINY, learning_rate=0)
    assert [(part["steps"], Settings(**part["settings"])) for part in record.earlier] == [
        (3 * UPDATE, TINY)
    ]
    assert (probabilities(agents.load(run, GAME)) == before).all()


@pytest.mark.slow
def test_logs_from_after_the_checkpoint_give_way_to_the_resumed_run(run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    state = (run / "state.safetensors").read_bytes()
    for updates in (7, 5):
        (run / "state.safetensors").write_bytes(state)
        train(GAME, run, resume=True, steps=updates * UPDATE)
    logged = EventAccumulator(str(run / "logs")).Reload().Scalars("train/kl")
    assert [each.step // UPDATE for each in logged] == [1, 2, 3, 4, 5]


def test_a_named_opponent_is_resumed_and_another_must_be_given_again(tmp_path):
    train(GAME, tmp_path, steps=1, settings=TINY, opponent="random")
    with pytest.raises(ValueError, match="opponent 'random'; give it again"):
        train(GAME, tmp_path, steps=999, resume=True)
    assert main(command(tmp_path, "--resume", "--steps", 2 * UPDATE)) == 0
    assert saved(tmp_path)[0].opponent == "random"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--steps", 1], "already holds a run"),
        (["--resume"], "used up this budget"),
        (["--resume", "--steps", 999, "--players", 4], "for 3 players, not 4"),
        (["--resume", "--steps", 999, "--dinosaurs", "none"], "dinosaurs is 'draft' there"),
        (["--resume", "--steps", 999, "--width", 9], "width 8, which cannot change"),
        (["--force"], "give one budget"),
        (["--force", "--steps", 1, "--opponent-share", 0.5], "needs --opponent"),
        (["--force", "--minutes", "nan"], "minutes must be a number"),
        (["--force", "--minutes", 0], "minutes must be a number"),
        (["--force", "--steps", 1, "--clip", -1], "clip must be a number from 0 to 10"),
        (["--force", "--steps", 1, "--tables", 2**20], "tables times rollout"),
        (["--force", "--steps", 1, "--device", "abacus"], "cannot use the device 'abacus'"),
        (["--force", "--steps", 1, "--device", "cuda:99"], "cannot use the device"),
        (["--force", "--steps", 1, "--opponent", "heuristc"], "did you mean 'heuristic'"),
    ],
)
def test_a_refusal_leaves_the_run_as_it_was(run, capsys, more, message):
    before = contents(run)
    assert main(command(run, *more)) == 2
    assert message in capsys.readouterr().err
    assert contents(run) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"game": "chess"}, "unknown game 'chess'"),
        ({"game": 3}, "unknown game 3"),
        ({"settings": {"width": 8}}, "must be a selfplay.Settings"),
        ({"minutes": 1}, "give one budget"),
        ({"steps": 1.5}, "whole number"),
        ({"resume": True}, "resume needs"),
        ({"out": 3}, "folder's path"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        train(**{"game": GAME, "steps": 1} | arguments)


def test_there_must_be_a_run_of_this_game_to_resume(run, capsys):
    assert main(command(run / "nothing", "--resume")) == 2
    assert main(command(run, "--resume", game="super-tooth")) == 2
    first, second = capsys.readouterr().err.splitlines()
    assert "no run to resume" in first
    assert "for the game 'very_bad_lands-v0'" in second


def test_a_state_with_wrong_facts_is_refused(run):
    file = run / "state.safetensors"
    arrays, facts = saved_state(run)
    file.write_bytes(tensor_files.encode(facts["kind"], arrays, facts))
    assert saved(run)[0].steps == 3 * UPDATE  # rewriting alone does no damage
    for key in ["game", "options", "settings", "seed", "steps", "seconds", "counters", "results"]:
        for junk in ["x", -1, [{}], {"x": 1}]:
            file.write_bytes(tensor_files.encode(facts["kind"], arrays, facts | {key: junk}))
            with pytest.raises(ValueError, match="is damaged"):
                saved(run)


@pytest.mark.parametrize(
    ("path", "junk"),
    [
        ("seed", 2**53),
        ("seed", None),
        ("steps", 2 * 10**15 + 1),
        ("steps", True),
        ("seconds", float("nan")),
        ("seconds", 1e13),
        ("budget_steps", 0),
        ("opponent", 3),
        ("opponent_weights", [0]),
        ("algorithm", "sarsa"),
        ("loss", 3),
        ("optimizer", "adam"),
        ("mix", [3]),
        ("earlier", [3]),
        ("counters.updates", -1),
        ("counters.descents", 10**400),
        ("counters.pool", 0),
        ("counters.pool", 65),
        ("counters.critic_updates", 1.5),
        ("settings.clip", -1),
        ("results.games", -1),
        ("results.win_rate", 3),
        ("results.opponent", "\x1b[2J" * 999),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_damaged_entry_is_named_in_one_line(path, junk):
    facts = saved_state(STORED / "stopped-run")[1]
    section, _, key = path.rpartition(".")
    {"": facts, **facts, "results": facts["results"][0]}[section][key] = junk
    with pytest.raises(ValueError, match="run is damaged") as caught:
        manifest_of(facts, "run")
    message = str(caught.value)
    assert key.removeprefix("budget_") in message
    assert message.isprintable()
    assert len(message) < 400


@pytest.mark.parametrize("key", ["seed", "opponent", "steps", "seconds", "counters", "results"])
def test_a_missing_entry_gets_no_default(key):
    facts = saved_state(STORED / "stopped-run")[1]
    del facts[key]
    with pytest.raises(ValueError, match=f"is damaged.*no entry '{key}'"):
        manifest_of(facts, "run")


def test_force_replaces_the_run_and_nothing_else(run):
    (run / "notes.txt").write_text("mine")
    train(GAME, run, steps=1, settings=TINY, force=True)
    assert saved(run)[0].steps == UPDATE
    assert (run / "notes.txt").read_text() == "mine"
    assert len(list((run / "logs").iterdir())) == 1


@pytest.mark.slow
@pytest.mark.parametrize("writes", [3, 4, 5])
def test_a_full_disk_leaves_the_last_checkpoint(run, monkeypatch, writes):
    write_bytes, left = Path.write_bytes, iter(range(writes, -1, -1))

    def filling(path, content):
        if next(left):
            return write_bytes(path, content)
        write_bytes(path, content[:100])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", filling)
        with pytest.raises(OSError, match="No space left"):
            train(GAME, run, steps=9 * UPDATE, resume=True, settings=replace(TINY, save_seconds=0))
    assert not list(run.glob(".partial*"))
    assert probabilities(agents.load(run, GAME)).sum() == pytest.approx(32)
    assert train(GAME, run, resume=True).steps == 9 * UPDATE


def test_ctrl_c_saves_at_the_end_of_the_update(tmp_path, monkeypatch, capsys):
    update = Learner.update

    def interrupted(learner, *arguments):
        if learner.updates == 1:
            signal.raise_signal(signal.SIGINT)
        return update(learner, *arguments)

    monkeypatch.setattr(Learner, "update", interrupted)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert main(command(tmp_path, "--steps", 4 * UPDATE, *FLAGS, "--arena-games", 0)) == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert "--resume" in capsys.readouterr().err
    assert saved(tmp_path)[0].steps == 2 * UPDATE
    assert main(command(tmp_path, "--resume")) == 0
    assert saved(tmp_path)[0].steps == 4 * UPDATE


@pytest.mark.slow
def test_a_killed_run_loads_and_resumes(tmp_path):
    words = command(tmp_path, "--players", 3, "--minutes", 5, "--save-seconds", 0, *FLAGS)
    with subprocess.Popen([sys.executable, "-m", "dinocards", *words]) as process:
        try:
            while not ((tmp_path / "run.json").exists() and saved(tmp_path)[0].steps > UPDATE):
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            process.kill()
    assert probabilities(agents.load(tmp_path, GAME)).sum() == pytest.approx(32)
    total = saved(tmp_path)[0].steps + UPDATE
    assert train(GAME, tmp_path, resume=True, steps=total, settings=TINY).steps == total
    assert not list(tmp_path.glob(".partial*"))
