"""`transitions`, `verify` and `replay --verify`, which play files again in batches."""

import json
import pickle

import numpy as np
import pytest

import dinocards
from dinocards import replays
from dinocards.replays import _verifying
from tests.recordings import command, edit, recorded


@pytest.fixture(scope="module")
def mixed():
    """(replay, its decisions, its rewards): games, options, setups and ends, shuffled."""
    make = dinocards.make
    setups = [None, {"lives": [1, 1, 2], "deck": [4, 5]}, {"first_player": 2}, None]
    runs = [
        recorded(make("very_bad_lands", 3), 4, setup=setups),
        recorded(make("very_bad_lands", 3), 2, steps=4, forfeit=True),
        recorded(make("very_bad_lands", 3), 2, steps=7),
        recorded(make("very_bad_lands", 10, reward="zero_sum"), 3),
        recorded(make("very_bad_lands", 2, dinosaurs="none"), 1, steps=0),
        recorded(make("super_tooth", 2, max_steps=9), 2),
        recorded(make("super_tooth", 3, reward="zero_sum"), 2, steps=6, forfeit=True),
        recorded(make("super_tooth", 3, reward="zero_sum"), 3, setup={"tokens": [2, 2, 2]}),
    ]
    games = [game for run in runs for game in zip(*run, strict=True)]
    assert {game[0].end for game in games} == {"finished", "truncated", "forfeit", "open"}
    return [games[i] for i in np.random.default_rng(0).permutation(len(games))]


@pytest.fixture
def path(tmp_path, mixed):
    replays.write(tmp_path / "mixed.jsonl", [game[0] for game in mixed])
    return tmp_path / "mixed.jsonl"


@pytest.mark.parametrize(
    ("limit", "size"),
    [
        ("GAMES", 2048),
        *(
            pytest.param(*small, marks=pytest.mark.slow)
            for small in [("GAMES", 5), ("DECISIONS", 60), ("RULESETS", 2)]
        ),
    ],
)
def test_transitions_are_what_the_players_saw(path, mixed, backend, monkeypatch, limit, size):
    monkeypatch.setattr(_verifying, f"CHUNK_{limit}", size)
    chunks = list(replays.transitions(path, backend=backend))
    assert (len(chunks) > 4) == (size < 2048)
    assert sum(map(len, chunks)) == sum(len(game[1]) for game in mixed)
    seen = []
    for chunk in chunks:
        for index in dict.fromkeys(chunk.index.tolist()):
            replay, decisions, rewards = mixed[index]
            rows = (chunk.index == index).nonzero()[0]
            seats = [decision[3] for decision in decisions]
            assert chunk.game == dinocards.make(replay.game, **replay.options)
            assert chunk.step[rows].tolist() == (rows - rows[0]).tolist()
            arrays = chunk.observation, chunk.action_mask, chunk.action, chunk.seat
            for array, expected in zip(arrays, zip(*decisions, strict=True), strict=True):
                assert np.array_equal(array[rows], expected)
            assert np.array_equal(chunk.returns[rows], rewards[seats])
            assert set(chunk.complete[rows]) == {replay.end in ("finished", "forfeit")}
            assert chunk.next_row[rows].tolist() == [
                rows[seats.index(seat, step + 1)] if seat in seats[step + 1 :] else -1
                for step, seat in enumerate(seats)
            ]
            seen.append(index)
    assert sorted(seen) == [index for index, game in enumerate(mixed) if game[1]]


def test_verify_counts_every_game(capsys, path, mixed):
    result = command(capsys, "replay", path, "--verify", "--json")
    report = json.loads(result.out)
    assert (result.status, report["games"], report["diverged"]) == (0, len(mixed), None)
    assert report["decisions"] == sum(len(game[1]) for game in mixed)
    assert f"{len(mixed)} games go as recorded" in command(capsys, "replay", path, "--verify").out


def test_verify_gives_every_game_as_it_ended(path, mixed, backend):
    seen = []
    for games in replays.verify(path, backend=backend):
        batch = games.batch
        assert len(games) == len(batch)
        for row, index in enumerate(games.index.tolist()):
            replay = mixed[index][0]
            assert batch.game == replay.make()
            assert (batch.seeds[row], batch.steps[row]) == (replay.seed, len(replay.actions))
            assert batch.winners[row].nonzero()[0].tolist() == replay.winners
            assert batch.running[row] == (replay.end == "open")
            assert games.players[row] == tuple(replay.players)
            assert (games.setup[row], games.end[row]) == (replay.setup, replay.end)
            seen.append(index)
    assert sorted(seen) == list(range(len(mixed)))


FAULTS = [
    ("finished", lambda r: {"digest": "0" * 16}, "another digest"),
    ("finished", lambda r: {"seed": r.seed + 1}, ""),
    ("finished", lambda r: {"winners": [] if r.winners else [0]}, "its winners are"),
    ("finished", lambda r: {"actions": r.actions[:-1]}, "its end is 'open', not 'finished'"),
    ("finished", lambda r: {"actions": r.actions + r.actions[:1]}, "it is over after"),
    ("finished", lambda r: {"end": "forfeit", "offender": 0}, "'finished', not 'forfeit'"),
    ("truncated", lambda r: {"end": "open"}, "its end is 'truncated', not 'open'"),
    ("truncated", lambda r: {"actions": ["done", *r.actions[1:]]}, "step 0, 'done' is not legal"),
    ("forfeit", lambda r: {"offender": (r.offender + 1) % 3}, "cannot forfeit"),
    (
        "truncated",
        lambda r: {"setup": {"banished": [*r.options["ruleset"]["plant_eaters"]] * 10}},
        "ends the game before any decision",
    ),
]


@pytest.mark.parametrize(("end", "changes", "message"), FAULTS)
def test_a_game_that_goes_another_way_is_named(capsys, path, mixed, end, changes, message):
    index = max(i for i, game in enumerate(mixed) if game[0].end == end)
    edit(path, index, **changes(mixed[index][0]))
    for flags in (["--verify"], ["--verify", "--game", index]):
        result = command(capsys, "replay", path, *flags)
        assert (result.status, result.out) == (1, "")
        assert f"game {index} goes another way" in result.err
        assert message in result.err
    chunks = []
    with pytest.raises(ValueError, match=f"game {index} goes another way") as raised:
        chunks.extend(replays.transitions(path))
    assert sum(map(len, chunks)) == sum(len(game[1]) for game in mixed[:index])
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_the_first_fault_in_the_file_is_named_whichever_batch_finds_it(capsys, path, mixed):
    whole = path.read_text()
    for first in (1, 2, 3, 4):
        path.write_text(whole)
        for index in range(first, len(mixed)):
            edit(path, index, digest="0" * 16)
        path.write_text(path.read_text() + '{"cut')
        report = json.loads(command(capsys, "replay", path, "--verify", "--json").out)
        assert (report["games"], report["diverged"]["index"]) == (first, first)


def test_a_broken_line_comes_after_the_whole_games(capsys, path, mixed):
    path.write_text(path.read_text()[:-20])
    chunks = []
    with pytest.raises(ValueError, match=f"line {len(mixed)}: it is cut off"):
        chunks.extend(replays.transitions(path))
    assert sum(map(len, chunks)) == sum(len(game[1]) for game in mixed[:-1])
    assert command(capsys, "replay", path, "--verify").status == 2
