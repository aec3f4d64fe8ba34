"""`dinocards replay`: listing, stepping and exporting."""

import json
import os
import re
import sys
import tracemalloc

import pexpect
import pytest
from PIL import Image

import dinocards
from dinocards import agents, replays
from tests.recordings import HOSTILE_NAME, command, edit, recorded

PLAYERS = ["My Agent", "random", "random"]


@pytest.fixture(scope="module")
def games():
    lands = dinocards.make("very_bad_lands", 3)
    return [
        *recorded(lands, 6, players=PLAYERS).replays,
        *recorded(lands, 6, seed=1, players=PLAYERS[::-1]).replays,
        *recorded(lands, 1, steps=3, forfeit=True, players=PLAYERS).replays,
        *recorded(lands, 1, steps=5, players=PLAYERS).replays,
        *recorded(dinocards.make("super_tooth", 2), 1, players=[HOSTILE_NAME, "x" * 200]).replays,
    ]


@pytest.fixture
def path(tmp_path, games, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    replays.write(tmp_path / "games.jsonl", games)
    return tmp_path / "games.jsonl"


def listed(capsys, path, *flags):
    result = command(capsys, "replay", path, *flags, "--json")
    assert result.status == 0, result.err
    return [game["index"] for game in json.loads(result.out)]


def test_the_list_has_a_line_for_each_game(capsys, path, games):
    lines = command(capsys, "replay", path).out.splitlines()
    assert len(lines) == len(games) + 2
    first = games[0]
    marked = ["+-"[seat not in first.winners] + name for seat, name in enumerate(PLAYERS)]
    assert " ".join(lines[1].split()) == (
        f"0 very_bad_lands-v0 {len(first.actions)} finished {' '.join(marked)}"
    )
    assert lines[-1].startswith("15 of 15 games")


def test_filters(capsys, path, games):
    won = [i for i in range(12) if games[i].players.index("My Agent") in games[i].winners]
    lost = [i for i in range(12) if i not in won]
    assert min(len(won), len(lost)) > 1
    assert listed(capsys, path, "--won", "My Agent") == won
    assert listed(capsys, path, "--lost", "my-agent") == [*lost, 12]  # 12 is its forfeit
    assert listed(capsys, path, "--lost", "my-agent", "--end", "Finished") == lost
    assert listed(capsys, path, "--lost", "my-agent", "--limit", 2) == lost[:2]
    assert listed(capsys, path, "--player", "random") == list(range(14))
    assert listed(capsys, path, "--end", "truncated") == []
    by_seat = [i for i, game in enumerate(games) if 1 in game.winners]
    assert listed(capsys, path, "--won", 1) == listed(capsys, path, "--won", "player_1") == by_seat


def test_alone_leaves_out_games_in_which_the_player_has_other_seats(capsys, tmp_path):
    path = tmp_path / "arena.jsonl"
    result = agents.arena("super_tooth", ["random", "heuristic"], 8, rows=True, record=path)
    rows = result.rows
    lone = (rows["agent"] == "random") & (rows["against"] == "heuristic")
    lost = (lone & (rows["won"] == 0)).nonzero()[0].tolist()
    assert listed(capsys, path, "--lost", "random", "--alone") == lost
    assert 0 < len(lost) < len(listed(capsys, path, "--lost", "random"))


def test_a_list_cut_short_by_a_broken_line_is_still_json(capsys, path):
    path.write_text(path.read_text()[:-9])
    result = command(capsys, "replay", path, "--json")
    assert (result.status, len(json.loads(result.out))) == (2, 14)
    assert "line 15" in result.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--lost randon", "did you mean 'random'"),
        ("--lost 3", "unknown player or seat"),
        ("--alone", "--alone needs --lost"),
        ("--end finish", "did you mean 'finished'"),
        ("--game 15", "numbered 0 to 14"),
        ("--game 0 --seat 3", "--seat must be a whole number from 0 to 2"),
        ("--game 13 --at 6", "--at must be a whole number from 0 to 5"),
        ("--game 0 --agent heuristik", "did you mean 'heuristic'"),
        ("--html a.html", "--html needs --game K"),
        ("--game 0 --lost 0", "does not go with --game"),
        ("--verify --lost 0", "does not go with --verify"),
        ("--game 0 --html missing/a.html", "the folder missing is missing"),
        ("--game 0 --html games.jsonl --force", "is the file being read"),
        ("--game 0 --gif a.gif --agent random", "with --html only"),
    ],
)
def test_a_refusal_names_its_cause(capsys, path, monkeypatch, flags, message):
    monkeypatch.chdir(path.parent)
    result = command(capsys, "replay", path, *flags.split())
    assert result.status == 2
    assert message in result.err
    assert os.listdir() == [path.name]


def test_without_a_keyboard_every_step_is_printed(capsys, path, games):
    out = command(capsys, "replay", path, "--game", 0, "--agent", "random").out
    played = re.findall(r"^  (\S.*?) +[0-9.]+%  <- played", out, re.M)
    assert played[:3] == ["pick Dimetrodon", "pick Oviraptor", "pick Injured Edmontosaurus"]
    assert played[3:] == games[0].actions[3:]
    assert out.count("--- Step") == len(games[0].actions) + 1
    assert "The game is over" in out.split("--- Step")[-1]
    draft = command(capsys, "replay", path, "--game", 0, "--agent", "random", "--at", 0).out
    assert (draft.count("--- Step"), draft.count("50.0%")) == (1, 2)
    assert "My Agent forfeits" in command(capsys, "replay", path, "--game", 12).out
    assert "unfinished" in command(capsys, "replay", path, "--game", 13).out


def test_a_seat_is_shown_the_same_whatever_it_could_not_see(capsys, path):
    game = dinocards.make("very_bad_lands", 3)
    twins = []
    for other, deck in (("dimetrodon", [2, 9, 3, 6, 7]), ("oviraptor", [2, 10, 1, 6, 8])):
        batch = game.batch(1, record=True)
        offers = [["iguanodon", "spinosaurus"], ["saltasaurus", other], ["plesiosaurus", other]]
        batch.reset(seed=len(twins), setup={"offers": offers, "deck": deck})
        for name in ("iguanodon", "saltasaurus", "plesiosaurus"):
            batch.step([f"pick {name}"])
        batch.step(["keep"])
        batch.step(["swap left"])
        twins.append(batch.replay(0))

    def shown(*flags):
        for twin in twins:
            replays.write(path, [twin], overwrite=True)
            result = command(capsys, "replay", path, "--game", 0, *flags)
            assert result.status == 0
            yield result.out

    assert len(set(shown("--seat", 0, "--agent", "heuristic"))) == 1
    assert len(set(shown("--seat", 0, "--json"))) == 1
    assert len(set(shown("--seat", 1))) == len(set(shown())) == 2


@pytest.mark.parametrize("flags", ["", "--json", "--game last", "--game 14 --seat 1", "--won x"])
def test_names_stay_text(capsys, path, flags):
    result = command(capsys, "replay", path, *flags.split())
    printed = result.out + result.err
    assert "[2J<script>" in printed
    assert printed.replace("\n", "").isprintable()


@pytest.mark.slow
def test_stepping_in_a_terminal(path, games):
    words = ["-m", "dinocards", "replay", str(path), "--game", "0", "--at", "2"]
    last = len(games[0].actions)
    with pexpect.spawn(sys.executable, words, encoding="utf-8", timeout=120) as terminal:
        terminal.delaybeforesend = None
        for line, answer in [
            ("", f"Step 3 of {last}, all cards"),
            ("b", "Step 2 of"),
            ("seat 1", f"Step 2 of {last}, as random#1 saw it"),
            ("seat 7", "from 0 to 2"),
            ("999", f"from 0 to {last}"),
            ("history", "My Agent picks in secret"),
            ("cards flood", "When it enters the River"),
            ("what?", "a step back"),
            ("ALL", "all cards"),
            ("end", "The game is over"),
            ("", "That was the last step"),
        ]:
            terminal.expect_exact("quit > ")
            terminal.sendline(line)
            terminal.expect_exact(answer)
        terminal.sendline("q")
        assert terminal.wait() == 0


@pytest.mark.slow
def test_the_last_game_is_found_in_constant_memory(capsys, path, games):
    line = path.read_text().splitlines(True)[13]
    peaks = []
    for count in (10, 10, 20_000):
        path.write_text(line * count)
        tracemalloc.start()
        result = command(capsys, "replay", path, "--game", "last")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert result.out.startswith(f"Game {count - 1},")
    assert peaks[2] < peaks[1] + 100_000


@pytest.mark.slow
def test_exports_replace_a_file_only_when_forced(capsys, path):
    page, gif = path.with_name("a.html"), path.with_name("a.gif")
    export = ("replay", path, "--game", 13, "--seat", 1, "--html", page, "--gif", gif)
    gif.write_text("mine")
    assert "--force" in command(capsys, *export).err
    assert (page.exists(), gif.read_text()) == (False, "mine")
    assert command(capsys, *export, "--agent", "random", "--force").status == 0
    assert "My Agent" in page.read_text(encoding="utf-8")
    with Image.open(gif) as animation:
        assert animation.n_frames > 1
    assert len(os.listdir(path.parent)) == 3


def test_a_game_that_goes_another_way_is_not_shown(capsys, path):
    edit(path, 0, digest="0" * 16)
    result = command(capsys, "replay", path, "--game", 0)
    assert (result.status, result.out) == (2, "")
    assert "game 0 goes another way" in result.err
