"""The worked examples: a setup, some actions, and what the table then shows for any seed."""

import json
from pathlib import Path

import pytest

import dinocards

CASES = [
    pytest.param(path.stem, case, id=case["name"])
    for path in sorted((Path(__file__).parents[1] / "scenarios").glob("*.json"))
    for case in json.loads(path.read_text(encoding="utf-8"))
]
SEEDS = 8


def test_there_are_scenarios_and_each_expects_something(name):
    cases = [case.values[1] for case in CASES if case.values[0] == name]
    assert len(cases) > 40
    for case in cases:
        assert set(case) <= {"name", "options", "setup", "actions", "expect", "legal"}
        assert case["expect"] or "legal" in case


@pytest.mark.parametrize("backend", ["numpy", "numba"])
@pytest.mark.parametrize(("name", "case"), CASES)
def test_scenario(name, case, backend):
    game = dinocards.make(name, **case["options"])
    batch = game.batch(SEEDS, backend=backend, autoreset=False, record=True)
    step = batch.reset(seed=0, setup=case["setup"])
    for action in case["actions"]:
        step = batch.step([action] * SEEDS)

    for index in range(SEEDS):
        table = batch.table(index)
        if "legal" in case:
            legal = [game.actions[action] for action in step.action_mask[index].nonzero()[0]]
            assert sorted(legal) == case["legal"]
        for key, expected in case["expect"].items():
            found = table[key]
            if key == "last_reveal" and expected is not None:
                found = {part: found[part] for part in expected}
            assert found == expected, key
    played = [event["action"] for event in batch.events(0) if event["kind"] == "action"]
    assert played == case["actions"]
