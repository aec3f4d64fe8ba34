"""Reading and writing replay files."""

import dataclasses
import gzip
import json
import os
import re
import signal
import subprocess
import sys
import time
import zlib

import pytest

import dinocards
from dinocards import replays
from dinocards._util.files import replacing
from tests.recordings import command, edit, recorded


@pytest.fixture(scope="module")
def games():
    lands, tooth = dinocards.make("very_bad_lands", 3), dinocards.make("super_tooth", 2)
    return [
        *recorded(lands, 2, players=["Zoë", "€", '"seed":'], setup={"lives": [1, 2, 3]}).replays,
        *recorded(tooth, 1, setup={"hot_sun": True, "draw": ["t_rex"]}).replays,
        *recorded(tooth, 1, steps=5, forfeit=True).replays,
        *recorded(lands, 1, steps=0).replays,
    ]


@pytest.fixture
def path(tmp_path, games):
    replays.write(tmp_path / "games.jsonl", games)
    return tmp_path / "games.jsonl"


def read_until_error(path):
    found = []
    try:
        found.extend(replays.read(path))
    except ValueError as error:
        return found, str(error)
    return found, None


@pytest.mark.parametrize("file", ["a.jsonl", "a.jsonl.gz", "A.GZ", "x" * 250])
def test_what_is_written_is_read_back(tmp_path, games, file):
    assert replays.write(tmp_path / file, iter(games)) == len(games)
    assert list(replays.read(tmp_path / file)) == games
    assert ((tmp_path / file).read_bytes()[:2] == b"\x1f\x8b") == file.lower().endswith(".gz")
    assert os.listdir(tmp_path) == [file]


def test_a_line_has_the_documented_keys(path, games):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    usual = {"format", "game", "options", "seed", "setup", "players", "actions"}
    usual |= {"end", "winners", "digest"}
    assert [set(line) ^ usual for line in lines] == [set(), set(), set(), {"offender"}, set()]
    assert [line["end"] for line in lines] == [*["finished"] * 3, "forfeit", "open"]
    assert lines[2]["game"] == "super_tooth-v0"
    assert lines[2]["options"]["ruleset"]["events"]["egg"] == 3


def test_a_replay_is_played_on_from_any_step(games, backend):
    replay = games[0]
    for at in (0, 5, len(replay.actions) - 1):
        batch = replay.batch(at=at, backend=backend)
        for action in replay.actions[at:]:
            step = batch.step([action])
        assert step.winners[0].nonzero()[0].tolist() == replay.winners
        assert dataclasses.replace(batch.replay(0), players=replay.players) == replay
    with pytest.raises(ValueError, match=f"from 0 to {len(replay.actions)}"):
        replay.batch(at=len(replay.actions) + 1)
    with pytest.raises(ValueError, match="another digest"):
        dataclasses.replace(replay, digest="0" * 16).batch()


def respelt(value):
    """Title Case With Spaces, in keys and names alike."""
    if isinstance(value, dict):
        return {respelt(k): v if k == "players" else respelt(v) for k, v in value.items()}
    if isinstance(value, list):
        return [respelt(each) for each in value]
    return value.replace("_", " ").title() if isinstance(value, str) else value


def each_line(change, **how):
    def changed(text):
        lines = [json.dumps(change(json.loads(line)), **how) for line in text.splitlines()]
        return "\n".join(lines).encode()

    return changed


def unescaped(text):
    return each_line(dict, ensure_ascii=False)(text).decode()


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "joined files": lambda text: b"".join(x.encode("utf-8-sig") for x in text.splitlines(True)),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \t\n\n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    **{
        encoding: lambda text, encoding=encoding: unescaped(text).encode(encoding)
        for encoding in ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
    "gzip under a plain name": lambda text: gzip.compress(text.encode("utf-16")),
    "sorted keys": each_line(dict, sort_keys=True),
    "other spelling": each_line(respelt),
    "data frame": each_line(lambda line: line | {"offender": line.get("offender"), "format": 1.0}),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(path, games, how):
    path.write_bytes(SAVED[how](path.read_text()))
    assert list(replays.read(path)) == games


def test_a_file_cut_anywhere_gives_its_whole_games_and_names_the_line(path, games):
    whole = path.read_bytes()
    for cut in range(1, len(whole), 97):
        path.write_bytes(whole[:cut])
        found, error = read_until_error(path)
        count = whole[: cut + 1].count(b"\n")
        assert found == games[:count]
        if b"\n" not in whole[cut - 1 : cut + 1]:
            assert f"line {count + 1}: it is cut off" in error


def test_a_gzipped_file_cut_anywhere_gives_its_whole_games(path, games):
    whole = gzip.compress(path.read_bytes())
    for cut in range(2, len(whole), 23):
        path.write_bytes(whole[:cut])
        found, error = read_until_error(path)
        count = zlib.decompressobj(31).decompress(whole[:cut]).count(b"\n")
        assert found == games[:count]
        assert f"line {count + 1}: the gzipped file is cut off" in error


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2, "new_key": 0}, "upgrade dinocards"),
        ({"game": "very_bad_lands-v1", "new_key": 0}, "upgrade dinocards"),
        ({"game": "very_bad_lands"}, "must be like"),
        ({"winers": []}, "did you mean 'winners'"),
        ({"Seed": 1}, "'seed' twice"),
        ({"seed": 2**53}, "seed must be a whole number"),
        ({"seed": 1.5}, "seed must be a whole number"),
        ({"actions": ["kep"]}, "did you mean 'keep'"),
        ({"actions": [[]]}, "unknown action"),
        ({"actions": ["keep"] * 1001}, "at most max_steps"),
        ({"players": ["a"]}, "one per seat"),
        ({"players": ["a", "b", 3]}, "must be text"),
        ({"winners": [3]}, "from 0 to 2"),
        ({"end": "forfeit"}, "offender must be"),
        ({"offender": 0}, "only a forfeit"),
        ({"digest": "abc"}, "16 hexadecimal"),
        ({"setup": {"live": 1}}, "did you mean 'lives'"),
        ({"options": {"num_player": 3}}, "did you mean 'num_players'"),
        ({"options": {"ruleset": "rules.toml"}}, "must be a table"),
    ],
)
def test_a_bad_line_is_named_after_the_games_before_it(path, games, changes, message):
    edit(path, 1, **changes)
    found, error = read_until_error(path)
    assert found == games[:1]
    assert error.startswith(f"{path}, line 2: ")
    assert message in error


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"end":', '"end":"open","end":', "'end' is there twice"),
        ('"end":', '"game":"super_tooth-v0","end":', "'game' is there twice"),
        ('"format":1,', '"format":1,"seed":1,', "'seed' is there twice"),
        ('"format":1,', "", "lacks format"),
        ('{"format"', '[{"format"', "JSON array"),
    ],
)
def test_nothing_is_ignored_in_silence(path, old, new, message):
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        next(replays.read(path))


def test_a_failed_write_leaves_the_old_file(path, games):
    before = path.read_bytes()
    for bad, message in (
        ({"seed": 1}, "only Replay"),
        (dataclasses.replace(games[0], actions=["fly"]), "unknown action"),
    ):
        with pytest.raises(ValueError, match=message):
            replays.write(path, [*games * 60, bad], overwrite=True)
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == [path.name]


def test_a_file_is_filtered_in_place_and_keeps_its_permissions(path, games):
    path.chmod(0o600)
    replays.write(
        path, (each for each in replays.read(path) if each.end == "finished"), overwrite=True
    )
    assert list(replays.read(path)) == games[:3]
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_file_that_appears_during_an_export_is_not_replaced(tmp_path):
    def export():
        with replacing(tmp_path / "out", overwrite=False) as scratch:
            scratch.write_text("ours")
            (tmp_path / "out").write_text("theirs")

    with pytest.raises(FileExistsError, match="--force"):
        export()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]


@pytest.mark.parametrize("file", ["a.jsonl", "a.jsonl.gz"])
def test_a_writer_has_each_game_on_disk_at_once(tmp_path, games, file):
    with replays.Writer(tmp_path / file) as writer:
        assert writer.write(games[0]) == 1
        assert list(replays.read(tmp_path / file)) == games[:1]
        with pytest.raises(ValueError, match="unknown action"):
            writer.write(dataclasses.replace(games[0], actions=["fly"]))
        assert writer.write(iter(games[1:])) == len(games) - 1
    assert list(replays.read(tmp_path / file)) == games
    assert os.listdir(tmp_path) == [file]


def test_a_writer_replaces_a_file_only_if_asked_and_with_its_first_game(path, games):
    with pytest.raises(FileExistsError, match="overwrite=True"):
        replays.Writer(path)
    with pytest.raises(ValueError, match="only Replay"), replays.Writer(path, overwrite=True) as w:
        w.write([None])
    assert path.read_text() == "".join(map(replays.dumps, games))
    with replays.Writer(path, overwrite=True) as writer:
        writer.write(games[2])
    assert list(replays.read(path)) == [games[2]]


def test_a_plain_file_may_have_the_name_of_a_gzipped_one(path, games):
    assert list(replays.read(path.rename(path.with_suffix(".gz")))) == games


def test_a_write_that_fails_halfway_is_taken_back(tmp_path, games):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with replays.Writer(tmp_path / "full.jsonl") as writer:
        writer.write(games[:1])
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
        try:
            with pytest.raises(OSError, match="too large"):
                writer.write(games)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        writer.write(games[1:2])
    assert list(replays.read(tmp_path / "full.jsonl")) == games[:2]


def test_record_replaces_a_file_only_when_forced(capsys, path):
    before = path.read_bytes()
    simulate = ("simulate", "very-bad-lands", "--games", 7, "--record", path)
    refused = command(capsys, *simulate)
    assert (refused.status, path.read_bytes()) == (2, before)
    assert "--force" in refused.err
    assert command(capsys, *simulate, "--force", "--agents", "nobody").status == 2
    assert path.read_bytes() == before
    assert command(capsys, *simulate, "--force").status == 0
    assert len(list(replays.read(path))) == 7


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize(("how", "file"), [("SIGINT", "a.jsonl"), ("SIGKILL", "a.jsonl.gz")])
def test_a_stopped_recording_keeps_its_finished_games(tmp_path, how, file):
    path = tmp_path / file
    words = f"simulate very-bad-lands --games 1e9 --batch 64 --backend numpy --record {file}"
    with subprocess.Popen(
        [sys.executable, "-m", "dinocards", *words.split()],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while not path.exists() or len(seen := read_until_error(path)[0]) < 50:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            process.send_signal(getattr(signal, how))
            process.wait(60)
        finally:
            process.kill()
    found, error = read_until_error(path)
    assert found[: len(seen)] == seen
    assert found[-1].batch().table(0)["phase"] == "over"
    if how == "SIGINT":
        assert (process.returncode, error) == (130, None)
    else:
        assert error is None or re.search(f"line {len(found) + 1}: .*cut off", error)
