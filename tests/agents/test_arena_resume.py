"""Arenas that are stopped, and go on."""

import io
import sys
import time

import pytest

import dinocards
from dinocards import agents, replays
from dinocards._cli import main
from dinocards._util import progress

GAME = dinocards.make("very_bad_lands", 2)


class Stopping:
    """A function that is interrupted after so many calls."""

    def __init__(self, function, calls=10**9):
        self.function, self.calls = function, calls

    def __call__(self, *given):
        self.calls -= 1
        if self.calls < 0:
            raise KeyboardInterrupt
        return self.function(*given)


def first_legal(observation, mask):
    return mask.argmax(axis=1)


def contest(choose=first_legal, game=GAME, games=20, name="slow", **options):
    players = [agents.from_function(choose, name=name), "heuristic"]
    return agents.arena(game, players, games, **{"batch_size": 8, "trust_agents": True} | options)


@pytest.mark.parametrize("file", ["games.jsonl", "games.jsonl.gz"])
def test_a_resumed_arena_gives_the_result_and_the_files_of_an_unbroken_one(tmp_path, file, name):
    game, record = dinocards.make(name, 2, max_steps=40), tmp_path / file
    counted = Stopping(first_legal)
    whole = contest(counted, game, record=tmp_path / "whole.jsonl", csv=tmp_path / "whole.csv")
    calls, sizes = 10**9 - counted.calls, []
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            contest(Stopping(first_legal, calls // 3), game, record=record, resume=True)
        sizes.append(len([*replays.read(record)]))
    assert 0 < sizes[0] < sizes[1]
    record.write_bytes(record.read_bytes()[:-12])  # a torn write
    options = {"record": record, "resume": True, "batch_size": 8}
    resumed = contest(
        Stopping(first_legal, calls * 2 // 3), game, csv=tmp_path / "a.csv", **options
    )
    assert resumed.to_dict() == whole.to_dict()
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "whole.csv").read_text()
    assert [*replays.read(record)] == [*replays.read(tmp_path / "whole.jsonl")]
    assert contest(Stopping(first_legal, 0), game, **options).to_dict() == whole.to_dict()
    recordings = {f"{each}{end}" for each in (file, "whole.jsonl") for end in ("", ".agents.json")}
    assert {each.name for each in tmp_path.iterdir()} == {"a.csv", "whole.csv", *recordings}


def test_an_arena_can_be_made_longer_with_another_batch_size(tmp_path):
    contest(games=6, record=tmp_path / "games.jsonl")
    longer = contest(record=tmp_path / "games.jsonl", resume=True, batch_size=100)
    assert str(longer) == str(contest())


def test_a_game_is_on_disk_before_a_slow_agent_is_asked_again(tmp_path):
    record, seen = tmp_path / "games.jsonl", []

    class Watching:
        def act(self, view):
            seen.append((len(view), len(record.read_text().splitlines())))
            return view.action_mask.argmax(axis=1)

    agents.arena(GAME, [Watching()], 30, record=record)
    assert {running + on_disk for running, on_disk in seen} == {30}
    assert len(set(seen)) > 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "10 deals that this arena does not have"),
        ({"games": 10}, "5 deals that this arena does not have"),
        ({"name": "other"}, r"has the players \[.*'slow'"),
        ({"one_way": True}, "who do not meet here|is there twice"),
        ({"game": dinocards.make("very_bad_lands", 2, max_steps=99)}, "max_steps is 1000 there"),
        ({"game": "super_tooth"}, "is of very_bad_lands-v0"),
        ({"seed": None}, "needs the seed"),
        ({"record": None}, "resume needs a regular file"),
    ],
)
def test_another_arenas_file_is_refused_and_left_alone(tmp_path, change, message):
    record = tmp_path / "games.jsonl"
    contest(record=record)
    before = record.read_bytes()
    with pytest.raises(ValueError, match=message):
        contest(Stopping(first_legal, 0), **{"record": record, "resume": True} | change)
    assert record.read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[50:], "line 1"),
        (lambda text: "some notes", "line 1"),
        (lambda text: text.replace('"actions":[', '"actions":["accept",', 1), "goes another way"),
    ],
)
def test_a_damaged_file_is_refused_and_left_alone(tmp_path, damage, message):
    record = tmp_path / "games.jsonl"
    contest(record=record)
    record.write_text(before := damage(record.read_text()))
    with pytest.raises(ValueError, match=message):
        contest(record=record, resume=True)
    assert record.read_text() == before


def test_the_command_resumes_and_still_guards_its_other_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    command = "arena super-tooth heuristic --record g.jsonl --games"
    assert main(f"{command} 5 --csv rows.csv".split()) == 0
    assert main(f"{command} 9".split()) == main(f"{command} 9 --resume --csv rows.csv".split()) == 2
    capsys.readouterr()
    assert main(f"{command} 9 --resume".split()) == main(f"{command} 9 --force".split()) == 0
    said = capsys.readouterr().out
    assert said[: len(said) // 2] * 2 == said


def test_the_bar_moves_while_an_agent_thinks(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    def think(observation, mask):
        deadline = time.monotonic() + 30
        while sys.stderr.getvalue().count("\r") < 3 and time.monotonic() < deadline:
            time.sleep(0.01)
        raise KeyboardInterrupt(sys.stderr.getvalue().count("\r"))

    monkeypatch.setattr(progress, "SECONDS_BEFORE_SHOWING", 0.01)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_TICKS", 0.01)
    monkeypatch.setattr(sys, "stderr", Terminal())
    with pytest.raises(KeyboardInterrupt) as stopped:
        agents.arena(GAME, [agents.from_function(think)], 2)
    assert stopped.value.args[0] >= 3
