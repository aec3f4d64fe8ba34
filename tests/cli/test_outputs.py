"""What every command owes its output files, its input files and its standard streams."""

import errno
import io
import json
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

import dinocards
from dinocards import replays
from dinocards._cli import main
from dinocards._util.files import claimed
from dinocards.agents._shipped import weights_file
from tests.recordings import command, recorded

GAME = dinocards.make("very_bad_lands")
SIMULATE = "simulate very-bad-lands --games 4 --backend numpy"
ARENA = "arena very-bad-lands --games 4 --backend numpy"
PLAY = "play very-bad-lands --seed 1 --backend numpy"
EXPORT = "replay games.jsonl --game 0"
RECORDERS = [f"{SIMULATE} --record", f"{ARENA} random --record", f"{PLAY} --record"]
WRITERS = [
    *RECORDERS,
    f"{ARENA} random --csv",
    pytest.param(f"{ARENA} random --plot", marks=pytest.mark.slow),
    f"{EXPORT} --html",
    f"{EXPORT} --gif",
]
AGENTS = """
class Failing:
    def act(self, view):
        raise ValueError("no move")

class Chatty:
    def act(self, view):
        print("thinking")
        return view.action_mask.argmax(axis=1)
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes and devices with names")


@pytest.fixture(autouse=True)
def _in_a_folder_with_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    replays.write("games.jsonl", recorded(GAME, 1, steps=1).replays)
    Path("rules.toml").write_text('game = "very_bad_lands"\n')
    Path("own_agents.py").write_text(AGENTS)
    Path("run").mkdir()
    shutil.copy(weights_file("pretrained", GAME), "run/agent.safetensors")
    yield
    sys.modules.pop("own_agents", None)


def everything():
    return {file: file.is_file() and file.read_bytes() for file in Path().rglob("*")}


def run(capsys, line):
    return command(capsys, *line.split())


class Failing(io.StringIO):
    def __init__(self, number):
        super().__init__()
        self.number = number

    def write(self, text):
        raise OSError(self.number, os.strerror(self.number))


@pytest.mark.parametrize("line", WRITERS)
def test_a_file_that_another_run_is_writing_is_refused(capsys, line):
    before = everything()
    with ThreadPoolExecutor(1) as rival:
        held = ExitStack()
        rival.submit(held.enter_context, claimed("out.png", overwrite=True)).result()
        result = run(capsys, f"{line} out.png --force")
        rival.submit(held.close).result()
    assert result.status == 2
    assert "another run is writing out.png" in result.err
    assert everything() == before


@pytest.mark.parametrize("line", WRITERS)
def test_a_tilde_is_the_home_folder(capsys, monkeypatch, tmp_path, line):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    shutil.move("games.jsonl", home)
    line = f"{line}=~/out.png".replace("games.jsonl", "~/games.jsonl")
    assert run(capsys, line).status == 0
    beside = ["out.png.agents.json"] * (line.startswith("arena") and "--record" in line)
    assert sorted(os.listdir(home)) == ["games.jsonl", "out.png", *beside]
    assert "~/out.png exists" in run(capsys, line).err


@pytest.mark.parametrize("line", WRITERS)
def test_a_full_disk_names_the_file_and_leaves_none(capsys, line):
    resource = pytest.importorskip("resource")
    assert run(capsys, f"{line} loads_all.png").status == 0
    before, limits = everything(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        result = run(capsys, f"{line} out.png")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.status, result.err) == (2, "dinocards: error: out.png: File too large\n")
    assert everything() == before


@pytest.mark.parametrize(
    "line",
    [
        *(f"{line} rules.toml --ruleset ./rules.toml" for line in RECORDERS),
        f"{SIMULATE} --agents run --record run/agent.safetensors",
        f"{SIMULATE} --agents own_agents:Chatty --record own_agents.py",
        f"{ARENA} run/agent.safetensors --csv run/agent.safetensors",
        f"{PLAY} --hints run --record run/agent.safetensors",
        f"{EXPORT} --agent run --html run/agent.safetensors",
    ],
)
def test_no_output_replaces_an_input(capsys, line):
    before = everything()
    result = run(capsys, f"{line} --force")
    assert result.status == 2
    assert "is the file being read" in result.err
    assert everything() == before


@pytest.mark.parametrize(
    ("line", "file"),
    [
        (f"{SIMULATE} --agents", "games.jsonl"),
        (f"{SIMULATE} --agents", "new.jsonl"),
        (ARENA, "games.jsonl"),
        (f"{PLAY} --dinosaurs none --seat 3 --agents", "games.jsonl"),
    ],
)
def test_a_run_that_fails_at_once_changes_nothing(capsys, line, file):
    before = everything()
    assert "no move" in run(capsys, f"{line} own_agents:Failing --record {file} --force").err
    assert everything() == before


@posix_only
@pytest.mark.parametrize("line", [f"{SIMULATE} --record", f"{ARENA} random --csv"])
def test_a_named_pipe_that_breaks_is_an_error(capsys, line):
    os.mkfifo("pipe")
    reader = threading.Thread(target=lambda: open("pipe").close(), daemon=True)
    reader.start()
    result = run(capsys, f"{line} pipe --games 2000")  # more than a pipe holds
    assert (result.status, result.err) == (2, "dinocards: error: pipe: Broken pipe\n")


@posix_only
@pytest.mark.parametrize("line", [each for each in WRITERS if isinstance(each, str)])
def test_standard_output_holds_only_the_file_that_is_sent_there(capfdbinary, line):
    assert main(f"{line} out".split()) == 0
    report = capfdbinary.readouterr().out
    os.write(1, b"earlier\n")
    assert main(f"{line} /dev/stdout".split()) == 0
    out, err = capfdbinary.readouterr()
    assert out == b"earlier\n" + Path("out").read_bytes()
    assert report[:5] in err


@pytest.mark.parametrize("number", [errno.EPIPE, errno.EINVAL], ids=["POSIX", "Windows"])
def test_a_reader_that_leaves_ends_only_a_command_without_files(capsys, monkeypatch, number):
    monkeypatch.setattr(sys, "stdout", Failing(number))
    assert run(capsys, "replay games.jsonl") == (141, "", "")
    assert run(capsys, f"{SIMULATE} --agents own_agents:Chatty --record a.jsonl") == (0, "", "")
    assert len(list(replays.read("a.jsonl"))) == 4
    assert run(capsys, f"{EXPORT} --html a.html --gif a.gif") == (0, "", "")
    assert Path("a.gif").exists()


def test_a_report_that_finds_no_room_is_an_error(capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdout", Failing(errno.ENOSPC))
    result = run(capsys, f"{SIMULATE} --record a.jsonl")
    assert result.status == 2
    assert "standard output: No space left" in result.err


def test_a_refusal_keeps_its_status_when_nobody_reads_it(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Failing(errno.EPIPE))
    assert main(["rules", "chess"]) == 2


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(("line", "status"), [(SIMULATE, 141), (f"{SIMULATE} --record a", 0)])
def test_a_program_says_nothing_about_a_closed_pipe(line, status):
    reading, writing = os.pipe()
    os.close(reading)
    words = [sys.executable, "-m", "dinocards", *line.split()]
    done = subprocess.run(words, stdout=writing, stderr=subprocess.PIPE, timeout=120)
    os.close(writing)
    assert (done.returncode, done.stderr) == (status, b"")


@pytest.mark.parametrize("encoding", ["cp1252", "cp1251", "cp932", "ascii", "utf-8"])
def test_printed_rules_read_back_under_any_code_page(monkeypatch, encoding):
    plants = {name: {"count": 20} for name in ("é", "ящер", "\U00020b9f")}
    rules = {"game": "super_tooth", "meat_eaters": {}, "plant_eaters": plants}
    Path("mine.json").write_text(json.dumps(rules))
    with open("printed.toml", "w", encoding=encoding) as printed:
        monkeypatch.setattr(sys, "stdout", printed)
        assert main(["rules", "super-tooth", "--ruleset", "mine.json"]) == 0
    expected = dinocards.make("super_tooth", ruleset=rules)
    assert dinocards.make("super_tooth", ruleset="printed.toml") == expected
    assert ("ящер".encode() in Path("printed.toml").read_bytes()) == (encoding == "utf-8")


@pytest.mark.parametrize("victim", ["own_nets.py", "own_helper.py", "settings.txt"])
def test_force_replaces_nothing_that_a_users_code_reads(capsys, monkeypatch, tmp_path, victim):
    monkeypatch.syspath_prepend(tmp_path)
    Path("own_helper.py").write_text("WIDTH = 1\n")
    Path("settings.txt").write_text("1")
    Path("own_nets.py").write_text("import own_helper\nopen('settings.txt').close()\nNet = 1\n")
    before = Path(victim).read_text()
    line = f"arena very-bad-lands random --games 4 --network own_nets:Net --csv {victim} --force"
    try:
        assert "is the file being read" in run(capsys, line).err
    finally:
        del sys.modules["own_nets"], sys.modules["own_helper"]
    assert Path(victim).read_text() == before
