"""Training among slow opponents, signals, rival runs, locked files and unusual machines."""

import errno
import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

import dinocards
from dinocards import agents
from dinocards._cli import main
from dinocards.agents.selfplay import Settings, train

torch = pytest.importorskip("torch")

from dinocards.agents.selfplay import _optimiser, _run  # noqa: E402

GAME = dinocards.make("very_bad_lands", 3)
TINY = Settings(
    width=8, tables=16, rollout=8, minibatches=2, pool_after=0, pool_share=0.125, arena_games=0
)
UPDATE = TINY.tables * TINY.rollout
TRAIN = "train very-bad-lands --players 3 --width 8 --tables 16 --rollout 8 --arena-games 0"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clock(monkeypatch):
    """Time passes for the run only when `clock.now` is raised, and a little at each reading."""

    class Clock:
        now = 0.0

        def perf_counter(self):
            self.now += 1e-3
            return self.now

    monkeypatch.setattr(_run, "time", Clock())
    return _run.time


@pytest.fixture
def sigterms():
    received = []
    before = signal.signal(signal.SIGTERM, lambda number, frame: received.append(number))
    yield received
    signal.signal(signal.SIGTERM, before)


class Opponent:
    """Calls `meanwhile` with the number of each call."""

    def __init__(self, meanwhile):
        self.meanwhile, self.calls = meanwhile, 0

    def act(self, view):
        self.calls += 1
        self.meanwhile(self.calls)
        return view.action_mask.argmax(axis=1)


def record(out="run"):
    return json.loads(Path(out, "run.json").read_text())


def test_a_slow_opponent_s_rollout_ends_with_the_budget_and_is_learned_from(clock):
    def think(call):
        clock.now += 25

    opponent = Opponent(think)
    result = train(GAME, minutes=1, settings=replace(TINY, rollout=99), opponent=opponent)
    assert (opponent.calls, result.steps) == (3, 3 * TINY.tables)
    assert result.seconds == pytest.approx(75, abs=1)


def test_sigterm_does_not_wait_for_the_opponent(sigterms):
    def think(call):
        if call == 11:
            signal.raise_signal(signal.SIGTERM)
            pytest.fail("it thinks on")

    with pytest.raises(KeyboardInterrupt):
        train(GAME, "run", steps=9 * UPDATE, settings=TINY, opponent=Opponent(think))
    assert (sigterms, record()["steps"]) == ([signal.SIGTERM], 10 * TINY.tables)
    assert train(GAME, "run", resume=True, opponent="random").steps >= 9 * UPDATE


def test_ctrl_c_does_not_wait_for_any_of_several_opponents():
    def think(call):
        if call == 3:
            signal.raise_signal(signal.SIGINT)
            pytest.fail("it thinks on")

    opponents = [Opponent(think), Opponent(lambda call: None)]
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            train(GAME, "run", steps=9 * UPDATE, settings=TINY, opponent=opponents)
    finally:
        signal.signal(signal.SIGINT, before)
    assert ([each.calls for each in opponents], record()["steps"]) == ([3, 2], 2 * TINY.tables)


def test_sigterm_does_not_wait_for_the_arena(sigterms, monkeypatch):
    def arena(*arguments):
        signal.raise_signal(signal.SIGTERM)
        pytest.fail("it plays on")

    monkeypatch.setattr(_run, "_against", arena)
    settings = replace(TINY, arena_games=3, arena_every=UPDATE)
    with pytest.raises(KeyboardInterrupt):
        train(GAME, "run", steps=9 * UPDATE, settings=settings)
    assert (sigterms, record()["steps"], record()["results"]) == ([signal.SIGTERM], UPDATE, [])


def test_an_arena_that_uses_up_the_minutes_is_the_last(clock, monkeypatch):
    against = _run._against

    def slow(*arguments):
        clock.now += 40
        return against(*arguments)

    monkeypatch.setattr(_run, "_against", slow)
    result = train(GAME, minutes=1, settings=replace(TINY, arena_games=3, arena_every=UPDATE))
    assert [each["steps"] for each in result.arena] == [result.steps] * 2


@pytest.mark.parametrize("how", [{"force": True}, {"resume": True}])
def test_a_folder_has_one_run_at_a_time(how):
    def rival(call):
        with ThreadPoolExecutor(1) as pool, pytest.raises(FileExistsError, match="another run"):
            pool.submit(train, GAME, "run", steps=1, seed=2, opponent="random", **how).result()

    train(GAME, "run", steps=1, seed=1, settings=TINY, opponent=Opponent(rival))
    assert (record()["seed"], record()["steps"]) == (1, UPDATE)
    assert not list(Path().rglob(".*"))


def test_a_refused_run_leaves_no_folder():
    with pytest.raises(ValueError, match="give one budget"):
        train(GAME, "runs/new")
    assert not os.listdir()


def test_force_keeps_the_old_run_until_the_first_update():
    def fail(call):
        raise ValueError("no move")

    train(GAME, "run", steps=1, settings=TINY)
    before = {file: file.read_bytes() for file in Path().rglob("*.*")}
    with pytest.raises(ValueError, match="no move"):
        train(GAME, "run", steps=1, settings=TINY, force=True, opponent=Opponent(fail))
    assert {file: file.read_bytes() for file in Path().rglob("*.*")} == before


def test_force_does_not_replace_the_opponent(capsys):
    train(GAME, "run", steps=1, settings=TINY)
    before = Path("run/agent.safetensors").read_bytes()
    assert main(f"{TRAIN} --steps 1 --out run --force --opponent ./run".split()) == 2
    assert "is the file being read" in capsys.readouterr().err
    assert Path("run/agent.safetensors").read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("locked", ["curve.png", "run.json"])
def test_a_file_that_a_viewer_has_locked_does_not_end_the_run(monkeypatch, locked):
    move = Path.replace

    def as_on_windows(scratch, target):
        if target.name == locked:
            raise PermissionError(errno.EACCES, "Access is denied", str(scratch))
        return move(scratch, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    settings = replace(TINY, arena_games=3, arena_every=UPDATE, save_seconds=0)
    with pytest.warns(UserWarning, match=f"{locked}: Access is denied"):
        assert train(GAME, "run", steps=2 * UPDATE, settings=settings).steps == 2 * UPDATE


def test_logs_that_find_no_room_are_named_once_and_the_run_goes_on(monkeypatch, capsys):
    def full(writer, data):
        raise OSError(errno.ENOSPC, "No space left on device")

    def fill(call):
        monkeypatch.setattr("tensorboard.summary.writer.record_writer.RecordWriter.write", full)

    with pytest.warns(UserWarning, match=r"tfevents.*No space left") as warned:
        train(GAME, "run", steps=3 * UPDATE, settings=TINY, opponent=Opponent(fill))
    assert (len(warned), record()["steps"], capsys.readouterr().err) == (1, 3 * UPDATE, "")


@pytest.mark.slow
def test_a_run_is_finished_when_nobody_reads_it(monkeypatch):
    for name in ("stdout", "stderr"):
        reading, writing = os.pipe()
        os.close(reading)
        monkeypatch.setattr(sys, name, open(writing, "w", buffering=1))  # noqa: SIM115
    line = f"{TRAIN} --steps {3 * UPDATE} --out run --arena-games 3 --arena-every {UPDATE}"
    with sys.stdout, sys.stderr:
        assert main(line.split()) == 0
    assert record()["steps"] == 3 * UPDATE


@pytest.mark.parametrize(("max_steps", "warnings"), [(5, 1), (None, 0)])
def test_training_warns_when_most_games_are_truncated(recwarn, max_steps, warnings):
    train(dinocards.make(GAME.name, 2, max_steps=max_steps), steps=8 * UPDATE, settings=TINY)
    assert sum("truncated" in str(each.message) for each in recwarn) == warnings


def test_a_game_s_name_and_a_tilde_are_understood(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    train("super-tooth", "~/run", steps=1, settings=TINY)
    assert main(["train", "super-tooth", "--out=~/run", "--resume", f"--steps={2 * UPDATE}"]) == 0
    assert (os.listdir(), record("home/run")["steps"]) == (["home"], 2 * UPDATE)
    assert agents.load("home/run", dinocards.make("super_tooth"))


def test_world_size_alone_is_no_process_group(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "8")
    monkeypatch.delenv("RANK", raising=False)
    assert train(GAME, steps=1, settings=TINY).steps == UPDATE


class SinglePrecision(torch.Tensor):
    """Stands for a tensor on mps: it cannot be made double until it is on the CPU."""

    @classmethod
    def __torch_function__(cls, function, types, arguments=(), keywords=None):
        result = super().__torch_function__(function, types, arguments, keywords)
        if function is torch.Tensor.cpu:
            return result.as_subclass(torch.Tensor)
        assert not isinstance(result, torch.Tensor) or result.dtype != torch.float64
        return result

    def __deepcopy__(self, memo):
        return self.detach().clone()


def test_no_double_precision_is_asked_of_the_device(monkeypatch):
    def on_the_device(make, *arguments, **keywords):
        tensor = make(*arguments, **keywords)
        assert tensor.dtype != torch.float64
        return tensor.as_subclass(SinglePrecision)

    for maker in ("tensor", "from_numpy"):  # all that goes to the device is made by these
        monkeypatch.setattr(torch, maker, partial(on_the_device, getattr(torch, maker)))
    monkeypatch.setattr(_optimiser, "PRECONDITION_EVERY", 2)
    assert train(GAME, steps=1, settings=TINY).steps == UPDATE
