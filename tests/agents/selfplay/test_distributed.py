"""Two processes under torchrun, on loopback."""

import json
import os
import subprocess
import sys

import pytest

import dinocards
from dinocards import agents

pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")

# Left alone, torchrun's store listens on every interface. This hands it a loopback socket.
TORCHRUN = """
import functools, socket, sys
from torch.distributed import run
from torch.distributed.elastic.rendezvous import static_tcp_rendezvous as static

listener = socket.create_server(("127.0.0.1", 0))
port = listener.getsockname()[1]
static.TCPStore = functools.partial(static.TCPStore, master_listen_fd=listener.detach())
run.main(["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}", *sys.argv[1:]])
"""

# Each process works in a folder of its own, as on machines that share no disk.
WORKER = """
import json, os, pathlib, torch
from dinocards._cli import main
from dinocards.agents.selfplay import _ppo, _team

os.mkdir(os.environ["RANK"])
os.chdir(os.environ["RANK"])
notes = {"own": [], "applied": []}
average, update = _team.Team.average, _ppo.Learner.update

def noted_average(team, gradients):
    averaged = average(team, gradients)
    notes["own"].append(gradients[-1][-1, -1].item())
    notes["applied"].append(averaged[-1][-1, -1].item())
    return averaged

def noted_update(learner, *arguments):
    metrics = update(learner, *arguments)
    notes["weights"] = learner.network.matrices[-1].tolist()
    return metrics

_team.Team.average, _ppo.Learner.update = noted_average, noted_update
train = "train very-bad-lands --out run --json "
small = " --width 8 --tables 16 --rollout 8 --minibatches 2 --arena-games 0"
with _team.assembled("cpu", 1):
    assert main((train + "--steps 512" + small).split()) == 0
    seconds = torch.tensor(0.0)
    if os.path.exists("run"):
        seconds += json.loads(pathlib.Path("run/run.json").read_text())["seconds"]
    torch.distributed.all_reduce(seconds)
    assert main((train + f"--resume --minutes {(seconds.item() + 0.2) / 60}").split()) == 0
pathlib.Path("notes.json").write_text(json.dumps(notes))
"""


def torchrun(folder):
    return subprocess.run(
        [sys.executable, "-c", TORCHRUN, "worker.py"],
        cwd=folder,
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )


@pytest.mark.slow
def test_two_processes_train_one_agent(tmp_path):
    (tmp_path / "worker.py").write_text(WORKER)
    done = torchrun(tmp_path)
    assert done.returncode == 0, done.stderr
    first, second = (json.loads((tmp_path / rank / "notes.json").read_text()) for rank in "01")
    assert first["own"] != second["own"]
    means = [(a + b) / 2 for a, b in zip(first["own"], second["own"], strict=True)]
    assert first["applied"] == second["applied"] == pytest.approx(means, abs=1e-6)
    assert first["weights"] == second["weights"]

    assert done.stdout.count('"decisions_per_second"') == 2  # once for each run, by the leader
    assert not (tmp_path / "1" / "run").exists()
    record = json.loads((tmp_path / "0" / "run" / "run.json").read_text())
    assert record["processes"] == 2
    assert record["steps"] == 2 * 16 * 8 * record["counters"]["updates"] > 512
    assert agents.load(tmp_path / "0" / "run", dinocards.make("very_bad_lands")).name


REFUSALS = """
import os, sys
from dinocards._cli import main
from dinocards.agents.selfplay import _team

rank = os.environ["RANK"]
sys.stderr = open(f"errors{rank}", "w", buffering=1)
train = "train very-bad-lands --steps 64 --width 8 --tables 8 --rollout 4 --arena-games 0 --out "
with _team.assembled("cpu", 1):
    assert main((train + "taken").split()) == 2
    assert main((train + "missing --resume").split()) == 2
    assert main((train + "run --opponent " + ("random", "nobody")[int(rank)]).split()) == 2
"""


@pytest.mark.slow
def test_when_one_process_refuses_each_stops_with_a_line(tmp_path):
    (tmp_path / "worker.py").write_text(REFUSALS)
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "run.json").touch()
    done = torchrun(tmp_path)
    first, second = ((tmp_path / f"errors{rank}").read_text().splitlines() for rank in "01")
    assert done.returncode == 0, (first, second)
    assert first[:2] == second[:2]
    for line, words in zip(first, ["already holds", "no run to resume", "lost touch"], strict=True):
        assert words in line
    assert "'nobody'" in second[2]
