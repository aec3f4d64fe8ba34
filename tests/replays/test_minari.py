"""The recipe for Minari, whose data sets are kept in a temporary folder."""

import numpy as np
import pytest

import dinocards
from dinocards import replays
from dinocards.replays import _verifying
from tests.helpers import python
from tests.recordings import edit, recorded

minari = pytest.importorskip("minari")
recipe = pytest.importorskip("recipes.minari_dataset")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:minari")  # it asks for an author

ID = "dinocards/test-v0"
PLAYERS = ["Zoë", "b", "c"]


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    return tmp_path / "games.jsonl.gz"


def test_each_seat_of_each_game_is_an_episode(path, name, monkeypatch):
    monkeypatch.setattr(_verifying, "CHUNK_GAMES", 4)
    game = dinocards.make(name, 3, max_steps={"very_bad_lands": 15, "super_tooth": 90}[name])
    runs = [
        recorded(game, 6, players=PLAYERS),
        recorded(game, 1, steps=9, forfeit=True, players=PLAYERS),
        recorded(game, 1, steps=1, players=PLAYERS),
    ]
    games = [each for run in runs for each in zip(*run, strict=True)]
    assert {replay.end for replay, *_ in games} == {"finished", "truncated", "forfeit", "open"}
    replays.write(path, [replay for replay, *_ in games])
    recipe.convert(path, ID)

    dataset = minari.load_dataset(ID)
    acted = [(i, seat) for i, each in enumerate(games) for seat in sorted({d[3] for d in each[1]})]
    labels = dataset.storage.get_episode_metadata(range(dataset.total_episodes))
    for (index, seat), episode, label in zip(acted, dataset, labels, strict=True):
        replay, decisions, rewards = games[index]
        seen, masks, actions, _ = zip(*(d for d in decisions if d[3] == seat), strict=True)
        before, ended = [0] * (len(actions) - 1), replay.end in ("finished", "forfeit")
        found = episode.observations
        assert label["options"] == {"index": index, "seat": seat, "player": PLAYERS[seat]}
        assert np.array_equal(found["observation"], [*seen, replay.batch().observe(seat)[0]])
        assert np.array_equal(found["action_mask"][:-1], masks)
        assert found["action_mask"][-1].nonzero()[0].tolist() == [0]
        assert {key: rows[0] for key, rows in found.items()} in dataset.observation_space
        assert episode.actions.tolist() == list(actions)
        assert episode.rewards.tolist() == [*before, rewards[seat]]
        assert episode.terminations.tolist() == [*before, ended]
        assert episode.truncations.tolist() == [*before, not ended]


def test_a_file_that_cannot_be_converted_leaves_no_data_set(path, monkeypatch):
    monkeypatch.setattr(_verifying, "CHUNK_GAMES", 1)
    path = path.with_suffix("")
    two, three = (recorded(dinocards.make("very_bad_lands", n), 1).replays for n in (2, 3))
    replays.write(path, two + three)
    with pytest.raises(ValueError, match="mixes games or options"):
        recipe.convert(path, ID)
    edit(path, 1, digest="0" * 16)
    with pytest.raises(ValueError, match="game 1 goes another way"):
        recipe.convert(path, ID)
    replays.write(path, [], overwrite=True)
    with pytest.raises(ValueError, match="holds no decisions"):
        recipe.convert(path, ID)
    assert minari.list_local_datasets() == {}


@pytest.mark.slow
def test_it_runs_as_a_program(path):
    games = recorded(dinocards.make("very_bad_lands"), 2)
    replays.write(path, games.replays)
    done = python(recipe.__file__, path, ID)
    steps = sum(map(len, games.decisions))
    assert done.stdout == f"{ID}: 8 episodes, {steps} steps\n", done.stderr
    assert minari.load_dataset(ID).total_steps == steps
