"""The training benchmarks at toy size, and the pages that quote them."""

import json
import re
from unittest.mock import patch

import pytest

from benchmarks import champion, champion_training, expert, responses, review, selfplay_minutes
from dinocards._games import NAMES
from tests.helpers import printed_cells


@pytest.mark.slow
def test_speed(capsys):
    pytest.importorskip("sb3_contrib")
    from benchmarks import selfplay_speed

    toy = "--game super_tooth --rounds 1 --seconds 0.05 --tables 8 --arena-games 0 --only-matched"
    selfplay_speed.main([*toy.split(), "--json"])
    rows = json.loads(capsys.readouterr().out)["super_tooth"]
    assert len(rows) == 2
    assert all(row["all"] > row["learned"] > 0 for row in rows.values())


@pytest.mark.slow
def test_minutes(capsys):
    pytest.importorskip("torch")
    toy = "--game very_bad_lands --minutes 0.001 --seeds 0 --games 40 --json"
    selfplay_minutes.main(toy.split())
    row = json.loads(capsys.readouterr().out)
    assert row["seconds"] >= 0.06
    assert row["random"]["won"][0] + row["random"]["lost"][0] == pytest.approx(1)


@pytest.mark.slow
def test_optimisers(capsys, monkeypatch):
    torch = pytest.importorskip("torch")
    from benchmarks import selfplay_optimiser
    from dinocards.agents.selfplay import _optimiser

    monkeypatch.setattr(_optimiser, "PRECONDITION_EVERY", 8)  # within the toy's one update
    rotated, train = [], selfplay_optimiser.train

    def noted_train(*arguments, **keywords):
        with patch.object(torch.linalg, "eigh", wraps=torch.linalg.eigh) as eigh:
            result = train(*arguments, **keywords)
        rotated.append(eigh.called)
        return result

    monkeypatch.setattr(selfplay_optimiser, "train", noted_train)
    toy = "--game super_tooth --seconds 0.01 --seeds 0 --rates 0.001 --games 200"
    selfplay_optimiser.main(toy.split())
    assert [row[1] for row in printed_cells(capsys)[2:]] == ["SOAP, 0.006", "Adam, 0.001"]
    assert rotated[-2:] == [True, False]


@pytest.mark.slow
def test_responses(capsys):
    pytest.importorskip("torch")
    toy = "random --game super_tooth --players 2 --steps 1 --games 200"
    responses.main(toy.split())
    [[game, players, gain, _]] = printed_cells(capsys)[2:]
    assert (game, players) == ("super_tooth", "2")
    assert float(gain) > 0.9


@pytest.mark.slow
def test_champion_is_above_par_and_its_training_runs(capsys, tmp_path):
    assert champion.main(["--games", "4000", "--players", "2"]) == 0
    assert [row[:2] for row in printed_cells(capsys)[2:4]] == [[name, "2"] for name in NAMES]
    pytest.importorskip("torch")
    toy = f"super_tooth 2 --steps 1 --belief-steps 2 --out {tmp_path}"
    assert champion_training.main(toy.split()) == 0
    assert (tmp_path / "super_tooth-2" / "beliefs.safetensors").stat().st_size > 10_000


@pytest.mark.slow
def test_expert_and_its_reviews(capsys):
    expert.main(["very_bad_lands", "--games", "8", "--decisions", "3"])
    assert printed_cells(capsys)[2][:3] == ["very_bad_lands", "4", "8"]
    review.main(["--nash-games", "20", "--timed-games", "1"])
    alarms, decisions = map(int, re.search(r"(\d+) in (\d+)", capsys.readouterr().out).groups())
    assert alarms <= 0.04 * decisions
    assert decisions > 100
