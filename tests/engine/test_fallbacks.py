"""No path falls back from compiled code to Python, which only its speed would otherwise show."""

import sys
from functools import partial

import pytest

import dinocards
from benchmarks import speed
from dinocards._cli.paths import Setting
from dinocards._core.autoplay import Lineup
from dinocards._engine.interface import Engine
from dinocards._engine.numba.engine import NumbaEngine
from dinocards.agents._compiled import CompiledAgent

# What stands in for compiled code.
STAND_INS = {
    "NumpyEngine.advance",
    "NumpyEngine.observations",
    "Stepper.step",
    "Logs.recall",
    "RandomKeys.actions",
    "SingleAgentBatch._play_by_asking",
    "Lineup.actions",
    "Beliefs._hidden",
}
PATHS = [
    path
    for path in speed.PATHS
    if "env" in path
    or path.startswith(("Batch", "play_out", "search", "expert", "arena", "simulate"))
    if "NumPy" not in path and "16,384" not in path
]


def stand_ins_on(path, name):
    if "SB3" in path:
        pytest.importorskip("stable_baselines3")
    setting = Setting(dinocards.make(name, max_steps=40), 0, 64, partial(speed.simulate, name, 1))
    burst, called = speed.PATHS[path].start(setting), set()
    burst()
    sys.setprofile(lambda frame, *_: called.add(frame.f_code.co_qualname))
    try:
        burst()
    finally:
        sys.setprofile(None)
    return {each for each in called if each in STAND_INS or each.endswith("._act_in_numpy")}


@pytest.mark.parametrize("path", PATHS)
def test_a_path_stays_in_compiled_code(name, path):
    assert stand_ins_on(path, name) == set()


@pytest.mark.parametrize(
    ("path", "fault", "found"),
    [
        ("Batch of 4,096, NumPy", None, "NumpyEngine.advance"),
        ("AEC env", (NumbaEngine, "stepper", Engine.stepper), "Stepper.step"),
        (
            "Batch of 4,096, history=64 and read",
            (NumbaEngine, "recall", Engine.recall),
            "Logs.recall",
        ),
        ("play_out of 4,096, heuristic", (Lineup, "policies", lambda *_: None), "Lineup.actions"),
        (
            "Gymnasium env, against random",
            (Lineup, "policies", lambda *_: None),
            "SingleAgentBatch._play_by_asking",
        ),
        (
            "Batch of 1, pretrained",
            (CompiledAgent, "_policy_for", lambda *_: None),
            "_act_in_numpy",
        ),
    ],
)
def test_a_fallback_would_be_noticed(monkeypatch, path, fault, found):
    if fault:
        monkeypatch.setattr(*fault)
    assert any(each.endswith(found) for each in stand_ins_on(path, "super_tooth"))
