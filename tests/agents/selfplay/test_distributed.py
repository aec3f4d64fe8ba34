"""Two processes, or two nodes, under torchrun, on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import dinocards
from dinocards import agents
from dinocards.agents.selfplay import Settings

pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")

ON_LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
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
from dinocards.agents.selfplay import _distributed, _learner

os.mkdir(os.environ["RANK"])
os.chdir(os.environ["RANK"])
notes = {"own": [], "applied": []}
average, update = _distributed.ProcessGroup.mean, _learner.Learner.update

def noted_average(group, gradients):
    averaged = average(group, gradients)
    notes["own"].append(gradients[-1][-1, -1].item())
    notes["applied"].append(averaged[-1][-1, -1].item())
    return averaged

def noted_update(learner, *arguments):
    metrics = update(learner, *arguments)
    notes["weights"] = learner.network.matrices[-1].tolist()
    return metrics

_distributed.ProcessGroup.mean, _learner.Learner.update = noted_average, noted_update
train = "train very-bad-lands --out run --json "
small = " --width 8 --tables 16 --rollout 8 --minibatches 2 --arena-games 0"
small += " --pool-after 0 --pool-share 0.125"
with _distributed.process_group("cpu", 1):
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
        env=os.environ | ON_LOOPBACK,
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
from dinocards.agents.selfplay import _distributed

rank = os.environ["RANK"]
sys.stderr = open(f"errors{rank}", "w", buffering=1)
train = "train very-bad-lands --steps 64 --width 8 --tables 8 --rollout 4 --arena-games 0 --out "
with _distributed.process_group("cpu", 1):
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


SCRIPT = """
import json, os, pathlib, time
from dinocards.agents import selfplay
from dinocards.agents.selfplay import _learner, _run

rank = int(os.environ["RANK"])

def train(out=None, arena_games=0, **given):
    settings = selfplay.Settings(width=8, tables=8, rollout=4, arena_games=arena_games)
    return selfplay.train("very_bad_lands", out, steps=64, settings=settings, **given)

def note(value):
    pathlib.Path(f"note{rank}").write_text(json.dumps(value))
"""


def notes_of(folder, script):
    (folder / "worker.py").write_text(SCRIPT + script)
    done = torchrun(folder)
    assert done.returncode == 0, done.stderr
    return [json.loads((folder / f"note{rank}").read_text()) for rank in "01"]


@pytest.mark.slow
def test_a_script_may_train_again_whichever_process_is_late(tmp_path):
    script = """
steps = []
for late in None, 0, 1:
    time.sleep(rank == late)
    steps.append(train().steps)
note(steps)
"""
    assert notes_of(tmp_path, script) == [[64] * 3] * 2


@pytest.mark.slow
def test_only_the_leader_s_folder_and_first_network_count(tmp_path):
    script = """
update = _learner.Learner.update

def noted_update(learner, *arguments):
    note({name: array.tolist() for name, array in _run.state_of(learner).items()})
    return update(learner, *arguments)

_learner.Learner.update = noted_update
train(None if rank else "run", seed=rank)
"""
    first, second = notes_of(tmp_path, script)
    assert first == second
    assert json.loads((tmp_path / "run" / "run.json").read_text())["steps"] == 64


@pytest.mark.slow
def test_a_user_s_loss_and_optimizer_are_shared_and_resumed(tmp_path):
    script = """
import torch

made, rows = [], []

def loss(samples, outputs):
    rows.append(samples.action.tolist())
    return selfplay.mmd_loss(samples, outputs)

def optimizer(parameters):
    made.append(torch.optim.Adam(parameters, 0.01))
    return made[-1]

own = {"loss": loss, "optimizer": optimizer}
settings = selfplay.Settings(width=8, tables=8, rollout=16, arena_games=0)
selfplay.train("very_bad_lands", "run", steps=256, settings=settings, **own)
selfplay.train("very_bad_lands", "run", steps=512, resume=True, **own)
note([rows, [[part.tolist() for part in each.values()] for each in made[1].state.values()]])
"""
    (first_rows, first), (second_rows, second) = notes_of(tmp_path, script)
    assert first_rows != second_rows
    assert first == second
    assert first[0][0] == 2 * Settings.minibatches  # Adam's count of steps


@pytest.mark.slow
def test_no_clock_runs_while_the_leader_gets_ready(tmp_path):
    script = """
arena, ready = _run.arena, []

def slow_at_first(*arguments, **options):
    result = arena(*arguments, **options)
    if not ready:
        time.sleep(2)  # as a compile
        ready.append(time.perf_counter())
    return result

_run.arena = slow_at_first
seconds = train(arena_games=1).seconds
note(ready and [seconds, time.perf_counter() - ready[0]])
"""
    (counted, since_ready), _ = notes_of(tmp_path, script)
    assert counted <= since_ready


# A node of one process. The first is given the store's loopback socket.
NODE = """
import functools, sys
from torch.distributed import run
from torch.distributed.elastic.rendezvous import static_tcp_rendezvous as static

rank, port, listener = sys.argv[1:]
if rank == "0":
    static.TCPStore = functools.partial(static.TCPStore, master_listen_fd=int(listener))
master = ["--master-addr=127.0.0.1", f"--master-port={port}"]
run.main(["--nnodes=2", f"--node-rank={rank}", *master, "../worker.py"])
"""
OWN_NETWORK = """
import json, os, pathlib
from dinocards.agents import selfplay
from tests.networks import Assorted

seen = []
options = {"network": Assorted, "callback": lambda now: seen.append(now.steps) or now.steps < 512}
pool = {"pool_after": 0, "pool_share": 0.125}
settings = selfplay.Settings(tables=16, rollout=8, minibatches=2, arena_games=0, **pool)
selfplay.train("very_bad_lands", "run", steps=9999, settings=settings, **options)
run = selfplay.train("very_bad_lands", "run", resume=True, **options)
weights = {name: each.tolist() for name, each in run.agent.network.state_dict().items()}
pathlib.Path("note").write_text(json.dumps([seen, run.steps, weights]))
"""


@pytest.mark.slow
def test_two_nodes_train_a_user_s_network_and_the_leader_s_callback_stops_both(tmp_path):
    (tmp_path / "worker.py").write_text(OWN_NETWORK)
    variables = os.environ | ON_LOOPBACK | {"PYTHONPATH": str(Path(__file__).parents[3])}
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        nodes, address = [], [str(listener.getsockname()[1]), str(listener.fileno())]
        for rank in "01":
            (tmp_path / rank).mkdir()
            command = [sys.executable, "-c", NODE, rank, *address]
            options = {"cwd": tmp_path / rank, "env": variables, "pass_fds": [listener.fileno()]}
            nodes.append(stack.enter_context(subprocess.Popen(command, **options)))
            stack.callback(nodes[-1].terminate)
        assert [node.wait(300) for node in nodes] == [0, 0]
    first, second = (json.loads((tmp_path / rank / "note").read_text()) for rank in "01")
    assert (first[:2], second[:2]) == ([[256, 512, 768], 768], [[], 768])
    assert first[2] == second[2]
    assert not (tmp_path / "1" / "run").exists()


DISAGREEING = """
import datetime, sys
from torch import distributed
from dinocards.agents.selfplay import Settings, train
from tests.networks import Small

rank, wait = int(sys.argv[1]), datetime.timedelta(seconds=120)
store = distributed.FileStore(sys.argv[2], 2)
distributed.init_process_group("gloo", store=store, rank=rank, world_size=2, timeout=wait)
small = {"tables": 16, "rollout": 8, "arena_games": 0}
shared = {"game": "very_bad_lands", "steps": 256, "settings": Settings(**small)}
for change in (
    {"settings": Settings(**small, minibatches=3)},
    {"game": "super_tooth"},
    {"steps": 512},
    {"network": Small},
    {"init": "pretrained"},
    {"algorithm": "ppo"},
    {"loss": print},
    {"resume": True, "out": sys.argv[2] + "-run"},
):
    try:
        train(**shared | (change if rank else {}))
    except ValueError as error:
        print(error)
try:
    train(**shared, opponent=["random", "heuristic"][rank])
except ValueError as error:
    print(error)
print(train(**shared, seed=rank).steps)
distributed.destroy_process_group()
"""


@pytest.mark.slow
def test_processes_that_disagree_are_refused_at_the_start_by_name(tmp_path):
    options = {"env": os.environ | ON_LOOPBACK, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        ranks = []
        for rank in "01":
            command = [sys.executable, "-c", DISAGREEING, rank, tmp_path / "store"]
            ranks.append(subprocess.Popen(command, cwd=Path(__file__).parents[3], **options))
            stack.callback(ranks[-1].kill)
        first, second = (each.communicate(timeout=300)[0] for each in ranks)
    assert first == second
    *refusals, steps = first.splitlines()
    named = ("minibatches is 3 on rank 1 and 8 on rank 0", "game is", "steps is", "network.")
    for refusal, name in zip(
        refusals,
        (*named, "init is", "algorithm is", "loss is", "resume is", "opponent is"),
        strict=True,
    ):
        assert "the processes of a run must agree" in refusal
        assert name in refusal
    assert steps == "256"
