"""Every later release opens the stored replays and rulesets, and plays each version as it was.

If one of these fails, do not store it afresh: undo the change, or make it a new version.
"""

import gzip
import json

import pytest

import dinocards
from dinocards import _games
from tests.storing import RULESETS, STORED, batch_hashes, env_hashes, load

VERSIONS, FINGERPRINTS = load("versions.json"), load("rulesets.json")
REPLAY_FILES = [f"{game_id}{suffix}" for game_id in VERSIONS for suffix in (".jsonl", ".jsonl.gz")]

every_version = pytest.mark.parametrize(
    ("game_id", "players"), [(key, int(players)) for key in VERSIONS for players in VERSIONS[key]]
)


def lines_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def test_every_version_player_count_and_ruleset_is_stored():
    assert {game_id: [*map(int, counts)] for game_id, counts in VERSIONS.items()} == {
        game_id: [*_games.find(game_id).player_counts] for game_id in _games.RULEBOOKS
    }
    assert {file for each in FINGERPRINTS.values() for file in each} == {p.name for p in RULESETS}


@every_version
def test_batches_give_the_stored_arrays(game_id, players, backend):
    stored, game = VERSIONS[game_id][str(players)], dinocards.make(game_id, players)
    assert game.fingerprint == stored["fingerprint"]
    assert batch_hashes(game, backend) == stored["batch"]


@every_version
def test_environments_give_the_stored_observations_and_masks(game_id, players):
    assert env_hashes(game_id, players) == VERSIONS[game_id][str(players)]["env"]


@pytest.mark.parametrize(
    ("game_id", "file"), [(key, file) for key in FINGERPRINTS for file in FINGERPRINTS[key]]
)
def test_stored_rulesets_keep_their_fingerprints(game_id, file):
    game = dinocards.make(game_id, ruleset=STORED / "rulesets" / file)
    assert game.fingerprint == FINGERPRINTS[game_id][file]


@pytest.mark.parametrize("file", REPLAY_FILES)
def test_stored_replays_open_as_they_were_written(file, tmp_path):
    path = STORED / "replays" / file
    lines, replays = lines_of(path), list(dinocards.replays.read(path))
    assert {line["end"] for line in lines} == {"finished", "truncated", "forfeit", "open"}
    assert {line["setup"] is None for line in lines} == {True, False}
    for line, replay in zip(lines, replays, strict=True):
        assert {key: getattr(replay, key) for key in line} == line
    dinocards.replays.write(tmp_path / file, replays)
    assert list(dinocards.replays.read(tmp_path / file)) == replays


@pytest.mark.parametrize("file", REPLAY_FILES)
def test_stored_replays_go_the_same_way(file, backend):
    path = STORED / "replays" / file
    replays = list(dinocards.replays.read(path))
    assert len(replays) == len(lines_of(path)) > 0
    for stored in replays:
        batch = stored.batch(backend=backend)
        again = batch.replay(0)
        assert (again.digest, again.winners) == (stored.digest, stored.winners)
        if stored.end == "forfeit":  # the illegal action is left out, so the game stands open
            assert (again.end, batch.view().seat[0]) == ("open", stored.offender)
        else:
            assert again.end == stored.end
