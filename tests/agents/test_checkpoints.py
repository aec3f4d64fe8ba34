import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy

import dinocards
from dinocards import agents
from dinocards.agents import _checkpoints as checkpoints
from dinocards.agents import _tensor_files as tensor_files
from dinocards.agents._policy import ROWS_AT_ONCE, Layer
from dinocards.agents._shipped import WEIGHTS, weights_file
from tests.helpers import python

STORED = Path(__file__).parents[1] / "stored"
GAME = dinocards.make("super_tooth", 3)
SHIPPED = [("super_tooth", n) for n in (2, 3, 4)] + [("very_bad_lands", n) for n in range(2, 7)]


def layers(game=GAME, width=4):
    rng = np.random.default_rng(0)
    sizes = [(game.observation_size, width), (width, len(game.actions))]
    return [Layer(rng.normal(0, 0.2, size), rng.normal(0, 1, size[1])) for size in sizes]


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "agent.safetensors"
    path.write_bytes(checkpoints.encode(layers(), GAME, []))
    return path


def midgame(game, size=64, steps=15, **options):
    batch, random = game.batch(size, **options), agents.load("random", game)
    batch.reset(seed=3)
    for _ in range(steps):
        batch.step(random.act(batch.view()))
    return batch


def rewrite(file, change_arrays=None, **changes):
    """A file that is whole, with a true checksum, but says something else."""
    arrays, facts = tensor_files.read("agent", file, checkpoints.MAX_BYTES)
    arrays |= {
        name: array.astype(np.float32) if array.dtype == float else array
        for name, array in (change_arrays or {}).items()
    }
    file.write_bytes(tensor_files.encode("agent", arrays, facts | changes))


def test_format_1_opens_for_ever():
    stored = json.loads((STORED / "checkpoint-format-1.json").read_text())
    game = dinocards.make(stored["game"], stored["num_players"])
    agent = agents.load(STORED / "checkpoint-format-1.safetensors", game)
    view = midgame(game, size=len(stored["probabilities"])).view()
    for row, chances in zip(agent.probabilities(view), stored["probabilities"], strict=True):
        assert row == pytest.approx([chances.get(name, 0) for name in game.actions], abs=1e-5)


def test_probabilities_are_the_masked_softmax_of_the_documented_network(file):
    view = midgame(GAME, size=ROWS_AT_ONCE + 5).view()
    tensors = safetensors.numpy.load_file(file)
    hidden = np.maximum(view.observation @ tensors["0.weight"] + tensors["0.bias"], 0)
    weights = np.exp(hidden @ tensors["1.weight"] + tensors["1.bias"]) * view.action_mask
    found = agents.load(file, GAME).probabilities(view)
    np.testing.assert_allclose(found, weights / weights.sum(axis=1, keepdims=True), atol=1e-5)
    np.testing.assert_allclose(found.sum(axis=1), 1, atol=1e-12)
    assert not found[~view.action_mask].any()


@pytest.mark.parametrize("greedy", [False, True])
def test_act_follows_probabilities(file, greedy):
    batch, draws = midgame(GAME, size=12), 4000
    agent = agents.load(file, GAME, greedy=greedy)
    chances = agent.probabilities(batch.view())
    actions = agent.act(batch.clone(np.arange(12).repeat(draws)).view()).reshape(12, draws)
    seen = np.array([np.bincount(row, minlength=len(GAME.actions)) for row in actions]) / draws
    assert (abs(seen - chances) <= 4.5 * np.sqrt(chances * (1 - chances) / draws)).all()
    assert (chances.max(axis=1) == 1).all() == greedy
    likeliest = agents.load(file, GAME).probabilities(batch.view()).argmax(axis=1)
    assert (chances.argmax(axis=1) == likeliest).all()


def test_only_observation_and_mask_are_read(file):
    view, agent = midgame(GAME).view(), agents.load(file, GAME)
    bare = SimpleNamespace(observation=view.observation, action_mask=view.action_mask)
    assert (agent.probabilities(bare) == agent.probabilities(view)).all()


def test_a_seed_fixes_the_choices_and_a_folder_stands_for_its_agent(file):
    view = midgame(GAME).view()
    first, again, other = (
        agents.load(path, GAME, seed).act(view).tolist()
        for path, seed in [(file, 1), (str(file.parent), 1), (file, 2)]
    )
    assert first == again != other


def test_empty_views_and_finished_games(file):
    agent, batch = agents.load(file, GAME), midgame(GAME, size=4, steps=600, autoreset=False)
    assert batch.step(agent.act(batch.view())).reward.tolist() == [[0, 0, 0]] * 4
    assert np.isfinite(agent.probabilities(batch.view())).all()
    nothing = batch.view(np.zeros(4, bool))
    assert agent.act(nothing).shape == (0,)
    assert agent.probabilities(nothing).shape == (0, len(GAME.actions))


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (dinocards.make("very_bad_lands", 3), "game 'super_tooth-v0', not 'very_bad_lands-v0'"),
        (dinocards.make("super_tooth", 4), "for 3 players, not 4"),
        (
            dinocards.make("super_tooth", 3, ruleset={"game": "super_tooth", "exchange": {3: 2}}),
            "another ruleset: exchange.3 is 1 there and 2 here; exchange.4 is 2 there and absent",
        ),
    ],
)
def test_another_game_is_refused_with_the_difference(file, game, message):
    with pytest.raises(ValueError, match=message):
        agents.load(file, game)


def test_options_outside_the_fingerprint_are_accepted(file):
    game = dinocards.make("super_tooth", 3, reward="zero_sum", max_steps=50)
    view = midgame(game).view()
    chosen = agents.load(file, game).act(view)
    assert len(chosen) == 64
    assert np.array_equal(chosen, agents.load(file, GAME).act(view))


@pytest.mark.parametrize(
    ("arrays", "facts", "message"),
    [
        ({}, {"format": 3}, "format 3.*upgrade dinocards"),
        ({}, {"format": "1"}, "format number is '1'"),
        ({}, {"kind": "training state"}, "kind 'training state', not 'agent'"),
        ({}, {"fingerprint": "0"}, "other actions or observation fields"),
        ({"0.bias": np.full(4, np.nan)}, {}, "not finite"),
        ({"0.bias": np.zeros(5)}, {}, "layer 0 has the shapes"),
        ({"1.weight": np.zeros((4, 3)), "1.bias": np.zeros(3)}, {}, "layer 1 has the shapes"),
        ({"0.bias": np.zeros(0)}, {}, "not empty"),
        ({"extra": np.zeros(1)}, {}, "must hold 0.weight"),
    ],
)
def test_wrong_contents_are_refused(file, arrays, facts, message):
    rewrite(file, arrays, **facts)
    with pytest.raises(ValueError, match=message):
        agents.load(file, GAME)


def test_weights_that_overflow_are_an_error_and_never_an_illegal_move(file):
    huge = {"0.weight": np.full((GAME.observation_size, 4), 1e38)}
    rewrite(file, huge)
    with pytest.raises(ValueError, match="overflows"):
        agents.load(file, GAME).act(midgame(GAME).view())


def test_other_files_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.zip", "w") as archive:
        archive.writestr("data", "{}")
    safetensors.numpy.save_file({"w": np.zeros(2, np.float32)}, tmp_path / "foreign")
    (tmp_path / "empty").touch()
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", checkpoints.MAX_BYTES + 1)
    for name, message in {
        "model.zip": r"agents\.from_sb3",
        "foreign": "no readable 'dinocards' entry",
        "empty": "header too small",
        "huge": "the limit is 134,217,728",
    }.items():
        with pytest.raises(ValueError, match=message):
            agents.load(tmp_path / name, GAME)
    for missing in (tmp_path, tmp_path / "nothing"):
        with pytest.raises(FileNotFoundError, match="there is no checkpoint"):
            agents.load(missing, GAME)


@pytest.mark.slow
def test_fuzzed_bytes_are_refused_or_harmless(file):
    rng, whole, view = np.random.default_rng(0), file.read_bytes(), midgame(GAME).view()
    expected, refused = agents.load(file, GAME).probabilities(view), 0
    header = 8 + int.from_bytes(whole[:8], "little")
    for trial in range(1200):
        at = rng.integers(header if trial % 3 else len(whole))
        byte = bytes([rng.choice([rng.integers(256), *b'0129-e"[{\\ '])])
        tails = [b"", byte + whole[at + 1 :], byte + whole[at:], whole[at + 1 :]]
        file.write_bytes(whole[:at] + tails[rng.choice(4, p=[0.1, 0.7, 0.1, 0.1])])
        try:
            assert (agents.load(file, GAME).probabilities(view) == expected).all()
        except ValueError as error:
            message = str(error)
            assert str(file) in message
            assert message.isprintable()
            refused += 1
    assert refused > 1100


@pytest.mark.parametrize("key", ["format", "kind", "game", "num_players", "ruleset"])
def test_fuzzed_descriptions_are_refused_in_a_printable_line(file, key):
    whole = file.read_bytes()
    for junk in [None, -1, 1.5, 10**400, "\x1b[2J" * 999, [[]], {"\n": {"a": 1}}, {"target": 3}]:
        file.write_bytes(whole)
        # The other keys are read only to explain a fingerprint that differs.
        spoilt = [key] if key in ("format", "kind") else [key, "fingerprint"]
        rewrite(file, **dict.fromkeys(spoilt, junk))
        with pytest.raises(ValueError, match=r"agent\.safetensors") as caught:
            agents.load(file, GAME)
        assert str(caught.value).isprintable()
        assert len(str(caught.value)) < 1000


@pytest.mark.slow
def test_playing_needs_no_torch(file):
    script = (
        "import sys; sys.modules['torch'] = None\n"
        "from dinocards._cli import main\n"
        "common = ['super-tooth', '--players', '3']\n"
        "play = ['simulate', *common, '--games', '5', '--backend', 'numpy', '--agents']\n"
        "assert main([*play, sys.argv[1] + ',pretrained,random']) == 0\n"
        "assert main(['train', *common, '--steps', '1', '--out', sys.argv[1] + '-run']) == 2"
    )
    done = subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert 'pip install ".[train]"' in done.stderr


def test_the_pretrained_agents_are_these_and_fit_in_5_mb():
    files = {file for file in WEIGHTS.iterdir() if not file.name.startswith("champion")}
    assert files == {weights_file("pretrained", dinocards.make(*each)) for each in SHIPPED}
    assert sum(file.stat().st_size for file in files) <= 5_000_000


@pytest.mark.parametrize(
    ("game", "command"),
    [
        (dinocards.make("very_bad_lands", 7), "dinocards train very_bad_lands --players 7 --min"),
        (
            dinocards.make("very_bad_lands", 3, ruleset={"game": "very_bad_lands", "lives": 2}),
            "dinocards train very_bad_lands --players 3 --ruleset FILE",
        ),
    ],
)
def test_without_a_pretrained_agent_the_error_gives_the_command(game, command):
    with pytest.raises(ValueError, match=command):
        agents.load("pretrained", game)


@pytest.mark.slow
def test_the_pretrained_agent_loads_from_a_zipped_install(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(dinocards.__file__).parent, tmp_path / "lib" / "dinocards", ignore=ignored)
    bundle = shutil.make_archive(tmp_path / "bundle", "zip", tmp_path / "lib")
    code = f"import sys; sys.path.insert(0, {bundle!r}); from dinocards import agents; "
    code += "print(agents.__file__, agents.load('pretrained', 'super_tooth').name)"
    done = python("-c", code, cwd=tmp_path)
    assert done.stdout.startswith(bundle), done.stderr
    assert done.stdout.split()[-1] == "pretrained"
